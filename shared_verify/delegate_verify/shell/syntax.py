"""From tree-sitter's tree to bash's own structure: chains of pipelines of stages.

tree-sitter binds a redirection looser than `&&`, so that `a && b 2>&1 | c` comes out as `(a && b) | c`.
Operators are therefore read in source order and grouped again here.
"""

from __future__ import annotations

import re
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Literal

from delegate_verify import limits
from delegate_verify.shell.heredocs import heredoc_text, lift_heredocs
from delegate_verify.shell.model import Redirect
from delegate_verify.shell.words import Expanded, is_literal, names

if TYPE_CHECKING:
    from tree_sitter import Language, Node

Shape = Literal["call", "subshell", "braces", "if", "loop", "function"]

_SHAPES: dict[str, Shape] = {
    "subshell": "subshell",
    "compound_statement": "braces",
    "if_statement": "if",
    "function_definition": "function",
    "command_substitution": "subshell",
    **dict.fromkeys(("for_statement", "c_style_for_statement", "while_statement", "case_statement"), "loop"),
}
_CALLS = names("command declaration_command unset_command variable_assignment variable_assignments test_command")
_OPERATORS = names("&& || | |& !")
_WRITES = names("> >> >| &> &>> >&")
_SUBSTITUTIONS = names("command_substitution process_substitution")
_UNQUOTED_SPECIAL = re.compile(r"[*?\[{$`]|^~[^/]")
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPE_IN_QUOTES = re.compile(r'\\([$`"\\])')
_CONTINUATION = re.compile(r"(\\\\)|\\\n")
_CHUNK_BYTES = 1024


@dataclass(slots=True)
class Stage:
    shape: Shape = "call"
    words: list[str] = field(default_factory=list)
    assignments: list[tuple[str, str]] = field(default_factory=list)
    redirects: list[Redirect] = field(default_factory=list)
    heredoc: str = ""
    substitutions: list[Block] = field(default_factory=list)
    bodies: list[Block] = field(default_factory=list)
    """One block; for `if`, the condition, the first branch and the other branches."""
    certain: bool = True


@dataclass(slots=True)
class Pipeline:
    stages: list[Stage]
    after: str = ""
    """The operator that joins it to the pipeline before: `&&`, `||` or nothing."""
    negated: bool = False


@dataclass(slots=True)
class Chain:
    pipelines: list[Pipeline]
    background: bool = False


Block = list[Chain]


@cache
def _language() -> Language:
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


