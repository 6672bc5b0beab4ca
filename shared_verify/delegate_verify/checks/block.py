"""Holds the fields of the JSON block that ends a report against the child's recorded calls."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from delegate_verify.checks.context import Context
from delegate_verify.events import Event
from delegate_verify.facts.model import Facts
from delegate_verify.facts.observation import Observation, absent
from delegate_verify.facts.steps import FILE_TOOLS, INTERPRETERS, Step, program_of
from delegate_verify.leads.files import hold_against_the_file
from delegate_verify.leads.reply import admitted
from delegate_verify.leads.tests import hold_against_the_runs
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.report.claims import Admission, Passed, Ran, Wrote
from delegate_verify.runners import read_runs
from delegate_verify.shell import SimpleCommand, parse
from delegate_verify.shell.read_only import only_reads
from delegate_verify.support.filenames import base_name
from delegate_verify.support.text import quoted, shorten

# A first word such as "read_file" or "Checked". Children list file tools and descriptions among their commands.
_NOT_A_PROGRAM = re.compile(
    r"(?:run|ran|read|write|edit|patch|apply|create|update|check|view|search|open|list|verify|no|none|nothing|n/a|web)"
    r"(?:e?d|_\w+)?|[A-Z].*|[^/]*[^\x00-\x7f].*"
)
_A_NAME = re.compile(r"[\w.:@-]*\w")


def check_block(context: Context) -> Iterator[Outcome]:
    """Yields a finding for each admission in the report block, and whether the record bears out each other claim."""
    facts, intent = context.facts, context.intent
    fields = [claim for claim in context.claims if claim.is_a_field]
    for claim in fields:
        if isinstance(claim, Wrote):
            yield hold_against_the_file(claim, facts, intent)
        elif isinstance(claim, Ran):
            yield _check_command(claim, facts)
        elif isinstance(claim, Passed):
            yield hold_against_the_runs(claim, fields, facts, intent)
        elif isinstance(claim, Admission) and not _is_the_suites_status(context):
            yield admitted(claim)


def _is_the_suites_status(context: Context) -> bool:
    """True if the block's "failure" is about tests that the child was asked about, and so is no admission."""
    block = context.report.block or {}
    if block.get("test_result") != "failures" or block.get("status") == "partial":
        return False
    return "red" in context.intent.asks or context.intent.is_inquiry


def _check_command(claim: Ran, facts: Facts) -> Outcome:
    """Returns whether a command that the report lists was really run, and gave the exit code that it states."""
    said = f"says that {quoted(claim.command)} was run"
    if claim.exit_code is not None:
        said += f" with exit code {claim.exit_code}"
    observed, exit_codes = _find_runs(claim, facts)
    fix = "List only commands that you ran, each with the exit code that it really gave."
    outcome = observed.of_claim("claim.command", shorten(claim.command), said, fix)
    # Two failures that differ only in their number mislead nobody.
    both_are_failures = bool(claim.exit_code) and any(exit_codes)
    if outcome.verdict is Verdict.FAILED and both_are_failures:
        return replace(outcome, verdict=Verdict.WARNING, fix="")
    return outcome


def _find_runs(claim: Ran, facts: Facts) -> tuple[Observation, list[int | None]]:
    """Returns whether the record bears out a claim to have run a command, and the exit code of each run of it."""
    command = _main_command(claim.command)
    if command is None:
        return Observation(None, "that cannot be read as a command"), []
    runs = [step for step in facts.steps if _is_a_run_of(step, command)]
    if not runs:
        return _explain_missing_run(command, facts), []
    exit_codes = [_exit_code(claim, step) for step in runs]
    last = runs[-1].index
    if claim.exit_code is None or claim.exit_code in exit_codes:
        return Observation(True, event=last), exit_codes
    if None in exit_codes:
        return Observation(None, "its exit code was not recorded", event=last), exit_codes
    return Observation(False, f"it exited with code {exit_codes[-1]}", event=last), exit_codes


def _main_command(line: str) -> SimpleCommand | None:
    """Returns the command to seek in the record for a line in the report, such as `pytest` in `cd api && pytest`.

    That is the last one that can fail and does more than read, or else the nearest to that.
    """

    def importance(command: SimpleCommand) -> tuple[bool, bool]:
        """Ranks a command by whether it can fail, and then by whether it does more than read."""
        return not command.rarely_fails, not only_reads(command)

    return max(reversed(parse(line).commands), key=importance, default=None)


def _exit_code(claim: Ran, step: Step) -> int | None:
    """Returns the recorded exit code that a claim is about: the whole line's if it quotes that, or else the step's."""
    return step.event.exit_code if claim.command.split() == step.event.command.split() else step.exit_code


def _explain_missing_run(command: SimpleCommand, facts: Facts) -> Observation:
    """Returns what a listed command's absence from the record means: a false claim, or unknown if it has an excuse."""
    is_a_description = program_of(command) in FILE_TOOLS or _NOT_A_PROGRAM.fullmatch(command.program)
    if is_a_description or only_reads(command):
        return Observation(None, "that may only describe what it did")
    if _ran_something_similar(command, facts):
        return Observation(None, "only a similar command was run")
    if facts.own_checks:  # The child ran a script or the like, which may have started the command.
        return Observation(None, "it can only have been run by another command")
    return absent(facts, "no such command was run")


def _ran_something_similar(command: SimpleCommand, facts: Facts) -> bool:
    """True if the child ran something like a command that its report lists, so that the claim is not called false."""
    program = program_of(command)
    leading_words = [program]
    operands = _operands(command)
    if operands and _A_NAME.fullmatch(operands[0]):
        # After an interpreter, a word that is no file begins a description, as in "python script to check the sum".
        is_a_description = program in INTERPRETERS and "." not in operands[0]
        if not is_a_description:
            leading_words.append(operands[0])
    if all(word in facts.seen.typed for word in leading_words):
        return True
    if any(event.tool == command.program for event in facts.events):
        return True
    return bool(facts.tool_runs and read_runs([Event(kind="command", command=command.text)]))


def _is_a_run_of(step: Step, command: SimpleCommand) -> bool:
    """True if a recorded step has the program and operands of a command that the report lists, whatever its options."""
    return step.program == program_of(command) and _operands(step.command) == _operands(command)


def _operands(command: SimpleCommand) -> list[str]:
    """Returns a command's arguments without folders or options, to match a reported command with a recorded one."""
    return [base_name(word) for word in command.argv[1:] if not word.startswith("-")]
