"""Finds handwriting outside the answer boxes, where a student may have written a correction.

Print is distinguished from handwriting by position: a printed line starts at a known column and
has no wide gap. Lengths are in millimetres at the default font size.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from probgen.answer_kinds.base import AnswerKind, Control
from probgen.model.fiducials import (
    BARCODE_SIZE,
    LABEL_WIDTH,
    PAPER_SIZES,
    TEXT_AREA_WIDTH,
    compute_fiducial_layout,
)
from probgen.model.scans import STORED_PIXELS_PER_MM
from probgen.scans.contrast import PageContrast, get_region
from probgen.scans.page_images import GreyImage
from probgen.scans.registration import SheetArea

MAX_WORD_GAP = 3.2
MIN_HEIGHT, MIN_HEIGHT_NEAR_EXHIBIT, MAX_PRINT_HEIGHT = 1.8, 3.4, 4.6
"""Character heights: any handwriting, handwriting near an exhibit, the tallest print."""
MAX_NOTE_WIDTH, MAX_NOTE_HEIGHT = 32, 13
"""A longer run of handwriting is working, and a taller one is a figure."""
NOTE_SEARCH_WIDTH, NOTE_SEARCH_HEIGHT = 10, 6
OPTION_INDENT, PREMISE_INDENT, PAIR_GUTTER = 11, 17, 6
MAX_MATH_OVERHANG = 2
"""How far above or below its bubble a numerator or a denominator is centred."""
PAGE_EDGE = 4
MAX_PROMPT_HEIGHT = 16
MAX_LETTER_WIDTH, MAX_WRAP_GAP = 7, 45
"""A printed line that wraps ends within `MAX_WRAP_GAP` of the right margin."""


class AnswerRegion(NamedTuple):
    """One part's boxes on a page."""

    label: str
    kind: AnswerKind
    control: Control
    row_count: int
    """The number of rows of bubbles."""
    boxes: tuple[SheetArea, ...]
    has_print_inside: bool
    """Its box spans the prompt, since the answer goes in a table or on other paper."""
    has_irregular_options: bool
    """Whether an option prints a rule, a tall symbol or a wide gap, like a handwritten note."""
    has_exhibit: bool
    has_print_above: bool
    """Whether a problem's introduction or an exhibit may extend down to it."""
    has_print_below: bool

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """The left, top, right and bottom edges of all its boxes."""
        left, top, width, height = np.array(self.boxes).T
        return left.min(), top.min(), (left + width).max(), (top + height).max()


class _ComponentBoxes:
    """The bounding boxes of the connected components of a mask, in millimetres."""

    def __init__(self, stats: np.ndarray) -> None:
        self.left, self.top, self.width, self.height = stats[:, :4].T / STORED_PIXELS_PER_MM
        self.right, self.bottom = self.left + self.width, self.top + self.height
        self.x, self.y = self.left + self.width / 2, self.top + self.height / 2

    def select_centred(self, left: float, top: float, right: float, bottom: float) -> np.ndarray:
        """Return a mask of the components whose centres are inside the rectangle."""
        return np.asarray((left < self.x) & (self.x < right) & (top < self.y) & (self.y < bottom))


