"""Whether a script for `execute_code` or `browser_exec` can do anything that the record does not show."""

from __future__ import annotations

import ast
from collections.abc import Iterable

_PURE_MODULES = "collections datetime decimal fractions itertools json math re statistics textwrap time"
_PURE_BUILTINS = """
    Exception KeyError ValueError abs all any bool dict divmod enumerate filter float format int isinstance len list
    map max min next pow print range repr reversed round set sorted str sum tuple zip
"""


def nodes_of(code: str) -> list[ast.AST] | None:
    """Returns every node of a script, or None if it is not Python."""
    try:
        return list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def only_computes(code: str, *, sees_inner_calls: bool, given: Iterable[str] = ()) -> bool:
    """True if it uses only its own names, the `given` ones, and built-ins and modules that touch nothing.

    A name that it does not define may come from an earlier script. Calls through `hermes_tools` reach the hooks one
    by one, but are not in the stored history.
    """
    if (nodes := nodes_of(code)) is None:
        return False
    modules = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    modules |= {node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)}
    if sees_inner_calls:
        modules.discard("hermes_tools")
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    is_private = any(isinstance(node, ast.Attribute) and node.attr.startswith("_") for node in nodes)
    known = {*map(_defined_name, nodes), *given, *_PURE_BUILTINS.split()}
    return modules <= set(_PURE_MODULES.split()) and used <= known and not is_private


def _defined_name(node: ast.AST) -> str | None:
    match node:
        case ast.Name(ctx=ast.Store()):
            return node.id
        case ast.alias():
            return node.asname or node.name
        case ast.arg():
            return node.arg
        case ast.FunctionDef() | ast.ExceptHandler():
            return node.name
    return None
