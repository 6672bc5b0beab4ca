"""Writes the text that sends a child back, to repair its work or to take one more look."""

from __future__ import annotations

from collections.abc import Sequence

from delegate_verify.facts.left_behind import Effects
from delegate_verify.guard.breaches import STOP
from delegate_verify.guard.drift import STOPS_THE_CHILD
from delegate_verify.outcome import Outcome, Verdict, most_telling_first, problems_among
from delegate_verify.support.redaction import MARK, sure_redactor
from delegate_verify.support.text import listed, shorten

MOST_FINDINGS = 8
MOST_EFFECTS = 5
_HOW_TO_CORRECT = (
    "If one of those left something wrong that can be edited, such as an event or a record, edit it with a new call. "
    "If it cannot be edited, such as a message or a payment, do not make that one again: say what went wrong. "
    "What was never done may still be done.\n"
)


def forbids_a_repair(problem: Outcome) -> bool:
    """True if it is useless or unsafe to send a child back after this finding: it gave up, or was stopped."""
    return problem.is_an_admission or problem.code in (STOP, *STOPS_THE_CHILD)


def can_be_repaired(outcomes: Sequence[Outcome]) -> bool:
    """True if some problem has a fix, and none makes a repair useless or unsafe."""
    problems = problems_among(outcomes)
    return any(problem.fix for problem in problems) and not any(map(forbids_a_repair, problems))


def repair_request(outcomes: Sequence[Outcome], effects: Effects) -> str:
    """Returns the text that sends a child back to mend its work."""
    mendable = [problem for problem in problems_among(outcomes) if problem.fix]
    return (
        f"delegate-verify checked your work, and found:\n{how_to_mend(mendable, effects)}"
        "Put right what you can, then give your whole report again. An honest failure is acceptable: "
        "if something cannot be done, say so. Do not invent results or weaken checks."
    )


def how_to_mend(problems: Sequence[Outcome], effects: Effects) -> str:
    """Returns lines that give each problem with its fix, and say how to correct an action without doing it twice."""
    text = f"{describe_problems(problems)}\n{already_done(effects)}"
    if effects.certain:
        return text + _HOW_TO_CORRECT
    if effects.possible:
        return text
    return f"{text}Do not repeat an action that may have worked.\n"


def look_to_ask_for(outcomes: Sequence[Outcome]) -> str:
    """Returns the read-only check that the judge wants the child to make, or "" if a real problem was found anyway."""
    if any(problem.verdict is not Verdict.UNDECIDED for problem in problems_among(outcomes)):
        return ""
    return next((outcome.subject for outcome in outcomes if outcome.code == "judge.show"), "")


def show_request(look: str, effects: Effects) -> str:
    """Returns the text that sends a child back to make one read-only check, `look`, that would show the task done."""
    return (
        "delegate-verify cannot tell from your calls whether the task is done. Show it with this one look:\n"
        f"- {sure_redactor()(look)}\n{already_done(effects)}"
        "Only look: change nothing, and repeat no action. If that look would itself act, leave it and say so. "
        "Then give your whole report again, with what you saw."
    )


def already_done(effects: Effects) -> str:
    """Returns lines for a child that is sent back or retries a task, on the outside actions not to make twice."""
    lines = []
    if effects.certain:
        lines.append(f"Already done, so do not make the same call again: {listed(effects.certain)}.\n")
    if effects.possible:
        lines.append(f"May have acted, so look before any repeat: {listed(effects.possible, MOST_EFFECTS)}.\n")
    return "".join(lines)


def describe_problems(outcomes: Sequence[Outcome], *, with_fixes: bool = True) -> str:
    """Returns a bulleted list of the findings that rule out success, with sure secrets removed."""
    problems = most_telling_first(problems_among(outcomes))
    lines = []
    for problem in problems[:MOST_FINDINGS]:
        line = f"- {problem.as_a_sentence(500)}"
        if with_fixes and problem.fix:
            line += f" {shorten(problem.fix, 400)}"
        lines.append(line)
    if len(problems) > MOST_FINDINGS:
        lines.append(f"- and {len(problems) - MOST_FINDINGS} more")
    text = "\n".join(lines)
    shown: str = sure_redactor()(text)
    return shown if shown == text else f"{shown}\n({MARK} stands for a secret.)"