class MarginaliaDetector:
    """Detects handwriting outside the answer boxes of one upright page."""

    def __init__(
        self,
        darkness: GreyImage,
        contrast: PageContrast,
        paper: str,
        regions: Sequence[AnswerRegion],
        scale: float,
    ) -> None:
        self.regions, self.scale = regions, scale
        self.page_width = PAPER_SIZES[paper][0]
        self.text_left = (self.page_width - TEXT_AREA_WIDTH) / 2
        self.text_right = self.text_left + TEXT_AREA_WIDTH
        self.second_cell_left = self.page_width / 2 + PAIR_GUTTER / 2 * scale

        # Low enough that no printed word is lost, which would leave a gap in its line.
        threshold = contrast.paper_darkness + max(
            0.16 * contrast.print_darkness, 4 * contrast.noise
        )
        ink = (darkness > threshold).view(np.uint8)
        self._erase_fiducials_and_answer_boxes(ink, paper)
        stats = cv2.connectedComponentsWithStats(ink)[2][1:]
        width, height, area = (
            stats[:, 2:].T / np.array([[1], [1], [STORED_PIXELS_PER_MM]]) / STORED_PIXELS_PER_MM
        )
        is_punched_hole = (np.minimum(width, height) > 4.5) & (area > 0.7 * width * height)
        self.characters = _ComponentBoxes(stats := stats[(area > 0.15) & ~is_punched_hole])
        self.runs, self.run_heights = self._join_characters(stats, ink.shape)
        self.is_handwritten = ~self._select_printed_runs() & (self.runs.height < MAX_NOTE_HEIGHT)

    def _erase_fiducials_and_answer_boxes(self, ink: GreyImage, paper: str) -> None:
        marks = compute_fiducial_layout(paper)
        for x, y in marks.corners:
            get_region(ink, (x, y, 0, 0), 2.5)[:] = 0
        get_region(ink, (*marks.barcode, BARCODE_SIZE, BARCODE_SIZE), 1.5)[:] = 0
        for region in self.regions:
            if not region.has_print_inside:
                for box in region.boxes:
                    get_region(ink, box, 0.9)[:] = 0
        edge = PAGE_EDGE * STORED_PIXELS_PER_MM
        ink[:, :edge] = ink[:, -edge:] = 0

    def _join_characters(
        self, stats: np.ndarray, shape: tuple[int, ...]
    ) -> tuple[_ComponentBoxes, np.ndarray]:
        """Return the boxes of the runs of adjacent characters, and each run's maximum height."""
        padding = round(MAX_WORD_GAP * self.scale * STORED_PIXELS_PER_MM / 2)
        joined = np.zeros((shape[0] // 2 + 1, (shape[1] + 2 * padding) // 2 + 1), np.uint8)
        for left, top, width, height, _ in stats.tolist():
            right = left + width + 2 * padding
            joined[top // 2 : (top + height) // 2 + 1, left // 2 : right // 2] = 1
        _, labels, run_stats, _ = cv2.connectedComponentsWithStats(joined)
        heights = np.zeros(len(run_stats))
        run_indices = labels[stats[:, 1] // 2, stats[:, 0] // 2]
        np.maximum.at(heights, run_indices, self.characters.height / self.scale)
        return _ComponentBoxes(2 * run_stats[1:] - (0, 0, 2 * padding, 0, 0)), heights[1:]

    def _select_printed_runs(self) -> np.ndarray:
        runs, scale = self.runs, self.scale
        # A problem's points are aligned with the right edge.
        is_printed = (np.abs(runs.right - self.text_right) < 0.9) & (runs.width > 11 * scale)
        for cell_left in (self.text_left, self.second_cell_left):
            for indent in (0, LABEL_WIDTH):
                is_printed |= np.abs(runs.left - cell_left - indent * scale - 0.3) < 1.3
        is_printed |= (runs.left < self.text_left + LABEL_WIDTH * scale) & (runs.width > 15)
        for region in self.regions:
            if region.control is Control.OPTIONS:
                is_printed &= ~self._select_letters_below(region)
                is_printed |= self._select_option_text(region)
            elif region.control is Control.GRID:
                is_printed |= self._select_table_text(region)
        return np.asarray(is_printed)

    def _select_table_text(self, region: AnswerRegion) -> np.ndarray:
        """Return a mask of the options, column headings and premises of a matching table."""
        runs, scale = self.runs, self.scale
        _, top, right, bottom = region.bounds
        start = max(self._find_previous_region_bottom(region), top - MAX_PROMPT_HEIGHT * scale)
        is_above = runs.select_centred(self.text_left, start, self.text_right, top)
        is_indented = np.abs(runs.left - self.text_left - PREMISE_INDENT * scale - 0.3) < 1.3
        is_beside = runs.select_centred(0, top, right, bottom + NOTE_SEARCH_HEIGHT * scale)
        is_print_size = self.run_heights <= MAX_PRINT_HEIGHT
        return np.asarray((is_above & is_print_size) | (is_beside & is_indented))

    def _select_letters_below(self, region: AnswerRegion) -> np.ndarray:
        """Return a mask of the runs below `region` that are narrower than `MAX_LETTER_WIDTH`."""
        left, _, _, bottom = region.bounds
        # The next row may have a printed label at the start of its second cell.
        right = self.text_right if left > self.second_cell_left else self.second_cell_left - 1
        zone = left, bottom, right, bottom + NOTE_SEARCH_HEIGHT * self.scale
        return np.asarray(self.runs.select_centred(*zone) & (self.runs.width < MAX_LETTER_WIDTH))

    def _select_option_text(self, region: AnswerRegion) -> np.ndarray:
        """Return a mask of the runs that start a printed line of an option in `region`."""
        runs, scale = self.runs, self.scale
        is_option_text = np.zeros(len(runs.left), bool)
        if region.has_irregular_options:
            left, top, _, bottom = region.bounds
            overhang = MAX_MATH_OVERHANG * scale
            is_option_text |= runs.select_centred(
                left, top - overhang, self.text_right, bottom + overhang
            )
        is_list = np.ptp([box[0] for box in region.boxes]) < 1
        for left, top, _, size in region.boxes:
            is_indented = (runs.left > left) & (runs.left < left + (OPTION_INDENT + 2) * scale)
            is_on_first_line = (runs.bottom > top) & (runs.top < top + size)
            is_option_text |= is_indented & is_on_first_line
            line_end = runs.right[is_on_first_line & (runs.left < self.text_right)].max(initial=0)
            # Only an option in a list wraps, and only after a full line.
            if is_list and line_end > self.text_right - MAX_WRAP_GAP * scale:
                is_option_text |= is_indented & (runs.bottom > top) & (runs.top < top + 6 * size)
        return is_option_text

    def _get_cell_edges(self, region: AnswerRegion) -> tuple[float, float]:
        """Return the left and right edges of the column of `region`, including page margins."""
        left, top, _, bottom = region.bounds
        others = (other.bounds for other in self.regions if other is not region)
        if not any(other[1] < bottom - 1 and other[3] > top + 1 for other in others):
            return 0, self.page_width
        if left > self.second_cell_left:
            return self.second_cell_left - 1, self.page_width
        return 0, self.second_cell_left - 1

    def _find_previous_region_bottom(self, region: AnswerRegion) -> float:
        """Return the bottom edge of the nearest answer above `region`, or 0 if there is none."""
        bottoms = (other.bounds[3] for other in self.regions)
        return max((bottom for bottom in bottoms if bottom < region.bounds[1]), default=0)

    def _find_label_bottom(self, region: AnswerRegion) -> float | None:
        """Return the bottom edge of the printed label of `region`, or None if it is not found."""
        runs, (cell_left, _) = self.runs, self._get_cell_edges(region)
        label_left = self.second_cell_left if cell_left else self.text_left
        is_label = (np.abs(runs.left - label_left - 0.3) < 1.3) & (runs.y < region.bounds[3])
        is_label &= (runs.width < LABEL_WIDTH * self.scale) & (self.run_heights > MIN_HEIGHT)
        is_label &= runs.y > self._find_previous_region_bottom(region)
        return float(runs.bottom[is_label].max()) if is_label.any() else None

    def _select_margin_characters(
        self, left: float, top: float, right: float, bottom: float
    ) -> np.ndarray:
        characters = self.characters
        is_outside = (characters.x < self.text_left - 0.5) | (characters.x > self.text_right + 0.5)
        is_centred = characters.select_centred(left, top, right, bottom)
        return np.asarray(is_outside & is_centred & (characters.height > MIN_HEIGHT))

    def _select_handwritten_runs(self, region: AnswerRegion) -> np.ndarray:
        """Return a mask of the handwritten runs, with a larger minimum height near an exhibit."""
        _, top, _, bottom = region.bounds
        is_near_exhibit = np.select(
            [self.runs.y < top, self.runs.y > bottom],
            [region.has_print_above, region.has_print_below],
            region.has_exhibit and not region.kind.has_options,
        )
        min_height = np.where(is_near_exhibit, MIN_HEIGHT_NEAR_EXHIBIT, MIN_HEIGHT / self.scale)
        return np.asarray(self.is_handwritten & (self.run_heights > min_height))

    def has_note_near_choice(self, region: AnswerRegion) -> bool:
        """Return whether there is handwriting in the margins, beside the prompt or the options."""
        left, top, _, bottom = region.bounds
        cell_left, cell_right = self._get_cell_edges(region)
        zone = cell_left, top - 6 * self.scale, cell_right, bottom + NOTE_SEARCH_HEIGHT * self.scale
        characters = self.characters
        gutter = left - LABEL_WIDTH * self.scale - 1, top + 0.5, left, bottom + 1
        is_in_gutter = characters.select_centred(*gutter) & (characters.height > MIN_HEIGHT)
        is_in_gutter &= region.control is not Control.GRID  # a premise may end there
        is_tall = characters.select_centred(left, top - 1, cell_right, bottom + 1) & (
            characters.height > MAX_PRINT_HEIGHT * self.scale
        )
        is_tall &= not region.has_irregular_options
        is_note = self._select_handwritten_runs(region) & self.runs.select_centred(*zone)
        # The margin counts up to the part's label, which is on the prompt's first line.
        prompt_top = max(
            self._find_previous_region_bottom(region), top - MAX_PROMPT_HEIGHT * self.scale
        )
        is_in_margin = self._select_margin_characters(
            cell_left, min(prompt_top, zone[1]), *zone[2:]
        )
        return bool((is_in_margin | is_in_gutter | is_tall).any() or is_note.any())

    def has_note_near_box(self, region: AnswerRegion) -> bool:
        """Return whether a short run of handwriting is adjacent to the number box `region`."""
        left, top, right, bottom = region.bounds
        runs, (_, cell_right) = self.runs, self._get_cell_edges(region)
        is_adjoining = (runs.right > left - NOTE_SEARCH_WIDTH) & runs.select_centred(
            0, top - NOTE_SEARCH_HEIGHT, cell_right, bottom + NOTE_SEARCH_HEIGHT
        )
        is_note = (
            self._select_handwritten_runs(region) & is_adjoining & (runs.width < MAX_NOTE_WIDTH)
        )
        # Nothing is printed between a box and the next part's label, or the edge of the page.
        is_to_right = self.characters.select_centred(right, top, cell_right + 0.5, bottom)
        return bool(is_note.any() or (is_to_right & (self.characters.height > MIN_HEIGHT)).any())

    def has_writing_in_part(self, region: AnswerRegion) -> bool:
        """Return whether there is handwriting within `NOTE_SEARCH_HEIGHT` above or below `region`.

        Unless `region.has_print_above`, the search extends up to the previous answer.
        """
        _, top, _, bottom = region.bounds
        cell_left, cell_right = self._get_cell_edges(region)
        start = top - NOTE_SEARCH_HEIGHT
        if not region.has_print_above:
            start = min(self._find_previous_region_bottom(region), start)
        zone = cell_left, start, cell_right, bottom + NOTE_SEARCH_HEIGHT
        heights = self.characters.height / self.scale
        is_tall = (heights > MAX_PRINT_HEIGHT) & (heights < MAX_NOTE_HEIGHT)
        is_tall &= self.characters.select_centred(*zone)
        is_note = self._select_handwritten_runs(region) & self.runs.select_centred(*zone)
        if not region.has_exhibit and (label_bottom := self._find_label_bottom(region)):
            # Under the label, only the rest of the prompt is printed.
            is_in_working_area = self.runs.select_centred(
                cell_left, label_bottom, cell_right, bottom
            )
            is_note |= is_in_working_area & self.is_handwritten & (self.run_heights > MIN_HEIGHT)
        return bool((self._select_margin_characters(*zone) | is_tall).any() or is_note.any())
