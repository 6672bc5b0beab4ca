"""The facts as plain data, for the ledger and for `show --json`."""

from __future__ import annotations

from typing import Any

from delegate_verify.facts.calls import ClassifiedCall
from delegate_verify.facts.model import Facts

_MOST = 200


def as_data(facts: Facts) -> dict[str, Any]:
    """Of a long list, the last entries are kept."""
    return {
        "is_complete": facts.is_complete,
        "runs": [run._asdict() for run in facts.tool_runs[-_MOST:]],
        "actions": [action._asdict() | {"call": _call(action.call)} for action in facts.actions[-_MOST:]],
        "lookups": [_call(call) for call in facts.lookups[-_MOST:]],
        "changes": [{"path": facts.show(change.path), "kind": change.kind} for change in facts.changed[-_MOST:]],
    }


def _call(call: ClassifiedCall) -> dict[str, Any]:
    return {name: getattr(call, name) for name in ("event", "name", "deed", "target", "failure", "is_empty")}
