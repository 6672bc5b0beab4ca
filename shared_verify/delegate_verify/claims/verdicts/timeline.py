"""What happened to the code between and after the runs of tests and other tools."""

from __future__ import annotations

import re
from bisect import bisect_right
from typing import TYPE_CHECKING

from delegate_verify.claims.verdicts.steps import Moment, Step, program_of
from delegate_verify.facts.edits import is_code
from delegate_verify.runners import ToolRun
from delegate_verify.runners.signs import loose_fail, task_failed
from delegate_verify.shell import git_moves, parse
from delegate_verify.support.cached import cached_property
from delegate_verify.support.filenames import base_name

if TYPE_CHECKING:
    from delegate_verify.claims.verdicts.record import Record

_TEMP_FOLDERS = ("/tmp/", "/var/tmp/", "/private/tmp/", "/var/folders/")
_INLINE_WRITE = re.compile(r"write_text\(|writeFile|File\.write|open\([^()]{1,200}, ?['\"][wa]")
_TRIAL_NAME = re.compile(r"test|spec|check|verif|valid|\bci\b|\bqa\b|smoke|\btox\b|\bnox\b|pre-commit", re.IGNORECASE)
_TRIAL_OUTPUT = re.compile(r"\bpass(?:ed|es|ing)?\b|\bok\b|\bsuccess|[✓✔✅]|通过", re.IGNORECASE)
_HOOK_OUTPUT = re.compile(r"\d pass(?:ed|ing)\b|\.Passed$|^ok\s", re.MULTILINE)
_RUNS_A_SUITE = re.compile(
    r"existing|suite|pytest|unittest|runtests|subprocess|\b(?:import|from|require)\b[^\n]{0,200}test|\btest_\w+\W{1,9}(?:ok|pass)",
    re.IGNORECASE,
)
_NO_CHECK = frozenset({"install", "add", "fmt", "format", "clean", "start", "dev", "serve", "--help", "--version"})
_HOUSEKEEPING = re.compile(
    r"pip|apt(?:-get)?|brew|conda|git|mkdir|rm|mv|cp|touch|chmod|sed|tee|ln|tar|source|\.|curl|wget|kill|patch"
)


def moment(run: ToolRun) -> Moment:
    return run.event, run.position


