"""The routes that share the grading among assistants."""

from io import BytesIO

import msgspec
from flask import Blueprint, Response, request, send_file

from probgen.services.assistants import overview
from probgen.services.assistants.assignments import AssignmentRequest
from probgen.services.editor.service import EditorService
from probgen.services.grading_session import GradingSession
from probgen.web.request_json import (
    get_output_query_parameters,
    make_json_response,
    parse_json_body,
)


class WithdrawalRequest(msgspec.Struct):
    """The assistant to remove from an assignment."""

    assistant: str
    assignment_id: int


def add_assistant_routes(blueprint: Blueprint, service: EditorService) -> None:
    """Register the routes of assignments, assistants' files and their progress."""

    def get_session() -> GradingSession:
        return service.get_outputs(*get_output_query_parameters()).session

    @blueprint.get("/assistants")
    def get_sharing_overview() -> Response:
        return make_json_response(overview.get_sharing_overview(get_session()))

    @blueprint.post("/assign")
    def submit_assignment() -> Response:
        overview.submit_assignment(get_session(), parse_json_body(AssignmentRequest))
        return make_json_response(None)

    @blueprint.post("/unassign")
    def withdraw_assignment() -> Response:
        body = parse_json_body(WithdrawalRequest)
        overview.withdraw_assignment(get_session(), body.assistant, body.assignment_id)
        return make_json_response(None)

    @blueprint.get("/assistant-file")
    def download_share_file() -> Response:
        page, name = overview.issue_share_file(get_session(), request.args.get("assistant", ""))
        media_type = "application/octet-stream"
        return send_file(
            BytesIO(page), media_type, as_attachment=True, download_name=name, max_age=0
        )
