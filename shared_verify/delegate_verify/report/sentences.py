"""Splits Markdown into sentences, each with the headings and lead-ins that it stands under."""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from itertools import zip_longest
from typing import TYPE_CHECKING, NamedTuple

from delegate_verify import limits
from delegate_verify.report import rules
from delegate_verify.report.mentions import Mentions, marked

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# The mark that ends a sentence. A Latin one needs a space after it, and is not that of "e.g.", "i.e.", "vs." or "1.".
_SENTENCE_END = re.compile(r"([。！？.!?])(?:(?<![.!?])|(?= )(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!^\d\.)) ?")
# A line break in the middle of a sentence: after a long line, and between words in lower case.
_WRAPPED = re.compile(r"\n(?<=[^\n]{40}[a-z,]\n)(?=[a-z]+[ .,])")
# A space next to a Chinese character. Such wide ranges are slow to compile, so that is left until a line needs it.
_SPACE_BY_CHINESE = r" (?:(?=[\u3000-\u9fff\uff00-\uffef])|(?<=[\u3000-\u9fff\uff00-\uffef] ))"
# A bullet that Markdown does not know: "• " or "1、".
_BULLET = re.compile(r"(?:[•·▪◦–]|\d{1,3}[、)）]) ?")
# A line that serves as a heading: "**Next steps**:".
_BOLD_LINE = re.compile(r"[^\w*]{0,4}\*\*[^*\n]{1,120}\*\*:?")
_LONGEST_LABEL = 40
"""A paragraph's first line that is shorter than this may be a label for the list that follows."""


class Sentence(NamedTuple):
    """One sentence of a text, and where it stands in that text."""

    text: str
    """The sentence, with its paths, URLs, code and quotations masked."""
    leads: tuple[str, ...] = ()
    """The headings, lead-ins and table header above it. The nearest comes last."""
    opens_line: bool = True
    is_item: bool = False
    """True if it is in an item of a list or a row of a table."""
    is_aside: bool = False
    """True if it is part of a plan, an example or someone else's words."""


@dataclass
class Prose:
    """A Markdown text as sentences. Code blocks and block quotations are left out."""

    sentences: list[Sentence] = field(default_factory=list)
    mentions: Mentions = field(default_factory=Mentions)
    entries: Counter[str] = field(default_factory=Counter)
    """How many "bullets", "numbered" and "nested" items, table "rows" and headings ("h1" to "h6") the text has."""
    ends_in_block: bool = False
    """True if a code block or a block quotation follows the last sentence."""
    is_cut: bool = False
    """True if the text was too long to be read whole."""


@cache
def _parser() -> MarkdownIt:
    """Returns a Markdown parser that finds only blocks, since `Mentions` needs the inline text as it was written."""
    # The library is slow to load, and is not needed until there is prose to read.
    from markdown_it import MarkdownIt

    blocks = ["blockquote", "code", "fence", "heading", "hr", "list", "table"]
    return MarkdownIt("zero", {"maxNesting": 12}).enable(blocks).disable(["inline", "text_join"])