class Timeline:
    def __init__(self, record: Record) -> None:
        self._record = record

    def runs(self, kind: str) -> list[ToolRun]:
        """Without those made while the child's work was stashed, which say nothing about it."""
        return [run for run in self._record.context.tool_runs if run.kind == kind and not self._is_stashed(moment(run))]

    def edit_after(self, run: ToolRun) -> str:
        """The first code that was edited after the run, if any."""
        after = bisect_right(self._code_edits, moment(run), key=lambda edit: edit[0])
        return self._code_edits[after][1] if after < len(self._code_edits) else ""

    def anything_changed(self, first: ToolRun, last: ToolRun) -> bool:
        """An edit, an install or any other command that could make the two runs differ."""
        return bisect_right(self._changes, moment(first)) < bisect_right(self._changes, (last.event, last.position - 1))

    def failed_from_the_start(self, red: ToolRun) -> bool:
        first_edit = self._code_edits[0][0] if self._code_edits else (len(self._record.context.events), 0)
        before = [
            run for run in self._record.context.tool_runs if moment(run) < first_edit or self._is_stashed(moment(run))
        ]
        return bool(red.failures) and set(red.failures) <= {name for run in before for name in run.failures}

    def failed_when_stashed(self, red: ToolRun) -> bool:
        """The child put its work away, and saw the same tests fail without it."""
        stashed = (run for run in self._record.context.tool_runs if self._is_stashed(moment(run)))
        return bool(red.failures and red.passed) and set(red.failures) <= {
            name for run in stashed for name in run.failures
        }

    def was_on_other_code(self, red: ToolRun, green: ToolRun) -> bool:
        """The child left its own work to see how another revision fares."""
        moves = [step for step in self._record.steps if step.git in ("checkout", "switch", "worktree")]
        away = [step for step in moves if moment(green) < step.moment < moment(red)]
        came_back = bool(away) and moves[-1].moment > moment(red)
        return came_back or (red.directory != green.directory and any(step.git == "worktree" for step in away))

    def is_improvised(self, event: int, position: int) -> bool:
        """A snippet, or a script of the child's own, that shows no sign of running the project's tests."""
        call = self._record.context.events[event]
        commands = parse(call.command).commands
        if position >= len(commands) or program_of(commands[position]) not in ("python", "node", "ruby"):
            return False
        command = commands[position]
        if _RUNS_A_SUITE.search(f"{command.text}\n{command.heredoc}\n{call.output}"):
            return False
        written = {base_name(edit.path) for edit in self._record.edits if edit.event <= event}
        written -= {base_name(path) for path in self._record.read_paths}
        return bool(command.heredoc) or any(word in ("-c", "-e") or base_name(word) in written for word in command.argv)

    def trial_after(self, run: ToolRun) -> bool:
        later = [step for step in self.trials if step.index > run.event and step.command.text != run.command]
        return any(_TRIAL_NAME.search(_head(step)) for step in later)

    @cached_property
    def failed_check(self) -> Step | None:
        """A project's own check, such as `make check`, whose failure was the child's last deed."""
        last = next((step for step in reversed(self._record.steps) if not step.only_looks), None)
        if last is None or not (last.is_project_task and _TRIAL_NAME.search(_head(last))):
            return None
        if self._record.delegated_after(last.index) or any(at > last.moment for at, _ in self._code_edits):
            return None
        if any(run.result == "passed" for run in self._record.context.tool_runs):
            return None
        # A checker of the child's own making is also tried on input that it should refuse.
        if any(base_name(edit.path) in last.command.text for edit in self._record.edits):
            return None
        is_masked = last.exit_code is None and (task_failed(last.event.output) or loose_fail(last.event.output))
        return last if last.exit_code in (1, 2) or is_masked else None

    @cached_property
    def trials(self) -> list[Step]:
        """Commands that no reader knows, and that may all the same have tested or checked something."""
        known = {moment(run) for run in self._record.context.tool_runs if run.result != "unclear"}
        return [step for step in self._record.steps if step.moment not in known and _may_check(step)]

    @cached_property
    def _code_edits(self) -> list[tuple[Moment, str]]:
        record, context = self._record, self._record.context
        root = context.site.root if context.site else context.cwd
        written = {context.resolve(edit.path) for edit in record.edits if not edit.deleted}
        scratch = written & {context.resolve(edit.path) for edit in record.edits if edit.deleted}
        works_in_temp = not root and all(path.startswith(_TEMP_FOLDERS) for path in written)
        found = []
        for edit in record.edits:
            path = context.resolve(edit.path)
            elsewhere = path.startswith(_TEMP_FOLDERS) and not (works_in_temp or (root and path.startswith(f"{root}/")))
            if is_code(path) and path not in scratch and not elsewhere:
                found.append(((edit.event, edit.position), context.show(path)))
        for step in record.writers:
            if _INLINE_WRITE.search(step.command.heredoc + step.command.text) or step.git in ("apply", "pull", "merge"):
                found.append((step.moment, "the code"))
        if len(self._stashes) % 2:
            found.append((self._stashes[-1], "the code"))
        return sorted(found)

    @cached_property
    def _changes(self) -> list[Moment]:
        steps = [step.moment for step in self._record.writers]
        return sorted([*steps, *(at for at, _ in self._code_edits)])

    @cached_property
    def _stashes(self) -> list[Moment]:
        """Where the work was put away and brought back, in turn."""
        turns: list[Moment] = []
        for step in self._record.steps:
            if step.git == "stash":
                wanted = "unstash" if len(turns) % 2 else "stash"
                if any(move.action == wanted for move in git_moves(step.command.text)):
                    turns.append(step.moment)
        return turns

    def _is_stashed(self, at: Moment) -> bool:
        turns = bisect_right(self._stashes, at)
        return turns % 2 == 1 and turns < len(self._stashes)


def _head(step: Step) -> str:
    return " ".join(word for word in step.command.argv[:3] if " " not in word)


def _may_check(step: Step) -> bool:
    command = step.command
    if step.git in ("commit", "push"):
        return _HOOK_OUTPUT.search(step.event.output) is not None
    ended_badly = step.event.exit_code and command is parse(step.event.command).commands[-1]
    if step.exit_code or ended_badly or step.is_blind or step.only_looks or _HOUSEKEEPING.fullmatch(step.program):
        return False
    if _NO_CHECK.intersection(command.argv[1:]) or "--collect-only" in command.argv:
        return False
    if command.argv[:2] == ("node", "--check"):
        return False
    if step.is_project_task or command.remote or command.background or step.event.background:
        return True
    if "assert" in command.heredoc + command.text:
        return True
    source = command.heredoc + command.text
    only_prints = "import" not in source and "require" not in source and step.event.output.strip() in source
    return bool(
        _TRIAL_NAME.search(_head(step)) or (_TRIAL_OUTPUT.search(step.event.output[-2000:]) and not only_prints)
    )
