"""Tests of the position of a model answer's pictures in a key."""

import zipfile
from pathlib import Path

from PIL import Image
from support.helpers import write_exam

import probgen


def test_picture_that_ends_a_model_answer_follows_it():
    Image.new("RGB", (40, 20), "teal").save("curve.png")
    part = {"prompt": "Sketch it.", "answer": "It is symmetric.\n\n![A curve](curve.png)"}
    probgen.build(
        write_exam({"type": "question", "parts": {"sketch": part}}), formats=["pdf", "docx"]
    )
    latex = next(Path().rglob("keys.tex")).read_text("utf-8")
    assert latex.index("It is symmetric.") < latex.index("picture-")
    key_path = next(path for path in Path().rglob("*.docx") if "key" in str(path))
    with zipfile.ZipFile(key_path) as archive:
        xml = archive.read("word/document.xml").decode()
    assert xml.index("It is symmetric.") < xml.index("<w:drawing")
