"""The built-in profiles."""

from __future__ import annotations

from functools import cache

from delegate_verify import plugins
from delegate_verify.contract.model import Contract

_FINDINGS = {
    "type": "array",
    "maxItems": 10,
    "items": {
        "type": "object",
        "required": ["file", "line", "body"],
        "properties": {"file": {"type": "string"}, "line": {"type": "integer"}, "body": {"type": "string"}},
    },
}
WITHOUT_REPORT_BLOCK = "loose"


@cache
def built_in_profiles() -> dict[str, Contract]:
    checks = plugins.profile_checks()
    return {
        "code": Contract.model_construct(verify=(checks["code"],)),
        "review": Contract.model_construct(output_schema=_FINDINGS, verify=(checks["review"],)),
        "research": Contract.model_construct(verify=(checks["research"],)),
        WITHOUT_REPORT_BLOCK: Contract.model_construct(),
    }
