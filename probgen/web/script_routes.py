"""The routes for one student's script, and for the alternatives of a review item."""

from io import BytesIO

from flask import Blueprint, Response, request, send_file

from probgen.services.editor.service import EditorService
from probgen.services.grading_session import GradingSession
from probgen.services.grading_session.rivals import list_rivals
from probgen.services.grading_session.student_script import (
    create_script_pdf,
    get_script,
    list_script_summaries,
)
from probgen.web.request_json import get_output_query_parameters, make_json_response


def add_script_routes(blueprint: Blueprint, service: EditorService) -> None:
    """Register the routes that serve scripts, their PDFs and rival submissions."""

    def get_session() -> GradingSession:
        return service.get_outputs(*get_output_query_parameters()).session

    @blueprint.get("/scripts")
    def list_scripts() -> Response:
        summaries, absent_students = list_script_summaries(get_session())
        return make_json_response({"scripts": summaries, "absent_students": absent_students})

    @blueprint.get("/script")
    def get_student_script() -> Response:
        return make_json_response(get_script(get_session(), request.args.get("student", "")))

    @blueprint.get("/script.pdf")
    def download_script_pdf() -> Response:
        file_name, content = create_script_pdf(get_session(), request.args.get("student", ""))
        return send_file(
            BytesIO(content), "application/pdf", as_attachment=True, download_name=file_name
        )

    @blueprint.get("/rivals")
    def list_review_item_rivals() -> Response:
        return make_json_response(list_rivals(get_session(), request.args.get("ref", "")))
