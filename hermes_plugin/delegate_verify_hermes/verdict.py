"""An envelope in the forms that Hermes is handed, which must exist even when the core does not work."""

from __future__ import annotations

import logging
import secrets
from typing import TYPE_CHECKING, NamedTuple

from .shapes import Json

if TYPE_CHECKING:
    from delegate_verify import Envelope

log = logging.getLogger("delegate_verify")


class ChildVerdict(NamedTuple):
    envelope: Json
    line: str

    @classmethod
    def of(cls, envelope: Envelope) -> ChildVerdict:
        return cls(envelope.to_dict(), envelope.verdict_line())

    @classmethod
    def of_fault(cls, reason: str, report: str) -> ChildVerdict:
        try:
            from delegate_verify.hosts.api import fault_envelope

            return cls.of(fault_envelope(reason, report))
        except Exception:
            log.exception("delegate-verify cannot build an envelope")
        error = f"delegate-verify failed, so nothing was checked: {reason}"
        counts = {"assertions_checked": 0, "assertions_passed": 0, "assertions_failed": []}
        envelope = {
            "status": "partial",
            "errors": [error],
            "warnings": [],
            "result": {"summary": report, "files_changed": []},
            "verification": counts | {"unverified": [error], "basis": "none"},
            "next": {"action": "review", "message": "Check the work yourself."},
            "id": f"dv_{secrets.token_hex(3)}",
            "version": 1,
        }
        return cls(envelope, f"delegate-verify: partial: {error}")

    @property
    def holds_text_back(self) -> bool:
        return "full_report" in self.envelope["result"]


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:300]
