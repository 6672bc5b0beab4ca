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
    """Returns the contract that each built-in profile stands for, by the profile's name."""
    # The checks live in a later layer, so they are found by name, as check types are.
    checks = {check.type: check for check in import_module("delegate_verify.checks.profile").CHECKS}
    # Validating these two would load the jsonschema library, which the other profiles do not need.
    with_findings = Contract.model_construct(output_schema=_FINDINGS, verify=(checks["review"],))
    with_a_verdict = Contract.model_construct(output_schema=_VERDICT, verify=(checks["review"],))
    return {
        "code": Contract(verify=(checks["code"],)),
        "review": with_findings,
        "spec-review": with_a_verdict,
        "quality-review": with_a_verdict,
        "research": Contract(verify=(checks["research"],)),
        LOOSE: Contract(),
    }
