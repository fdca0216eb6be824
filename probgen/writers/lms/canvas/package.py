"""Writes the zip archive that Canvas imports: a quiz, its settings, files and manifest."""

import zipfile
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import Element

from probgen.writers.lms.xml import XML_DECLARATION, add_child, compute_identifier, encode_element


class QtiPackage:
    """A QTI zip archive that is open for writing."""

    def __init__(self, path: Path) -> None:
        self.zip = zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED)
        self.stored_names: dict[str, None] = {}

    def store_file(self, name: str, content: bytes) -> None:
        """Add `content` to the archive as `name`, unless that name is already stored."""
        if name not in self.stored_names:
            self.stored_names[name] = None
            self.zip.writestr(name, content)

    def open_quiz_file(self, quiz_id: str) -> IO[bytes]:
        """Open the quiz's XML file in the archive for writing."""
        return self.zip.open(f"{quiz_id}/{quiz_id}.xml", "w", force_zip64=True)

    def finish_archive(self, quiz_id: str, settings: Element) -> None:
        """Write the quiz `settings` and the manifest, and close the archive."""
        self.zip.writestr(
            f"{quiz_id}/assessment_meta.xml", XML_DECLARATION + encode_element(settings)
        )
        self.zip.writestr(
            "imsmanifest.xml", XML_DECLARATION + encode_element(self._build_manifest(quiz_id))
        )
        self.close()

    def close(self) -> None:
        """Close the archive."""
        self.zip.close()

    def _build_manifest(self, quiz_id: str) -> Element:
        namespace = "http://www.imsglobal.org/xsd/imsccv1p1/imscp_v1p1"
        manifest = Element("manifest", identifier=f"m{quiz_id}", xmlns=namespace)
        metadata = add_child(manifest, "metadata")
        add_child(metadata, "schema", "IMS Content")
        add_child(metadata, "schemaversion", "1.1.3")
        add_child(manifest, "organizations")
        resources = add_child(manifest, "resources")
        quiz = add_child(resources, "resource", identifier=quiz_id, type="imsqti_xmlv1p2")
        add_child(quiz, "file", href=f"{quiz_id}/{quiz_id}.xml")
        add_child(quiz, "dependency", identifierref=f"s{quiz_id}")
        settings_type = "associatedcontent/imscc_xmlv1p1/learning-application-resource"
        entries = [(f"s{quiz_id}", settings_type, f"{quiz_id}/assessment_meta.xml")]
        entries += [
            (f"f{compute_identifier(name)}", "webcontent", name) for name in self.stored_names
        ]
        for identifier, resource_type, href in entries:
            add_child(
                add_child(
                    resources, "resource", identifier=identifier, type=resource_type, href=href
                ),
                "file",
                href=href,
            )
        return manifest
