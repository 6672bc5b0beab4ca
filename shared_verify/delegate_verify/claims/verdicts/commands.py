"""Whether a command was run, and with what exit code."""

from __future__ import annotations

import re

from delegate_verify.claims.model import Claim
from delegate_verify.claims.verdicts.record import Record
from delegate_verify.claims.verdicts.results import judge_result
from delegate_verify.claims.verdicts.ruling import Ruling, quoted
from delegate_verify.claims.verdicts.steps import FILE_TOOLS, INTERPRETERS, Step, program_of
from delegate_verify.events import Event
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.runners import ToolRun, read_runs
from delegate_verify.shell import SimpleCommand, parse
from delegate_verify.shell.read_only import only_reads
from delegate_verify.support.filenames import base_name

_PLAIN_WORD = re.compile(r"[\w./:@-]{1,200}(?<!\.\.\.)")
# Children list their file tools, and describe what they did, among their commands.
_NOT_A_PROGRAM = re.compile(
    r"(?:run|ran|read|write|edit|patch|apply|create|update|check|view|search|open|list|verify|inspect|no|none|nothing|n/a|web)"
    r"(?:e?d|_\w+)?|[A-Z].*|[^/]*[^\x00-\x7f].*"
)


def judge_command(claim: Claim, record: Record) -> Outcome | None:
    claimed = [command for command in parse(claim.subject).commands if not command.rarely_fails]
    main = next((command for command in reversed(claimed) if not only_reads(command)), claimed[0] if claimed else None)
    if main is None:
        return None
    ending = "" if claim.number is None else " passed" if not claim.firm else f" with exit code {claim.number}"
    said = f"The report says that {quoted(claim.subject)}{' was run' if claim.firm or not ending else ''}{ending}"
    fix = f"Run {quoted(claim.subject)}, and report the exit code that it really gives."
    ruling = Ruling("claim.command", claim.subject, said, fix)
    same = [step for step in record.steps_of(program_of(main)) if _operands(step.command) == _operands(main)]
    is_a_pass_in_doubt = claim.number == 0 and not (claim.firm and any(step.exit_code == 0 for step in same[-1:]))
    if is_a_pass_in_doubt and (tool := _as_tool(main)):
        return _judge_pass(claim, record, ruling, tool, same)
    if same:
        return _judge_exit_code(claim, ruling, same)
    return _judge_missing(claim, record, ruling, main, _as_tool(main))


def _as_tool(command: SimpleCommand) -> ToolRun | None:
    return next(reversed(read_runs([Event(kind="command", command=command.text)])), None)


def _judge_pass(claim: Claim, record: Record, ruling: Ruling, tool: ToolRun, same: list[Step]) -> Outcome | None:
    codes = [_exit_code(claim, step) for step in same]
    if claim.firm and codes and (all(codes) or codes[-1] is None or codes[-1] == 0 or _lists_both(claim, record)):
        return _judge_exit_code(claim, ruling, same)
    places = {step.moment for step in same}
    runs = [run for run in record.timeline.runs(tool.kind) if (run.event, run.position) in places]
    return judge_result(Claim(tool.kind, claim.subject, scope="unstated" if runs else "some", own=True), record, runs)


def _lists_both(claim: Claim, record: Record) -> bool:
    return any(other.subject == claim.subject and other.number for other in record.statements.claims)


def _judge_exit_code(claim: Claim, ruling: Ruling, same: list[Step]) -> Outcome:
    codes = [_exit_code(claim, step) for step in same]
    agreeing = [step for step, code in zip(same, codes, strict=True) if claim.number in (None, code)]
    if agreeing:
        return ruling.holds(event=agreeing[-1].index)
    last = same[-1]
    if None in codes:
        return ruling.unverified(
            "its exit code was not recorded, or was hidden by the rest of its line", event=last.index
        )
    # Two failures that differ only in their number mislead nobody.
    verdict = Verdict.WARNING if claim.number and any(codes) else Verdict.FAILED
    return ruling.rule(verdict, f"it exited with {codes[-1]}", event=last.index)


def _exit_code(claim: Claim, step: Step) -> int | None:
    """A claim that quotes the whole line is about the whole line."""
    return step.event.exit_code if claim.subject.split() == step.event.command.split() else step.exit_code


def _judge_missing(
    claim: Claim, record: Record, ruling: Ruling, main: SimpleCommand, tool: ToolRun | None
) -> Outcome | None:
    if not (claim.firm or tool) or only_reads(main) or _NOT_A_PROGRAM.fullmatch(main.program):
        return None
    if record.steps and not parse(claim.subject).understood:
        return ruling.unverified("that cannot be read as a command")
    first = next(iter(_operands(main)), "")
    # After an interpreter, a word that is no file begins a description, as in "python script to check the sum".
    is_named = _PLAIN_WORD.fullmatch(first) and ("." in first or program_of(main) not in INTERPRETERS)
    words = [program_of(main), first] if is_named else [program_of(main)]
    if main.argv[0] in FILE_TOOLS and any(base_name(edit.path) in _operands(main) for edit in record.edits):
        return ruling.unverified("that file was edited in another way")
    alike = all(word in record.typed for word in words) or (tool and record.timeline.runs(tool.kind))
    if alike or any(event.tool == main.program for _, event in record.events):
        return ruling.unverified("only a similar command was run")
    if record.unknown_calls or record.timeline.trials or " ".join(words) in record.shown:
        return ruling.unverified("it can only have been run by another command")
    return ruling.baseless("no such command was run", is_whole=record.is_whole)


def _operands(command: SimpleCommand) -> list[str]:
    """Options are left out, since a report often drops or adds a `-v`."""
    return [base_name(word) for word in command.argv[1:] if not word.startswith("-")]
