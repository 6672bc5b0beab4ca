"""Checks that the words which a ruling cites are really in the source that it names."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from delegate_verify.support.redaction import MARK

OUTPUT_MARK = "\n=> "
_FEW_WORDS = 3
# Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces, so there each character counts as a word.
_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u3400-\u9fff"
_WORD = re.compile(rf"\d+|[^\W\d_{_UNSPACED}]+|[{_UNSPACED}]")
_ELISION = re.compile(rf"\[\.\.\. \d+ [^\]]{{1,60}}\]|\.\.\.|…|=>|{re.escape(MARK)}")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\+[nrt]")
_LABEL = re.compile(
    r"(?i)\b(?:(?P<whole>task|context|report|user|m\d+)|(?P<look>l(?:ook(?:-?up)?)?)\W?(?P<of_look>\d+))|(\d+)"
)


@dataclass(frozen=True)
class Source:
    """A text that a ruling may cite: a call, what a look-up found, the task or the report."""

    label: str
    given: str
    """For a call, its tool and arguments. For anything else, empty."""
    output: str
    event: int | None = None
    has_failed: bool = False
    is_evidence: bool = True
    """False for the task and the report, which show nothing about what was done."""
    own_words: str = ""
    """What the child only had printed or noted down."""
    inline_program: str = ""
    description: str = ""
    """What a person is told in place of the label."""

    @property
    def text(self) -> str:
        """The input and output as one text, which the judge is shown and in which its quotations are sought."""
        return OUTPUT_MARK.join(filter(None, [self.given, self.output]))

    def can_confirm(self, quote: str) -> bool:
        """True if the quote can prove a requirement met: evidence from no failed call, and not the child's echo."""
        if self.has_failed or not self.is_evidence or stands_in(quote, self.own_words):
            return False
        return not (stands_in(quote, self.inline_program) and stands_in(quote, self.output))


def cited_sources(labels: str, quote: str, sources: Mapping[str, Sequence[Source]]) -> list[Source]:
    """Returns those of the sources that a ruling names in `labels` which really hold its quotation."""
    named = [source for label in _labels_in(labels) for source in sources.get(label, ())]
    return [source for source in named if stands_in(quote, source.text)]


def stands_in(words: str, text: str) -> bool:
    """Returns whether the words are in the text, whatever their spacing, case and punctuation. "..." may skip."""
    pieces = [piece for piece in map(_plain, _ELISION.split(words)) if piece]
    if not pieces:
        # "[]" can be all that a call printed.
        return bool(words.strip(" .…")) and words.strip() in text
    whole = f" {_plain(text)} "
    return all(_with_its_edges(piece) in whole for piece in pieces)


def _with_its_edges(piece: str) -> str:
    """Returns a quotation with a space at each end where it must meet the edge of a word.

    So 9:40 is not found in 19:40, nor "paid" in "unpaid". Only a longer quotation may start or end inside a word.
    """
    is_short = piece.count(" ") < _FEW_WORDS
    opening = " " if is_short or piece[0].isdigit() else ""
    closing = " " if is_short or piece[-1].isdigit() else ""
    return f"{opening}{piece}{closing}"


def _plain(text: str) -> str:
    """Returns only the words and numbers, in lower case and unescaped, so that a quotation matches loosely."""
    unescaped = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", text)
    return " ".join(_WORD.findall(unicodedata.normalize("NFKC", unescaped).casefold()))


def _labels_in(written: str) -> list[str]:
    """Returns the labels of the sources that a model names. It may write c3 as 3, [3] or "call 3", and name several."""
    labels = []
    for found in _LABEL.finditer(written[:200]):
        if found["whole"]:
            labels.append("report" if found["whole"].lower() == "report" else "task")
        else:
            labels.append(f"L{found['of_look']}" if found["look"] else f"c{found[0]}")
    return labels
