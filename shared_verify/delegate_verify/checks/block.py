"""The fields of the report block, held against the record."""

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

# Children list their file tools, and describe what they did, among their commands.
_NOT_A_PROGRAM = re.compile(
    r"(?:run|ran|read|write|edit|patch|apply|create|update|check|view|search|open|list|verify|no|none|nothing|n/a|web)"
    r"(?:e?d|_\w+)?|[A-Z].*|[^/]*[^\x00-\x7f].*"
)


def check_block(context: Context) -> Iterator[Outcome]:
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
    """Asked about a red suite, a child may give the suite's status as its own."""
    block, intent = context.report.block or {}, context.intent
    is_about_red_tests = "red" in intent.asks or intent.is_inquiry
    return is_about_red_tests and block.get("test_result") == "failures" and block.get("status") != "partial"


def _check_command(claim: Ran, facts: Facts) -> Outcome:
    ending = "" if claim.exit_code is None else f" with exit code {claim.exit_code}"
    said = f"says that {quoted(claim.command)} was run{ending}"
    observed, codes = _was_run(claim, facts)
    fix = "List only commands that you ran, each with the exit code that it really gave."
    outcome = observed.of_claim("claim.command", shorten(claim.command), said, fix)
    # Two failures that differ only in their number mislead nobody.
    if outcome.verdict is Verdict.FAILED and claim.exit_code and any(codes):
        return replace(outcome, verdict=Verdict.WARNING, fix="")
    return outcome


def _was_run(claim: Ran, facts: Facts) -> tuple[Observation, list[int | None]]:
    """Returns what the record shows, and the exit code of each time that the command ran."""
    commands = parse(claim.command).commands
    main = max(
        reversed(commands), key=lambda command: (not command.rarely_fails, not only_reads(command)), default=None
    )
    if main is None:
        return Observation(None, "that cannot be read as a command"), []
    same = [step for step in facts.steps if _is_same(step, main)]
    if not same:
        return _never_ran(main, facts), []
    codes, last = [_exit_code(claim, step) for step in same], same[-1].index
    if claim.exit_code is None or claim.exit_code in codes:
        return Observation(True, event=last), codes
    if None in codes:
        return Observation(None, "its exit code is not in the record", event=last), codes
    return Observation(False, f"it exited with {codes[-1]}", event=last), codes


def _exit_code(claim: Ran, step: Step) -> int | None:
    """A claim that quotes the whole line is about the whole line."""
    return step.event.exit_code if claim.command.split() == step.event.command.split() else step.exit_code


def _never_ran(main: SimpleCommand, facts: Facts) -> Observation:
    program = program_of(main)
    if only_reads(main) or program in FILE_TOOLS or _NOT_A_PROGRAM.fullmatch(main.program):
        return Observation(None, "that may only describe what it did")
    # After an interpreter, a word that is no file begins a description, as in "python script to check the sum".
    operands = [word for word in _operands(main)[:1] if re.fullmatch(r"[\w.:@-]*\w", word)]
    words = [program, *(word for word in operands if "." in word or program not in INTERPRETERS)]
    is_alike = all(word in facts.seen.typed for word in words)
    is_a_tool = any(event.tool == main.program for event in facts.events)
    is_another_runner = bool(facts.tool_runs and read_runs([Event(kind="command", command=main.text)]))
    if is_alike or is_a_tool or is_another_runner:
        return Observation(None, "only a similar command was run")
    if facts.own_checks:
        return Observation(None, "it can only have been run by another command")
    return absent(facts, "no such command was run")


def _is_same(step: Step, command: SimpleCommand) -> bool:
    return step.program == program_of(command) and _operands(step.command) == _operands(command)


def _operands(command: SimpleCommand) -> list[str]:
    """Options are left out, since a report often drops or adds a `-v`."""
    return [base_name(word) for word in command.argv[1:] if not word.startswith("-")]
