"""When the judge is asked, and how its rulings join the other findings."""

from __future__ import annotations

from delegate_verify.checks.context import Context
from delegate_verify.claims.traces import untraced
from delegate_verify.contract.levels import turn_down
from delegate_verify.envelope.confirmation import what_is_unconfirmed
from delegate_verify.envelope.observed import observe
from delegate_verify.guard.breaches import stopped
from delegate_verify.judge.consult import Judge
from delegate_verify.outcome import Finding, Outcome, Verdict
from delegate_verify.support.redaction import redactor
from delegate_verify.support.text import well_formed

_CONTRACT_WORDS = ("outcome", "rules", "stop_when.text")


def with_the_judges_rulings(findings: list[Finding], context: Context, judge: Judge) -> list[Finding]:
    """A ruling on a sentence of the contract takes the place of the note that it could not be checked."""
    if not _is_wanted([finding.outcome for finding in findings], context):
        return findings
    from delegate_verify.judge.rulings import stands_in

    figures, redact = [figure.written for figure in untraced(context.claims, context.facts)], redactor()
    observed = observe(context.facts, figures, lambda line: well_formed(redact(line)))
    rulings = judge.consult(context, [f"{name}: {line}" for name, line in observed.lines() if name != "calls"])
    rulings = [
        one.outcome
        for one in turn_down(
            [Finding(ruling, "claims") for ruling in rulings], context.settings, context.layers_in_force
        )
    ]
    kept, is_open = [], False
    for finding in findings:
        note = finding.outcome
        about_it = [
            one
            for one in rulings
            if note.code in _CONTRACT_WORDS and one.verdict in (Verdict.PASSED, Verdict.UNFINISHED)
            if stands_in(one.subject, f"Outcome: Rule: Stop: {note.subject}") or stands_in(note.subject, one.subject)
        ]
        if not about_it:
            kept.append(finding)
            is_open |= note.code in _CONTRACT_WORDS
        elif note.code == "stop_when.text" and any(one.verdict is Verdict.UNFINISHED for one in about_it):
            kept.append(Finding(stopped(note.subject, "the judge finds that it came true"), "contract"))
    return [*kept, *(Finding(one, "claims") for one in rulings if not (is_open and one.code == "judge.met"))]


def _is_wanted(outcomes: list[Outcome], context: Context) -> bool:
    if context.settings.judge != "auto":
        return context.settings.judge == "always"
    problems = [one for one in outcomes if one.verdict.status != "success"]
    if problems:
        would_be_review = all(one.verdict is Verdict.UNDECIDED and not one.fix for one in problems)
    else:
        would_be_review = bool(what_is_unconfirmed(outcomes, context.facts))
    return would_be_review or any(one.code in _CONTRACT_WORDS for one in outcomes)
