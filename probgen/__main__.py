"""The entry point of `python -m probgen`."""

from probgen.cli import run_console_script

run_console_script()
