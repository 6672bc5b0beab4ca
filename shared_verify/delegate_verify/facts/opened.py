"""Whether the child looked at a file."""

from __future__ import annotations

import re
from fnmatch import fnmatch
from typing import TYPE_CHECKING

from delegate_verify.support import paths
from delegate_verify.support.filenames import base_name, same_file

if TYPE_CHECKING:
    from delegate_verify.facts.record import Facts
    from delegate_verify.facts.steps import Step

_ONLY_LISTS = ("ls", "wc", "stat", "file", "test", "[", "du", "tree", "echo", "cd", "touch")
_LISTS_NAMES = ("--stat", "--name-only", "--name-status", "--numstat", "status", "ls-files")
_READS_WHAT_IT_IS_GIVEN = re.compile(r"\bxargs\b|-exec\b|\bfor \w+ in\b|\bwhile read\b|\bglob\b|\bwalk\(")


def was_opened(path: str, facts: Facts) -> bool | None:
    """True if a call showed the file or its diff, and None if one may have."""
    name = base_name(path)
    # A diff's header, or a search's `path:line:`.
    shows_its_text = re.compile(rf"(?m)^(?:diff --git |\+\+\+ |==> ).*{re.escape(name)}|{re.escape(name)}:\d+[:-]")
    for _, event in facts.ran:
        if event.kind in ("read", "write") and same_file(event.path, path) and event.took_effect:
            return True
        if event.kind in ("other", "fetch") and event.took_effect and name in f"{event.args} {event.url}":
            return True
        if shows_its_text.search(event.output) or (event.kind == "other" and name in event.output):
            return True if event.kind == "command" else None
    if any(_names(step, path, facts) for step in facts.steps):
        return True
    is_indirect = any(_READS_WHAT_IT_IS_GIVEN.search(event.command) for _, event in facts.ran)
    shows_a_diff = any(step.git in ("diff", "show") and "characters cut" in step.event.output for step in facts.steps)
    return None if is_indirect or shows_a_diff or not facts.is_complete else False


def _names(step: Step, path: str, facts: Facts) -> bool:
    words = step.command.argv[1:]
    if step.program in _ONLY_LISTS or any(word in _LISTS_NAMES for word in words):
        return False
    is_matched = any(paths.is_glob(word) and fnmatch(facts.show(path), f"*{word.removeprefix('./')}") for word in words)
    return (is_matched and step.program != "find") or base_name(path) in f"{step.command.text} {step.command.heredoc}"
