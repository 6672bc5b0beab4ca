"""The arguments of `delegate_task`: reading its tasks, and putting the brief into each."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from . import versions
from .shapes import Json, as_list, as_text

if TYPE_CHECKING:
    from delegate_verify import Delegation

_SIBLING_ARGUMENTS = ("constraints", "output_schema")


def _batch(args: Json) -> list[Any]:
    tasks = args.get("tasks")
    if isinstance(tasks, str):
        try:
            tasks = json.loads(tasks)
        except (ValueError, RecursionError):
            return [None]
    return as_list(tasks)


def read_tasks(args: Json) -> list[Json]:
    """Empty for a call that starts no child, whether it controls running ones or Hermes will refuse it."""
    tasks = _batch(args) or [args]
    if versions.controls_children(args):
        return []
    if not all(isinstance(task, dict) and as_text(task.get("goal")).strip() for task in tasks):
        return []
    beside = {name: args[name] for name in _SIBLING_ARGUMENTS if args.get(name) is not None}
    if len(tasks) > 1:
        # Hermes applies it to a lone task only, and tells no other child of it.
        beside.pop("output_schema", None)
    return [beside | {name: value for name, value in task.items() if value is not None} for task in tasks]


def shared_contract(args: Json) -> Any:
    """The one beside a batch, which holds for each of its tasks."""
    return args.get("contract") if _batch(args) else None


def context_of(task: Json) -> str:
    context = task.get("context") or ""
    return context if isinstance(context, str) else json.dumps(context, ensure_ascii=False)


def inject(args: Json, delegations: Sequence[Delegation]) -> None:
    """In place, which is all that Hermes 0.19 honours. Into each task, since a batch ignores the top-level context."""
    if tasks := _batch(args):
        args["tasks"] = tasks
    for task, delegation in zip(tasks or [args], delegations, strict=True):
        task["goal"] = delegation.goal or task["goal"]
        task["context"] = "\n\n".join(filter(None, [delegation.context, delegation.brief]))
        task.pop("contract", None)
    args.pop("contract", None)
