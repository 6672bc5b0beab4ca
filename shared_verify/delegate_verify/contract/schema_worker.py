"""Validates values against a JSON Schema.

This file is also run as a program, in a process that can be killed, so it imports nothing of the project. The
jsonschema library is slow to load and most delegations have no schema, so it is imported inside the functions.
"""

from __future__ import annotations

import contextlib
import json
import resource
import sys
from itertools import islice
from typing import Any

_MOST_ERRORS = 20
_MOST_MEMORY = 1 << 30


def validator_class(schema: Any) -> Any:
    """Returns the jsonschema validator for the draft that the schema names, or else for the latest draft."""
    from jsonschema import Draft202012Validator, validators

    return validators.validator_for(schema, default=Draft202012Validator)


def find_errors(schema: Any, values: list[Any]) -> list[list[str]]:
    """Returns, for each value, the first few ways in which it breaks the schema."""
    from referencing import Registry

    # An empty registry has no way to fetch a remote reference.
    validator = validator_class(schema)(schema, registry=Registry())
    return [[_describe(error) for error in islice(validator.iter_errors(value), _MOST_ERRORS)] for value in values]


def _describe(error: Any) -> str:
    """Returns a validation error as "path: message", with a long offending value cut short."""
    seen = repr(error.instance)
    message = error.message if len(seen) <= 60 else error.message.replace(seen, seen[:57] + "...")
    return f"{error.json_path}: {message}"[:240]


def _main() -> None:
    """Reads a schema and values as JSON from stdin and prints their errors, or exits with why it could not."""
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_AS, (_MOST_MEMORY, _MOST_MEMORY))
    request = json.load(sys.stdin.buffer)
    sys.path[:] = request["path"]
    from referencing.exceptions import Unresolvable

    try:
        print(json.dumps(find_errors(request["schema"], request["values"])))
    except Unresolvable as error:
        sys.exit(f"its $ref {error.ref!r} is not inside the schema, and remote references are never fetched")
    except BaseException as error:
        # The library's Rust maps turn a RecursionError into a panic, which is no Exception.
        is_endless = "RecursionError" in repr(error)
        sys.exit("it refers to itself without end" if is_endless else f"the validator failed: {error!r}"[:200])


if __name__ == "__main__":
    _main()
