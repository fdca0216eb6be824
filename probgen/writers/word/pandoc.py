"""Converts HTML to Word documents in persistent pandoc processes, to avoid startup cost."""

import logging
import re
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

from probgen.errors import ErrorCode, ProbgenError

logger = logging.getLogger(__name__)

# Documents go through files, since Windows would translate a pipe's line ends. Their names are
# relative, since Lua on Windows cannot open every path.
_CONVERTER_SCRIPT = """
local function convert(name)
  local page <close> = assert(io.open(name .. '.html', 'rb'))
  local document <close> = assert(io.open(name .. '.docx', 'wb'))
  assert(document:write(pandoc.write(pandoc.read(page:read('a'), 'html'), 'docx')))
  assert(document:flush())
end
for name in io.lines() do
  local is_done, cause = pcall(convert, name)
  print(is_done and 'done' or (tostring(cause):gsub('%s+', ' ')))
  io.stdout:flush()
end
"""
# pandoc downloads these. Text is escaped, so only a teacher's template can contain such a tag.
_REMOTE_RESOURCE_PATTERN = re.compile(
    r"""<(?:(?:img|iframe)\b[^<>]*?\ssrc|base\b[^<>]*?\shref)"""
    r"""\s*=\s*["']?\s*((?:https?:)?//[^\s"'>]*)""",
    re.IGNORECASE,
)


class PandocConverter:
    """An HTML to docx converter that runs one pandoc process per calling thread."""

    def __init__(self, program: str, scratch_directory: Path) -> None:
        self.program, self.scratch_directory = program, scratch_directory
        self.processes: dict[str, subprocess.Popen[str]] = {}

    def convert_to_docx(self, html: str) -> bytes:
        """Return `html` as docx bytes. Raise ProbgenError if it loads a remote resource."""
        if remote_match := _REMOTE_RESOURCE_PATTERN.search(html):
            raise ProbgenError(
                'a template for Word files loads "{url}", and probgen downloads nothing. '
                "Remove it from the template, or set the picture as the exam's logo.",
                ErrorCode.INVALID_VALUE,
                url=remote_match[1][:100],
            )
        stem = f"word-{threading.get_ident()}"
        (self.scratch_directory / f"{stem}.html").write_bytes(html.encode())
        if stem not in self.processes:
            logger.info("Starting %s", self.program)
            self.processes[stem] = subprocess.Popen(
                [self.program, "lua", "-e", _CONVERTER_SCRIPT],
                cwd=self.scratch_directory,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                encoding="utf-8",
                errors="replace",
            )
        process = self.processes[stem]
        assert process.stdin and process.stdout
        with suppress(OSError):  # the process has exited, so the reply below is empty
            print(stem, file=process.stdin, flush=True)
        if (status := process.stdout.readline().strip()) != "done":
            raise ProbgenError(
                "pandoc failed: {reply}.",
                ErrorCode.IO_FAILURE,
                reply=status[:300] or "it ended early",
            )
        return (self.scratch_directory / f"{stem}.docx").read_bytes()

    def close(self) -> None:
        """Kill the pandoc processes."""
        for process in self.processes.values():
            with suppress(OSError), process:
                process.kill()
