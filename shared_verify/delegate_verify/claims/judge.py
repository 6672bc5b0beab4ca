"""Every finding that needs no contract."""

from __future__ import annotations

from delegate_verify.context import Context
from delegate_verify.outcome import Outcome, Verdict


def judge_claims(context: Context) -> list[Outcome]:
    status = (context.report.block or {}).get("status")
    if status in ("failure", "failed", "blocked", "partial"):
        verdict = Verdict.UNFINISHED if status == "partial" else Verdict.NOT_DONE
        return [Outcome(verdict, "admission.status", "", f"The child reports {status}", evidence="report")]
    return []
