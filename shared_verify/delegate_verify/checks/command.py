"""The `command` check. A command is run again if a person has approved it, and otherwise read from the record."""

from __future__ import annotations

import re
from typing import Literal

from pydantic import Field

from delegate_verify import limits
from delegate_verify.checks.base import Check
from delegate_verify.checks.context import Context
from delegate_verify.checks.recorded_command import (
    RecordedRun,
    edit_after,
    edited_script,
    ended_before_any_test,
    last_run,
    last_similar_call,
    old_failures,
    ran_no_tests,
    summary_of,
)
from delegate_verify.errors import UndecidableError
from delegate_verify.events import Event
from delegate_verify.outcome import Evidence, Outcome, Verdict
from delegate_verify.plugins import hookimpl
from delegate_verify.runners import read_runs
from delegate_verify.support.fields import Word
from delegate_verify.support.literal import Texts, absent
from delegate_verify.support.text import listed, shorten

FAILED_RUN_CODES = ("command.exit_code", "command.contains")
"""The findings about a command that ran and did not end as it should."""
_NO_SUCH_PROGRAM = 127
# Prose in place of a command, such as "All tests are green" or "the tests must pass".
_SENTENCE = re.compile(r"^(?:[A-Z][a-z]+ \w+ |[^\x00-\x7f])|^[\w ]+ (?:(?:should|must) |pass(?:es)?\.?$)")


