"""Recognises the sentinel, the answer with which a child says that there is nothing to report."""

from __future__ import annotations

import re

from delegate_verify.report.message import Report

_DECORATION = " \t\r*_`\"'.。"
# What sets a remark apart from the answer, as in "NOTHING_NEW: the inbox is empty".
_BEFORE_A_REMARK = re.compile(r"[.:] | [-(]|[–—。：]")


def is_sentinel(report: Report, sentinel: str) -> bool:
    """True if the report's answer is the sentinel, perhaps in quotes or bold, or beside a remark that is set apart."""
    if not sentinel:
        return False
    if report.text.strip() == sentinel:
        return True
    return sentinel.strip(_DECORATION) in _possible_answers(report)


def _possible_answers(report: Report) -> list[object]:
    """Returns the parts of a report to compare with the sentinel: its JSON, or else its first and last lines."""
    if report.payload and report.payload is not report.block:
        return [report.payload]
    lines = [line.strip(_DECORATION) for line in report.prose.split("\n")]
    lines = [line for line in lines if line]
    if len(lines) == 1 and not report.has_payload:
        return [lines[0], _BEFORE_A_REMARK.split(lines[0])[0].strip(_DECORATION)]
    return [*lines[:1], *lines[-1:]]
