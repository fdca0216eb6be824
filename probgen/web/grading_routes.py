"""The routes of the manual grading page."""

import re

import msgspec
from flask import Blueprint, Response, abort, request

from probgen.services.editor.service import EditorService
from probgen.services.grading_session import GradeInput, GradingSession
from probgen.services.grading_session.part_changes import (
    PartChangeRequest,
    apply_part_change,
    get_part_settings,
    preview_part_change,
)
from probgen.services.grading_session.position import PositionStore, PositionUpdate
from probgen.web.request_json import (
    get_output_query_parameters,
    get_tab_id,
    make_json_response,
    parse_json_body,
)


class GradingActionRequest(msgspec.Struct):
    """The grades and review item resolutions that one UI action submits."""

    entries: list[GradeInput] = []
    replies: list[tuple[str, str]] = []


def add_grading_routes(blueprint: Blueprint, service: EditorService) -> None:
    """Register the routes that serve answers and scans, and store grading decisions."""
    position_store = PositionStore()

    def get_session() -> GradingSession:
        return service.get_outputs(*get_output_query_parameters()).session

    @blueprint.get("/overview")
    def get_overview() -> Response:
        return make_json_response(get_session().get_overview())

    @blueprint.get("/cards")
    def list_cards() -> Response:
        return make_json_response(
            get_session().list_answer_views(
                request.args.get("problem", ""), request.args.get("part", "")
            )
        )

    @blueprint.post("/give")
    def submit_grades() -> Response:
        return make_json_response(
            get_session().submit_grades(parse_json_body(GradingActionRequest).entries, get_tab_id())
        )

    @blueprint.post("/reply")
    def resolve_review_items() -> Response:
        get_session().resolve_review_items(
            parse_json_body(GradingActionRequest).replies, get_tab_id()
        )
        return make_json_response(None)

    @blueprint.post("/take-back")
    def undo_last_action() -> Response:
        return make_json_response(get_session().undo_last_action(get_tab_id()))

    @blueprint.get("/part-settings")
    def get_settings_of_part() -> Response:
        ids = (request.args.get(name, "") for name in ("problem", "part", "student"))
        return make_json_response(get_part_settings(get_session(), *ids))

    @blueprint.post("/part-change/preview")
    def preview_change() -> Response:
        change_request = parse_json_body(PartChangeRequest)
        return make_json_response(preview_part_change(get_session(), change_request))

    @blueprint.post("/part-change")
    def apply_change() -> Response:
        change_request = parse_json_body(PartChangeRequest)
        return make_json_response(apply_part_change(get_session(), change_request, get_tab_id()))

    @blueprint.get("/position")
    def get_position() -> Response:
        return make_json_response(position_store.load_position(get_session().gradebook_directory))

    @blueprint.post("/position")
    def save_position() -> Response:
        update = parse_json_body(PositionUpdate)
        position_store.save_position(get_session().gradebook_directory, update)
        return make_json_response(None)

    @blueprint.post("/rotate/<page>")
    def rotate_page(page: str) -> Response:
        get_session().rotate_page(page)
        return make_json_response(None)

    @blueprint.get("/scan/<page>")
    def get_scan_image(page: str) -> Response:
        coordinates = [
            float(number) for number in re.findall(r"\d+\.?\d*", request.args.get("area", ""))
        ]
        left, top, right, bottom = coordinates if len(coordinates) == 4 else (0, 0, 1, 1)
        image = get_session().crop_page_image(page, (left, top, right, bottom)) or abort(404)
        # A page that can be rotated is shown whole, or less its name strip and footer.
        can_change = (left, right) == (0, 1) and top < 0.2 and bottom > 0.9
        headers = {"Cache-Control": "no-cache" if can_change else "private, max-age=3600"}
        return Response(image, mimetype="image/jpeg", headers=headers)
