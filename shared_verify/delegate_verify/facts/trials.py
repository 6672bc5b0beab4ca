"""Commands that no runner's reader knows, and that may all the same have tested or checked something."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from delegate_verify.facts.steps import Step
from delegate_verify.runners import ToolRun
from delegate_verify.runners.line import prints_a_file
from delegate_verify.runners.signs import loose_fail, task_failed
from delegate_verify.shell import parse
from delegate_verify.support.cached import cached_property
from delegate_verify.support.filenames import base_name

if TYPE_CHECKING:
    from delegate_verify.facts.record import Facts

_CHECK_NAME = re.compile(r"test|spec|check|verif|valid|\bci\b|\bqa\b|smoke|\btox\b|\bnox\b|pre-commit", re.IGNORECASE)
_SHOWS_A_PASS = re.compile(r"\bpass(?:ed|es|ing)?\b|\bok\b|\bsuccess|[✓✔✅]|通过", re.IGNORECASE)
_HOOK_OUTPUT = re.compile(r"\d pass(?:ed|ing)\b|\.Passed$|^ok\s", re.MULTILINE)
_NO_CHECK = frozenset(
    ["install", "add", "fmt", "format", "clean", "start", "dev", "serve", "--help", "--version", "--collect-only"]
)
_HOUSEKEEPING = re.compile(
    r"pip|apt(?:-get)?|brew|conda|git|mkdir|rm|mv|cp|touch|chmod|sed|tee|ln|tar|source|\.|curl|wget|kill|patch"
)
_RUNS_CODE = re.compile(r"exec|run|code|shell|terminal|process|test|bash|python|notebook|output|check", re.IGNORECASE)
_KILLED = (124, 137, 143)


class Trials:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts

    @cached_property
    def steps(self) -> list[Step]:
        known = {(run.event, run.position) for run in self._facts.tool_runs if run.result != "unclear"}
        return [step for step in self._facts.steps if step.moment not in known and _may_check(step)]

    @cached_property
    def by_a_tool(self) -> bool:
        """Whether a tool or an unreadable line may have run anything."""
        events = self._facts.events
        return any(events[one.event].command or _RUNS_CODE.search(one.name) for one in self._facts.opaque_calls)

    def named_after(self, run: ToolRun) -> bool:
        """Whether something that is named like a check came after a run."""
        later = (step for step in self.steps if step.index > run.event and step.command.text != run.command)
        return any(_CHECK_NAME.search(step.head) for step in later)

    @cached_property
    def failed_check(self) -> Step | None:
        """A check of the project's or of its CI, such as `make check`, whose failure was the child's last deed."""
        facts = self._facts
        last = next((step for step in reversed(facts.steps) if not step.only_looks), None)
        if last is None or not ((last.is_project_task or last.program == "gh") and _CHECK_NAME.search(last.head)):
            return None
        if any(index > last.index for index in facts.nested) or facts.history.edit_after(last.moment):
            return None
        # A checker of the child's own making is also tried on input that it should refuse.
        if any(base_name(edit.path) in last.command.text for edit in facts.edits):
            return None
        is_masked = last.exit_code is None and (task_failed(last.event.output) or loose_fail(last.event.output))
        return last if last.exit_code in (1, 2) or is_masked else None


def taught_nothing(step: Step) -> str:
    """Returns why the child cannot have learnt a result from a command, or nothing if it may have."""
    event, command = step.event, step.command
    if event.background or command.background:
        return ""
    timed_out = step.exit_code in _KILLED or (not step.exit_code and "timed out" in event.output[-300:].lower())
    if timed_out and not _SHOWS_A_PASS.search(event.output):
        return "was stopped before it gave a result"
    drops_errors = [(one.streams, one.target) for one in command.redirects] == [("2", "/dev/null")]
    if drops_errors and step.exit_code is None and not event.output.strip():
        return "printed nothing, and its errors and its exit code were thrown away"
    return ""


def _may_check(step: Step) -> bool:
    command, output = step.command, step.event.output
    if step.git in ("commit", "push"):
        return _HOOK_OUTPUT.search(output) is not None
    ended_badly = step.exit_code or (step.event.exit_code and command is parse(step.event.command).commands[-1])
    if ended_badly or step.only_looks or _HOUSEKEEPING.fullmatch(step.program) or taught_nothing(step):
        return False
    if _NO_CHECK.intersection(command.argv[1:]) or command.argv[:2] == ("node", "--check"):
        return False
    if step.is_project_task or command.remote or command.background or step.event.background or "assert" in step.source:
        return True
    only_prints = prints_a_file(command) or ("import" not in step.source and output.strip() in step.source)
    return bool(_CHECK_NAME.search(step.head) or (_SHOWS_A_PASS.search(output[-2000:]) and not only_prints))
