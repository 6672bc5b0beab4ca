"""Merges the values of several contracts into one, and refuses those that conflict."""

from __future__ import annotations

from typing import Any, NamedTuple

from delegate_verify.contract.check import WrittenCheck
from delegate_verify.contract.layer import Layer
from delegate_verify.contract.model import Constraints, Contract
from delegate_verify.contract.terms import LAST_WINS
from delegate_verify.errors import ContractError
from delegate_verify.support import paths


class _Given(NamedTuple):
    """The value that one layer gives to a constraint."""

    source: str
    value: Any


def merge_layers(layers: list[Layer], checks: list[WrittenCheck]) -> Contract:
    """Returns one contract with the last of each plain value, the strictest constraints, and every stop and check.

    Boundaries are left out, because each layer's hold separately. Raises `ContractError` if constraints conflict.
    """
    if not any(layer.contract.model_fields_set for layer in layers):
        return Contract()
    values: dict[str, Any] = {}
    for layer in layers:
        for name in LAST_WINS:
            value = getattr(layer.contract, name)
            if value is not None:
                values[name] = value
    rules = [rule for layer in layers for rule in layer.contract.constraints.rules]
    stops = [stop for layer in layers for stop in layer.contract.stop_when]
    # Each part is valid already, and together they may pass the limit on the length of one written list.
    constraints = Constraints.model_construct(
        working_directory=_narrowest_directory(layers),
        git_branch=_agreed_value(layers, "git_branch"),
        file_path_convention=_agreed_value(layers, "file_path_convention"),
        code_style=_agreed_value(layers, "code_style"),
        max_file_size_mb=min((given.value for given in _values_of(layers, "max_file_size_mb")), default=None),
        rules=tuple(dict.fromkeys(rules)),
    )
    return Contract.model_construct(
        **values, constraints=constraints, stop_when=tuple(dict.fromkeys(stops)), verify=tuple(checks)
    )


def _values_of(layers: list[Layer], constraint: str) -> list[_Given]:
    """Returns the value of a constraint in each layer that sets it."""
    values = [_Given(layer.source, getattr(layer.contract.constraints, constraint)) for layer in layers]
    return [given for given in values if given.value is not None]


def _agreed_value(layers: list[Layer], constraint: str) -> Any:
    """Returns the one value that the layers give to a constraint, or None. Raises `ContractError` if they differ."""
    values = _values_of(layers, constraint)
    if not values:
        return None
    first, *others = values
    for other in others:
        if other.value != first.value:
            raise _conflict(constraint, first, other)
    return first.value


def _narrowest_directory(layers: list[Layer]) -> str | None:
    """Returns the deepest working directory that the layers set. Raises `ContractError` unless they are nested."""
    directories = _values_of(layers, "working_directory")
    if not directories:
        return None
    narrowest, *others = directories
    for other in others:
        if paths.is_within(other.value, narrowest.value):
            narrowest = other
        elif not paths.is_within(narrowest.value, other.value):
            raise _conflict("working_directory", narrowest, other)
    return str(narrowest.value)


def _conflict(constraint: str, first: _Given, second: _Given) -> ContractError:
    """Returns the error to raise when two inherited contracts give a constraint values that cannot both hold."""
    return ContractError(
        f"constraints.{constraint} conflicts: {first.source} says {first.value!r} "
        f"and {second.source} says {second.value!r}"
    )
