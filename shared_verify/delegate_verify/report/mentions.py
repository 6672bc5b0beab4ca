"""Masks the paths, URLs, code and quotations in a text, each with one private-use character.

A prose rule can then say `{path}` for any path, and the words inside code or a quotation can never match a rule.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Literal

from delegate_verify.support.filenames import is_path, split_line_number

MentionKind = Literal["path", "url", "code", "quote"]

# Each kind has its own quarter of Unicode's private-use plane 15.
_FIRST_MASK: dict[MentionKind, int] = {"path": 0xF0000, "url": 0xF4000, "code": 0xF8000, "quote": 0xFC000}
_QUARTER = 0x4000
_MOST_MASKS_OF_A_KIND = 0x3FF0
MARKS = {"path": "\x01", "url": "\x02", "code": "\x03", "quote": "\x04", "mention": "[\x01-\x04]"}
"""What the prose rules see in place of each kind of mask."""

# A URL in prose. It ends before a quote or a bracket, but keeps a pair such as "_(film)".
URL = r"https?://(?:[!#-&*-;=?-Z\\^_a-z~]|\([\w%.,-]{0,80}\))++"
_MASK = re.compile("[\U000f0000-\U000fffff]")
_RESERVED = re.compile("[\x01-\x04\U000f0000-\U000fffff]")
# A code span in double or single backticks.
_CODE = re.compile(r"``([^`\n](?:[^`\n]|`(?=[^`])){0,500}+)``|`([^`]{1,2000}+)`")
# A Markdown link: "[text](address)".
_LINK = re.compile(r"\[([^\[\]\n]{1,300}+)\]\(((?:[^()\s]|\([^()\s]{0,80}\)){1,2000}+)\)")
_URL = re.compile(URL)
# Text that does not count: "~~struck out~~" or "<!-- a comment -->".
_STRUCK = re.compile(r"~~[^~]{1,500}+~~|<!--[^<>]{0,2000}>")
# Text in straight, curly or Chinese quotation marks. An apostrophe inside a word opens and closes nothing.
_QUOTE = re.compile(
    r'"([^"]{1,600}+)"|“([^“”]{1,600}+)”|「([^「」]{1,600}+)」|‘([^‘’]{1,600}+)’(?![a-z])'
    r"|'(?<![^\s(:]')([^'\n]{1,300}+)'(?![a-z])"
)
# The asterisks of "**bold**" and "*italic*", but not that of a glob such as "src/*.py".
_EMPHASIS = re.compile(r"\*(?:\*+|(?<![\w/.*]\*)(?=\w)|(?<=[\w.:]\*)(?![\w/.]))")
# A word that may be a path, with any line number: "src/app.py:12" or "Makefile".
# A bare name may go on in Chinese only straight after a slash, since Chinese prose puts no space around it.
_PATH_LIKE_WORD = re.compile(
    r"(?<![A-Za-z0-9_~@+$<>{}*\\./-])(?=[A-Za-z0-9_~@+$<>{}*\\-]*+(?:\.[\w./]|/)|[A-Z][a-z]{1,9}file\b|LICENSE)"
    r"(?:[A-Za-z0-9_~@+$<>{}*\\.-]|/(?:[\u4e00-\u9fff]{1,30}(?=[A-Za-z0-9_-]{0,30}\.[a-z]))?)++"
    r"(?:(?::|#L)\d{1,7}(?:[:-]L?\d{1,7})?)?"
)
# A runner's count, such as "12 passed in 0.3s". Children put it in backticks, and mean it as their own statement.
_PASS_COUNT = re.compile(r"\d{1,6} passed(?:, \d{1,6} (?:skipped|warnings?)){0,2}(?: in [\d.]{1,8}s)?")


def marked(masked: str) -> str:
    """Returns a masked text with each mask replaced by its kind's mark, so that one rule matches any path or URL."""
    return _MASK.sub(lambda mask: MARKS[_kind_of(mask[0])], masked)


