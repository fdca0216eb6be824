"""A cache of builds, shared by the tests that start from the same input files."""

import shutil
import tempfile
from pathlib import Path

import probgen

_cache_directory = tempfile.TemporaryDirectory(prefix="probgen-builds-")
_cached_builds = {}


def build_with_cache(exam_path, output_directory, formats=("pdf",)):
    """Build `exam_path` into `output_directory`, or copy an earlier build of the same inputs.

    The cache applies only while the working directory has no subdirectory, so a rebuild always
    runs. A test that patches or observes the build must call `probgen.build` itself.
    """
    paths = sorted(Path().iterdir())
    if any(path.is_dir() for path in paths):
        probgen.build(exam_path, out=output_directory, formats=formats)
        return
    key = (str(exam_path), tuple(formats), *((path.name, path.read_bytes()) for path in paths))
    if key in _cached_builds:
        shutil.copytree(_cached_builds[key], output_directory)
        return
    probgen.build(exam_path, out=output_directory, formats=formats)
    _cached_builds[key] = shutil.copytree(
        output_directory, Path(_cache_directory.name, str(len(_cached_builds)))
    )