class CommandCheck(Check):
    type: Literal["command"] = "command"
    command: Word = Field(max_length=limits.COMMAND_CHARS)
    exit_code: int = Field(0, ge=0, le=255)
    contains: Texts = Field((), description="Literal text that its output must hold.")

    def describe(self) -> str:
        """Returns the demand for the brief. Prose that was written in place of a command is passed on as it is."""
        if _SENTENCE.search(self.command):
            return self.command
        output = f" and print {', '.join(map(repr, self.contains))}" if self.contains else ""
        return f"run `{self.command}` after your last edit; it must exit {self.exit_code}{output}"

    def evaluate(self, context: Context) -> Outcome:
        """Returns whether the command ends as it should. It is run here if approved, or else found in the record."""
        site = context.site
        if site is None:
            return self._judge_from_the_record(context)
        rerun = site.rerun(self.command, context.start)
        if rerun is None:
            outcome = self._judge_from_the_record(context)
            siblings_were_editing = site.siblings_were_editing()
        elif rerun.event.exit_code is None:
            raise UndecidableError(f"it did not end within {context.settings.command_timeout_seconds:g} s")
        else:
            outcome = self._judge_run(context, rerun.event)
            siblings_were_editing = rerun.amid_sibling_edits
        if siblings_were_editing and outcome.code in FAILED_RUN_CODES:
            raise UndecidableError(f"{outcome.reason}, but another agent has been editing the same files")
        if outcome.verdict is not Verdict.PASSED:
            return outcome
        if script := edited_script(context, self.command):
            raise UndecidableError(f"it passed, but the subagent had changed {script} itself")
        return outcome

    @property
    def _advice_to_run_it(self) -> str:
        """The advice to a child whose run of the required command is missing, out of date or unclear."""
        return f"Run `{self.command}` by itself after your last edit."

    @property
    def _advice_not_to_repeat(self) -> str:
        """The advice for a command that is no known test, linter or build, and might send or pay again if rerun."""
        return f"`{self.command}` has run once. Repeat it only if it just checks; otherwise say how it ended."

    def _judge_from_the_record(self, context: Context) -> Outcome:
        """Returns whether the child itself ran the command after its last edit, and how that run ended."""
        run = last_run(context, self.command)
        if run is None:
            return self._no_run_on_record(context)
        is_known_runner = bool(read_runs([run.event]))
        fix = self._advice_to_run_it if is_known_runner else self._advice_not_to_repeat
        if path := edit_after(context, run, self.when_changed):
            reason = f"`{shorten(self.command)}` had to run after the last edit, but {path} was changed after it ran"
            return Outcome(Verdict.FAILED, "command.stale", self.command, reason, fix, "recorded", run.index)
        if run.event.exit_code is None:
            reason = f"`{shorten(self.command)}` ran with other commands or in the background, which hid its exit code"
            return Outcome(Verdict.UNDECIDED, "command.unclear", self.command, reason, fix, "recorded", run.index)
        outcome = self._judge_run(context, run.event, run)
        if outcome.code == "command.contains" and not run.whole_output:
            raise UndecidableError("it ran, but its output was not recorded whole")
        return outcome

    def _no_run_on_record(self, context: Context) -> Outcome:
        """Returns the failure for a command that the child did not run as written, naming what it ran in its place."""
        if _SENTENCE.search(self.command):
            raise UndecidableError("it is a sentence and not a command; `outcome` is the place for that")
        if not context.has_every_event:
            raise UndecidableError("it is not approved to run here, and not all the subagent's calls were recorded")
        fix = self._advice_to_run_it
        similar = last_similar_call(context, self.command)
        if similar is None:
            seen = "the subagent never ran it"
        else:
            seen = f"what the subagent ran was `{shorten(similar.command, 100)}`"
            if similar.exit_code:
                seen += f", which exited with code {similar.exit_code}"
            if not read_runs([similar]):  # It is no known test, linter or build, so a repeat may do harm.
                fix = f"Run `{self.command}` only if it just checks; otherwise say how your own command ended."
        reason = f"`{shorten(self.command)}` was required, but {seen}"
        return Outcome(Verdict.FAILED, "command.not_run", self.command, reason, fix, "recorded")

    def _judge_run(self, context: Context, event: Event, recorded: RecordedRun | None = None) -> Outcome:
        """Returns whether one run of the command gave the wanted exit code and output.

        `recorded` says where the run stands among the child's calls. It is None for a run that we made ourselves.
        """
        evidence: Evidence = "recorded" if recorded else "rerun"
        index = recorded.index if recorded else None
        fix = f"Fix the cause, then {self.describe()}."
        if recorded and not read_runs([event]):
            fix = f"Fix the cause. {self._advice_not_to_repeat}"

        def outcome(verdict: Verdict, code: str, seen: str) -> Outcome:
            """Returns a finding about this run. `seen` ends a sentence that begins with the command."""
            reason = f"`{shorten(self.command)}` {seen}"
            return Outcome(verdict, code, self.command, reason, fix, evidence, index, event.output)

        if event.exit_code != self.exit_code:
            if event.exit_code == _NO_SUCH_PROGRAM:
                raise UndecidableError(f"its program is not installed{summary_of(event)}")
            if old := old_failures(context, event):
                return outcome(Verdict.WARNING, "command.already_failing", f"fails as before any edit: {listed(old)}")
            return outcome(Verdict.FAILED, "command.exit_code", self._describe_wrong_ending(event, recorded))
        if missing := absent(self.contains, event.output):
            seen = f"should print {listed(map(repr, missing))}, but did not{summary_of(event)}"
            return outcome(Verdict.FAILED, "command.contains", seen)
        only_wants_success = self.exit_code == 0 and not self.contains
        if only_wants_success and ran_no_tests(event):
            return outcome(Verdict.UNDECIDED, "command.no_tests", "ended without an error, but ran no tests")
        return outcome(Verdict.PASSED, "command", f"exited with code {event.exit_code}")

    def _describe_wrong_ending(self, event: Event, recorded: RecordedRun | None) -> str:
        """Returns the words after the command's name that say how a run with the wrong exit code ended."""
        wanted = f"had to exit with code {self.exit_code}" if self.exit_code else "had to succeed"
        ending = f"exited with code {event.exit_code}"
        if recorded and recorded.is_exit_code_inferred:
            ending = "failed" if event.exit_code else "passed"
        if ended_before_any_test(event):
            ending += " before any test ran"
        if recorded is None:
            ending = f"when run again it {ending}"
        return f"{wanted}, but {ending}{summary_of(event)}"


@hookimpl
def delegate_verify_checks() -> list[type[Check]]:
    """Registers `command` as a type of check that a contract's `verify` list may use."""
    return [CommandCheck]
