"""Checks that an `output_schema` is valid, and holds answers against it within a limit of time."""

from __future__ import annotations

import json
import subprocess
import sys
from typing import Any

from delegate_verify import limits
from delegate_verify.contract import schema_worker
from delegate_verify.errors import UndecidableError
from delegate_verify.support.documents import parse_json
from delegate_verify.support.text import shorten

_SMALL = 2_000_000
"""Schema size times payload size, which bounds the time that a plain schema takes."""
# Patterns backtrack, references can loop or fan out, and uniqueItems is quadratic on objects.
_MAY_BE_SLOW = ('"pattern"', '"patternProperties"', '"$ref"', '"$dynamicRef"', '"$recursiveRef"', '"uniqueItems"')


def validate_schema(schema: Any) -> Any:
    """Returns a contract's `output_schema`, parsed if it is JSON text. Raises `ValueError` if it is not valid."""
    from jsonschema import SchemaError  # Slow to load, and most delegations have no schema.

    if isinstance(schema, str):
        schema = parse_json(schema)
    is_an_object = isinstance(schema, dict) and isinstance(schema.get("$schema", ""), str)
    if not is_an_object and not isinstance(schema, bool):
        raise ValueError("should be a JSON Schema: an object, true or false")
    try:
        schema_worker.validator_class(schema).check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"is not a valid JSON Schema at {error.json_path}: {shorten(error.message)}") from None
    except (RecursionError, OverflowError):
        raise ValueError("is nested too deeply, or has a pattern that is too large") from None
    return schema


def schema_errors(schema: Any, values: list[Any]) -> list[list[str]]:
    """Returns, for each value, how it breaks the schema. Work that may be slow is done in a separate process."""
    if not values:
        return []
    text = json.dumps(schema)
    may_be_slow = any(keyword in text for keyword in _MAY_BE_SLOW)
    if may_be_slow or len(text) * len(json.dumps(values)) >= _SMALL:
        return _find_errors_in_a_subprocess(schema, values)
    return schema_worker.find_errors(schema, values)


def _find_errors_in_a_subprocess(schema: Any, values: list[Any]) -> list[list[str]]:
    """Validates in a process with limits of time and memory. Raises `UndecidableError` if it gives no answer."""
    request = {"schema": schema, "values": values, "path": [folder for folder in sys.path if folder.startswith("/")]}
    try:
        # Isolated, so that nothing is imported from a folder in which a child has been writing.
        done = subprocess.run(
            [sys.executable, "-I", schema_worker.__file__],
            input=json.dumps(request).encode(),
            capture_output=True,
            timeout=limits.SCHEMA_SECONDS,
        )
    except subprocess.TimeoutExpired:
        reason = f"it took over {limits.SCHEMA_SECONDS:g} s; simplify its `pattern` or `$ref`"
        raise UndecidableError(reason) from None
    if done.returncode:
        last_line = done.stderr.decode("utf-8", "replace").strip().rpartition("\n")[2]
        raise UndecidableError(last_line or "it ran out of memory")
    errors: list[list[str]] = json.loads(done.stdout)
    return errors