class SyntaxReader:
    """Reads one line and the scripts quoted in it, under one set of limits."""

    def __init__(self) -> None:
        self.understood = True
        self._heredocs: list[str] = []
        self._stages_left = limits.SHELL_COMMANDS
        self._deadline = time.thread_time() + limits.SHELL_PARSE_SECONDS
        self._source = b""
        self._broken = False

    def read(self, line: str, depth: int = 0) -> Block:
        line, is_whole = lift_heredocs(line, self._heredocs)
        self.understood &= is_whole
        # bash joins continued lines before it splits words, and the parser does not.
        line = _CONTINUATION.sub(r"\1", line) if "\\\n" in line else line
        # Recovering from an error after a long pipeline takes quadratic time, and cannot be interrupted.
        too_big = len(line) > limits.COMMAND_CHARS or line.count("|") > limits.SHELL_COMMANDS
        if too_big or depth > limits.SHELL_NESTING or (root := self._tree(line)) is None:
            self.understood = False
            return []
        self.understood &= not root.has_error
        self._broken = False
        return self._block([root], depth)

    def _tree(self, line: str) -> Node | None:
        from tree_sitter import Parser

        source = self._source = line.encode("utf-8", "replace") + b"\n"
        if len(source) <= _CHUNK_BYTES:
            return Parser(_language()).parse(source).root_node

        def chunk(offset: int, _: object) -> bytes:
            # The three extra bytes finish a character that starts in this chunk.
            return source[offset : offset + _CHUNK_BYTES + 3] if time.thread_time() < self._deadline else b""

        root = Parser(_language()).parse(chunk).root_node
        return root if time.thread_time() < self._deadline else None

    def _text(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte].decode("utf-8", "replace")

    def _block(self, nodes: Iterable[Node], depth: int) -> Block:
        block: Block = []
        operators: list[str] = []
        pending = list(nodes)[::-1]
        while pending:
            node = pending.pop()
            kind = node.type
            if kind in _CALLS or kind in _SHAPES:
                if depth > limits.SHELL_NESTING or self._stages_left <= 0:
                    self.understood = False
                    break
                _append(block, self._stage(node, depth + 1), operators)
                operators = []
            elif kind.endswith("_redirect"):
                if not block or operators or node.parent is None or node.parent.start_byte == node.start_byte:
                    _append(block, Stage(certain=not self._broken), operators)
                    operators = []
                self._redirect(node, block[-1].pipelines[-1].stages[-1], depth)
            elif kind in _OPERATORS:
                operators.append(kind)
            elif kind == "&" and block:
                block[-1].background = True
            else:
                self._broken |= kind == "ERROR"
                pending += node.children[::-1]
        return block

    def _stage(self, node: Node, depth: int) -> Stage:
        self._stages_left -= 1
        self._broken |= node.has_error
        stage = Stage(_SHAPES.get(node.type, "call"), certain=not self._broken)
        if node.type == "test_command" or (stage.shape == "braces" and node.children[0].type == "(("):
            stage.shape, stage.words = "call", ["test", Expanded(self._text(node))]
            self._substitutions(node, stage, depth)
        elif stage.shape == "call":
            self._call([node] if node.type == "variable_assignment" else node.children, stage, depth)
        elif stage.shape == "if":
            parts: list[list[Node]] = [[], [], []]
            part = 0
            for child in node.children:
                part = max(part, {"then": 1, "elif_clause": 2, "else_clause": 2}.get(child.type, 0))
                parts[part].append(child)
            stage.bodies = [self._block(nodes, depth) for nodes in parts]
        else:
            stage.bodies = [self._block(node.children, depth)]
            if stage.shape == "function" and (name := node.child_by_field_name("name")):
                stage.words = [self._text(name)]
        return stage

    def _call(self, nodes: list[Node], stage: Stage, depth: int) -> None:
        end = -1
        for node in nodes:
            kind = node.type
            if kind == "variable_assignment":
                name, _, value = self._text(node).partition("=")
                stage.assignments.append((name, value.strip('"')))
                self._substitutions(node, stage, depth)
            elif kind.endswith("_redirect"):
                self._redirect(node, stage, depth)
            elif kind == "subshell":
                # `time (a; b)` comes out as a command with a subshell for its argument.
                stage.shape, stage.bodies = "subshell", [self._block(node.children, depth)]
            elif stage.words and end == node.start_byte:
                # The parser splits some words that bash does not.
                stage.words[-1] = Expanded(stage.words[-1] + self._word(node, stage, depth))
            elif kind != "comment":
                stage.words.append(self._word(node, stage, depth))
            end = node.end_byte

    def _redirect(self, node: Node, stage: Stage, depth: int) -> None:
        self._broken |= node.has_error
        stage.certain &= not self._broken
        children = node.children
        descriptor = self._text(children.pop(0)) if children[0].type == "file_descriptor" else "1"
        if node.type == "heredoc_redirect" or len(children) < 2:
            # A heredoc that was not lifted has no end line, and the rest of the line hangs from it.
            self.understood &= node.type != "heredoc_redirect"
            return
        operator = children[0].type
        operands = Stage(substitutions=stage.substitutions)
        self._call(children[1:], operands, depth)
        target, *arguments = operands.words or [""]
        stage.words += arguments
        if operator == "<<<":
            stage.heredoc = target
        elif operator == "<":
            stage.heredoc = heredoc_text(target, self._heredocs)
        elif operator in _WRITES and not (operator == ">&" and (target.isdigit() or target == "-")):
            stage.redirects.append(Redirect(target, "12" if "&" in operator else descriptor))
        elif operator == ">&" and descriptor == "2" and stage.redirects:
            stage.redirects[-1] = stage.redirects[-1]._replace(streams="12")

    def _word(self, node: Node, stage: Stage, depth: int) -> str:
        if node.type == "command_name" and node.child_count:
            node = node.children[0]
        pieces = [self._piece(piece) for piece in (node.children if node.type == "concatenation" else [node])]
        word = "".join(pieces)
        # A quoted `~` is no home folder, and nothing downstream could tell.
        if all(map(is_literal, pieces)) and not (word[:1] == "~" and self._text(node)[:2] not in ("~", "~/")):
            return word
        self._substitutions(node, stage, depth)
        return Expanded(word)

    def _piece(self, node: Node) -> str:
        kind, text = node.type, self._text(node)
        if kind == "raw_string":
            return text[1:-1]
        if kind == "string":
            inner = _ESCAPE_IN_QUOTES.sub(r"\1", text[1:-1]) if "\\" in text else text[1:-1]
            return inner if all(child.type == "string_content" for child in node.named_children) else Expanded(inner)
        if kind == "ansi_c_string":
            return Expanded(text[2:-1])
        if (kind not in ("word", "number") and node.is_named) or _UNQUOTED_SPECIAL.search(text) or "\n" in text:
            return Expanded(text)
        return _ESCAPE.sub(r"\1", text) if "\\" in text else text

    def _substitutions(self, node: Node, stage: Stage, depth: int) -> None:
        pending = [node]
        while pending:
            node = pending.pop()
            if node.type in _SUBSTITUTIONS:
                stage.substitutions.append(self._block(node.children, depth + 1))
            else:
                pending += node.named_children[::-1]


def _append(block: Block, stage: Stage, operators: list[str]) -> None:
    joiner = operators[0] if operators and block else ""
    if joiner in ("|", "|&"):
        block[-1].pipelines[-1].stages.append(stage)
    elif joiner in ("&&", "||"):
        block[-1].pipelines.append(Pipeline([stage], joiner, "!" in operators))
    else:
        block.append(Chain([Pipeline([stage], negated="!" in operators)]))
