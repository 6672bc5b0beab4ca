"""The text of the judge's first round. The same evidence gives the same text."""

from __future__ import annotations

from collections.abc import Iterator

from delegate_verify.judge.calls import Calls
from delegate_verify.judge.case import Case
from delegate_verify.judge.excerpts import Excerpts, as_evidence
from delegate_verify.judge.lookups.desk import Desk
from delegate_verify.judge.messages import show_messages
from delegate_verify.support.text import listed

MOST_LEADS = 12

# Each part's room in bytes, when `judge_max_tokens` is at least its default.
_TASK, _CONTEXT, _LONG_CONTEXT, _REPORT, _WHOLE_CALLS, _INDEX = 12_000, 16_000, 8_000, 8_000, 24_000, 14_000
_REQUEST = 8_000
_LABELS = {"checklist": "Check", "outcome": "Outcome", "rules": "Rule", "stop_when.text": "Stop"}


def first_text(case: Case, calls: Calls, excerpts: Excerpts, desk: Desk, scale: float) -> str:
    """Returns the prompt of the first round: the task, the report, the facts, the calls, the leads and the look-ups.

    Each part is cut to its own room, and `scale` shrinks them all to fit a small budget.
    """
    task, facts = case.terms.task, case.facts

    def shown(text: str, room: int) -> str:
        """Returns a text cut to its share of the prompt, redacted and marked as evidence, or "" if it is blank."""
        return as_evidence(excerpts.ends(text, int(room * scale))) if text.strip() else ""

    demands = "\n".join(f"{_LABELS[code]}: {sentence}" for sentence, code in case.sentences.items())
    overview, is_whole = calls.overview(int(_WHOLE_CALLS * scale), int(_INDEX * scale))
    how = "each with its result after =>" if is_whole else "as an index, in which […] stands for text to look up"
    gaps = "" if facts.is_complete else ". There may have been others, which were not recorded"
    leads = [f"{number}. {desk.reason_for(lead)}" for number, lead in enumerate(case.leads[:MOST_LEADS], 1)]
    sections = {
        "USER, oldest first": show_messages(case.request, excerpts, int(_REQUEST * scale)),
        "TASK": "\n".join(filter(None, [shown(task.text, _TASK), shown(demands, _TASK)])) or "(none)",
        "CONTEXT, given with the task": shown(
            task.background, _CONTEXT if len(task.background) <= _CONTEXT else _LONG_CONTEXT
        ),
        "REPORT": shown(case.report.text, _REPORT),
        "FACTS, worked out by code": shown("\n".join(_facts(case)), _REPORT),
        f"CALLS, {len(facts.events)} in all, {how}{gaps}": overview or "(none)",
        "LEADS": "\n".join(f"|{excerpts.line(lead, 500)}" for lead in leads),
        "LOOK-UPS": desk.menu(),
    }
    return "\n\n".join(f"# {title}\n{text}" for title, text in sections.items() if text)


def _facts(case: Case) -> Iterator[str]:
    """Yields what code has worked out and the calls do not show, such as the changed files and stale test runs."""
    facts = case.facts
    if case.terms.kind == "cron":
        yield "This is a scheduled run. Its report is itself delivered, unless it is only a mark for staying silent."
    if work := case.terms.task.under_review:
        yield f"The agent reviewed this work of another: {work.goal}"
    if case.site and facts.changed:
        yield f"Changed: {listed((f'{facts.show(change.path)} ({change.kind})' for change in facts.changed), 20)}"
    elif case.site and facts.timing:
        yield "No file changed."
    standing = facts.history.tests
    if standing and (standing.is_rerun or standing.edited_after):
        stale = f", and {standing.edited_after} was edited after that" if standing.edited_after else ""
        yield f"Tests: {standing}{stale}"
    for look in case.looks_asked_for:
        yield f"The agent was sent back to show this, and cannot be asked again: {look}"
