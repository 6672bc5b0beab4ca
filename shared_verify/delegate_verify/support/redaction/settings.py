"""Finds secrets by the name beside them, in the many ways that configuration files and programs set a value."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from delegate_verify import limits
from delegate_verify.support.redaction.names import (
    PART_OF_A_NAME,
    Span,
    is_no_word,
    is_secret,
    kind_of_secret,
    looks_like_a_password,
    lower_keeping_offsets,
    text_at,
)

_END_OF_A_NAME = rf"(?:{PART_OF_A_NAME})[a-z0-9_-]{{0,40}}+"
# This is matched against the reversed text before `_END_OF_A_NAME`.
_START_OF_A_NAME = r"[\w.-]{0,60}"
# A quote, which may be escaped several times over in nested JSON.
_QUOTE = r"\\{0,7}+[\"']"
# A value in escaped double quotes, in double quotes, in single quotes, or bare: one group for each.
_VALUE = (
    r"\\{1,7}+\"((?:[^\"\\\n]|\\++[^\"\n]){1,500}+)\\|\"((?:[^\"\\\n]|\\.){1,500}+)\"|'([^'\n]{1,500}+)'"
    r"|[\"']?((?:[^\s\"'`\\]|\\[^nr\"\\]){1,500}+)"
)
_BARE = 4
"""The group of `_VALUE` for one without quotes."""
# The `: str` in `token: str = ...`.
_TYPE = r"(?:(?:: ?| )&?(?i:str|string|text)(?= ?=))?"
_OPERATOR = r"(?:[:?+]=|=>|[=:：](?![=:]))"
# All that stands between a name and its value: ` = `, `": `, `"] => `, `**: `.
_JOINS = rf"(?:{_QUOTE}|\*\*|`)?\]?{_TYPE}[ \t]{{0,40}}+{_OPERATOR}(?:\*\*)?[ \t]{{0,40}}+`?"
_MARGIN = r"(?:[ \t]{0,8}\d{1,6}[|:\t→]|[+-](?= ))?"
"""What a tool puts before a line: its number, or the mark of a diff."""
# The end of a line whose value follows beneath it, perhaps after YAML's `|` or a heredoc's `<<EOF`.
_BLOCK_OPENER = r"(?:[|>][+\d-]{0,2}|<<[-~]?\w{1,20})?[ \t]*+\r?\n"
# The `name: ` before, and the `value: ` after, the name in `{name: DB_PASSWORD, value: ...}`.
_NAMING_WORD = r"(?i)(?:name|key|variable|id|type)[\\\"']{0,8} ?[:=> ] ?[\\\"']{0,8}$"
_VALUE_WORD = r"(?i:value|default)[\\\"']{0,8}+[ \t]{0,20}+[:=][ \t]{0,20}+"
# Where such a pair ends.
_NEXT_ITEM = r"\}|/>|\n\s*+- |\n\n|\b(?i:name|key)[\\\"']{0,8} ?[:=]"
_TRIPLE_QUOTED = r"(?s)...\s*+(.{1,4000}?)\s*(?:\"\"\"|''')"
_LIST_OF_STRINGS = rf"\[(?:\s*+{_QUOTE}[^\"'\n]{{1,500}}+[\"'],?){{1,50}}+"
_STRING_IN_A_LIST = r"[\"']([^\"'\\]+)\\*[\"']"
# Two to seven bare words that end their line.
_PASSPHRASE = r"([^\s\"'(){}\[\],;#=]++(?: [^\s\"'(){}\[\],;#=]++){1,6}+)[ \t\r]*+(?:\n|$)"
# The `", ` or `", default=` after a name that is a function's argument.
_COMMA_BEFORE_A_STRING = rf"[\\\"'\]]{{1,12}}+,\s{{0,40}}+(?:default ?= ?)?(?={_QUOTE})"
# A quoted value, with at most one word between it and the name.
_QUOTED_NEARBY = r"[\"']?[ \t]{1,40}+(?:= )?(?:[\w-]{1,40}+ )?[\"']([^\s\"']{8,200}+)[\"']"
_NEXT_CELL = r"(?:[,;\t]| {1,40}+\| )([^\s,;|=\"']{8,200}+)(?![=\"'])"
_MOST_LINES = 50
_DIRECTIVES = ("requirepass", "masterauth", "rootpw", "bindpw")
# What follows a field's name in a script that types into it: `").fill(`, `").value = `, or expect's `send `.
_TYPES_INTO = (
    r"(?:[^\n;]{0,60}?\.(?:(?:fill|type|send_?[kK]eys|press_?[sS]equentially)\(|value ?= ?)"
    r"|[^\n]{0,10}?\s{1,20}+(?:\w{1,20}\.)?send(?:line)?[ (])(?=[\"'\\])"
)


class _Name(NamedTuple):
    """A place where a text names a secret, such as `DB_PASSWORD`."""

    word: str
    before: str
    """Up to 100 characters that precede the name."""
    end: int
    """The offset in the text just after the name."""


def named_values(text: str) -> Iterator[Span]:
    """Yields the spans of values that stand under a secret's name, as in `DB_PASSWORD=...`.

    To bound the time, only the text near each name is read, and all that follows too many names counts as secret.
    """
    redacted_up_to = 0
    names_seen = 0
    for found in re.finditer(_END_OF_A_NAME, lower_keeping_offsets(text)):
        if found.start() < redacted_up_to:
            continue
        name = _whole_name(text, found.start(), found.end())
        if not kind_of_secret(name.word):
            continue
        names_seen += 1
        if names_seen == limits.SECRET_NAMES:
            yield name.end, len(text)
            return
        for start, end in _values_of(name, text) + _close_by(name, text):
            yield start, end
            redacted_up_to = max(redacted_up_to, end)


def _whole_name(text: str, start: int, end: int) -> _Name:
    """Extends the end of a name, such as `PASSWORD`, leftwards to the whole of it, such as `DB_PASSWORD`."""
    before = text[max(start - 100, 0) : start]
    reversed_start = re.match(_START_OF_A_NAME, before[::-1])
    cut = len(before) - (reversed_start.end() if reversed_start else 0)
    return _Name(before[cut:] + text[start:end], before[:cut], end)


def _values_of(name: _Name, text: str) -> list[Span]:
    """Returns the secret values that are given for a name, by the first known syntax that finds any."""
    for syntax in (_assigned, _in_an_element, _in_a_pair, _as_the_next_argument, _after_a_space):
        spans = [span for span in syntax(name, text) if is_secret(name.word, text_at(text, span))]
        if spans:
            return spans
    return []


def _assigned(name: _Name, text: str) -> list[Span]:
    """Returns the values in `name = value` or `name: value`, where the value may be a block of lines or a list."""
    joint = re.compile(_JOINS).match(text, name.end)
    if joint is None or _is_the_word_pass(name, joint[0]):
        return []
    start = joint.end()
    if "**" in joint[0]:  # A bold label in Markdown, which ordinary prose may follow.
        return [span for span in _value_at(text, start) if is_no_word(text_at(text, span))]
    if name.before.endswith("${"):  # The default in `${NAME:-value}`.
        return _group_span(r"-?([^}\n]{1,200}+)\}", text, start)
    if opener := re.compile(_BLOCK_OPENER).match(text, start):
        lines = _lines_beneath(name, text, opener.end())
        is_block_of_text = bool(opener[0].strip())
        return list(lines if is_block_of_text else _passwords_among(lines, name, text))
    if text.startswith(('"""', "'''"), start):
        return _group_span(_TRIPLE_QUOTED, text, start)
    if items := re.compile(_LIST_OF_STRINGS).match(text, start):
        return [item.span(1) for item in re.compile(_STRING_IN_A_LIST).finditer(text, *items.span())]
    starts_the_line = re.search(rf"(?:^|\n){_MARGIN}[ \t]*$", name.before)
    if starts_the_line and kind_of_secret(name.word) == "password":
        return _group_span(_PASSPHRASE, text, start) or _value_at(text, start)
    return _value_at(text, start)


