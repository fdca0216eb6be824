"""The routes that build, reprint and grade, and that serve the resulting files."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from threading import Lock

import msgspec
from flask import Blueprint, Response, request, send_file

import probgen
from probgen import cli_output
from probgen.errors import (
    ErrorCode,
    Message,
    ProbgenError,
    format_count,
)
from probgen.services.editor.output_status import ExamOutputs
from probgen.services.editor.service import EditorService
from probgen.web.request_json import (
    get_exam_name,
    get_make_up_number,
    get_output_query_parameters,
    make_json_response,
    parse_json_body,
)


class JobRequest(msgspec.Struct):
    """The arguments of a build, reprint or grade request."""

    formats: list[str] = []
    code: str = ""
    responses: list[str] = []
    file_times: dict[str, float] = {}
    """By uploaded path, the modification time that the file had on the teacher's disk."""
    build: str = ""
    blank: list[str] = []


def add_build_routes(blueprint: Blueprint, service: EditorService, job_lock: Lock) -> None:
    """Register the job, status and download routes. `job_lock` serializes the jobs."""
    progress = [0, 1]

    def get_outputs() -> ExamOutputs:
        return service.get_outputs(*get_output_query_parameters())

    def set_progress(completed: int, total: int) -> None:
        progress[:] = completed, total

    def finish_job(notes: Iterable[str | Message]) -> Response:
        set_progress(0, 1)
        return make_json_response(
            list(map(service.create_formatter(get_exam_name()).format_sentence, notes))
        )

    @blueprint.get("/progress")
    def get_progress() -> Response:
        return make_json_response(progress)

    @blueprint.get("/builds")
    def get_builds() -> Response:
        return make_json_response(
            {
                "builds": get_outputs().get_build_overview(),
                "make_ups": service.list_make_up_numbers(get_exam_name()),
            }
        )

    @blueprint.get("/marks")
    def get_grades() -> Response:
        with job_lock:
            view = get_outputs().get_grades_overview()
            view.notices = list(
                map(service.create_formatter(get_exam_name()).format_sentence, view.notices)
            )
            return make_json_response(
                {"marks": view, "make_ups": service.list_make_up_numbers(get_exam_name())}
            )

    @blueprint.post("/build")
    def run_build() -> Response:
        with job_lock:
            exam_outputs, formats = get_outputs(), parse_json_body(JobRequest).formats
            try:
                result = probgen.build(
                    exam_outputs.exam_path,
                    out=exam_outputs.output_directory,
                    formats=formats,
                    make_up=get_make_up_number(),
                    progress=set_progress,
                )
            except ProbgenError:
                service.require_finished_exam(get_exam_name())  # it names a blank more clearly
                raise
            return finish_job(cli_output.list_build_notes(result))

    @blueprint.post("/reprint")
    def run_reprint() -> Response:
        with job_lock:
            exam_outputs, code = get_outputs(), parse_json_body(JobRequest).code
            probgen.reprint(
                exam_outputs.output_directory,
                out=exam_outputs.get_reprint_directory(code),
                codes=[code],
                progress=set_progress,
            )
            return finish_job([])

    @blueprint.post("/grade")
    def run_grade() -> Response:
        with job_lock:
            exam_outputs, job = get_outputs(), parse_json_body(JobRequest)
            if not exam_outputs.is_built:
                raise ProbgenError(
                    "this exam has not been built yet. Build it, then add answers.",
                    ErrorCode.MISSING_FILE,
                )
            for name, modified_time in job.file_times.items():
                with suppress(OSError, OverflowError):  # the time is only shown
                    os.utime(service.repository.resolve_path(name), (modified_time, modified_time))
            result = probgen.grade(
                exam_outputs.session.record,
                map(service.repository.resolve_path, job.responses),
                build=job.build,
                blank=job.blank,
                progress=set_progress,
            )
            format_value = service.create_formatter(get_exam_name()).format_value
            result = replace(
                result,
                notes=tuple(map(format_value, result.note_messages)),
                rejections=tuple(map(format_value, result.rejection_messages)),
            )
            notes = cli_output.list_grading_notes(result)
            if result.gradebook_directory.resolve() != exam_outputs.gradebook_directory.resolve():
                students = format_count(len(result.scripts), "student")
                notes.insert(0, f"Marked {students}. Their marks are under “In Moodle”.")
            return finish_job(notes)

    @blueprint.get("/download")
    def download_file() -> Response:
        content, name = get_outputs().get_download(request.args["place"], request.args["label"])
        media_type = "application/octet-stream"
        return send_file(content, media_type, as_attachment=True, download_name=name, max_age=0)
