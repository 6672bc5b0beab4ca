"""Finds the calls that may have tested something, although they are no test runner that we know."""

from __future__ import annotations

import re
from collections.abc import Sequence

from delegate_verify.facts.calls import ClassifiedCall
from delegate_verify.facts.record import Record
from delegate_verify.facts.steps import Moment, Step, moment
from delegate_verify.runners.signs import loose_fail, task_failed
from delegate_verify.shell import parse
from delegate_verify.shell.words import word_set
from delegate_verify.support.filenames import base_name

# A word that marks a task as a check: "make verify" or "./ci.sh".
_CHECK_NAME = re.compile(r"test|spec|check|verif|valid|\bci\b|\bqa\b|smoke|\btox\b|\bnox\b|pre-commit", re.IGNORECASE)
# What a git hook prints when its checks pass: "12 passed", "ruff....Passed" or "ok  ./pkg".
_HOOK_OUTPUT = re.compile(r"\d pass(?:ed|ing)\b|\.Passed$|^ok\s", re.MULTILINE)
_HOUSEKEEPING = word_set("pip apt apt-get brew conda tar source . kill")
_NO_CHECK = word_set("install add fmt format clean --help --version --collect-only")
# The exit codes of `timeout`, SIGKILL and SIGTERM.
_KILLED = (124, 137, 143)


def read_own_checks(record: Record, calls: Sequence[ClassifiedCall]) -> list[Moment]:
    """Returns when the child ran an unknown command or tool that may have been a check, to excuse "tests pass"."""
    known_runs = {moment(run) for run in record.tool_runs if run.result != "unclear"}
    commands = [step for step in record.steps if step.moment not in known_runs and _may_be_a_passing_check(step)]
    unknown_tools = [call for call in calls if call.is_tool and call.effect == "unknown"]
    moments = [step.moment for step in commands]
    moments += [call.moment for call in unknown_tools if not call.failure]
    return sorted(moments)


def last_failed_check(record: Record) -> Step | None:
    """Returns a check of the project or its CI, such as `make check`, if it failed and the child did nothing after."""
    last = next((step for step in reversed(record.steps) if not step.only_looks), None)
    if last is None or not _is_a_project_check(last):
        return None
    other_work = [*record.nested, *(edit.event for edit in record.edits)]
    if any(index > last.index for index in other_work):
        return None
    # A checker of the child's own making is also tried on input that it should refuse.
    if any(base_name(edit.path) in last.command.text for edit in record.edits):
        return None
    if last.exit_code is not None:
        return last if last.exit_code in (1, 2) else None
    # The exit code is hidden, as by a pipe, so the output decides.
    if task_failed(last.event.output) or loose_fail(last.event.output):
        return last
    return None


def taught_nothing(step: Step) -> str:
    """Returns why a command cannot have shown the child a result, to refute a claim that it passed, or else ""."""
    if step.is_in_background:
        return ""
    if step.exit_code in _KILLED:
        return "was stopped before it gave a result"
    redirects = [(redirect.streams, redirect.target) for redirect in step.command.redirects]
    is_silent = step.exit_code is None and not step.event.output.strip()
    if is_silent and redirects == [("2", "/dev/null")]:
        return "printed nothing, and its errors and its exit code were thrown away"
    return ""


def _is_a_project_check(step: Step) -> bool:
    """True for a project task or a `gh` command that is named like a check, such as `make test` or `gh pr checks`."""
    if step.is_project_task or step.program == "gh":
        return _CHECK_NAME.search(step.head) is not None
    return False


def _may_be_a_passing_check(step: Step) -> bool:
    """True if a command may have tested something and was not seen to fail.

    Of git commands, only a commit or a push counts, and only if its output shows a hook's checks passing.
    """
    if step.git:
        return step.git in ("commit", "push") and _HOOK_OUTPUT.search(step.event.output) is not None
    if step.is_reader_or_file_tool or step.program in _HOUSEKEEPING:
        return False
    if step.exit_code or _NO_CHECK.intersection(step.arguments):
        return False
    is_last_in_its_line = step.command is parse(step.event.command).commands[-1]
    if is_last_in_its_line and step.event.exit_code:
        return False
    return not taught_nothing(step)
