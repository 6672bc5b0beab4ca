"""Whether an `execute_code` script can do anything that the record does not show."""

from __future__ import annotations

import ast

_PURE_MODULES = "collections datetime decimal fractions itertools json math re statistics textwrap time"
_PURE_BUILTINS = """
    Exception KeyError ValueError abs all any bool dict divmod enumerate filter float format int isinstance len list
    map max min next pow print range repr reversed round set sorted str sum tuple zip
"""


def only_computes(code: str, *, sees_inner_calls: bool) -> bool:
    """True if it uses only its own names, and built-ins and modules that touch nothing.

    A name that it does not define may come from an earlier script. Calls through `hermes_tools` reach the hooks one
    by one, but are not in the stored history.
    """
    try:
        nodes = list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    modules = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    modules |= {node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)}
    if sees_inner_calls:
        modules.discard("hermes_tools")
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    is_private = any(isinstance(node, ast.Attribute) and node.attr.startswith("_") for node in nodes)
    known = {*map(_defined_name, nodes), *_PURE_BUILTINS.split()}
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
