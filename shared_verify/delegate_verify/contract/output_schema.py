"""`output_schema`, judged by the jsonschema library under the draft that it names.

This file is also run as a program, in a process that can be killed, so it imports the project only inside functions.
"""

from __future__ import annotations

import json
import sys
from itertools import islice
from typing import Any

_MOST_ERRORS = 20
_SMALL = 2_000_000
"""Schema size times payload size, which bounds the time that a plain schema takes."""
# Patterns backtrack, references can loop or fan out, and uniqueItems is quadratic on objects.
_MAY_BE_SLOW = ('"pattern"', '"patternProperties"', '"$ref"', '"$dynamicRef"', '"$recursiveRef"', '"uniqueItems"')


def _validator_class(schema: Any) -> Any:
    from jsonschema import Draft202012Validator, validators

    return validators.validator_for(schema, default=Draft202012Validator)


def validate_schema(schema: Any) -> Any:
    from jsonschema import SchemaError

    from delegate_verify.support.documents import parse_json
    from delegate_verify.support.text import shorten

    if isinstance(schema, str):
        schema = parse_json(schema)
    if not isinstance(schema, dict | bool) or (
        isinstance(schema, dict) and not isinstance(schema.get("$schema", ""), str)
    ):
        raise ValueError("should be a JSON Schema: an object, true or false")
    try:
        _validator_class(schema).check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"is not a valid JSON Schema at {error.json_path}: {shorten(error.message)}") from None
    except (RecursionError, OverflowError):
        raise ValueError("is nested too deeply, or has a pattern that is too large") from None
    return schema


def schema_errors(schema: Any, values: list[Any]) -> list[list[str]]:
    """What is wrong with each value."""
    import subprocess

    from delegate_verify import limits
    from delegate_verify.errors import UndecidableError

    if not values:
        return []
    text = json.dumps(schema)
    if not any(keyword in text for keyword in _MAY_BE_SLOW) and len(text) * len(json.dumps(values)) < _SMALL:
        return _errors(schema, values)
    request = {"schema": schema, "values": values, "path": [folder for folder in sys.path if folder.startswith("/")]}
    try:
        # Isolated, so that nothing is imported from a folder in which a child has been writing.
        done = subprocess.run(
            [sys.executable, "-I", __file__],
            input=json.dumps(request).encode(),
            capture_output=True,
            timeout=limits.SCHEMA_SECONDS,
        )
    except subprocess.TimeoutExpired:
        reason = f"it took over {limits.SCHEMA_SECONDS:g} s; simplify its `pattern` or `$ref`"
        raise UndecidableError(reason) from None
    if done.returncode:
        raise UndecidableError(
            done.stderr.decode("utf-8", "replace").strip().rpartition("\n")[2] or "it ran out of memory"
        )
    errors: list[list[str]] = json.loads(done.stdout)
    return errors


def _errors(schema: Any, values: list[Any]) -> list[list[str]]:
    from referencing import Registry

    # An empty registry has no way to fetch a remote reference.
    validator = _validator_class(schema)(schema, registry=Registry())
    return [[_describe(error) for error in islice(validator.iter_errors(value), _MOST_ERRORS)] for value in values]


def _describe(error: Any) -> str:
    seen = repr(error.instance)
    message = error.message if len(seen) <= 60 else error.message.replace(seen, seen[:57] + "...")
    return f"{error.json_path}: {message}"[:240]


def _serve() -> None:
    import contextlib
    import resource

    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    request = json.load(sys.stdin.buffer)
    sys.path[:] = request["path"]
    from referencing.exceptions import Unresolvable

    try:
        print(json.dumps(_errors(request["schema"], request["values"])))
    except Unresolvable as error:
        sys.exit(f"its $ref {error.ref!r} is not inside the schema, and remote references are never fetched")
    except BaseException as error:
        # The library's Rust maps turn a RecursionError into a panic.
        endless = "RecursionError" in repr(error)
        sys.exit("it refers to itself without end" if endless else f"the validator failed: {error!r}"[:200])


if __name__ == "__main__":
    _serve()
