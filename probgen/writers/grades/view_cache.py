"""Decides which of a gradebook's feedback pages and PDFs must be rendered again.

The manifest stores a hash of each view's inputs. A view is rendered unless that hash is unchanged
and the file is intact, and it is replaced only if its content then differs.
"""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple

from msgspec.json import decode, encode
from msgspec.structs import replace

from probgen.model.grading import StudentResult
from probgen.writers.files.fingerprint import compute_installation_hash
from probgen.writers.files.output_directory import OutputDirectory

MANIFEST_NOTE = "view_hashes"


class EncodedResult(NamedTuple):
    """Every field of a StudentResult, in a form that is fast to hash and to pickle."""

    content: bytes
    """The JSON, without the design, and without a roster version that is the graded version."""
    design: dict[str, bytes]
    is_roster_version: bool

    @classmethod
    def from_result(cls, result: StudentResult) -> "EncodedResult":
        """Return the encoding of `result`."""
        is_roster_version = result.roster_version is result.version
        reduced = replace(
            result,
            metadata=replace(result.metadata, design={}),
            roster_version=None if is_roster_version else result.roster_version,
        )
        return cls(encode(reduced), result.metadata.design, is_roster_version)

    def decode_result(self) -> StudentResult:
        """Return a StudentResult that equals the encoded one."""
        result = decode(self.content, type=StudentResult)
        return replace(
            result,
            metadata=replace(result.metadata, design=self.design),
            roster_version=result.version if self.is_roster_version else result.roster_version,
        )


class ViewCache:
    """The input hashes of the views in one directory, which are committed with its manifest."""

    def __init__(self, output_directory: OutputDirectory) -> None:
        self.output_directory = output_directory
        stored = output_directory.previous_notes.get(MANIFEST_NOTE)
        self._previous_hashes = stored if isinstance(stored, dict) else {}
        self._hashes: dict[str, list[str]] = {}
        """The input hash and the content hash of each view, by file name."""
        output_directory.previous_notes[MANIFEST_NOTE] = self._hashes
        self._design_hashes: dict[int, tuple[object, str]] = {}

    def compute_design_hash(self, design: Mapping[str, bytes]) -> str:
        """Return the hash of `design`, once for all the sheets that share it."""
        if id(design) not in self._design_hashes:
            # The reference to `design` prevents the reuse of its id.
            self._design_hashes[id(design)] = design, hashlib.sha256(encode(design)).hexdigest()
        return self._design_hashes[id(design)][1]

    def compute_input_hash(self, result: EncodedResult, other_inputs: object) -> str:
        """Return the hash of `result`, `other_inputs`, and the installed code and templates."""
        design_hash = self.compute_design_hash(result.design)
        header = encode(
            (compute_installation_hash(), design_hash, result.is_roster_version, other_inputs)
        )
        return hashlib.sha256(header + result.content).hexdigest()

    def retain_if_current(self, name: str, input_hash: str) -> bool:
        """Retain the file `name` if it was rendered from `input_hash`; return whether it was."""
        match self._previous_hashes.get(name):
            case [stored_hash, str(content_hash)] if stored_hash == input_hash:
                if self.output_directory.retain_file(name, content_hash):
                    self._hashes[name] = [input_hash, content_hash]
                    return True
        return False

    def write_view(self, name: str, input_hash: str | None, content: bytes) -> None:
        """Stage `content` as `name`, unless the existing file is identical.

        With an `input_hash` of None, the next export renders the view again.
        """
        content_hash = hashlib.sha256(content).hexdigest()
        if not self.output_directory.retain_file(name, content_hash):
            self.output_directory.stage_file(name).write_bytes(content)
        if input_hash:
            self._hashes[name] = [input_hash, content_hash]
