"""The built-in profiles."""

from __future__ import annotations

from functools import cache

from delegate_verify.checks.profile import NoChanges, SourcesOpened, TestedAfterEdits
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
    return {
        "code": Contract.model_construct(verify=(TestedAfterEdits(id="tests"),)),
        "review": Contract.model_construct(output_schema=_FINDINGS, verify=(NoChanges(id="no-changes"),)),
        "research": Contract.model_construct(verify=(SourcesOpened(id="sources"),)),
        WITHOUT_REPORT_BLOCK: Contract.model_construct(),
    }
