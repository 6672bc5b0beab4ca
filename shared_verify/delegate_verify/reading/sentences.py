"""Markdown as sentences, each with the headings and lead-ins that govern it. Code blocks and block quotes drop out."""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING, Literal, NamedTuple

from delegate_verify import limits
from delegate_verify.reading import phrases
from delegate_verify.reading.mentions import Mentions, marked
from delegate_verify.support.cached import cached_property

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_SENTENCE_END = re.compile(r"([。！？.!?])(?:(?<![.!?])|(?= )(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!^\d\.)) ?")
_WRAPPED = re.compile(r"\n(?<=[^\n]{40}[a-z,]\n)(?=[a-z]+[ .,])")
# Such wide ranges are slow to compile, so it is left until a line needs it.
_SPACE_BY_CHINESE = r" (?:(?=[\u3000-\u9fff\uff00-\uffef])|(?<=[\u3000-\u9fff\uff00-\uffef] ))"
_BULLET = re.compile(r"(?:[•·▪◦–]|\d{1,3}[、)）]) ?")
# Paragraphs and flat lists need no parser, which takes longer to load than a whole verdict does.
_MARKUP = re.compile(r"\n(?:[ \t#>|~=_:+-]|```|\*(?!\*?\w)|\d{1,9}[.)])|\r")
# The parser tries each rule on each line, so a rule is on only for text that shows its sign.
_RARE_BLOCKS = {
    "blockquote": re.compile(">"),
    "fence": re.compile("```|~~~"),
    "hr": re.compile(r"([-*_])[ \t]*+\1[ \t]*+\1"),
    "table": re.compile(r"\|"),
}
_DASH = re.compile(r"\n- (?=\S)")
_NEXT_BLOCK = re.compile(r"\n(?:\n+|(?=- ))")
_BOLD_LINE = re.compile(r"[^\w*]{0,4}\*\*[^*\n]{1,120}\*\*:?")


@dataclass(eq=False)
class Lead:
    """A heading, a line that ends in a colon, a list item with items under it, or a table's header."""

    text: str
    form: Literal["title", "line", "header"]

    @cached_property
    def sets_aside(self) -> bool:
        """What follows is a plan, an example, or someone else's words."""
        if self.form == "header":
            return phrases.search("aside_header", self.text) is not None
        if self.text.endswith((":", "：")) and phrases.search("aside_lead_in", self.text):
            return True
        return (
            len(self.text) < (120 if self.form == "title" else 40)
            and phrases.search("aside_title", self.text) is not None
        )


class Sentence(NamedTuple):
    text: str
    """With its mentions masked."""
    leads: tuple[Lead, ...] = ()
    """The nearest comes last."""
    opens_line: bool = True
    is_item: bool = False
    set_aside: bool = False


@dataclass
class Prose:
    sentences: list[Sentence] = field(default_factory=list)
    mentions: Mentions = field(default_factory=Mentions)
    has_block: bool = False
    """There is a code block or a block quote."""
    ends_in_block: bool = False
    listings: list[tuple[Sentence, str]] = field(default_factory=list)
    """Each code block that follows a sentence, with that sentence."""


@cache
def _parser(*rare_blocks: str) -> MarkdownIt:
    from markdown_it import MarkdownIt

    # Only blocks are wanted. The inline pass takes most of the time, and `Mentions` needs the text as it was written.
    blocks = ["code", "heading", "list", *rare_blocks]
    return MarkdownIt("zero", {"maxNesting": 12}).enable(blocks).disable(["inline", "text_join"])


