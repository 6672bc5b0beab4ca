"""Reads a patch in the V4A format, which `apply_patch` tools take."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

# Matches `*** Update File: a.py`, `*** Move File: a.py -> b.py` or `*** Move to: b.py`.
_HEADER = re.compile(r"\*\*\* *(?:(Add|Update|Delete|Move) +File|Move +to):(.*)")


@dataclass
class _PatchedFile:
    path: str
    deleted: bool = False
    lines: list[str] = field(default_factory=list)


def patch_writes(patch: str) -> list[dict[str, Any]]:
    """Returns the fields of one write event for each file in a patch. A move deletes one path and writes another."""
    files: list[_PatchedFile] = []
    for line in patch.split("\n"):
        header = _HEADER.match(line)
        if header is None:
            if files:
                files[-1].lines.append(line)
            continue
        action, path = header.groups()
        if action == "Move":
            source, _, path = path.partition("->")
            files.append(_PatchedFile(source.strip(), deleted=True))
        elif action is None and files:
            # "Move to" follows the header of the file that it moves.
            files[-1] = _PatchedFile(files[-1].path, deleted=True)
        files.append(_PatchedFile(path.strip(), deleted=action == "Delete"))
    return [
        {
            "kind": "write",
            "path": file.path,
            "deleted": file.deleted,
            "old_text": _side(file.lines, "-"),
            "new_text": _side(file.lines, "+"),
        }
        for file in files
    ]


def _side(lines: list[str], sign: str) -> str:
    """Returns a file's old (`-`) or new (`+`) text, as far as the patch's hunks show it.

    Unchanged lines are kept, or an edit that only adds would look like a whole new file.
    """
    return "\n".join(line[1:] for line in lines if line[:1] in (sign, " "))
