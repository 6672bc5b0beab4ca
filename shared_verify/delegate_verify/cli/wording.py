"""Words for one delegation's verdict, findings and calls, which the terminal and the HTML report share."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from typing import Any, Literal, get_args

from delegate_verify.codes import CODES, RETIRED
from delegate_verify.envelope.explanation import what_held, what_is_open
from delegate_verify.envelope.model import Envelope
from delegate_verify.events import Event
from delegate_verify.outcome import Citation, Finding, Verdict
from delegate_verify.support.text import counted

Tone = Literal["failed", "short", "open", "passed"]
"""How a finding is coloured, from worst to best. "open" is neither a fault nor a pass."""

NEXT_STEPS = {
    "accept": "use the result",
    "review": "check the result before relying on it",
    "steer": "have the same subagent put it right",
    "respawn": "hand the task to a new subagent",
    "ask_user": "ask you how to go on",
}
"""What each of an envelope's next actions advises the parent to do."""

_DISMISSED = "judge.dismissed"
"""The code of a suspicion that the judge cleared. It is stored as passed, but what it names may well have failed."""
_EVIDENCE = {"workspace": "seen in the workspace", "rerun": "rerun", "recorded": "recorded", "report": "in the report"}


def grounds(envelope: Envelope) -> str:
    """Returns what a verdict rests on, in a few words. Only confirmed work is said to have passed its checks."""
    checked = envelope.verification.assertions_checked
    not_passed = checked - envelope.verification.assertions_passed
    if envelope.standing == "confirmed":
        return f"{counted(checked - not_passed, 'check')} passed" if checked else "nothing is left open"
    if envelope.standing == "unconfirmed":
        return "no check failed, but the task is not confirmed"
    # Work can fall short without failing a check, as when the subagent says that it gave up.
    if not_passed <= 0 or not envelope.verification.assertions_failed:
        return "the work is unfinished or unproven"
    return f"{counted(not_passed, 'check')} did not pass, out of {checked}"


def meaning_of(code: str) -> str:
    """Returns what a finding code is about, as a sentence. Stored rows may hold codes that are not in the table."""
    if code in CODES:
        return CODES[code].meaning
    if code in RETIRED:
        return "A check that an earlier version made."
    return "A check from a plugin or from another version."


def describe_label(label: str) -> str:
    """Returns an envelope's "code: subject" label with the code replaced by its meaning. Other text is kept."""
    code, _, subject = label.partition(": ")
    if code not in CODES:
        return label
    return _about(meaning_of(code), subject)


def describe_finding(finding: Finding) -> str:
    """Returns a finding as a sentence with no code: its own reason, or else one made from its code and subject."""
    outcome = finding.outcome
    if _is_only_an_accurate_claim(finding):
        return _about("The report agrees with the record", outcome.subject)
    if outcome.reason:
        return outcome.reason
    if sentences := what_held([finding]) + what_is_open([finding]):
        return sentences[0]
    if outcome.verdict is Verdict.PASSED:
        # The meaning of such a code describes the fault that was not found.
        return _about("No fault was found", outcome.subject)
    return _about(meaning_of(outcome.code), outcome.subject)


def _is_only_an_accurate_claim(finding: Finding) -> bool:
    """True if a passed check shows only that the report was truthful, as it may be about a mail that bounced."""
    outcome = finding.outcome
    if outcome.verdict is not Verdict.PASSED or not outcome.code.startswith("claim."):
        return False
    return not what_held([finding])


def _about(sentence: str, subject: str) -> str:
    """Returns "sentence: subject" for a finding, or the sentence alone if the finding has no subject."""
    return f"{sentence.removesuffix('.')}: {subject}" if subject else sentence


def verdict_word(finding: Finding) -> str:
    """Returns the word that heads a finding, such as "not done". "passed" is kept for what speaks for the work."""
    if finding.outcome.code == _DISMISSED:
        return "set aside"
    if _is_only_an_accurate_claim(finding):
        return "as reported"
    return finding.outcome.verdict.replace("_", " ")


def tone(finding: Finding) -> Tone:
    """Returns how a finding is coloured. Whatever neither rules out success nor speaks for the work is "open"."""
    status = finding.outcome.verdict.status
    if status == "failure":
        return "failed"
    if status == "partial":
        return "short"
    return "passed" if verdict_word(finding) == "passed" else "open"


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    """Returns the findings in the order in which they are shown: failed, short, open, and then passed."""
    tones = get_args(Tone)
    return sorted(findings, key=lambda finding: tones.index(tone(finding)))


def provenance(finding: Finding) -> str:
    """Returns what a finding rests on, who asked for its check, and how long that took if it was slow."""
    outcome = finding.outcome
    evidence = _EVIDENCE[outcome.evidence]
    parts = [evidence if outcome.event is None else f"{evidence} in call {outcome.event + 1}"]
    if finding.source:
        parts.append(f"asked for by {finding.source}")
    if finding.seconds >= 1:
        parts.append(f"took {duration(finding.seconds)}")
    return ", ".join(parts)


def citation(cited: Citation) -> str:
    """Returns the line that shows the source and the quotation which the judge gave for a ruling."""
    return f'cites {cited.source}: "{cited.quote}"'


def output_behind(finding: Finding, events: Sequence[Event]) -> str:
    """Returns the output that a finding rests on: its own, or else that of the call which decided it."""
    outcome = finding.outcome
    if outcome.output:
        return outcome.output
    if outcome.event is None or outcome.event >= len(events):
        return ""
    return events[outcome.event].output


def subject_of(event: Event) -> str:
    """Returns what a tool call was about: its command, path or URL, or else the tool's name and arguments."""
    if target := event.command or event.path or event.url:
        return target
    arguments = as_text(event.args) if event.args else ""
    return f"{event.tool} {arguments}".strip()


def result_of(event: Event) -> str:
    """Returns how a tool call ended, such as "exit 2". Empty for a plain success with no exit code or status."""
    if event.blocked:
        return "blocked"
    if event.background:
        return "in the background"
    if event.exit_code is not None:
        return f"exit {event.exit_code}"
    if event.status is not None:
        return f"HTTP {event.status}"
    if event.ok is False:
        return "failed"
    return "deleted" if event.deleted else ""


def duration(seconds: float) -> str:
    """Returns a length of time in the unit that suits it."""
    if seconds < 0.001:
        return "under 1 ms"
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min"


def percent(share: float | None) -> str:
    """Returns a share as a whole percentage, without rounding a few to 0% or nearly all to 100%."""
    if share is None:
        return "n/a"
    if 0 < share < 0.01:
        return "<1%"
    if 0.99 < share < 1:
        return ">99%"
    return f"{share:.0%}"


def as_text(value: Any) -> str:
    """Returns a value for display: a string as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