def _is_the_word_pass(name: _Name, joint: str) -> bool:
    """True if `pass:` is a test's result (`PASS: ...`) or a verb in a sentence, and so names no password."""
    if name.word.lower() != "pass" or ":" not in joint:
        return False
    return name.word.isupper() or re.search(r"\w $", name.before) is not None


def _lines_beneath(name: _Name, text: str, start: int) -> Iterator[Span]:
    """Yields the spans of the lines that are indented beneath a secret's name, which may hold its value."""
    margin = re.match(rf"{_MARGIN}[ \t-]*", name.before.rpartition("\n")[2])
    depth = margin.end() if margin else 0
    line_pattern = re.compile(rf"(?P<indent>{_MARGIN}[ \t]*+)(?:- )?(?P<content>[^\r\n]{{1,4000}}+)\r?\n?")
    for _ in range(_MOST_LINES):
        line = line_pattern.match(text, start)
        if line is None or len(line["indent"]) <= depth:
            return
        yield line.span("content")
        start = line.end()


def _passwords_among(lines: Iterator[Span], name: _Name, text: str) -> Iterator[Span]:
    """Yields the values that look like passwords in the lines that are nested beneath a secret's name.

    A `key: value` line counts only beneath a password's name. Beneath `auth:` stand other settings, such as the user.
    """
    key = r"(?:[\w.@-]{1,100}+: ?)?" if kind_of_secret(name.word) == "password" else ""
    entry = re.compile(rf"{key}[\"']?([^\s\"':]++)[\"']?")
    for start, end in lines:
        found = entry.fullmatch(text, start, end)
        if found and looks_like_a_password(found[1]):
            yield found.span(1)


