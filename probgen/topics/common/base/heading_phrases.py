"""Noun and verb phrases for the headings and categories of an instructor's data file.

A heading may be singular, plural or a survey question, so each phrase must fit all three.
"""

MAX_UNQUOTED_WORDS = 3


def format_heading(heading: str) -> str:
    """Return `heading` for use inside a sentence: quoted if it is a question or a long phrase."""
    is_phrase = len(heading.split()) > MAX_UNQUOTED_WORDS or heading.endswith(("?", ":", "!"))
    return f"“{heading}”" if is_phrase else heading


def format_variable_name(heading: str) -> str:
    """Return the noun for a numeric column, as in "the mean value of Wait"."""
    return (
        "value" if heading.lower() in ("value", "values") else f"value of {format_heading(heading)}"
    )


def format_factor_name(heading: str) -> str:
    """Return the noun for a column of groups, as in "for each level of City"."""
    return (
        "group" if heading.lower() in ("group", "groups") else f"level of {format_heading(heading)}"
    )


def format_group_name(label: str) -> str:
    """Return the plural noun for one group's cases."""
    if label.lower().startswith("group") or label.lower().endswith("group"):
        return f"cases in “{label}”"
    return f"cases in group “{label}”"


def format_group_heading(label: str) -> str:
    """Return `label` as a heading, prefixed with "Group" if it is numeric."""
    return f"Group {label}" if label.lstrip("-").replace(".", "", 1).isdecimal() else label


def format_category_predicate(heading: str, label: str) -> str:
    """Return the verb phrase for the cases in one category, as in "cases that have ..."."""
    if heading.lower() in ("category", "group"):
        return f"are in {heading.lower()} “{label}”"
    return f"have “{label}” for {format_heading(heading)}"
