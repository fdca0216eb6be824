"""The routes of the start page and the editor."""

from pathlib import Path
from threading import Lock
from typing import Literal

import msgspec
from flask import Blueprint, Response, abort, request
from msgspec import field

from probgen.services.editor.banks.listing import BankQuery
from probgen.services.editor.edit_session import EditRequest
from probgen.services.editor.exam_repository import (
    LARGE_UPLOAD_SUFFIXES,
    MAX_LARGE_UPLOAD_BYTES,
    ExamRepository,
)
from probgen.services.editor.service import EditorService
from probgen.web.request_json import (
    get_exam_name,
    get_output_query_parameters,
    get_tab_id,
    make_json_response,
    parse_json_body,
)


class ExamFileRequest(msgspec.Struct):
    """A request to create a file, or to copy, rename, remove or restore an exam file."""

    action: Literal[
        "start", "copy", "rename", "remove", "restore", "start-bank", "start-question"
    ] = field(name="do")
    name: str = ""
    title: str = ""


def _apply_file_request(repository: ExamRepository, payload: ExamFileRequest) -> str:
    """Perform the action of `payload`, and return the name of the resulting file or directory."""
    match payload.action:
        case "start":
            return repository.create_exam(payload.name)
        case "start-bank":
            return repository.create_bank_exam(payload.name)
        case "start-question":
            return repository.create_problem_file()
        case "copy":
            return repository.copy_exam(payload.name)
        case "rename":
            return repository.rename_exam(payload.name, payload.title)
        case "remove":
            return repository.move_exam_to_trash(payload.name)
        case "restore":
            return repository.restore_exam(payload.name)


def add_exam_routes(blueprint: Blueprint, service: EditorService, job_lock: Lock) -> None:
    """Register the routes that list, manage, edit and preview exams."""
    repository = service.repository

    @blueprint.get("/catalogue")
    def get_catalogue() -> Response:
        return make_json_response(service.get_catalogue())

    @blueprint.get("/types")
    def search_gallery() -> Response:
        return make_json_response(service.search_gallery(request.args.get("search", "")))

    @blueprint.get("/exams")
    def list_exams() -> Response:
        return make_json_response(repository.list_exams())

    @blueprint.get("/questions")
    def list_problem_files() -> Response:
        return make_json_response(service.search_problem_files(""))

    @blueprint.post("/exams")
    def manage_exam_file() -> Response:
        payload = parse_json_body(ExamFileRequest)
        with job_lock, service.editor.lock:
            return make_json_response(_apply_file_request(repository, payload))

    @blueprint.post("/upload")
    def upload_file() -> Response:
        name, subdirectory = request.args.get("name", ""), request.args.get("folder", "")
        if Path(name).suffix.lower() in LARGE_UPLOAD_SUFFIXES:
            request.max_content_length = MAX_LARGE_UPLOAD_BYTES
        content = request.get_data()
        with service.editor.lock:
            return make_json_response(repository.store_upload(name, content, subdirectory))

    @blueprint.get("/stamps")
    def get_revisions() -> Response:
        if request.args.get("view") == "question":
            return make_json_response({"exam": service.get_exam_revision(get_exam_name())})
        output_revision = service.get_outputs(*get_output_query_parameters()).get_revision()
        return make_json_response(
            {"exam": service.get_exam_revision(get_exam_name()), "output": str(output_revision)}
        )

    @blueprint.get("/outline")
    def get_outline() -> Response:
        return make_json_response(
            service.build_editor_state(get_exam_name(), get_tab_id(), request.args.get("open"))
        )

    @blueprint.post("/edit")
    def apply_edit() -> Response:
        payload, open_problem = parse_json_body(EditRequest), request.args.get("open")
        saved = service.editor.apply_edit(
            repository.get_editable_path(get_exam_name()), get_tab_id(), payload
        )
        open_problem = (
            saved.problem
            if payload.action in ("add", "add-bank") or open_problem == payload.problem
            else open_problem
        )
        return make_json_response(
            {
                "saved": saved,
                "outline": service.build_editor_state(get_exam_name(), get_tab_id(), open_problem),
            }
        )

    @blueprint.get("/preview")
    def get_preview() -> Response:
        documents = request.args.get("documents", "sheet").split(",")
        version_index, exam_name = request.args.get("version", 0, int), request.args.get("exam", "")
        return make_json_response(
            service.render_preview(get_exam_name(), version_index, documents, exam_name)
        )

    @blueprint.post("/check")
    def check_question() -> Response:
        return make_json_response(
            service.check_question(get_exam_name(), request.args.get("exam", ""))
        )

    @blueprint.post("/bank")
    def get_bank_page() -> Response:
        problem_name, query = request.args.get("problem", ""), parse_json_body(BankQuery)
        return make_json_response(service.get_bank_page(get_exam_name(), problem_name, query))

    @blueprint.post("/picture")
    def upload_picture() -> Response:
        name, content = request.args.get("name", ""), request.get_data()
        with service.editor.lock:
            return make_json_response(repository.store_picture(get_exam_name(), name, content))

    @blueprint.get("/pictures/<name>.svg")
    def get_page_image(name: str) -> Response:
        svg, headers = (
            service.get_page_image(name) or abort(404),
            {"Cache-Control": "private, max-age=3600"},
        )
        return Response(svg, mimetype="image/svg+xml", headers=headers)
