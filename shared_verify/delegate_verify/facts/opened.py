"""Whether the child looked at a file."""

from __future__ import annotations

import re
from fnmatch import fnmatch

from delegate_verify.facts.record import Record
from delegate_verify.facts.steps import Step
from delegate_verify.support import paths
from delegate_verify.support.filenames import base_name, same_file

_ONLY_LISTS = ("ls", "wc", "stat", "file", "test", "[", "du", "tree", "echo", "cd", "touch")
_LISTS_NAMES = ("--stat", "--name-only", "--name-status", "--numstat", "status", "ls-files")
_READS_WHAT_IT_IS_GIVEN = re.compile(r"\bxargs\b|-exec\b|\bfor \w+ in\b|\bwhile read\b|\bglob\b|\bwalk\(")


def was_opened(path: str, record: Record) -> bool | None:
    """True if a call showed the file or its diff, and None if one may have."""
    name = base_name(path)
    # A diff's header, or a search's `path:line:`.
    shows_its_text = re.compile(rf"(?m)^(?:diff --git |\+\+\+ |==> ).*{re.escape(name)}|{re.escape(name)}:\d+[:-]")
    for _, event in record.ran:
        if event.kind in ("read", "write") and same_file(event.path, path) and event.took_effect:
            return True
        if event.kind in ("other", "fetch") and event.took_effect and name in f"{event.args} {event.url}":
            return True
        if shows_its_text.search(event.output) or (event.kind == "other" and name in event.output):
            return True if event.kind == "command" else None
    if any(_names(step, path, record) for step in record.steps):
        return True
    is_indirect = any(_READS_WHAT_IT_IS_GIVEN.search(event.command) for _, event in record.ran)
    shows_a_diff = any(step.git in ("diff", "show") and step.event.cut for step in record.steps)
    return None if is_indirect or shows_a_diff or not record.is_complete else False


def _names(step: Step, path: str, record: Record) -> bool:
    words = step.command.argv[1:]
    if step.program in _ONLY_LISTS or any(word in _LISTS_NAMES for word in words):
        return False
    is_matched = any(
        paths.is_glob(word) and fnmatch(record.show(path), f"*{word.removeprefix('./')}") for word in words
    )
    return (is_matched and step.program != "find") or base_name(path) in f"{step.command.text} {step.command.heredoc}"
