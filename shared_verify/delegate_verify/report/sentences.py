"""Markdown as sentences, each with the headings and lead-ins that govern it, and the blocks between them."""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from delegate_verify import limits
from delegate_verify.report import rules
from delegate_verify.report.mentions import Mentions, marked

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_SENTENCE_END = re.compile(r"([。！？.!?])(?:(?<![.!?])|(?= )(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!^\d\.)) ?")
_WRAPPED = re.compile(r"\n(?<=[^\n]{40}[a-z,]\n)(?=[a-z]+[ .,])")
# Such wide ranges are slow to compile, so it is left until a line needs it.
_SPACE_BY_CHINESE = r" (?:(?=[\u3000-\u9fff\uff00-\uffef])|(?<=[\u3000-\u9fff\uff00-\uffef] ))"
_BULLET = re.compile(r"(?:[•·▪◦–]|\d{1,3}[、)）]) ?")
_BOLD_LINE = re.compile(r"[^\w*]{0,4}\*\*[^*\n]{1,120}\*\*:?")


class Sentence(NamedTuple):
    text: str
    """With its mentions masked."""
    leads: tuple[str, ...] = ()
    """The headings, lead-ins and table header above it. The nearest comes last."""
    opens_line: bool = True
    is_item: bool = False
    is_aside: bool = False
    """It is part of a plan, an example or someone else's words."""


class Block(NamedTuple):
    lead: Sentence
    text: str
    language: str
    """A code block's language, or `quote`."""


@dataclass
class Prose:
    sentences: list[Sentence] = field(default_factory=list)
    mentions: Mentions = field(default_factory=Mentions)
    blocks: list[Block] = field(default_factory=list)
    headings: list[str] = field(default_factory=list)
    entries: dict[str, int] = field(default_factory=dict)
    """How many top-level items its bullet lists, numbered lists, tables and headings of each level hold."""
    ends_in_block: bool = False
    is_cut: bool = False


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    # Only blocks are wanted, since `Mentions` needs the text as it was written.
    blocks = ["blockquote", "code", "fence", "heading", "hr", "list", "table"]
    return MarkdownIt("zero", {"maxNesting": 12}).enable(blocks).disable(["inline", "text_join"])


def read_prose(markdown: str) -> Prose:
    """A very long text is read at its two ends, where a report sums itself up."""
    lines = textwrap.dedent(markdown[: limits.REPORT_CHARS]).split("\n")
    walker = _Walker(Prose(is_cut=len(lines) > limits.PROSE_LINES or len(markdown) > limits.PROSE_CHARS))
    if len(lines) > limits.PROSE_LINES:
        lines[limits.PROSE_LINES // 2 : -limits.PROSE_LINES // 2] = [""]
    for token in _parser().parse("\n".join(lines)):
        walker.take(token)
    prose, half = walker.prose, limits.PROSE_CHARS // 2
    ends = list(accumulate(len(sentence.text) for sentence in prose.sentences))
    prose.sentences = [one for one, end in zip(prose.sentences, ends, strict=True) if not half < end <= ends[-1] - half]
    return prose


@dataclass
class _Walker:
    prose: Prose
    headings: dict[str, str] = field(default_factory=dict)
    lead_ins: list[str] = field(default_factory=list)
    """One for each list or table that is open."""
    pending: str = ""
    """The lead of the next block."""
    is_past_list: bool = False
    cells: list[str] = field(default_factory=list)
    header: str | None = None
    tag: str = ""
    quotes: int = 0

    def take(self, token: Token) -> None:
        self.quotes += token.nesting if token.type.startswith("blockquote") else 0
        if token.type in ("fence", "code_block") or (self.quotes and token.type == "inline"):
            lead = self.prose.sentences[-1] if self.prose.sentences else Sentence("")
            self.prose.blocks.append(Block(lead, token.content, "quote" if self.quotes else token.info.strip()))
            self.prose.ends_in_block, self.pending = True, ""
        elif token.type == "inline":
            self._read(token.content)
        elif not self.quotes:
            self.tag = token.tag
            self._move(token)

    def _count(self, kind: str) -> None:
        self.prose.entries[kind] = self.prose.entries.get(kind, 0) + 1

    def _move(self, token: Token) -> None:
        if token.tag in ("ul", "ol", "table") and token.nesting > 0:
            self.lead_ins.append(self.pending)
            self.pending, self.header = "", None
        elif token.tag in ("ul", "ol", "table"):
            self.lead_ins.pop()
            self.pending, self.is_past_list = "", True
        elif token.type == "list_item_open":
            self.pending = ""
            self._count("nested" if token.level > 1 else "numbered" if token.info else "bullets")
        elif token.type == "tr_close":
            row, self.cells = " | ".join(self.cells), []
            if self.header is None:
                self.header = row[: limits.SENTENCE_CHARS]
            else:
                self._count("rows")
                self._add_line(row, self.header, is_item=True)

    def _read(self, content: str) -> None:
        self.prose.ends_in_block = False
        masked = self.prose.mentions.mask(content)
        if self.tag in ("th", "td"):
            self.cells.append(masked)
        elif self.tag.startswith("h"):
            self.pending, self.is_past_list = "", False
            self.headings = {level: lead for level, lead in self.headings.items() if level < self.tag}
            self.headings[self.tag] = self._add_line(masked, "", is_item=False)
            self.prose.headings.append(content)
            self._count(self.tag)
        else:
            self._read_paragraph(masked, opens_bold=bool(_BOLD_LINE.fullmatch(content.partition("\n")[0].strip())))

    def _read_paragraph(self, masked: str, *, opens_bold: bool) -> None:
        lead, self.pending, in_list = self.pending, "", bool(self.lead_ins)
        for index, line in enumerate(_WRAPPED.sub(" ", masked).split("\n")):
            bullet = _BULLET.match(line)
            last = self._add_line(line[bullet.end() :] if bullet else line, lead, is_item=in_list or bool(bullet))
            if (opens_bold and index == 0) or last.endswith((":", "：")):
                lead = self.pending = last
            elif index == 0 or not in_list:
                self.pending = last if index == 0 and (in_list or len(line) < 40) else ""

    def _add_line(self, line: str, lead: str, *, is_item: bool) -> str:
        """Returns the line's last sentence."""
        # A paragraph after a section's list is a closing remark, and no longer part of that section's plan.
        headings = list(self.headings.values())[: -1 if self.is_past_list and not is_item else None]
        leads = tuple(filter(None, (*headings, *self.lead_ins, lead)))
        line = " ".join(line.split())
        line = line if marked(line).isascii() else re.sub(_SPACE_BY_CHINESE, "", line)
        line = re.sub(r"^\[[xX]\]", "✓", line)
        is_ticked = line.startswith(("✓", "✅"))
        is_aside = not is_ticked and (line.startswith(("[ ]", "☐")) or any(rules.first("aside", one) for one in leads))
        parts = _SENTENCE_END.split(line)
        texts = [
            (words + stop)[: limits.SENTENCE_CHARS]
            for words, stop in zip(parts[::2], [*parts[1::2], ""], strict=True)
            if words
        ]
        self.prose.sentences += (Sentence(text, leads, not at, is_item, is_aside) for at, text in enumerate(texts))
        return texts[-1] if texts else ""
