"""Turns the facts into plain data, for the ledger and for `show --json`."""

from __future__ import annotations

from typing import Any

from delegate_verify.facts.calls import ClassifiedCall
from delegate_verify.facts.model import Facts

_MOST_ENTRIES = 200


def as_data(facts: Facts) -> dict[str, Any]:
    """Returns the main facts in a form that JSON can hold. Of a long list, only the last entries are kept."""
    return {
        "is_complete": facts.is_complete,
        "runs": [run._asdict() for run in facts.tool_runs[-_MOST_ENTRIES:]],
        "actions": [
            {"call": _call_as_data(action.call), "state": action.state, "is_named": action.is_named}
            for action in facts.actions[-_MOST_ENTRIES:]
        ],
        "lookups": [_call_as_data(call) for call in facts.lookups[-_MOST_ENTRIES:]],
        "changes": [
            {"path": facts.show(change.path), "kind": change.kind} for change in facts.changed[-_MOST_ENTRIES:]
        ],
    }


def _call_as_data(call: ClassifiedCall) -> dict[str, Any]:
    """Returns the fields of an action or a look-up that the ledger stores, in a form that JSON can hold."""
    return {name: getattr(call, name) for name in ("event", "name", "deed", "target", "failure", "is_empty")}
