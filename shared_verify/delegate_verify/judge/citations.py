"""Whether the words that a ruling cites are really there."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from delegate_verify.facts.seen import letters
from delegate_verify.support.redaction import MARK

_SHORTEST_QUOTATION = 3
"""In bytes. Anything shorter would be found inside some other word, so it must be a word itself."""
_ELISION = re.compile(rf"\[\.\.\. \d+ [^\]]{{1,60}}\]|\.\.\.|…|=>|{re.escape(MARK)}")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\+[nrt]")
_LABEL = re.compile(r"(?i)\b(?:(?P<whole>task|context|report)|(?P<look>l(?:ook(?:-?up)?)?)\W?(?P<of_look>\d+))|(\d+)")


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
        return "\n=> ".join(filter(None, [self.given, self.output]))

    def can_confirm(self, quote: str) -> bool:
        """Returns whether a requirement may be found met on these words, which stand in this text."""
        if self.has_failed or not self.is_evidence or stands_in(quote, self.own_words):
            return False
        return not (stands_in(quote, self.inline_program) and stands_in(quote, self.output))


def cited_sources(labels: str, quote: str, sources: Mapping[str, Sequence[Source]]) -> list[Source]:
    """Returns the sources that are named and that hold the quotation."""
    named = [source for label in _labels_in(labels) for source in sources.get(label, ())]
    return [source for source in named if stands_in(quote, source.text)]


def stands_in(words: str, text: str) -> bool:
    """Returns whether the words are in the text, whatever their spacing, case and punctuation. "..." may skip."""
    pieces = [piece for piece in map(_plain, _ELISION.split(words)) if piece]
    if not pieces:
        # "[]" can be all that a call printed.
        return bool(words.strip(" .…")) and words.strip() in text
    if len("".join(pieces).encode()) < _SHORTEST_QUOTATION:
        return set(re.findall(r"[^\W_]+", words.casefold())) <= set(re.findall(r"[^\W_]+", text.casefold()))
    whole = _plain(text)
    return all(piece in whole for piece in pieces)


def _plain(text: str) -> str:
    """A model may copy an escape in JSON as it stands, or as the character that it means."""
    return letters(_ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", text))


def _labels_in(written: str) -> list[str]:
    """Models write c3 also as 3, [3] or "call 3", and sometimes name several."""
    labels = []
    for found in _LABEL.finditer(written[:200]):
        if found["whole"]:
            labels.append("report" if found["whole"].lower() == "report" else "task")
        else:
            labels.append(f"L{found['of_look']}" if found["look"] else f"c{found[0]}")
    return labels
