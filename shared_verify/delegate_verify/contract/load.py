"""Parses the contracts that a model or a person wrote, wherever in a call they stand."""

from __future__ import annotations

import re
from typing import Any, TypeVar

from pydantic import ValidationError

from delegate_verify import limits
from delegate_verify.contract.model import Contract
from delegate_verify.contract.task import Task
from delegate_verify.errors import ContractError, InputError
from delegate_verify.support.documents import as_json_value, parse_yaml
from delegate_verify.support.fields import explain
from delegate_verify.support.text import well_formed

Kind = TypeVar("Kind", bound=Contract)

# The first line of a fenced block such as ```contract or ~~~yaml contract.
_OPENING = re.compile(r"^[ \t]*(`{3,}+|~{3,}+)[ \t]*(?:(?:yaml|json)[ \t]+)?contract[ \t\r]*$", re.MULTILINE)
_CONTRACT_ARGUMENTS = ("constraints", "output_schema")


def load_contract(written: Any, source: str, kind: type[Kind]) -> Kind:
    """Returns the contract in YAML or JSON text, or in a mapping. Raises `ContractError`, which names `source`."""
    if isinstance(written, kind):
        return written
    try:
        if isinstance(written, str) and len(written) > limits.DOCUMENT_BYTES:
            raise InputError(f"is over the limit of {limits.DOCUMENT_BYTES // limits.MIB} MiB")
        value = parse_yaml(written) if isinstance(written, str) else as_json_value(written)
        return kind.model_validate({} if value is None else value)
    except ValidationError as error:
        raise ContractError(f"{source} is invalid: {explain(error)}") from None
    except InputError as error:
        raise ContractError(f"{source} is invalid: {error}") from None


def read_call(task: Task) -> Task:
    """Returns the task with each contract that the parent's call gave parsed, and contract blocks cut from its text."""
    goal, in_goal = _take_block(well_formed(task.goal or ""))
    context, in_context = _take_block(well_formed(task.context or ""))
    arguments = task.arguments or {}
    fields = {name: arguments[name] for name in _CONTRACT_ARGUMENTS if arguments.get(name) is not None}
    written = {
        "the contract beside the batch": task.shared,
        "the contract block in the context": in_context,
        "the contract block in the task": in_goal,
        "this call's arguments": fields,
        "this call's contract": arguments.get("contract") if task.contract is None else task.contract,
    }
    given = {source: value for source, value in written.items() if value not in (None, "", {})}
    contracts = tuple((source, load_contract(value, source, Contract)) for source, value in given.items())
    return Task(goal, context=context, contracts=contracts)


def _take_block(text: str) -> tuple[str, str | None]:
    """Returns the text without its fenced `contract` block, and that block's content, or None if it has none."""
    opening = _OPENING.search(text)
    if not opening:
        return text, None
    closing = re.compile(rf"^[ \t]*{opening[1]}[`~]*+[ \t\r]*$", re.MULTILINE).search(text, opening.end())
    if not closing:
        raise ContractError(f"the contract block has no closing {opening[1][:3]}")
    rest = f"{text[: opening.start()].rstrip()}\n\n{text[closing.end() :].lstrip()}".strip()
    if _OPENING.search(rest):
        raise ContractError("the task has two contract blocks; merge them into one")
    return rest, text[opening.end() + 1 : closing.start()]
