"""Reads a `browser_exec` script, without running it, for the addresses that it opens and whether it only looks."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from itertools import islice, product
from typing import NamedTuple

from .scripts import nodes_of, only_computes

_OPENING = frozenset({"goto_url", "http_get", "new_tab"})
_LOOKING = """
    activate_tab capture_screenshot close_tab current_tab ensure_real_tab iframe_target list_tabs page_info scroll
    switch_tab wait wait_for_element wait_for_load wait_for_network_idle
"""
_INTERACTING = frozenset({"cdp", "click_at_xy", "dispatch_key", "fill_input", "press_key", "type_text", "upload_file"})
_HELPERS = frozenset({*_OPENING, *_LOOKING.split(), *_INTERACTING, "js"})
_READING_JAVASCRIPT = """
    closest filter find from getAttribute getElementById getElementsByClassName getElementsByTagName includes join map
    match querySelector querySelectorAll replace slice split stringify substring trim
"""
_JAVASCRIPT_STRING = re.compile(r"""'[^'\n]*'|"[^"\n]*\"""")
_JAVASCRIPT_CALL = re.compile(r"\b(\w+)\(")
# An assignment that could change the page, as in "input.value = " or "location = ".
_JAVASCRIPT_ASSIGNMENT = re.compile(r"(?:\.\w+|\]|\blocation) ?\+?=(?![=>])")
_MOST_ADDRESSES = 50
_DEEPEST_LOOK_UP = 8


class Visit(NamedTuple):
    """An address that a script opens."""

    url: str
    lines: range
    """The lines of the call that opens it."""
    is_one_of_several: bool
    """True if the same call opens other addresses too, as in a loop."""


class BrowserScript:
    """The Python source of one `browser_exec` call."""

    def __init__(self, code: str) -> None:
        """Parses the script, and indexes its calls and variables so that its addresses can be read without a run."""
        self.code = code
        nodes = nodes_of(code) or []
        calls = (node for node in nodes if isinstance(node, ast.Call))
        self._calls = sorted(calls, key=lambda call: (call.lineno, call.col_offset))
        self._names = [node for node in nodes if isinstance(node, ast.Name)]
        self._bindings: dict[str, list[ast.expr]] = defaultdict(list)
        """The expressions assigned to each variable. A loop's variable gets `*items`, which stands for each item."""
        for node in nodes:
            match node:
                case ast.Assign(targets=[ast.Name(id=name)], value=value):
                    self._bindings[name].append(value)
                case ast.For(target=ast.Name(id=name), iter=items):
                    self._bindings[name].append(ast.Starred(items))

    @property
    def stays_in_the_browser(self) -> bool:
        """True if the script only computes and drives the browser, and so cannot write files or run programs."""
        return only_computes(self.code, sees_inner_calls=False, given=_HELPERS)

    @property
    def only_looks(self) -> bool:
        """True if the script neither clicks nor types and its JavaScript only reads, so that it counts as a look-up."""
        if any(name.id in _INTERACTING for name in self._names):
            return False
        for call in self._calls:
            if _name_of(call) == "js":
                sources = self._texts(_first_argument(call))
                if not sources or not all(map(_only_reads, sources)):
                    return False
        return True

    @property
    def visits(self) -> list[Visit]:
        """The addresses that the script opens, in the order of its source, without any worked out at run time."""
        visits = []
        for call in self._calls:
            if _name_of(call) in _OPENING:
                urls = [url for url in self._texts(_first_argument(call)) if "://" in url]
                lines = range(call.lineno, (call.end_lineno or call.lineno) + 1)
                visits += [Visit(url, lines, len(urls) > 1) for url in urls]
        return visits[:_MOST_ADDRESSES]

    def _texts(self, node: ast.expr | None, depth: int = 0) -> list[str]:
        """Returns each string that an expression can evaluate to, such as a URL, or none if that is not known."""
        if depth > _DEEPEST_LOOK_UP:
            return []
        match node:
            case ast.Constant(value=str() | int() as value):
                return [str(value)]
            case ast.Name():
                return self._texts(self._value_of(node), depth + 1)
            case ast.FormattedValue(format_spec=None, conversion=-1):
                return self._texts(node.value, depth + 1)
            case ast.Starred():
                items = self._value_of(node.value) if isinstance(node.value, ast.Name) else node.value
                listed = items.elts[:_MOST_ADDRESSES] if isinstance(items, ast.List | ast.Tuple) else []
                return [text for item in listed for text in self._texts(item, depth + 2)]
            case ast.JoinedStr():
                return self._joined(node.values, depth + 1)
            case ast.BinOp(op=ast.Add()):
                return self._joined([node.left, node.right], depth + 1)
        return []

    def _joined(self, parts: list[ast.expr], depth: int) -> list[str]:
        """Returns each string, such as a URL, that the parts of an f-string or a `+` can make, up to a limit."""
        choices = product(*(self._texts(part, depth) for part in parts))
        return ["".join(choice) for choice in islice(choices, _MOST_ADDRESSES)]

    def _value_of(self, name: ast.Name) -> ast.expr | None:
        """Returns the expression assigned to a script's variable, if there is only one, to find a URL in it."""
        stores = [other for other in self._names if other.id == name.id and isinstance(other.ctx, ast.Store)]
        values = self._bindings[name.id]
        return values[0] if len(stores) == len(values) == 1 else None


def _name_of(call: ast.Call) -> str:
    """Returns the name of the function called, or nothing for a method or any other expression."""
    return call.func.id if isinstance(call.func, ast.Name) else ""


def _first_argument(call: ast.Call) -> ast.expr | None:
    """Returns the address or the JavaScript that a browser helper is called with, by position or by keyword."""
    named = (keyword.value for keyword in call.keywords if keyword.arg in ("url", "expression"))
    return call.args[0] if call.args else next(named, None)


def _only_reads(javascript: str) -> bool:
    """True if a piece of JavaScript calls only functions that read the page, and assigns nothing to it."""
    code = _JAVASCRIPT_STRING.sub("''", javascript)
    called = set(_JAVASCRIPT_CALL.findall(code))
    return called <= set(_READING_JAVASCRIPT.split()) and not _JAVASCRIPT_ASSIGNMENT.search(code)
