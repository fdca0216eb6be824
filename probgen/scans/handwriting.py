"""Recognises handwritten numbers and words with the text recognition model in rapidocr's wheel.

Only the model is used, because rapidocr's pipeline pads a line to three times a number's width.
"""

from functools import cache
from importlib.metadata import distribution
from itertools import groupby
from typing import Any

import cv2
import numpy as np
import onnxruntime

from probgen.scans.page_images import GreyImage

MODEL_RELATIVE_PATH = "rapidocr/models/PP-OCRv6_rec_small.onnx"
INPUT_HEIGHT = 48
HOMOGLYPHS = {
    **{digit: digit for digit in "2346789"},
    "5": "5sS",
    "0": "0oO",
    "1": "1lI|",
    ".": ".,·。，、",
    "-": "-−–—一",
}
"""The characters that are read as each digit or sign in a number box."""


def get_model_path() -> str:
    """Return the path of the ONNX model in the installed rapidocr distribution."""
    return str(distribution("rapidocr").locate_file(MODEL_RELATIVE_PATH))


@cache
def _load_inference_session() -> tuple[Any, list[list[int]], list[str]]:
    # Builds that use Windows event tracing ignore ORT_DISABLE_TELEMETRY.
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(
        get_model_path(), options, providers=["CPUExecutionProvider"]
    )
    # The first class is CTC's blank, and the last is a space.
    classes = ["", *session.get_modelmeta().custom_metadata_map["character"].splitlines(), " "]
    groups = [
        [index for index, character in enumerate(classes) if character and character in homoglyphs]
        for homoglyphs in HOMOGLYPHS.values()
    ]
    return session, [[0, len(classes) - 1], *groups], classes


def preload_model() -> None:
    """Load the recognition model into the cache."""
    _load_inference_session()


def _predict_class_probabilities(line: GreyImage) -> np.ndarray:
    """Return the probability of each class at each step along `line`."""
    session = _load_inference_session()[0]
    width = max(round(line.shape[1] * INPUT_HEIGHT / line.shape[0]), INPUT_HEIGHT // 2)
    pixels = (
        cv2.resize(line, (width, INPUT_HEIGHT), interpolation=cv2.INTER_AREA) / np.float32(127.5)
        - 1
    )
    batch = np.repeat(pixels.astype(np.float32)[None, None], 3, axis=1)
    return np.asarray(session.run(None, {session.get_inputs()[0].name: batch})[0][0])


def score_legibility(line: GreyImage) -> float:
    """Return a score that increases with the number of confidently recognised characters."""
    return float((_predict_class_probabilities(line)[:, 1:-1].max(axis=1) ** 8).sum())


def recognise_words(line: GreyImage) -> tuple[str, float]:
    """Return the text of `line`, and the probability of its least certain character.

    Neither a letter's case nor the presence of a space counts as uncertainty.
    """
    steps, classes = _predict_class_probabilities(line), _load_inference_session()[2]
    text, confidence = "", 1.0
    for class_index, run in groupby(steps, lambda step: int(step.argmax())):
        character, run_steps = classes[class_index], np.array(list(run))
        text += character
        if character.strip():
            cases = _find_class_indexes(character.lower())
            confidence = min(confidence, run_steps[:, cases].sum(axis=1).max())
    return " ".join(text.split()), float(confidence)


@cache
def _find_class_indexes(lower_case_character: str) -> list[int]:
    classes = _load_inference_session()[2]
    return [index for index, name in enumerate(classes) if name.lower() == lower_case_character]


def recognise_number(line: GreyImage) -> tuple[str, float]:
    """Return the text of `line`, and the probability of its least certain decoding step."""
    steps, groups = _predict_class_probabilities(line), _load_inference_session()[1]
    probabilities = np.stack([steps[:, group].sum(axis=1) for group in groups], axis=1)
    symbols, text, confidence = ["", *HOMOGLYPHS], "", 1.0
    for symbol_index, run in groupby(probabilities, lambda step: int(step.argmax())):
        run_probabilities = np.array(list(run))
        text += symbols[symbol_index]
        # A symbol may span several steps. A gap must be a blank or part of an adjacent symbol.
        confidence = min(
            confidence,
            run_probabilities[:, symbol_index].max()
            if symbol_index
            else run_probabilities.sum(axis=1).min(),
        )
    return text, float(confidence)
