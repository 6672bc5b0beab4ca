"""Converts tree-sitter's syntax tree into bash's own structure: chains of pipelines of stages.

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
from delegate_verify.shell.words import Expanded, is_literal, word_set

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
_CALLS = word_set("command declaration_command unset_command variable_assignment variable_assignments test_command")
_OPERATORS = word_set("&& || | |& !")
_WRITES = word_set("> >> >| &> &>> >&")
_SUBSTITUTIONS = word_set("command_substitution process_substitution")
# What the shell expands in an unquoted word: a glob, a brace, a variable, a substitution or `~user`.
_UNQUOTED_SPECIAL = re.compile(r"[*?\[{$`]|^~[^/]")
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPE_IN_QUOTES = re.compile(r'\\([$`"\\])')
# A backslash before a line break. An escaped backslash is matched too, so that it can be kept.
_CONTINUATION = re.compile(r"(\\\\)|\\\n")
_CHUNK_BYTES = 1024


@dataclass(slots=True)
class Stage:
    """One element of a pipeline: a simple command, or a compound one such as a subshell or a loop."""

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
    """Stages that are joined by `|`."""

    stages: list[Stage]
    after: str = ""
    """The operator that joins it to the pipeline before: `&&`, `||` or nothing."""
    negated: bool = False


@dataclass(slots=True)
class Chain:
    """Pipelines that are joined by `&&` and `||`."""

    pipelines: list[Pipeline]
    background: bool = False


Block = list[Chain]
"""Chains that are separated by `;`, `&` or line breaks."""


@cache
def _language() -> Language:
    """Loads the bash grammar. tree-sitter is imported here, so a process that parses nothing never loads it."""
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


class SyntaxReader:
    """Parses one line and the scripts quoted in it, under one shared set of size and time limits."""

    def __init__(self) -> None:
        self.understood = True
        self._heredocs: list[str] = []
        self._stages_left = limits.SHELL_COMMANDS
        self._deadline = time.thread_time() + limits.SHELL_PARSE_SECONDS
        self._source = b""
        self._after_error = False

    def read(self, line: str, depth: int = 0) -> Block:
        """Parses shell text into a block. If the text is broken or past a limit, `understood` becomes False."""
        line, heredocs_are_closed = lift_heredocs(line, self._heredocs)
        self.understood &= heredocs_are_closed
        # bash joins continued lines before it splits words, and the parser does not.
        line = _CONTINUATION.sub(r"\1", line)
        root = self._parse_tree(line) if depth <= limits.SHELL_NESTING else None
        if root is None:
            self.understood = False
            return []
        self.understood &= not root.has_error
        self._after_error = False
        return self._read_block([root], depth)

    def _parse_tree(self, line: str) -> Node | None:
        """Returns the root of tree-sitter's tree for the line, or None if the line is too big or takes too long."""
        # Recovering from an error after a long pipeline takes quadratic time, and cannot be interrupted.
        if len(line) > limits.COMMAND_CHARS or line.count("|") > limits.SHELL_COMMANDS:
            return None
        from tree_sitter import Parser  # Third-party, and not needed until a line is parsed.

        source = self._source = line.encode("utf-8", "replace") + b"\n"
        if len(source) <= _CHUNK_BYTES:
            return Parser(_language()).parse(source).root_node

        def next_chunk(offset: int, _: object) -> bytes:
            """Feeds the parser a piece of the source, or nothing once the deadline has passed, which stops it."""
            if time.thread_time() >= self._deadline:
                return b""
            # The three extra bytes finish a character that starts in this chunk.
            return source[offset : offset + _CHUNK_BYTES + 3]

        root = Parser(_language()).parse(next_chunk).root_node
        return root if time.thread_time() < self._deadline else None

    def _text(self, node: Node) -> str:
        """Returns the shell source that a node of the syntax tree covers."""
        return self._source[node.start_byte : node.end_byte].decode("utf-8", "replace")

    def _read_block(self, nodes: Iterable[Node], depth: int) -> Block:
        """Groups the commands under these nodes into chains and pipelines, by the operators between them."""
        block: Block = []
        operators: list[str] = []  # Those seen since the last stage.
        pending = list(nodes)[::-1]
        while pending:
            node = pending.pop()
            kind = node.type
            if kind in _CALLS or kind in _SHAPES:
                if depth > limits.SHELL_NESTING or self._stages_left <= 0:
                    self.understood = False
                    break
                _append_stage(block, self._read_stage(node, depth + 1), operators)
                operators = []
            elif kind.endswith("_redirect"):
                # A redirect with no command before it, as in `a && > file`, is a stage of its own.
                if not block or operators or _starts_its_parent(node):
                    _append_stage(block, Stage(certain=not self._after_error), operators)
                    operators = []
                self._read_redirect(node, block[-1].pipelines[-1].stages[-1], depth)
            elif kind in _OPERATORS:
                operators.append(kind)
            elif kind == "&" and block:
                block[-1].background = True
            else:
                self._after_error |= kind == "ERROR"
                pending += node.children[::-1]
        return block

    def _read_stage(self, node: Node, depth: int) -> Stage:
        """Converts the node of a simple or compound command into a `Stage`."""
        self._stages_left -= 1
        self._after_error |= node.has_error
        stage = Stage(_SHAPES.get(node.type, "call"), certain=not self._after_error)
        is_arithmetic = stage.shape == "braces" and node.children[0].type == "(("
        if node.type == "test_command" or is_arithmetic:
            stage.shape = "call"
            stage.words = ["test", Expanded(self._text(node))]
            self._read_substitutions(node, stage, depth)
        elif node.type == "variable_assignment":
            self._read_call([node], stage, depth)
        elif stage.shape == "call":
            self._read_call(node.children, stage, depth)
        elif stage.shape == "if":
            stage.bodies = [self._read_block(nodes, depth) for nodes in _split_if(node)]
        else:
            stage.bodies = [self._read_block(node.children, depth)]
        if stage.shape == "function":
            name = node.child_by_field_name("name")
            stage.words = [self._text(name)] if name else []
        return stage

    def _read_call(self, nodes: list[Node], stage: Stage, depth: int) -> None:
        """Adds the words, assignments and redirects of a simple command to `stage`."""
        previous_end = -1
        for node in nodes:
            kind = node.type
            if kind == "variable_assignment":
                name, _, value = self._text(node).partition("=")
                stage.assignments.append((name, value.strip('"')))
                self._read_substitutions(node, stage, depth)
            elif kind.endswith("_redirect"):
                self._read_redirect(node, stage, depth)
            elif kind == "subshell":
                # `time (a; b)` comes out as a command with a subshell for its argument.
                stage.shape = "subshell"
                stage.bodies = [self._read_block(node.children, depth)]
            elif stage.words and previous_end == node.start_byte:
                # The parser splits some words that bash does not.
                stage.words[-1] = Expanded(stage.words[-1] + self._read_word(node, stage, depth))
            elif kind != "comment":
                stage.words.append(self._read_word(node, stage, depth))
            previous_end = node.end_byte

    def _read_redirect(self, node: Node, stage: Stage, depth: int) -> None:
        """Adds a redirect node to `stage`, as either a file that is written or text that is fed to the command."""
        self._after_error |= node.has_error
        stage.certain &= not self._after_error
        if node.type == "heredoc_redirect":
            # A heredoc that was not lifted has no end line, and the rest of the line hangs from it.
            self.understood = False
            return
        children = node.children
        descriptor = self._text(children.pop(0)) if children[0].type == "file_descriptor" else "1"
        if len(children) < 2:
            return
        operator = children[0].type
        operands = Stage(substitutions=stage.substitutions)  # Only collects the words after the operator.
        self._read_call(children[1:], operands, depth)
        # In `echo > file word`, the parser gives the command's own `word` to the redirect.
        target, *arguments = operands.words or [""]
        stage.words += arguments
        names_a_descriptor = target.isdigit() or target == "-"
        if operator == "<<<":
            stage.heredoc = target
        elif operator == "<":
            stage.heredoc = heredoc_text(target, self._heredocs)
        elif operator == ">&" and names_a_descriptor:
            if descriptor == "2" and stage.redirects:  # As in `> file 2>&1`.
                stage.redirects[-1] = stage.redirects[-1]._replace(streams="12")
        elif operator in _WRITES:
            stage.redirects.append(Redirect(target, "12" if "&" in operator else descriptor))

    def _read_word(self, node: Node, stage: Stage, depth: int) -> str:
        """Returns a word without its quotes, as `Expanded` if the shell would rewrite it.

        Any substitutions in the word are added to `stage`.
        """
        if node.type == "command_name" and node.child_count:
            node = node.children[0]
        piece_nodes = node.children if node.type == "concatenation" else [node]
        pieces = [self._unquote(piece) for piece in piece_nodes]
        word = "".join(pieces)
        # A quoted `~` is no home folder, which later code could not tell from the bare word.
        has_quoted_tilde = word.startswith("~") and self._text(node)[:2] not in ("~", "~/")
        if all(map(is_literal, pieces)) and not has_quoted_tilde:
            return word
        self._read_substitutions(node, stage, depth)
        return Expanded(word)

    def _unquote(self, node: Node) -> str:
        """Returns one piece of a word without its quotes and escapes, as `Expanded` if the shell would rewrite it."""
        kind, text = node.type, self._text(node)
        if kind == "raw_string":
            return text[1:-1]
        if kind == "string":
            inner = _ESCAPE_IN_QUOTES.sub(r"\1", text[1:-1])
            is_plain_text = all(child.type == "string_content" for child in node.named_children)
            return inner if is_plain_text else Expanded(inner)
        if kind == "ansi_c_string":
            return Expanded(text[2:-1])
        if node.is_named and kind not in ("word", "number"):
            return Expanded(text)
        if _UNQUOTED_SPECIAL.search(text) or "\n" in text:
            return Expanded(text)
        return _ESCAPE.sub(r"\1", text)

    def _read_substitutions(self, node: Node, stage: Stage, depth: int) -> None:
        """Parses every `$(...)` and `<(...)` under the node, and adds it to `stage.substitutions`."""
        pending = [node]
        while pending:
            node = pending.pop()
            if node.type in _SUBSTITUTIONS:
                stage.substitutions.append(self._read_block(node.children, depth + 1))
            else:
                pending += node.named_children[::-1]


def _starts_its_parent(node: Node) -> bool:
    """True if nothing precedes the node in its statement, as for a redirect that has no command before it."""
    return node.parent is None or node.parent.start_byte == node.start_byte


def _split_if(node: Node) -> list[list[Node]]:
    """Splits the children of an `if` statement into three lists: the condition, the first branch, and the rest."""
    parts: list[list[Node]] = [[], [], []]
    part_started_by = {"then": 1, "elif_clause": 2, "else_clause": 2}
    index = 0
    for child in node.children:
        index = max(index, part_started_by.get(child.type, 0))
        parts[index].append(child)
    return parts


def _append_stage(block: Block, stage: Stage, operators: list[str]) -> None:
    """Adds a stage to the block's last pipeline, to its last chain or as a new chain, by the operators before it."""
    joiner = operators[0] if operators and block else ""
    negated = "!" in operators
    if joiner in ("|", "|&"):
        block[-1].pipelines[-1].stages.append(stage)
    elif joiner in ("&&", "||"):
        block[-1].pipelines.append(Pipeline([stage], after=joiner, negated=negated))
    else:
        block.append(Chain([Pipeline([stage], negated=negated)]))