def read_prose(markdown: str) -> Prose:
    markdown = markdown[: limits.REPORT_CHARS]
    lines = (textwrap.dedent(markdown) if markdown[:1].isspace() else markdown).split("\n")
    if len(lines) > limits.PROSE_LINES:
        lines[limits.PROSE_LINES // 2 : -limits.PROSE_LINES // 2] = [""]
    walker, source = _Walker(), "\n".join(lines)
    (_walk if _MARKUP.search(_DASH.sub("\n", f"\n{source}")) else _walk_plain)(source, walker)
    if len(markdown) > limits.PROSE_CHARS:
        walker.prose.sentences = _both_ends(walker.prose.sentences)
    return walker.prose


def _walk_plain(markdown: str, walker: _Walker) -> None:
    for block in filter(None, map(str.strip, _NEXT_BLOCK.split(markdown))):
        is_item = block.startswith("- ")
        if is_item != bool(walker.lead_ins):
            walker.move("bullet_list_open" if is_item else "bullet_list_close")
        if is_item:
            walker.move("list_item_open")
        walker.read("p", block.removeprefix("- "))


def _walk(markdown: str, walker: _Walker) -> None:
    opened = ""
    quotes = 0
    for token in _parser(*(name for name, sign in _RARE_BLOCKS.items() if sign.search(markdown))).parse(markdown):
        if token.type.startswith("blockquote"):
            quotes += token.nesting
            walker.skip_block()
        elif quotes:
            continue
        elif token.type == "inline":
            walker.read(opened, token.content)
        elif token.type in ("fence", "code_block"):
            walker.prose.listings += [(lead, token.content) for lead in walker.prose.sentences[-1:]]
            walker.skip_block()
        else:
            opened = token.tag
            walker.move(token.type)


def _both_ends(sentences: list[Sentence]) -> list[Sentence]:
    """A long report sums itself up at its start or at its end."""
    ends = list(accumulate(len(sentence.text) for sentence in sentences))
    half = limits.PROSE_CHARS // 2
    return [one for one, end in zip(sentences, ends, strict=True) if end <= half or end > ends[-1] - half]


@dataclass
class _Walker:
    prose: Prose = field(default_factory=Prose)
    headings: dict[str, Lead] = field(default_factory=dict)
    lead_ins: list[Lead | None] = field(default_factory=list)
    """One for each list or table that is open."""
    pending: Lead | None = None
    """It governs the next block."""
    past_list: bool = False
    cells: list[str] = field(default_factory=list)
    header: Lead | None = None

    def skip_block(self) -> None:
        self.prose.has_block = self.prose.ends_in_block = True
        self.pending = None

    def move(self, step: str) -> None:
        if step in ("bullet_list_open", "ordered_list_open", "table_open"):
            self.lead_ins.append(self.pending)
            self.pending = self.header = None
        elif step in ("bullet_list_close", "ordered_list_close", "table_close"):
            self.lead_ins.pop()
            self.pending, self.past_list = None, True
        elif step == "list_item_open":
            self.pending = None
        elif step == "tr_close":
            self._end_row()

    def read(self, tag: str, content: str) -> None:
        self.prose.ends_in_block = False
        masked = self.prose.mentions.mask(content)
        if tag in ("th", "td"):
            self.cells.append(masked)
        elif tag.startswith("h"):
            self.pending, self.past_list = None, False
            self.headings = {level: lead for level, lead in self.headings.items() if level < tag}
            self.headings[tag] = Lead(self._add_line(masked, None, is_item=False), "title")
        else:
            self._read_paragraph(masked, opens_bold=bool(_BOLD_LINE.fullmatch(content.partition("\n")[0].strip())))

    def _read_paragraph(self, masked: str, *, opens_bold: bool) -> None:
        lead, self.pending = self.pending, None
        in_list = bool(self.lead_ins)
        for index, line in enumerate(_WRAPPED.sub(" ", masked).split("\n")):
            bullet = _BULLET.match(line)
            last = self._add_line(line[bullet.end() :] if bullet else line, lead, is_item=in_list or bool(bullet))
            is_title = opens_bold and index == 0
            if is_title or last.endswith((":", "：")):
                lead = self.pending = Lead(last, "title" if is_title else "line")
            elif index == 0 and (in_list or len(line) < 40):
                self.pending = Lead(last, "line")
            elif not in_list:
                self.pending = None

    def _end_row(self) -> None:
        row, self.cells = " | ".join(self.cells), []
        if self.header is None:
            self.header = Lead(row[: limits.SENTENCE_CHARS], "header")
        else:
            self._add_line(row, self.header, is_item=True)

    def _add_line(self, line: str, lead: Lead | None, *, is_item: bool) -> str:
        """Gives the line's last sentence."""
        # A paragraph after a section's list is a closing remark, and no longer part of that section's plan.
        headings = list(self.headings.values())[: -1 if self.past_list and not is_item else None]
        leads = tuple(one for one in (*headings, *self.lead_ins, lead) if one)
        line = " ".join(line.split())
        line = line if marked(line).isascii() else re.sub(_SPACE_BY_CHINESE, "", line)
        ticked = line.startswith(("[x]", "[X]"))
        set_aside = line.startswith(("[ ]", "☐", "⬜")) or (not ticked and any(one.sets_aside for one in leads))
        text = ""
        for index, whole in enumerate(_split("✓" + line[3:] if ticked else line)):
            text = whole[: limits.SENTENCE_CHARS]
            self.prose.sentences.append(Sentence(text, leads, index == 0, is_item, set_aside))
        return text


def _split(line: str) -> list[str]:
    parts = _SENTENCE_END.split(line)
    return [words + stop for words, stop in zip(parts[::2], [*parts[1::2], ""], strict=True) if words]
