"""Words for the ledger's contents, which the terminal and the HTML report share."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from delegate_verify.outcome import Citation, Finding, Verdict
from delegate_verify.support.text import counted

if TYPE_CHECKING:
    from delegate_verify.envelope.model import Envelope
    from delegate_verify.events import Event

_TONES = ("failed", "short", "open", "passed")
_EVIDENCE = {"workspace": "seen in the workspace", "rerun": "rerun", "recorded": "recorded", "report": "in the report"}


def grounds(envelope: Envelope) -> str:
    verification = envelope.verification
    # Such work fails no assertion, so "2 of 2" would read as a pass.
    if envelope.status != "success" and not verification.assertions_failed:
        return f"unfinished or unproven (basis: {verification.basis})"
    if not verification.assertions_checked:
        return "no assertion was checked"
    passed, checked = verification.assertions_passed, verification.assertions_checked
    return f"{passed} of {checked} assertions passed (basis: {verification.basis})"


def tone(verdict: Verdict) -> str:
    if verdict.status == "success":
        return "passed" if verdict is Verdict.PASSED else "open"
    return "failed" if verdict.status == "failure" else "short"


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: _TONES.index(tone(finding.outcome.verdict)))


def provenance(finding: Finding) -> str:
    """What the finding rests on, who asked for it, and how long it took."""
    outcome = finding.outcome
    evidence = _EVIDENCE[outcome.evidence] + ("" if outcome.event is None else f" in call {outcome.event + 1}")
    return ", ".join(filter(None, [evidence, finding.source and f"from {finding.source}", duration(finding.seconds)]))


def citation(cited: Citation) -> str:
    return f'cites {cited.source}: "{cited.quote}"'


def output_behind(finding: Finding, events: Sequence[Event]) -> str:
    index = finding.outcome.event
    return finding.outcome.output or (events[index].output if index is not None and index < len(events) else "")


def subject_of(event: Event) -> str:
    return (
        event.command or event.path or event.url or f"{event.tool} {as_text(event.args) if event.args else ''}".strip()
    )


def result_of(event: Event) -> str:
    if event.blocked:
        return "blocked"
    if event.background:
        return "in the background"
    if event.exit_code is not None:
        return f"exit {event.exit_code}"
    if event.status is not None:
        return f"HTTP {event.status}"
    return "failed" if event.ok is False else "deleted" if event.deleted else ""


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms" if seconds >= 0.001 else "under 1 ms"
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


def percent(share: float | None) -> str:
    """Never rounds some to none, or most to all."""
    if share is None:
        return "n/a"
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def judge_usage(figures: Mapping[str, Any]) -> str:
    cost = f"{figures['tokens']:,} tokens, {duration(figures['seconds'])}"
    return f"{counted(figures['calls'], 'call')}, {cost}; it flagged {figures['flagged']:,}"


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
