"""Tells whether a script for `execute_code` or `browser_exec` can do anything that the record does not show."""

from __future__ import annotations

import ast
from collections.abc import Iterable

_PURE_MODULES = "collections datetime decimal fractions itertools json math re statistics textwrap time"
_PURE_BUILTINS = """
    Exception KeyError ValueError abs all any bool dict divmod enumerate filter float format int isinstance len list
    map max min next pow print range repr reversed round set sorted str sum tuple zip
"""


def nodes_of(code: str) -> list[ast.AST] | None:
    """Returns every syntax node of an agent's Python script, to be read without a run. None if it does not parse."""
    try:
        return list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def only_computes(code: str, *, sees_inner_calls: bool, given: Iterable[str] = ()) -> bool:
    """True if a script can have no unseen effect: it uses only its own names, `given` ones and harmless libraries.

    A name that it does not define may come from an earlier script. Calls through `hermes_tools` are allowed with
    `sees_inner_calls`: live, they reach the hooks one by one, but they are not in the stored history.
    """
    nodes = nodes_of(code)
    if nodes is None:
        return False
    allowed_modules = set(_PURE_MODULES.split())
    if sees_inner_calls:
        allowed_modules.add("hermes_tools")
    known_names = {*map(_defined_name, nodes), *given, *_PURE_BUILTINS.split()}
    for node in nodes:
        match node:
            case ast.Import() if not all(alias.name in allowed_modules for alias in node.names):
                return False
            case ast.ImportFrom() if node.module not in allowed_modules:
                return False
            case ast.Name() if node.id not in known_names:
                return False
            case ast.Attribute() if node.attr.startswith("_"):
                return False
    return True


def _defined_name(node: ast.AST) -> str | None:
    """Returns the name that this node binds, or None. It tells a script's own names from those of unknown origin."""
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
