"""The Hypothesis profile and the policy for skipped tests."""

import os

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("support")
settings.register_profile("quick", derandomize=True, max_examples=200, deadline=None, database=None)
settings.load_profile("quick")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Report a skipped test as failed if PROBGEN_NO_SKIPS is set.

    Tests with the `outside_data` marker are exempt.
    """
    report = yield
    needs_data = item.get_closest_marker("outside_data")
    if report.skipped and os.environ.get("PROBGEN_NO_SKIPS") and not needs_data:
        report.outcome = "failed"
        report.longrepr = f"skipped, but PROBGEN_NO_SKIPS is set: {report.longrepr}"
    return report
