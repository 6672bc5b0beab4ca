"""The built-in profiles."""

from __future__ import annotations

from functools import cache
from importlib import import_module

from delegate_verify.contract.model import Contract
from delegate_verify.contract.review import VERDICTS

_FINDINGS = {
    "type": "array",
    "maxItems": 10,
    "items": {
        "type": "object",
        "required": ["file", "line", "body"],
        "properties": {"file": {"type": "string"}, "line": {"type": "integer"}, "body": {"type": "string"}},
    },
}
_VERDICT = {
    "type": "object",
    "required": ["verdict", "findings"],
    "properties": {
        "verdict": {"enum": list(VERDICTS)},
        "findings": {
            "type": "array",
            "items": {
                "type": "object",
                "required": ["body"],
                "properties": {
                    "file": {"type": ["string", "null"]},
                    "line": {"type": ["integer", "null"]},
                    "body": {"type": "string"},
                },
            },
        },
    },
}
LOOSE = "loose"
REVIEWS = ("review", "spec-review", "quality-review")
REVIEWERS_JOBS = {
    "spec-review": "Decide whether the work does all that its task asks, and nothing more. Leave style aside.",
    "quality-review": "Decide whether the work is sound, clear and tested. Take its scope as settled.",
}


@cache
def built_in_profiles() -> dict[str, Contract]:
    # Like check types, these are found by name, since they live in a later layer.
    checks = {check.type: check for check in import_module("delegate_verify.checks.profile").CHECKS}
    return {
        "code": Contract.model_construct(verify=(checks["code"],)),
        "review": Contract.model_construct(output_schema=_FINDINGS, verify=(checks["review"],)),
        **dict.fromkeys(REVIEWERS_JOBS, Contract.model_construct(output_schema=_VERDICT, verify=(checks["review"],))),
        "research": Contract.model_construct(verify=(checks["research"],)),
        LOOSE: Contract.model_construct(),
    }
