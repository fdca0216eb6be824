"""Fixtures that provide a session-wide Chromium browser and a new page for each test."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=20_000)

EXECUTABLE_NAMES = ["chromium-headless-shell", "chromium", "google-chrome"]
"""In order of preference. The shell has the same engine, but builds no window for each page."""
SOFTWARE_RENDERING_FLAGS = ["--disable-gpu", "--disable-software-rasterizer"]
"""Emulating a GPU costs more CPU time than compositing without one."""
NO_NETWORK_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
]


@pytest.fixture(scope="session")
def browser():
    """Yield a headless Chromium, or skip the test if none is installed."""
    executable_path = next(filter(None, map(shutil.which, EXECUTABLE_NAMES)), None)
    if not executable_path:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=executable_path, args=[*NO_NETWORK_FLAGS, *SOFTWARE_RENDERING_FLAGS]
        )


@pytest.fixture
def page(browser):
    """Yield a page, and fail the test on a script error or a non-local request."""
    context, errors = browser.new_context(viewport={"width": 1500, "height": 950}), []
    page = context.new_page()
    local_prefixes = ("file:", "data:", "blob:", "http://127.0.0.1:")
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on(
        "request",
        lambda request: request.url.startswith(local_prefixes) or errors.append(request.url),
    )
    yield page
    context.close()
    assert not errors
