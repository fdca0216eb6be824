"""Finds the packages, which pyproject.toml cannot do with `templates` outside `probgen`."""

from setuptools import find_namespace_packages, setup

ours = find_namespace_packages(include=["probgen", "probgen.*"], exclude=["*.tests"])
templates = find_namespace_packages(include=["templates", "templates.*"])
setup(packages=[*ours, *(f"probgen.{name}" for name in templates)])