class Mentions:
    """Masks the paths, URLs, code and quotations of a text, and remembers what each mask stands for."""

    def __init__(self) -> None:
        """Starts empty tables from each mask to its text (`_values`), and from each text to its mask (`_masks`)."""
        self._values: dict[str, str] = {}
        self._masks: dict[MentionKind, dict[str, str]] = {kind: {} for kind in _FIRST_MASK}

    def mask(self, text: str) -> str:
        """Returns the text with each path, URL, code span and quotation masked, and without its inline Markdown."""
        # The characters that we use as masks and marks must not come in with the text. U+FE0F only styles an emoji.
        text = _RESERVED.sub("\ufffd", text).replace("\ufe0f", "")
        text = _CODE.sub(lambda span: self._mask_span(span, "code"), text)
        text = _STRUCK.sub("", text)
        text = _LINK.sub(_link_as_text, text)
        text = _EMPHASIS.sub("", text)
        text = _QUOTE.sub(lambda span: self._mask_span(span, "quote"), text)
        text = text.replace("’", "'")
        text = _URL.sub(self._mask_url, text)
        return _PATH_LIKE_WORD.sub(self._mask_path, text)

    def plain(self, masked: str) -> str:
        """Returns a masked text with each mask replaced by the text that it stands for."""
        return _MASK.sub(lambda mask: self._values.get(mask[0], "…"), masked)

    def of_kind(self, kind: MentionKind, masked: str) -> list[str]:
        """Returns the mentions of one kind, such as the URLs, that a masked text holds."""
        return [self._values[mask] for mask in _MASK.findall(masked) if _kind_of(mask) == kind]

    def paths(self, masked: str) -> list[str]:
        """Returns the paths that a masked text holds, without their line numbers."""
        return _without_line_numbers(self.of_kind("path", masked))

    def all_paths(self) -> list[str]:
        """Returns every file path that was found in the texts masked so far, without its line number."""
        return _without_line_numbers(self._masks["path"])

    def _mask_for(self, kind: MentionKind, value: str) -> str:
        """Returns the one character that stands in for a path, URL, code or quotation. U+FFFD once none is left."""
        masks = self._masks[kind]
        if value in masks:
            return masks[value]
        if len(masks) == _MOST_MASKS_OF_A_KIND:
            return "\ufffd"
        mask = chr(_FIRST_MASK[kind] + len(masks))
        masks[value] = mask
        self._values[mask] = value
        return mask

    def _mask_span(self, span: re.Match[str], kind: MentionKind) -> str:
        """Returns the mask for a code span or a quotation. One that holds only a URL or a path is masked as that."""
        # Each way of quoting has its own group, and the one that matched holds the text between the marks.
        value = self.plain(span[span.lastindex or 0]).strip()
        if kind == "code" and _PASS_COUNT.fullmatch(value):
            return value
        if _URL.fullmatch(value):
            return self._mask_for("url", value)
        if is_path(value):
            return self._mask_for("path", value)
        return self._mask_for(kind, value)

    def _mask_url(self, match: re.Match[str]) -> str:
        """Returns the mask for a URL in prose, followed by any punctuation that ended its sentence."""
        url = match[0].rstrip(".,;:!?*_")
        return self._mask_for("url", url) + match[0].removeprefix(url)

    def _mask_path(self, match: re.Match[str]) -> str:
        """Returns the mask for a word that is a file's path, followed by any full stop, or else the word unchanged."""
        word = match[0].rstrip(".")
        if word.endswith("/") or not is_path(word):
            return match[0]
        return self._mask_for("path", word) + match[0].removeprefix(word)


def _kind_of(mask: str) -> MentionKind:
    """Returns the kind of mention that a mask stands for, which its quarter of the private-use plane shows."""
    quarter = (ord(mask) - _FIRST_MASK["path"]) // _QUARTER
    return list(_FIRST_MASK)[quarter]


def _without_line_numbers(mentions: Iterable[str]) -> list[str]:
    """Returns paths as a text mentions them, less any line number: "app.py:12" gives "app.py"."""
    return [path for path, _ in map(split_line_number, mentions)]


def _link_as_text(link: re.Match[str]) -> str:
    """Returns a Markdown link's text, followed by its address in brackets if that is a different web address."""
    text, address = link.groups()
    if address.startswith("http") and text != address:
        return f"{text} ({address})"
    return text
