"""Helpers that write a TOML problem file from its keys, and build it."""

import tomlkit

from tests.support.helpers import generate_instances, write_file


def write_problem_file(**keys):
    """Write own.toml with the top-level `keys`, and return its name."""
    return write_file("own.toml", tomlkit.dumps({"title": "Own", **keys})).name


def generate_file_instances(versions=1, **keys):
    """Build a problem file with the top-level `keys`, and return its instance in each version."""
    return generate_instances(write_problem_file(**keys), versions)
