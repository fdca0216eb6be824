"""Helpers for JSON request and response bodies, and for common query parameters."""

from typing import TypeVar

import msgspec
from flask import Response, request

Body = TypeVar("Body")


def make_json_response(value: object, status: int = 200) -> Response:
    """Return a response with `value` encoded as JSON."""
    return Response(msgspec.json.encode(value), status, mimetype="application/json")


def parse_json_body(body_type: type[Body]) -> Body:
    """Decode the current request's JSON body as `body_type`."""
    return msgspec.json.decode(request.get_data(), type=body_type)


def get_exam_name() -> str:
    """Return the exam's file name from the query string."""
    return request.args.get("file", "")


def get_make_up_number() -> int:
    """Return the make-up number from the query string, or 0 for the main exam."""
    return request.args.get("make_up", 0, int)


def get_output_query_parameters() -> tuple[str, int, bool]:
    """Return the exam's name, its make-up number, and whether Moodle grades are requested."""
    return get_exam_name(), get_make_up_number(), request.args.get("in_moodle") == "1"


def get_tab_id() -> str:
    """Return the id of the browser tab, which has its own undo history."""
    return request.args.get("tab", "")
