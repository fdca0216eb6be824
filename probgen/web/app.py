"""The Flask application factory, with its access control and error handlers."""

import hmac
import threading
from contextlib import ExitStack
from pathlib import Path

import msgspec
from flask import (
    Blueprint,
    Flask,
    Response,
    abort,
    g,
    render_template,
    request,
    send_from_directory,
)
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from probgen.errors import ProbgenError
from probgen.services.editor.edit_session import EditConflictError, RejectedValueError
from probgen.services.editor.exam_repository import MAX_LARGE_UPLOAD_BYTES, MAX_UPLOAD_BYTES
from probgen.services.editor.service import EditorService
from probgen.web import assistant_routes, build_routes, exam_routes, grading_routes, script_routes
from probgen.web.request_json import get_exam_name, make_json_response

UPLOAD_TOO_LARGE_MESSAGE = (
    f"A file may have {MAX_UPLOAD_BYTES // 10**6} MB, and a scan or zip "
    f"{MAX_LARGE_UPLOAD_BYTES // 10**6} MB."
)
STALE_URL_MESSAGE = (
    "probgen has been started again, and has a new address, so this tab can no longer save. Use "
    "the tab that it opened, or the address in its window."
)
SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; "
    "style-src-attr 'unsafe-inline'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# On Windows, mimetypes often maps .js to text/plain, which browsers do not execute.
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html"}


def _add_static_routes(blueprint: Blueprint, service: EditorService) -> None:
    @blueprint.get("/", defaults={"name": "index.html"})
    @blueprint.get("/marking", defaults={"name": "grading/screen.html"})
    @blueprint.get("/static/<path:name>")
    def get_static_file(name: str) -> Response:
        media_type = MEDIA_TYPES.get(Path(name).suffix) or abort(404)
        return send_from_directory(Path(__file__).with_name("static"), name, mimetype=media_type)

    @blueprint.get("/maths.woff2")
    def get_maths_font() -> Response:
        return Response(service.get_maths_font(), mimetype="font/woff2")


def _make_error_response(message: str, status: int) -> Response:
    if "text/html" in request.accept_mimetypes.values():
        return Response(render_template("error.html", message=message), status)
    return make_json_response({"message": message}, status)


def create_app(root_directory: Path, token: str) -> Flask:
    """Return the application for `root_directory`. Every URL requires the `token` prefix."""
    app, service = (
        Flask(__name__, static_folder=None, template_folder="static"),
        EditorService(root_directory),
    )
    app.config["MAX_CONTENT_LENGTH"] = MAX_UPLOAD_BYTES
    app.url_map.redirect_defaults = False
    blueprint, job_lock = Blueprint("page", __name__, url_prefix=f"/{token}"), threading.Lock()
    _add_static_routes(blueprint, service)
    exam_routes.add_exam_routes(blueprint, service, job_lock)
    build_routes.add_build_routes(blueprint, service, job_lock)
    grading_routes.add_grading_routes(blueprint, service)
    script_routes.add_script_routes(blueprint, service)
    assistant_routes.add_assistant_routes(blueprint, service)
    app.register_blueprint(blueprint)

    @app.before_request
    def authorize_request() -> None:
        port = request.environ["SERVER_PORT"]
        hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        has_valid_token = hmac.compare_digest(request.path.split("/")[1].encode(), token.encode())
        origin = request.headers.get("Origin")
        host = request.headers.get("Host")
        if not has_valid_token or host not in hosts or origin not in (None, f"http://{host}"):
            abort(403, STALE_URL_MESSAGE)
        g.request_scope = ExitStack()
        g.request_scope.enter_context(service.enter_request_scope())

    @app.teardown_request
    def close_request_scope(_: BaseException | None) -> None:
        g.pop("request_scope", ExitStack()).close()

    @app.after_request
    def add_security_headers(response: Response) -> Response:
        response.headers.update(SECURITY_HEADERS)
        return response

    @app.errorhandler(ProbgenError)
    def handle_user_error(error: ProbgenError) -> Response:
        status = 409 if isinstance(error, EditConflictError) else 400
        return _make_error_response(service.format_message(error, get_exam_name()), status)

    @app.errorhandler(msgspec.DecodeError)
    def handle_invalid_request(error: msgspec.DecodeError) -> Response:
        return _make_error_response(str(error), 400)

    @app.errorhandler(RejectedValueError)
    def handle_rejected_value(error: RejectedValueError) -> Response:
        return make_json_response(
            {"message": service.format_message(error.cause, get_exam_name()), "saved": error.saved},
            400,
        )

    @app.errorhandler(OSError)
    def handle_os_error(error: OSError) -> Response:
        return _make_error_response(f"A file could not be read or written ({error.strerror}).", 400)

    @app.errorhandler(HTTPException)
    def handle_http_error(error: HTTPException) -> Response:
        is_too_large = isinstance(error, RequestEntityTooLarge)
        return _make_error_response(
            UPLOAD_TOO_LARGE_MESSAGE if is_too_large else str(error.description), error.code or 500
        )

    return app
