"""Decides whether a success is confirmed, and so earns `accept`."""

from __future__ import annotations

from collections.abc import Sequence

from delegate_verify.codes import PROSE_TERMS, REQUIREMENTS, Policy, has_policy
from delegate_verify.outcome import Finding, Outcome, Verdict
from delegate_verify.support.text import shorten

_RULINGS = (*REQUIREMENTS, "judge.contradicted", "judge.unsupported", "judge.harm", "judge.void")
_MOST_NAMED = 4


def what_is_unconfirmed(findings: Sequence[Finding]) -> str:
    """Returns a sentence that tells the parent why a success does not earn `accept`, or "" if it does."""
    outcomes = [finding.outcome for finding in findings]
    codes = {outcome.code for outcome in outcomes}
    if "judge.met" not in codes:
        if not codes.isdisjoint(_RULINGS):
            return _what_the_judge_left_open(outcomes)
        if not _own_contract_holds(findings):
            return "Unconfirmed: nothing shows that the task was met. Compare `observed` with it."
    if any(map(casts_doubt, outcomes)):
        return "Unconfirmed: see the warnings."
    return ""


def casts_doubt(outcome: Outcome) -> bool:
    """True for a warning that keeps a success from being confirmed."""
    return outcome.verdict is Verdict.WARNING and not has_policy(outcome.code, Policy.ADVISORY)


def _own_contract_holds(findings: Sequence[Finding]) -> bool:
    """True if a success is confirmed with no judge: a check for this very task passed, and no `outcome` is unread."""
    if any(finding.outcome.code == "outcome" for finding in findings):
        return False
    return any(finding.is_for_this_task and finding.outcome.verdict is Verdict.PASSED for finding in findings)


def _what_the_judge_left_open(outcomes: Sequence[Outcome]) -> str:
    """Returns a sentence that names the requirements which the judge did not find met, and any look that would."""
    unsettled = [outcome for outcome in outcomes if outcome.verdict is not Verdict.PASSED]
    subjects = [outcome.subject for outcome in unsettled if outcome.code in (*_RULINGS, *PROSE_TERMS)]
    names = [shorten(subject, 120).rstrip(".") for subject in dict.fromkeys(subjects) if subject]
    if not names:
        return "Unconfirmed: part of the judge's ruling was void. Compare `observed` with the task."
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED:] = [f"and {len(names) - _MOST_NAMED} more"]
    look = next((outcome.subject for outcome in unsettled if outcome.code == "judge.show"), "")
    advice = f"This look would settle it: {look}" if look else "Check that before relying on it."
    return f"Unconfirmed: nothing shows that this is met in full: {'; '.join(names)}. {advice}"
