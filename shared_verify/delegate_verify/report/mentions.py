"""Paths, URLs, code and quotations, each swapped for one private-use character.

A phrase can then say `{path}` for any path, and the words inside code or a quotation can never match a phrase.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Literal

from delegate_verify.support.filenames import is_path, split_line_number

MentionKind = Literal["path", "url", "code", "quote"]

_ROOM = 0x3FF0
_FIRST: dict[MentionKind, int] = {"path": 0xF0000, "url": 0xF4000, "code": 0xF8000, "quote": 0xFC000}
MARKS = {"path": "\x01", "url": "\x02", "code": "\x03", "quote": "\x04", "mention": "[\x01-\x04]"}
"""What phrases see in place of each kind of mask."""

URL = r"https?://(?:[!#-&*-;=?-Z\\^_a-z~]|\([\w%.,-]{0,80}\))++"
_MASK = re.compile("[\U000f0000-\U000fffff]")
_RESERVED = re.compile("[\x01-\x04\U000f0000-\U000fffff]")
_CODE = re.compile(r"``([^`\n](?:[^`\n]|`(?=[^`])){0,500}+)``|`([^`]{1,2000}+)`")
_LINK = re.compile(r"\[([^\[\]\n]{1,300}+)\]\(((?:[^()\s]|\([^()\s]{0,80}\)){1,2000}+)\)")
_URL = re.compile(URL)
_STRUCK = re.compile(r"~~[^~]{1,500}+~~|<!--[^<>]{0,2000}>")
_QUOTE = re.compile(
    r'"([^"]{1,600}+)"|“([^“”]{1,600}+)”|「([^「」]{1,600}+)」|‘([^‘’]{1,600}+)’(?![a-z])'
    r"|'(?<![^\s(:]')([^'\n]{1,300}+)'(?![a-z])"
)
_EMPHASIS = re.compile(r"\*(?:\*+|(?<![\w/.*]\*)(?=\w)|(?<=[\w.:]\*)(?![\w/.]))")
# A bare name may go on in Chinese only straight after a slash, since Chinese prose puts no space around it.
_WORD = re.compile(
    r"(?<![A-Za-z0-9_~@+$<>{}*\\./-])(?=[A-Za-z0-9_~@+$<>{}*\\-]*+(?:\.[\w./]|/)|[A-Z][a-z]{1,9}file\b|LICENSE)"
    r"(?:[A-Za-z0-9_~@+$<>{}*\\.-]|/(?:[\u4e00-\u9fff]{1,30}(?=[A-Za-z0-9_-]{0,30}\.[a-z]))?)++"
    r"(?:(?::|#L)\d{1,7}(?:[:-]L?\d{1,7})?)?"
)
# Children set off a runner's count as code, and mean it as their own statement.
_PASS_COUNT = re.compile(r"\d{1,6} passed(?:, \d{1,6} (?:skipped|warnings?)){0,2}(?: in [\d.]{1,8}s)?")
_MAY_BE_MARKED = re.compile("[~<*[\"“「‘’']")
_MAY_BE_PATH = re.compile(r"\.\w|/|file\b|LICENSE", re.ASCII)


@lru_cache(maxsize=512)
def marked(masked: str) -> str:
    return masked if masked.isascii() else _MASK.sub(lambda mask: chr(1 + (ord(mask[0]) >> 14 & 3)), masked)


class Mentions:
    def __init__(self) -> None:
        self._values: dict[str, str] = {}
        self._masks: dict[MentionKind, dict[str, str]] = {kind: {} for kind in _FIRST}

    def mask(self, text: str) -> str:
        text = _RESERVED.sub("\ufffd", text).replace("\ufe0f", "")
        if "`" in text:
            text = _CODE.sub(lambda span: self._set_off(span, "code"), text)
        if _MAY_BE_MARKED.search(text):
            text = _EMPHASIS.sub("", _LINK.sub(_link_text, _STRUCK.sub("", text)))
            text = _QUOTE.sub(lambda span: self._set_off(span, "quote"), text).replace("’", "'")
        if "://" in text:
            text = _URL.sub(self._bare_url, text)
        return _WORD.sub(self._bare_path, text) if _MAY_BE_PATH.search(text) else text

    def plain(self, masked: str) -> str:
        return masked if masked.isascii() else _MASK.sub(lambda mask: self._values.get(mask[0], "…"), masked)

    def of_kind(self, kind: MentionKind, masked: str) -> list[str]:
        if masked.isascii():
            return []
        first = _FIRST[kind]
        return [self._values[mask] for mask in _MASK.findall(masked) if first <= ord(mask) < first + _ROOM]

    def paths(self, masked: str) -> list[str]:
        return [split_line_number(path)[0] for path in self.of_kind("path", masked)]

    def all_paths(self) -> list[str]:
        return [split_line_number(path)[0] for path in self._masks["path"]]

    def _add(self, kind: MentionKind, value: str) -> str:
        masks = self._masks[kind]
        if value not in masks:
            if len(masks) == _ROOM:
                return "\ufffd"
            masks[value] = chr(_FIRST[kind] + len(masks))
            self._values[masks[value]] = value
        return masks[value]

    def _set_off(self, span: re.Match[str], otherwise: MentionKind) -> str:
        value = self.plain(span[span.lastindex or 0]).strip()
        if otherwise == "code" and _PASS_COUNT.fullmatch(value):
            return value
        return self._add("url" if _URL.fullmatch(value) else "path" if is_path(value) else otherwise, value)

    def _bare_url(self, found: re.Match[str]) -> str:
        url = found[0].rstrip(".,;:!?*_")
        return self._add("url", url) + found[0][len(url) :]

    def _bare_path(self, found: re.Match[str]) -> str:
        word = found[0].rstrip(".")
        if not word.endswith("/") and is_path(word):
            return self._add("path", word) + found[0][len(word) :]
        return found[0]


def _link_text(link: re.Match[str]) -> str:
    return f"{link[1]} ({link[2]})" if link[2].startswith("http") and link[1] != link[2] else link[1]
