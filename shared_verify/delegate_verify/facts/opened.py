"""Works out whether the child looked at a file."""

from __future__ import annotations

import re
from fnmatch import fnmatch

from delegate_verify.events import Event
from delegate_verify.facts.record import Record
from delegate_verify.facts.steps import Step
from delegate_verify.support import paths
from delegate_verify.support.filenames import base_name, same_file

_ONLY_LISTS = ("ls", "wc", "stat", "file", "test", "[", "du", "tree", "echo", "cd", "touch")
_LISTS_NAMES = ("--stat", "--name-only", "--name-status", "--numstat", "status", "ls-files")
# A command that works on files which it does not name: "xargs cat", "find -exec" or "for name in".
_INDIRECT_READ = re.compile(r"\bxargs\b|-exec\b|\bfor \w+ in\b|\bwhile read\b|\bglob\b|\bwalk\(")


def was_opened(path: str, record: Record) -> bool | None:
    """True if a call showed the child the file or its diff, False if none did, and None if one may have."""
    name = base_name(path)
    # A header such as "+++ b/app.py", or a search result such as "app.py:12:".
    excerpt = re.compile(rf"(?m)^(?:diff --git |\+\+\+ |==> ).*{re.escape(name)}|{re.escape(name)}:\d+[:-]")
    for _, event in record.ran:
        if event.took_effect and _tool_names_file(event, path):
            return True
        if excerpt.search(event.output):
            return True if event.kind == "command" else None
        if event.kind == "other" and name in event.output:
            return None
    if any(_command_reads_file(step, path, record) for step in record.steps):
        return True
    if not record.is_complete:
        return None
    reads_indirectly = any(_INDIRECT_READ.search(event.command) for _, event in record.ran)
    has_a_cut_diff = any(step.git in ("diff", "show") and step.event.cut for step in record.steps)
    return None if reads_indirectly or has_a_cut_diff else False


def _tool_names_file(event: Event, path: str) -> bool:
    """True if a tool other than the shell was given this file, which counts as the child having opened it."""
    if event.kind in ("read", "write"):
        return same_file(event.path, path)
    if event.kind in ("other", "fetch"):
        return base_name(path) in f"{event.args} {event.url}"
    return False


def _command_reads_file(step: Step, path: str, record: Record) -> bool:
    """True if a command is taken to show the file: it names it, even by a glob, and does more than list names."""
    if step.program in _ONLY_LISTS or any(word in _LISTS_NAMES for word in step.arguments):
        return False
    if base_name(path) in f"{step.command.text} {step.command.heredoc}":
        return True
    if step.program == "find":
        return False
    globs = (word.removeprefix("./") for word in step.arguments if paths.is_glob(word))
    return any(fnmatch(record.show(path), f"*{glob}") for glob in globs)
