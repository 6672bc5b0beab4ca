"""Calls that no runner's reader knows, and that may all the same have tested something."""

from __future__ import annotations

import re
from collections.abc import Sequence

from delegate_verify.facts.calls import ClassifiedCall
from delegate_verify.facts.record import Record
from delegate_verify.facts.steps import Moment, Step
from delegate_verify.runners.signs import loose_fail, task_failed
from delegate_verify.shell import parse
from delegate_verify.shell.words import names
from delegate_verify.support.filenames import base_name

_CHECK_NAME = re.compile(r"test|spec|check|verif|valid|\bci\b|\bqa\b|smoke|\btox\b|\bnox\b|pre-commit", re.IGNORECASE)
_HOOK_OUTPUT = re.compile(r"\d pass(?:ed|ing)\b|\.Passed$|^ok\s", re.MULTILINE)
_HOUSEKEEPING = names("pip apt apt-get brew conda tar source . kill")
_NO_CHECK = names("install add fmt format clean --help --version --collect-only")
_KILLED = (124, 137, 143)


def read_own_checks(record: Record, calls: Sequence[ClassifiedCall]) -> list[Moment]:
    """Returns when the child ran something that may have been a check, and that did not plainly fail."""
    known = {(run.event, run.position) for run in record.tool_runs if run.result != "unclear"}
    commands = [step.moment for step in record.steps if step.moment not in known and _may_check(step)]
    tools = [call.moment for call in calls if call.is_tool and call.effect == "unknown" and not call.failure]
    return sorted([*commands, *tools])


def last_failed_check(record: Record) -> Step | None:
    """Returns a check of the project's or of its CI, such as `make check`, whose failure was the child's last deed."""
    last = next((step for step in reversed(record.steps) if not step.only_looks), None)
    if last is None or not (last.is_project_task or last.program == "gh") or not _CHECK_NAME.search(last.head):
        return None
    if any(index > last.index for index in (*record.nested, *(edit.event for edit in record.edits))):
        return None
    # A checker of the child's own making is also tried on input that it should refuse.
    if any(base_name(edit.path) in last.command.text for edit in record.edits):
        return None
    is_masked = last.exit_code is None and (task_failed(last.event.output) or loose_fail(last.event.output))
    return last if last.exit_code in (1, 2) or is_masked else None


def taught_nothing(step: Step) -> str:
    """Returns why the child cannot have learnt a result from a command, or nothing if it may have."""
    event, command = step.event, step.command
    if event.background or command.background:
        return ""
    if step.exit_code in _KILLED:
        return "was stopped before it gave a result"
    drops_errors = [(redirect.streams, redirect.target) for redirect in command.redirects] == [("2", "/dev/null")]
    if drops_errors and step.exit_code is None and not event.output.strip():
        return "printed nothing, and its errors and its exit code were thrown away"
    return ""


def _may_check(step: Step) -> bool:
    if step.git:
        return step.git in ("commit", "push") and _HOOK_OUTPUT.search(step.event.output) is not None
    if step.is_plain_edit or step.program in _HOUSEKEEPING or _NO_CHECK.intersection(step.command.argv[1:]):
        return False
    is_last = step.command is parse(step.event.command).commands[-1]
    ended_badly = step.exit_code or (is_last and step.event.exit_code)
    return not ended_badly and not taught_nothing(step)
