"""Reading a patch in the V4A format, which `apply_patch` tools take."""

from __future__ import annotations

import re
from typing import Any

_HEADER = re.compile(r"\*\*\* *(?:(Add|Update|Delete|Move) +File|Move +to):(.*)")


def patch_writes(patch: str) -> list[dict[str, Any]]:
    """Returns the fields of one write event for each file. A move deletes one path and writes another."""
    files: list[tuple[str, bool, list[str]]] = []
    for line in patch.split("\n"):
        if not (header := _HEADER.match(line)):
            if files:
                files[-1][2].append(line)
            continue
        action, path = header[1], header[2]
        if action == "Move":
            source, _, path = path.partition("->")
            files.append((source.strip(), True, []))
        elif action is None and files:
            # "Move to" follows the header of the file that it moves.
            files[-1] = (files[-1][0], True, [])
        files.append((path.strip(), action == "Delete", []))
    return [
        {
            "kind": "write",
            "path": path,
            "deleted": deleted,
            "old_text": _side(lines, "-"),
            "new_text": _side(lines, "+"),
        }
        for path, deleted, lines in files
    ]


def _side(lines: list[str], sign: str) -> str:
    """Unchanged lines are kept, or an edit that only adds would look like a whole new file."""
    return "\n".join(line[1:] for line in lines if line[:1] in (sign, " "))
