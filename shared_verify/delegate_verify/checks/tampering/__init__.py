"""Tampering: an unrequested edit to existing tests or runner configuration that removes, skips, weakens or filters."""

from delegate_verify.checks.tampering.verdicts import check_tampering

__all__ = ["check_tampering"]
