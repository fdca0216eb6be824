"""A driver that edits a problem file through the editor service."""

from pathlib import Path

from probgen.services.editor.edit_session import EditRequest
from probgen.services.editor.service import EditorService
from support.helpers import write_file


class QuestionFile:
    """A problem file, with the edits that the page would send."""

    def __init__(self, text=None):
        self.service = EditorService(Path())
        self.name = "q.toml" if text else self.service.repository.create_problem_file()
        if text:
            write_file(self.name, text)

    @property
    def text(self):
        return Path(self.name).read_text("utf-8")

    def get_field(self, row_id, key):
        form = self.service.build_editor_state(self.name, "tab", None).question
        fields = form.iter_fields()
        return next(f for row, f in fields if ((row and row.id), f.keys[0]) == (row_id, key))

    def apply_edit(self, *arguments, **options):
        path = self.service.repository.get_editable_path(self.name)
        return self.service.editor.apply_edit(path, "tab", EditRequest(*arguments, **options))

    def set_field(self, row_id, key, value, **options):
        field = self.get_field(row_id, key)
        options = {"previous_value": field.value, "is_number": field.control == "number"} | options
        return self.apply_edit("set", row_id, [key], value, **options)

    def get_preview_error(self):
        return self.service.render_preview(self.name, 0, ["key"]).error