def _in_an_element(name: _Name, text: str) -> list[Span]:
    """Returns the value in XML such as `<password>value</password>` or `<key>password</key><string>value</string>`."""
    content = r">\s{0,100}+(?:<!\[CDATA\[)?([^<\n]{1,500}?)(?:\]\]>)?\s{0,100}+</"
    is_tag_or_attribute = re.search(r"<(?:\w+:)?$|<[^<>]*(?:name|key)=[\"']$", name.before)
    if is_tag_or_attribute:
        return _group_span(rf"[^<>]{{0,200}}+(?:>\s{{0,100}}+<value)?{content}", text, name.end)
    if name.before.endswith(">"):
        return _group_span(rf"</\w{{1,20}}>\s{{0,100}}+<(?:[\w-]{{0,10}}value|string){content}", text, name.end)
    return []


def _in_a_pair(name: _Name, text: str) -> list[Span]:
    """Returns the value in an item such as `{name: DB_PASSWORD, value: ...}`, whose two keys may be in either order."""
    if not re.search(_NAMING_WORD, name.before[-30:]):
        return []
    rest_of_item = re.split(_NEXT_ITEM, text[name.end : name.end + 300], maxsplit=1)[0]
    if found := re.search(_VALUE_WORD, rest_of_item):
        return _value_at(text, name.end + found.end())
    opens_with_value = re.compile(rf"(?:- |\{{\s*+[\\\"']*+|<\w++ ){_VALUE_WORD}")
    earlier = list(opens_with_value.finditer(text, max(name.end - 300, 0), name.end))
    if not earlier:
        return []
    value_start = earlier[-1].end()
    is_in_another_item = re.search(r"\}|/>|\n\s*+- ", text[value_start : name.end])
    return [] if is_in_another_item else _value_at(text, value_start)


def _as_the_next_argument(name: _Name, text: str) -> list[Span]:
    """Returns the value in `define("NAME", "value")`, or what a script types into the field of that name."""
    if typing := re.compile(_TYPES_INTO).match(text, name.end):
        return _value_at(text, typing.end())
    comma = re.compile(_COMMA_BEFORE_A_STRING).match(text, name.end)
    if comma is None:
        return []
    spans = _value_at(text, comma.end())
    is_being_set = name.word.startswith("--") or re.search(r"(?:define|fill|type)\w*\( ?[^()]*$", name.before)
    return spans if is_being_set else _like_passwords(spans, text)


def _after_a_space(name: _Name, text: str) -> list[Span]:
    """Returns the value in `--password value`, `ENV NAME value`, `.netrc`, or a line such as `requirepass value`."""
    gap = re.compile(r"[ \t]{1,40}+(?![-=])").match(text, name.end)
    spans = _value_at(text, gap.end()) if gap else []
    if not spans:
        return []
    if name.word.startswith("--"):
        return [] if name.word.endswith("stdin") else spans
    if re.search(r"\b(?:ENV|[sS]et[eE]nv) +$|\blogin \S+\s+$", name.before):
        return spans
    _, value_end = spans[0]
    starts_the_line = re.search(rf"(?:^|\n){_MARGIN}[ \t]*(?:set )?$", name.before)
    ends_the_line = re.compile(r"[\"';]*+[ \t\r]*+(?:\n|$)").match(text, value_end)
    if not starts_the_line or not ends_the_line:
        return []
    return spans if name.word in _DIRECTIVES else _like_passwords(spans, text)


def _close_by(name: _Name, text: str) -> list[Span]:
    """Returns a value that looks like a password and follows the name within a word or two, in any unknown syntax."""
    spans = _group_span(_QUOTED_NEARBY, text, name.end) or _group_span(_NEXT_CELL, text, name.end)
    if not spans and kind_of_secret(name.word) == "password":
        spans = _group_span(r" \d (\S{8,200}+)", text, name.end)  # As in a router's `password 7 VALUE`.
    return _like_passwords(spans, text)


def _like_passwords(spans: list[Span], text: str) -> list[Span]:
    """Returns the spans whose text looks like a password."""
    return [span for span in spans if looks_like_a_password(text_at(text, span))]


def _value_at(text: str, start: int) -> list[Span]:
    """Returns the span of the quoted or bare value at `start`, a possible secret, without its quotes, or else []."""
    found = re.compile(_VALUE).match(text, start)
    if found is None or found.lastindex is None:
        return []
    value_start, value = found.start(found.lastindex), found[found.lastindex]
    if found.lastindex == _BARE:
        # What follows in a connection string or an address is another setting.
        value = re.split(r"[;&][A-Za-z_ ]{1,30}=", value, maxsplit=1)[0].rstrip(",;)}")
    return [(value_start, value_start + len(value))]


def _group_span(pattern: str, text: str, start: int) -> list[Span]:
    """Returns the span of a possible secret, the pattern's first group, if it matches at `start`, or else []."""
    found = re.compile(pattern).match(text, start)
    return [found.span(1)] if found else []
