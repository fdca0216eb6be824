"""Helpers that drive the web pages in Chromium."""

import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from threading import Thread, current_thread

from axe_playwright_python.sync_playwright import Axe
from werkzeug.serving import make_server

from probgen.web.app import create_app


def list_accessibility_violations(page):
    """Return the rule id and the first element's HTML of each axe violation on `page`."""
    violations = Axe().run(page).response["violations"]
    return [(violation["id"], violation["nodes"][0]["html"][:150]) for violation in violations]


def download_file(page, control):
    """Press Enter on `control`, and return the path of the downloaded file."""
    with page.expect_download() as download:
        control.press("Enter")
    return download.value.path()


@contextmanager
def serve_in_subprocess(directory):
    """Run `probgen serve` on `directory` in a subprocess, and yield its URL."""
    command = [sys.executable, "-m", "probgen", "serve", directory, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+/", server.stdout.readline())[0]
        finally:
            server.terminate()


@contextmanager
def serve_in_thread(token="token", port=0):
    """Serve the working directory from a thread, and yield the server's URL.

    This starts faster than `serve_in_subprocess`, which is for tests of `probgen serve` itself
    and of what a restarted server reads from disk.
    """
    app, request_threads = create_app(Path(), token), []

    def handle_request(environ, start_response):
        request_threads.append(current_thread())
        return app(environ, start_response)

    server = make_server("127.0.0.1", port, handle_request, threaded=True)
    thread = Thread(target=server.serve_forever, args=[0.01])
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.port}/{token}/"
    finally:
        server.shutdown()
        # A request that is still running would otherwise continue during the next test.
        for running_thread in (thread, *request_threads):
            running_thread.join()


@contextmanager
def delay_requests(page, url_pattern):
    """Defer the requests that match `url_pattern` until the `with` block exits."""
    routes = []
    page.route(url_pattern, lambda route: routes.append(route))
    yield
    page.route(url_pattern, lambda route: route.continue_())
    for route in routes:
        route.continue_()


def get_button(page, name):
    """Return the locator of the button in `page` whose name is exactly `name`."""
    return page.get_by_role("button", name=name, exact=True)