def read_prose(markdown: str) -> Prose:
    """Splits Markdown into sentences. Of a very long text only the two ends are kept, where a report sums itself up."""
    lines = textwrap.dedent(markdown[: limits.REPORT_CHARS]).split("\n")
    prose = Prose(is_cut=len(lines) > limits.PROSE_LINES or len(markdown) > limits.PROSE_CHARS)
    if len(lines) > limits.PROSE_LINES:
        lines[limits.PROSE_LINES // 2 : -limits.PROSE_LINES // 2] = [""]
    walker = _Walker(prose)
    for token in _parser().parse("\n".join(lines)):
        walker.take(token)
    prose.sentences = _first_and_last(prose.sentences, limits.PROSE_CHARS // 2)
    return prose


def _first_and_last(sentences: list[Sentence], chars: int) -> list[Sentence]:
    """Drops the middle of a long text: keeps the sentences that end within `chars` of its start or of its end."""
    total = sum(len(sentence.text) for sentence in sentences)
    kept = []
    position = 0
    for sentence in sentences:
        position += len(sentence.text)
        if position <= chars or position > total - chars:
            kept.append(sentence)
    return kept


class _Walker:
    """Fills a `Prose` from the Markdown parser's tokens, and tracks the headings and lists that each stands under."""

    def __init__(self, prose: Prose) -> None:
        """Starts a walk over Markdown tokens that adds sentences to `prose`, with no heading, list or table open."""
        self._prose = prose
        self._headings: dict[str, str] = {}
        """The headings in force, by their tag, such as "h2"."""
        self._lead_ins: list[str] = []
        """For each list or table that is open, the sentence that introduced it."""
        self._next_lead_in = ""
        """The sentence that would introduce a paragraph, list or table that started now."""
        self._is_past_a_list = False
        """True if a list or a table has ended since the last heading."""
        self._cells: list[str] = []
        self._table_header: str | None = None
        self._tag = ""
        self._quote_depth = 0

    def take(self, token: Token) -> None:
        """Handles the parser's next token. Text inside a code block or a block quotation is skipped."""
        if token.type.startswith("blockquote"):
            self._quote_depth += token.nesting
        is_quoted = self._quote_depth > 0
        is_text = token.type == "inline"
        if token.type in ("fence", "code_block") or (is_text and is_quoted):
            self._prose.ends_in_block = True
            self._next_lead_in = ""
        elif is_text:
            self._read_text(token.content)
        elif not is_quoted:
            self._tag = token.tag
            self._follow_structure(token)

    def _follow_structure(self, token: Token) -> None:
        """Handles a token that opens or closes a list or a table, opens a list's item or closes a table's row."""
        if token.type in ("bullet_list_open", "ordered_list_open", "table_open"):
            self._lead_ins.append(self._next_lead_in)
            self._next_lead_in = ""
            self._table_header = None
        elif token.type in ("bullet_list_close", "ordered_list_close", "table_close"):
            self._lead_ins.pop()
            self._next_lead_in = ""
            self._is_past_a_list = True
        elif token.type == "list_item_open":
            self._next_lead_in = ""
            self._prose.entries[_kind_of_item(token)] += 1
        elif token.type == "tr_close":
            self._end_row()

    def _end_row(self) -> None:
        """Joins the collected cells into one line. A table's first row is its header, which leads the other rows."""
        row = " | ".join(self._cells)
        self._cells = []
        if self._table_header is None:
            self._table_header = row[: limits.SENTENCE_CHARS]
        else:
            self._prose.entries["rows"] += 1
            self._add_line(row, self._table_header, is_item=True)

    def _read_text(self, content: str) -> None:
        """Reads the text of a table's cell, a heading or a paragraph, whichever is open."""
        self._prose.ends_in_block = False
        masked = self._prose.mentions.mask(content)
        if self._tag in ("th", "td"):
            self._cells.append(masked)
        elif self._tag.startswith("h"):
            self._read_heading(masked)
        else:
            first_line = content.partition("\n")[0].strip()
            self._read_paragraph(masked, opens_in_bold=bool(_BOLD_LINE.fullmatch(first_line)))

    def _read_heading(self, masked: str) -> None:
        """Adds a heading as a sentence, and puts it in force in place of the headings of its own level and below."""
        self._next_lead_in = ""
        self._is_past_a_list = False
        self._headings = {tag: heading for tag, heading in self._headings.items() if tag < self._tag}
        self._headings[self._tag] = self._add_line(masked, lead="", is_item=False)
        self._prose.entries[self._tag] += 1

    def _read_paragraph(self, masked: str, *, opens_in_bold: bool) -> None:
        """Adds a paragraph's sentences line by line, and notes which line introduces what follows.

        A line that ends in a colon, or a first line in bold, leads the rest of the paragraph and the next block.
        A list item's first line, or a short line that stands alone, leads only the next block.
        """
        lead = self._next_lead_in
        self._next_lead_in = ""
        is_in_list = bool(self._lead_ins)
        for index, line in enumerate(_WRAPPED.sub(" ", masked).split("\n")):
            bullet = _BULLET.match(line)
            if bullet:
                last_sentence = self._add_line(line[bullet.end() :], lead, is_item=True)
            else:
                last_sentence = self._add_line(line, lead, is_item=is_in_list)
            is_first = index == 0
            may_be_a_label = is_in_list or len(line) < _LONGEST_LABEL
            if last_sentence.endswith((":", "：")) or (is_first and opens_in_bold):
                lead = self._next_lead_in = last_sentence
            elif is_first and may_be_a_label:
                self._next_lead_in = last_sentence
            elif not is_in_list:
                self._next_lead_in = ""

    def _add_line(self, line: str, lead: str, *, is_item: bool) -> str:
        """Adds a line's sentences to the prose, under the headings in force and `lead`. Returns the last, or ""."""
        headings = list(self._headings.values())
        if self._is_past_a_list and not is_item:
            # A paragraph after a section's list is a closing remark, and no longer part of that section's plan.
            headings = headings[:-1]
        leads = tuple(text for text in (*headings, *self._lead_ins, lead) if text)
        line = _tidied(line)
        is_aside = _is_an_aside(line, leads)
        texts = _sentences_of(line)
        for index, text in enumerate(texts):
            self._prose.sentences.append(
                Sentence(text, leads, opens_line=index == 0, is_item=is_item, is_aside=is_aside)
            )
        return texts[-1] if texts else ""


def _kind_of_item(token: Token) -> str:
    """Returns the key under which a Markdown list's item is counted: "nested", "numbered" or "bullets"."""
    if token.level > 1:
        return "nested"
    return "numbered" if token.info else "bullets"


def _tidied(line: str) -> str:
    """Returns a line in the form that the prose rules expect: single spaces, none beside Chinese, and [x] as a tick."""
    line = " ".join(line.split())
    if not marked(line).isascii():
        line = re.sub(_SPACE_BY_CHINESE, "", line)
    return re.sub(r"^\[[xX]\]", "✓", line)


def _is_an_aside(line: str, leads: tuple[str, ...]) -> bool:
    """True if a line tells of nothing done: it is an open check box, or is unticked under a lead like "Next steps"."""
    if line.startswith(("✓", "✅")):
        return False
    return line.startswith(("[ ]", "☐")) or any(rules.first("aside", lead) for lead in leads)


def _sentences_of(line: str) -> list[str]:
    """Splits a line into sentences, each with its closing mark and cut to the limit on a sentence's length."""
    # The split gives words and closing marks in turn, and the last words have no mark.
    parts = _SENTENCE_END.split(line)
    pairs = zip_longest(parts[::2], parts[1::2], fillvalue="")
    return [(words + mark)[: limits.SENTENCE_CHARS] for words, mark in pairs if words]
