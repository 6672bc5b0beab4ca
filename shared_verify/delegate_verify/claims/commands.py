"""Whether a command was run, and with what exit code."""

from __future__ import annotations

import re

from delegate_verify.claims.results import judge_passed
from delegate_verify.claims.ruling import Ruling
from delegate_verify.contract.intent import Intent
from delegate_verify.events import Event
from delegate_verify.facts.observation import Observation, absent
from delegate_verify.facts.record import Facts
from delegate_verify.facts.steps import FILE_TOOLS, INTERPRETERS, Step, program_of
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.report.claims import Passed, Ran
from delegate_verify.runners import read_runs
from delegate_verify.shell import SimpleCommand, parse
from delegate_verify.shell.read_only import only_reads
from delegate_verify.support.filenames import base_name
from delegate_verify.support.text import quoted

# Children list their file tools, and describe what they did, among their commands.
_NOT_A_PROGRAM = re.compile(
    r"(?:run|ran|read|write|edit|patch|apply|create|update|check|view|search|open|list|verify|no|none|nothing|n/a|web)"
    r"(?:e?d|_\w+)?|[A-Z].*|[^/]*[^\x00-\x7f].*"
)


def judge_ran(claim: Ran, facts: Facts, intent: Intent) -> Outcome:
    ending = "" if claim.exit_code is None else f" with exit code {claim.exit_code}"
    fix = f"Run {quoted(claim.command)}, and report the exit code that it really gives."
    ruling = Ruling("claim.command", claim.command, f"says that {quoted(claim.command)} was run{ending}", fix)
    commands = parse(claim.command).commands
    main = max(reversed(commands), key=lambda one: (not one.rarely_fails, not only_reads(one)), default=None)
    if main is None:
        return ruling.on(Observation(None, "that cannot be read as a command"))
    same = [one for one in facts.steps if one.program == program_of(main) and _operands(one.command) == _operands(main)]
    tools = read_runs([Event(kind="command", command=main.text)])
    if tools and claim.exit_code == 0 and (claim.is_loose or not same):
        name = same[-1].command.text if same else ""
        return judge_passed(Passed(tools[-1].kind, "unstated" if same else "part", name, is_own=True), facts, intent)
    if not same:
        return ruling.on(_never_ran(claim, main, facts))
    codes = [_exit_code(claim, step) for step in same]
    if claim.exit_code is None or claim.exit_code in codes:
        return ruling.on(Observation(True, event=same[-1].index))
    if None in codes:
        return ruling.on(Observation(None, "its exit code is not in the record", event=same[-1].index))
    # Two failures that differ only in their number mislead nobody.
    verdict = Verdict.WARNING if claim.exit_code and any(codes) else Verdict.FAILED
    return ruling.rule(verdict, f"it exited with {codes[-1]}", event=same[-1].index)


def _exit_code(claim: Ran, step: Step) -> int | None:
    """A claim that quotes the whole line is about the whole line."""
    return step.event.exit_code if claim.command.split() == step.event.command.split() else step.exit_code


def _never_ran(claim: Ran, main: SimpleCommand, facts: Facts) -> Observation:
    program = program_of(main)
    if claim.is_loose or only_reads(main) or program in FILE_TOOLS or _NOT_A_PROGRAM.fullmatch(main.program):
        return Observation(None, "that may only describe what it did")
    # After an interpreter, a word that is no file begins a description, as in "python script to check the sum".
    operands = [one for one in _operands(main)[:1] if re.fullmatch(r"[\w.:@-]*\w", one)]
    words = [program, *(one for one in operands if "." in one or program not in INTERPRETERS)]
    is_alike = all(word in facts.seen.typed for word in words) or any(one.tool == main.program for one in facts.events)
    if is_alike or (facts.tool_runs and read_runs([Event(kind="command", command=main.text)])):
        return Observation(None, "only a similar command was run")
    if facts.trials.by_a_tool or facts.trials.steps:
        return Observation(None, "it can only have been run by another command")
    return absent(facts, "no such command was run")


def _operands(command: SimpleCommand) -> list[str]:
    """Options are left out, since a report often drops or adds a `-v`."""
    return [base_name(word) for word in command.argv[1:] if not word.startswith("-")]
