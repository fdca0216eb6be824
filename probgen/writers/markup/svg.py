"""Renders a figure as SVG."""

from probgen.model.document import Dots, Figure, Patch, Stroke
from probgen.writers.markup.html import escape_html, to_pixels
from probgen.writers.markup.templating import Markup
from probgen.writers.markup.text_metrics import GREYS

STROKE_ATTRIBUTES = {
    "grid": 'stroke="#bbb" stroke-width="1.5"',
    "axis": 'stroke="#000" stroke-width="2.5"',
    "line": 'stroke="#000" stroke-width="3.5"',
    "dashed": 'stroke="#000" stroke-width="3" stroke-dasharray="14 9"',
    "bar": 'stroke="#777" stroke-width="30"',
}
DOT_ATTRIBUTES = {
    "solid": 'r="8"',
    "small": 'r="5.5"',
    "ring": 'r="17" fill="none" stroke="#000" stroke-width="2.5"',
}
TEXT_ANCHORS = {"left": "start", "center": "middle", "right": "end", "turned": "middle"}


def render_svg(figure: Figure) -> Markup:
    """Return `figure` as an inline <svg> element."""
    figure_height, elements = figure.height, list[str]()
    for primitive in figure.marks:
        if isinstance(primitive, Patch):
            (x, y), (width, height), grey = primitive.at, primitive.size, GREYS[primitive.shade]
            fill = f'fill="rgb({grey},{grey},{grey})"'
            elements.insert(
                0,
                f'<rect x="{x}" y="{figure_height - y - height}" '
                f'width="{width}" height="{height}" {fill}/>',
            )
        elif isinstance(primitive, Stroke):
            # Consecutive strokes of one style, such as a grid, are merged into one path.
            path = "M" + " ".join(f"{x},{figure_height - y}" for x, y in primitive.points)
            path_suffix = f'" fill="none" {STROKE_ATTRIBUTES[primitive.style]}/>'
            is_same_style = elements and elements[-1].endswith(path_suffix)
            path_prefix = elements.pop().removesuffix(path_suffix) if is_same_style else '<path d="'
            elements.append(path_prefix + path + path_suffix)
        elif isinstance(primitive, Dots):
            elements += [
                f'<circle cx="{x}" cy="{figure_height - y}" {DOT_ATTRIBUTES[primitive.style]}/>'
                for x, y in primitive.points
            ]
        else:
            rotation = " rotate(-90)" if primitive.anchor == "turned" else ""
            x, y = primitive.at
            elements.append(
                f'<text transform="translate({x} {figure_height - y}){rotation}" y="9" '
                f'text-anchor="{TEXT_ANCHORS[primitive.anchor]}">'
                f"{escape_html(primitive.text)}</text>"
            )
    return Markup(
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" '
        f'aria-label="{escape_html(figure.alt)}" '
        f'width="{to_pixels(figure.width)}" height="{to_pixels(figure_height)}" '
        f'viewBox="0 0 {figure.width} {figure_height}" '
        f'font-family="sans-serif" font-size="26"><rect width="100%" height="100%" fill="#fff"/>'
        f"{''.join(elements)}</svg>"
    )
