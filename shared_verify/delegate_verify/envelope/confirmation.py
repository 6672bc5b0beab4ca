"""Whether a success has earned `accept`."""

from __future__ import annotations

from collections.abc import Sequence

from delegate_verify.codes import CODES, Policy, has_policy
from delegate_verify.facts.record import Facts
from delegate_verify.outcome import Outcome, Verdict


def what_is_unconfirmed(outcomes: Sequence[Outcome], facts: Facts) -> str:
    """Returns why a success does not earn `accept`, or nothing if it does."""
    passed = [one.code for one in outcomes if one.verdict is Verdict.PASSED]
    warnings = [one.code for one in outcomes if one.verdict is Verdict.WARNING]
    # A plugin's check has no row in the table.
    if not any(has_policy(code, Policy.CONFIRMS) or code not in CODES for code in passed):
        if facts.edited_a_program:
            return "Unconfirmed: no test passed after the last edit. Check the changes."
        return "Unconfirmed: nothing shows that the task was met. Compare `observed` with it."
    if not all(has_policy(code, Policy.ADVISORY) for code in warnings):
        return "Unconfirmed: see the warnings."
    return ""
