"""Helpers that read an assistant's HTML file, and write the file that it would save."""

import json
import re
import zlib
from datetime import UTC, datetime
from pathlib import Path


def read_share(path):
    """Return the data in the assistant's HTML file at `path`."""
    page = Path(path).read_text("utf-8")
    return json.loads(re.search(r'<script id="share"[^>]*>(.*?)</script>', page, re.S)[1])


def get_share_cards(share):
    """Return the cards of `share` by (student, label)."""
    return {
        (card["student"], card["label"]): card for part in share["parts"] for card in part["cards"]
    }


def build_saved_grade(card, points=None, *, items=(), comment="", decided_at=None):
    """Return an assistant's grade for `card`, decided at the datetime `decided_at` or else now.

    `items` are ticked rubric item ids, and `points` is a typed grade. Neither takes a grade back.
    """
    ticked = [item for item in card["rubric"] if item["id"] in items]
    start = card["out_of"] if all(item["is_deduction"] for item in card["rubric"]) else 0
    item_points = min(max(start + sum(item["points"] for item in ticked), 0), card["out_of"])
    return {
        "answer_id": card["subject"],
        "decided_at": (decided_at or datetime.now(UTC)).isoformat(timespec="milliseconds"),
        "points": item_points if ticked and points is None else points,
        "max_points": card["out_of"],
        "rubric_item_ids": list(items),
        "is_override": bool(items) and points is not None,
        "comment": comment,
    }


def write_saved_grades(name, share, grades):
    """Write the file that the page of `share` saves for `grades`, and return its path."""
    times = [grade["decided_at"] for grade in grades]
    content = {key: share[key] for key in ("gradebook_id", "title", "assistant")}
    content |= {"saved_at": max(times, default=datetime.now(UTC).isoformat()), "grades": grades}
    checksum = zlib.crc32(json.dumps(content).encode())
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(
        json.dumps({"probgen_assistant_marks": 1, "checksum": checksum, "content": content})
    )
    return Path(name)
