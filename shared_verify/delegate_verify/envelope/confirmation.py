"""Whether a success has earned `accept`."""

from __future__ import annotations

from collections.abc import Sequence

from delegate_verify.codes import Policy, has_policy
from delegate_verify.outcome import Finding, Outcome, Verdict
from delegate_verify.support.text import listed

_RULINGS = (
    "judge.requirement", "judge.unmet", "judge.minor", "judge.contradicted", "judge.unsupported", "judge.harm",
    "judge.void",
)  # fmt: skip


def what_is_unconfirmed(findings: Sequence[Finding]) -> str:
    """Returns why a success does not earn `accept`, or nothing if it does."""
    outcomes = [finding.outcome for finding in findings]
    codes = {outcome.code for outcome in outcomes}
    if "judge.met" not in codes and not codes.isdisjoint(_RULINGS):
        return _what_the_judge_left_open(outcomes)
    if "judge.met" not in codes and not _own_contract_holds(findings):
        return "Unconfirmed: nothing shows that the task was met. Compare `observed` with it."
    warnings = [outcome.code for outcome in outcomes if outcome.verdict is Verdict.WARNING]
    if not all(has_policy(code, Policy.ADVISORY) for code in warnings):
        return "Unconfirmed: see the warnings."
    return ""


def _own_contract_holds(findings: Sequence[Finding]) -> bool:
    """Checks say nothing about an `outcome` in prose that stands beside them."""
    if any(finding.outcome.code == "outcome" for finding in findings):
        return False
    return any(finding.is_for_this_task and finding.outcome.verdict is Verdict.PASSED for finding in findings)


def _what_the_judge_left_open(outcomes: Sequence[Outcome]) -> str:
    unsettled = [outcome for outcome in outcomes if outcome.verdict is not Verdict.PASSED]
    open_codes = (*_RULINGS, "outcome", "checklist", "rules", "stop_when.text")
    names = [f'"{outcome.subject}"' for outcome in unsettled if outcome.code in open_codes and outcome.subject]
    if not names:
        return "Unconfirmed: part of the judge's ruling was void. Compare `observed` with the task."
    look = next((outcome.subject for outcome in unsettled if outcome.code == "judge.show"), "")
    advice = f"This look would settle it: {look}" if look else "Check that before relying on it."
    return f"Unconfirmed: nothing shows {listed(dict.fromkeys(names), 4)} to be met in full. {advice}"
