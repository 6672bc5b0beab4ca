"""The child changed no file."""

from __future__ import annotations

from delegate_verify.checks.constraints.sight import passed_if_seen, undo_advice
from delegate_verify.checks.context import Context
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.support.text import listed

_CODE = "profile.no_changes"


def check_no_changes(context: Context) -> Outcome:
    changed = [change.path for change in context.changed if not context.rules.is_scratch(change.path)]
    if names := listed(map(context.show, changed)):
        reason = f"a review must change no files, but it changed {names}"
        return Outcome(Verdict.FAILED, _CODE, names, reason, undo_advice(context, changed))
    return passed_if_seen(context, _CODE)
