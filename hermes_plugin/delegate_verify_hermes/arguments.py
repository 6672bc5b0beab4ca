"""The arguments of `delegate_task`: reading its tasks, and putting the brief into each."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import delegate_verify

from . import versions
from .shapes import Json, as_list, as_text, dig

if TYPE_CHECKING:
    from delegate_verify import Delegation, Task


def read_tasks(args: Json) -> list[Json]:
    """Returns the call's tasks, each with the top-level arguments that apply to it.

    There are none if the call starts no child, because it only controls running ones or Hermes will refuse it.
    """
    if versions.controls_children(args):
        return []
    tasks = _batched_tasks(args) or [args]
    if not all(as_text(dig(task, "goal")).strip() for task in tasks):
        return []
    shared = {"constraints": args.get("constraints")}
    # Hermes applies a top-level schema to a lone task only, and tells no other child of it.
    if len(tasks) == 1:
        shared["output_schema"] = args.get("output_schema")
    return [_without_nulls(shared) | _without_nulls(task) for task in tasks]


def _without_nulls(fields: Json) -> Json:
    """Drops the fields that are null, so that a task's null cannot override a top-level argument."""
    return {name: value for name, value in fields.items() if value is not None}


def _batched_tasks(args: Json) -> list[Any]:
    """Returns the items of the `tasks` argument, which a model may send as JSON text. Bad JSON is one invalid item."""
    tasks = args.get("tasks")
    if isinstance(tasks, str):
        try:
            tasks = json.loads(tasks)
        except (ValueError, RecursionError):
            return [None]
    return as_list(tasks)


def shared_contract(args: Json) -> Any:
    """Returns the contract beside a batch, which holds for each of its tasks. None if the call is no batch."""
    return args.get("contract") if _batched_tasks(args) else None


def to_task(task: Json, shared: Any) -> Task:
    """Converts one of Hermes's tasks into the core's. `shared` is the contract beside its batch."""
    context = task.get("context") or ""
    if not isinstance(context, str):
        context = json.dumps(context, ensure_ascii=False)
    return delegate_verify.Task(task["goal"], task.get("contract"), context, task, shared=shared)


def inject(args: Json, delegations: Sequence[Delegation]) -> None:
    """Adds each delegation's brief to its task's context, and removes the `contract` that Hermes does not know.

    `args` is changed in place, which is all that Hermes 0.19 honours. A batch ignores the top-level context.
    """
    if tasks := _batched_tasks(args):
        args["tasks"] = tasks
    else:
        tasks = [args]
    for task, delegation in zip(tasks, delegations, strict=True):
        task["goal"] = delegation.goal or task["goal"]
        task["context"] = "\n\n".join(filter(None, [delegation.context, delegation.brief]))
        task.pop("contract", None)
    args.pop("contract", None)
