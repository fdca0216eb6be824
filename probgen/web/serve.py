"""The `probgen serve` command, which runs the web interface on the loopback address."""

import logging
import secrets
import webbrowser
from collections.abc import Callable
from pathlib import Path
from threading import Thread
from typing import Any

from waitress.server import create_server

from probgen.errors import ErrorCode, ProbgenError
from probgen.services.editor.exam_repository import MAX_LARGE_UPLOAD_BYTES
from probgen.web.app import create_app

logger = logging.getLogger(__name__)


def serve(
    folder: str | Path = ".",
    *,
    port: int = 0,
    open_browser: bool = True,
    on_ready: Callable[[str], None] = print,
) -> None:
    """Serve the web interface on the loopback address until interrupted.

    Args:
        folder: The directory that contains the exam files.
        port: The TCP port, or 0 for any free port.
        open_browser: Whether to open the URL in the default browser.
        on_ready: A callback that receives the URL once the port is bound.

    Raises:
        ProbgenError: `folder` is not a directory, or `port` cannot be bound.
    """
    if not Path(folder).is_dir():
        raise ProbgenError(
            "there is no such folder. Name the one for your exams.",
            ErrorCode.MISSING_FILE,
            location=folder,
        )
    token = secrets.token_urlsafe(24)
    app = create_app(Path(folder), token)
    try:
        # Buffer uploads in memory, so that nothing is written outside the directory.
        server: Any = create_server(
            app,
            host="127.0.0.1",
            port=port,
            threads=12,
            max_request_body_size=2 * MAX_LARGE_UPLOAD_BYTES,
            inbuf_overflow=2 * MAX_LARGE_UPLOAD_BYTES,
            outbuf_overflow=2 * MAX_LARGE_UPLOAD_BYTES,
        )
    except (OSError, ValueError, OverflowError) as error:
        raise ProbgenError(
            "port {port} cannot be used ({error}). Choose another --port.",
            ErrorCode.IO_FAILURE,
            port=port,
            error=error,
        ) from None
    logger.info("Serving %s on port %s", folder, server.effective_port)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    url = f"http://127.0.0.1:{server.effective_port}/{token}/"
    on_ready(url)
    if open_browser:
        Thread(target=webbrowser.open, args=[url], daemon=True).start()
    server.run()
