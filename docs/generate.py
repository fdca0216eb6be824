"""Generation of the manual's reference pages and images, run by `make docs`."""

import json
import shutil
import tempfile
from pathlib import Path

import pypdfium2
from PIL import Image, ImageOps

import probgen
from probgen.inputs.exam.settings import ExamSettings
from probgen.services.catalogue import OptionEntry, TypeEntry, list_option_entries

DOCS_DIRECTORY = Path(__file__).parent
PROJECT_DIRECTORY = DOCS_DIRECTORY.parent
SAMPLE_FILES = ("students/A.pdf", "teacher/keys/A.pdf")


def format_option_table(options: list[OptionEntry]) -> list[str]:
    """Return the lines of a Markdown table of `options`."""
    rows = [
        f"| `{option.name}` | {option.description} | {option.takes} | "
        + ("" if option.default in (None, "", [], {}) else f"`{json.dumps(option.default)}`")
        + " |"
        for option in options
    ]
    return ["| Key | Meaning | Takes | Default |", "|---|---|---|---|", *rows, ""]


def format_type_section(entry: TypeEntry, options: list[OptionEntry]) -> list[str]:
    """Return the Markdown lines that document one problem type."""
    lines = [f"### {entry.id}", "", entry.summary, "", f"![A sheet](images/{entry.id}.png)", ""]
    if entry.id != "concepts":
        for (required_setting, is_default), names in entry.group_part_ids().items():
            title = "Parts" if is_default else "More parts, through `ask`"
            if required_setting:
                title += f", with `{required_setting}`"
            lines += [f"{title}: {', '.join(f'`{name}`' for name in names)}.", ""]
    if options:
        lines += format_option_table(options)
    return lines


def render_reference_pages() -> dict[str, str]:
    """Return the Markdown text of each generated page, by file name."""
    catalogue = probgen.catalogue()
    type_lines = ["# Problem types", "", "`probgen list` prints the same, and searches it.", ""]
    type_lines += ["| Topic | Types |", "|---|---|"]
    by_topic = {
        t.title: [entry for entry in catalogue.types if entry.topic == t.id]
        for t in catalogue.topics
    }
    for title, entries in by_topic.items():
        type_lines.append(
            f"| {title} | {', '.join(f'[{entry.id}](#{entry.id})' for entry in entries)} |"
        )
    type_lines += ["", "Every type takes:", "", *format_option_table(catalogue.options)]
    for title, entries in by_topic.items():
        shared = [o for o in entries[0].options if all(o in entry.options for entry in entries)]
        topic_options = [option for option in shared if option not in catalogue.options]
        type_lines += [f"## {title}", ""]
        if topic_options:
            type_lines += ["All of these take:", "", *format_option_table(topic_options)]
        for entry in entries:
            type_lines += format_type_section(entry, [o for o in entry.options if o not in shared])
    setting_lines = ["# Exam settings", "", "These keys stand above the first `[[problem]]`.", ""]
    setting_lines += format_option_table(list_option_entries(ExamSettings))
    return {"problem-types.md": "\n".join(type_lines), "settings.md": "\n".join(setting_lines)}


def render_first_page(pdf_path: Path, dpi: int) -> Image.Image:
    """Return the first page of the PDF as a greyscale image."""
    with pypdfium2.PdfDocument(pdf_path) as document:
        return document[0].render(dpi / 72, grayscale=True).to_pil().copy()


def save_image(image: Image.Image, name: str) -> None:
    """Save `image` in docs/images as a PNG with 16 grey levels."""
    image.convert("L").quantize(16).save(DOCS_DIRECTORY / "images" / f"{name}.png", optimize=True)


def write_sample_pdfs_and_images(temp_directory: Path) -> None:
    """Write the sample PDFs, and an image of a sheet for each problem type."""
    (DOCS_DIRECTORY / "images").mkdir(exist_ok=True)
    probgen.build(PROJECT_DIRECTORY / "examples/midterm.toml", out=temp_directory, versions=1)
    for name in SAMPLE_FILES:
        (PROJECT_DIRECTORY / "output/sample" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(temp_directory / name, PROJECT_DIRECTORY / "output/sample" / name)
    sheet, key = (
        ImageOps.expand(render_first_page(temp_directory / n, 90), 1, 150) for n in SAMPLE_FILES
    )
    combined = Image.new("L", (sheet.width * 2 + 12, sheet.height), 255)
    combined.paste(sheet, (0, 0))
    combined.paste(key, (sheet.width + 12, 0))
    save_image(combined, "sheet-and-key")
    for entry in probgen.catalogue().types:
        exam = temp_directory / "gallery.toml"
        exam.write_text(f'seed = "gallery"\nlayout = "compact"\n[[problem]]\ntype = "{entry.id}"')
        probgen.build(exam, out=temp_directory)
        page = render_first_page(temp_directory / "students/A.pdf", 80)
        body = page.crop((45, 150, page.width - 45, page.height - 58))
        save_image(body.crop((0, 0, body.width, ImageOps.invert(body).getbbox()[3] + 8)), entry.id)


if __name__ == "__main__":
    for name, text in render_reference_pages().items():
        (DOCS_DIRECTORY / name).write_text(text, "utf-8")
    with tempfile.TemporaryDirectory() as temp_directory:
        write_sample_pdfs_and_images(Path(temp_directory))
