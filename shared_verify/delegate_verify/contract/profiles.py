"""The built-in profiles."""

from __future__ import annotations

from functools import cache

from delegate_verify import plugins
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
WITHOUT_REPORT_BLOCK = "loose"
REVIEWS = ("review", "spec-review", "quality-review")
REVIEWERS_JOBS = {
    "spec-review": "Decide whether the work does all that its task asks, and nothing more. Leave style aside.",
    "quality-review": "Decide whether the work is sound, clear and tested. Take its scope as settled.",
}


@cache
def built_in_profiles() -> dict[str, Contract]:
    checks = plugins.profile_checks()
    return {
        "code": Contract.model_construct(verify=(checks["code"],)),
        "review": Contract.model_construct(output_schema=_FINDINGS, verify=(checks["review"],)),
        **dict.fromkeys(REVIEWERS_JOBS, Contract.model_construct(output_schema=_VERDICT, verify=(checks["review"],))),
        "research": Contract.model_construct(verify=(checks["research"],)),
        WITHOUT_REPORT_BLOCK: Contract.model_construct(),
    }
