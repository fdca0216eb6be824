"""Builders of small Moodle XML and QTI banks, for the tests of their readers."""

import zipfile
from html import escape
from io import BytesIO

from PIL import Image


def make_image(size=(200, 100), image_format="PNG", orientation=1):
    """Return an encoded image with the EXIF `orientation`."""
    buffer, exif = BytesIO(), Image.Exif()
    exif[0x0112] = orientation
    Image.new("RGB", size, "grey").save(buffer, image_format, exif=exif)
    return buffer.getvalue()


def make_zip(members):
    """Return a zip archive of `members`, which maps names to content."""
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def make_material(html):
    """Return a QTI <material> with `html`."""
    return f'<material><mattext texttype="text/html">{escape(html)}</mattext></material>'


def make_choices(options, identifier="r", premise=""):
    """Return a <response_lid> whose `options` are their own identifiers."""
    labels = "".join(
        f'<response_label ident="{text}">{make_material(text)}</response_label>' for text in options
    )
    return (
        f'<response_lid ident="{identifier}">{premise and make_material(premise)}'
        f"<render_choice>{labels}</render_choice></response_lid>"
    )


def make_condition(tests, score=100, action="Set", feedback_id=""):
    """Return a <respcondition> with the XML `tests`."""
    assignment = f'<setvar action="{action}">{score}</setvar>' if score else ""
    link = feedback_id and f'<displayfeedback linkrefid="{feedback_id}"/>'
    return f"<respcondition><conditionvar>{tests}</conditionvar>{assignment}{link}</respcondition>"


def make_item(kind, responses="", conditions="", stem="Which?", feedback=None, **metadata):
    """Return a Canvas <item> on a line of its own. Its identifier is `kind`."""
    fields = "".join(
        f"<qtimetadatafield><fieldlabel>{label}</fieldlabel><fieldentry>{entry}</fieldentry>"
        "</qtimetadatafield>"
        for label, entry in {"question_type": f"{kind}_question", **metadata}.items()
    )
    feedback_elements = "".join(
        f'<itemfeedback ident="{name}"><flow_mat>{make_material(html)}</flow_mat></itemfeedback>'
        for name, html in (feedback or {}).items()
    )
    return (
        f'\n<item ident="{kind}" title="Question">'
        f"<itemmetadata><qtimetadata>{fields}</qtimetadata></itemmetadata>"
        f"<presentation>{make_material(stem)}{responses}</presentation>"
        f"<resprocessing>{conditions}</resprocessing>{feedback_elements}</item>"
    )


def make_quiz(content):
    """Return a QTI document with the quiz "Week 1", whose root section has `content`."""
    return (
        '<questestinterop xmlns="http://www.imsglobal.org/xsd/ims_qtiasiv1p2">'
        f'<assessment ident="quiz" title="Week 1"><section ident="root_section">{content}'
        "</section></assessment></questestinterop>"
    )
