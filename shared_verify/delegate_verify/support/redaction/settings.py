"""Secrets that are known by the name beside them, in the ways that configuration and programs set a value."""

from __future__ import annotations

import re
from collections.abc import Iterator

from delegate_verify import limits
from delegate_verify.support.redaction.names import (
    PART_OF_A_NAME,
    Span,
    is_no_word,
    is_secret,
    kind_of_secret,
    looks_made_up,
)

_END_OF_A_NAME = rf"(?:{PART_OF_A_NAME})[a-z0-9_-]{{0,40}}+"
_START_OF_A_NAME = r"[\w.-]{0,60}"
"""For text that is read backwards."""
_QUOTE = r"\\{0,7}+[\"']"
_VALUE = (
    r"\\{1,7}+\"((?:[^\"\\\n]|\\++[^\"\n]){1,500}+)\\|\"((?:[^\"\\\n]|\\.){1,500}+)\"|'([^'\n]{1,500}+)'"
    r"|[\"']?((?:[^\s\"'`\\]|\\[^nr\"\\]){1,500}+)"
)
_BARE = 4
"""The group of `_VALUE` for one without quotes."""
_TYPE = r"(?:(?:: ?| )&?(?i:str|string|text)(?= ?=))?"
_OPERATOR = r"(?:[:?+]=|=>|[=:：](?![=:]))"
_JOINS = rf"(?:{_QUOTE}|\*\*|`)?\]?{_TYPE}[ \t]{{0,40}}+{_OPERATOR}(?:\*\*)?[ \t]{{0,40}}+`?"
_MARGIN = r"(?:[ \t]{0,8}\d{1,6}[|:\t→]|[+-](?= ))?"
"""What a tool puts before a line: its number, or the mark of a diff."""
_BLOCK_OPENER = r"(?:[|>][+\d-]{0,2}|<<[-~]?\w{1,20})?[ \t]*+\r?\n"
_NAMING_WORD = r"(?i)(?:name|key|variable|id|type)[\\\"']{0,8} ?[:=> ] ?[\\\"']{0,8}$"
_VALUE_WORD = r"(?i:value|default)[\\\"']{0,8}+[ \t]{0,20}+[:=][ \t]{0,20}+"
_NEXT_ITEM = r"\}|/>|\n\s*+- |\n\n|\b(?i:name|key)[\\\"']{0,8} ?[:=]"
_MOST_LINES = 50
_DIRECTIVES = ("requirepass", "masterauth", "rootpw", "bindpw")
_TYPES_INTO = (
    r"(?:[^\n;]{0,60}?\.(?:(?:fill|type|send_?[kK]eys|press_?[sS]equentially)\(|value ?= ?)"
    r"|[^\n]{0,10}?\s{1,20}+(?:\w{1,20}\.)?send(?:line)?[ (])(?=[\"'\\])"
)


def named_values(text: str) -> Iterator[Span]:
    """Yields the values that stand under a secret's name. Each name is given only a bounded look around it."""
    done, names_left = 0, limits.SECRET_NAMES
    # This is the one letter whose lower case is longer.
    for found in re.finditer(_END_OF_A_NAME, text.replace("İ", "I").lower()):
        if found.start() < done:
            continue
        before = text[max(found.start() - 100, 0) : found.start()]
        start_of_name = re.compile(_START_OF_A_NAME).match(before[::-1])
        cut = len(before) - (start_of_name.end() if start_of_name else 0)
        name = before[cut:] + text[found.start() : found.end()]
        if not kind_of_secret(name):
            continue
        if not (names_left := names_left - 1):
            yield found.end(), len(text)
            return
        for span in _values_of(name, before[:cut], text, found.end()) + _close_by(name, text, found.end()):
            yield span
            done = max(done, span[1])


def _values_of(name: str, before: str, text: str, end: int) -> list[Span]:
    for layout in (_assigned, _in_an_element, _in_a_pair, _as_the_next_argument, _after_a_space):
        spans = [span for span in layout(name, before, text, end) if is_secret(name, text[span[0] : span[1]])]
        if spans:
            return spans
    return []


def _assigned(name: str, before: str, text: str, end: int) -> Iterator[Span]:
    """`name = value` and `name: value`, where the value may be a block of lines or a list."""
    joint = re.compile(_JOINS).match(text, end)
    if joint is None:
        return
    start = joint.end()
    if name.lower() == "pass" and ":" in joint[0] and (name.isupper() or re.search(r"\w $", before)):
        # A test's result, or the verb.
        return
    if "**" in joint[0]:
        yield from (span for span in _value_at(text, start) if is_no_word(text[span[0] : span[1]]))
    elif before.endswith("${"):
        yield from _span(r"-?([^}\n]{1,200}+)\}", text, start)
    elif opener := re.compile(_BLOCK_OPENER).match(text, start):
        lines = _lines_beneath(before, text, opener.end())
        yield from lines if opener[0].strip() else _made_up_among(lines, name, text)
    elif text.startswith(('"""', "'''"), start):
        yield from _span(r"(?s)...\s*+(.{1,4000}?)\s*(?:\"\"\"|''')", text, start)
    elif items := re.compile(rf"\[(?:\s*+{_QUOTE}[^\"'\n]{{1,500}}+[\"'],?){{1,50}}+").match(text, start):
        yield from (item.span(1) for item in re.compile(r"[\"']([^\"'\\]+)\\*[\"']").finditer(text, *items.span()))
    else:
        is_a_setting = re.search(rf"(?:^|\n){_MARGIN}[ \t]*$", before) and kind_of_secret(name) == "password"
        several_words = r"([^\s\"'(){}\[\],;#=]++(?: [^\s\"'(){}\[\],;#=]++){1,6}+)[ \t\r]*+(?:\n|$)"
        yield from (is_a_setting and _span(several_words, text, start)) or _value_at(text, start)


def _lines_beneath(before: str, text: str, start: int) -> Iterator[Span]:
    """Yields the lines that are indented deeper than the name."""
    margin = re.match(rf"{_MARGIN}[ \t-]*", before.rpartition("\n")[2])
    depth = margin.end() if margin else 0
    line_pattern = re.compile(rf"({_MARGIN}[ \t]*+)(?:- )?([^\r\n]{{1,4000}}+)\r?\n?")
    for _ in range(_MOST_LINES):
        line = line_pattern.match(text, start)
        if line is None or len(line[1]) <= depth:
            return
        yield line.span(2)
        start = line.end()


def _made_up_among(lines: Iterator[Span], name: str, text: str) -> Iterator[Span]:
    """Beneath a key's name stand its other settings, such as the user, so only a password's entries count."""
    entry = r"(?:[\w.@-]{1,100}+: ?)?" if kind_of_secret(name) == "password" else ""
    for first, last in lines:
        found = re.compile(rf"{entry}[\"']?([^\s\"':]++)[\"']?").fullmatch(text, first, last)
        if found and looks_made_up(found[1]):
            yield found.span(1)


def _in_an_element(_name: str, before: str, text: str, end: int) -> list[Span]:
    """XML whose tag, attribute or sibling element is the name."""
    content = r">\s{0,100}+(?:<!\[CDATA\[)?([^<\n]{1,500}?)(?:\]\]>)?\s{0,100}+</"
    if re.search(r"<(?:\w+:)?$|<[^<>]*(?:name|key)=[\"']$", before):
        return _span(rf"[^<>]{{0,200}}+(?:>\s{{0,100}}+<value)?{content}", text, end)
    if before.endswith(">"):
        return _span(rf"</\w{{1,20}}>\s{{0,100}}+<(?:[\w-]{{0,10}}value|string){content}", text, end)
    return []


def _in_a_pair(_name: str, before: str, text: str, end: int) -> list[Span]:
    """`name: X` with `value: Y` in the same item, in either order."""
    if not re.search(_NAMING_WORD, before[-30:]):
        return []
    item = re.split(_NEXT_ITEM, text[end : end + 300], maxsplit=1)[0]
    if found := re.search(_VALUE_WORD, item):
        return _value_at(text, end + found.end())
    start = max(end - 300, 0)
    earlier = list(re.compile(rf"(?:- |\{{\s*+[\\\"']*+|<\w++ ){_VALUE_WORD}").finditer(text, start, end))
    if earlier and not re.search(r"\}|/>|\n\s*+- ", text[earlier[-1].end() : end]):
        return _value_at(text, earlier[-1].end())
    return []


def _as_the_next_argument(name: str, before: str, text: str, end: int) -> list[Span]:
    """`define("NAME", "value")`, and a script that types into the field of that name."""
    if typing := re.compile(_TYPES_INTO).match(text, end):
        return _value_at(text, typing.end())
    comma = re.compile(rf"[\\\"'\]]{{1,12}}+,\s{{0,40}}+(?:default ?= ?)?(?={_QUOTE})").match(text, end)
    if comma is None:
        return []
    is_set_here = name.startswith("--") or re.search(r"(?:define|fill|type)\w*\( ?[^()]*$", before)
    return [span for span in _value_at(text, comma.end()) if is_set_here or looks_made_up(text[span[0] : span[1]])]


def _after_a_space(name: str, before: str, text: str, end: int) -> list[Span]:
    """An option, a Dockerfile's `ENV`, or a line that holds only a directive and its value."""
    gap = re.compile(r"[ \t]{1,40}+(?![-=])").match(text, end)
    if gap is None:
        return []
    spans = _value_at(text, gap.end())
    if name.startswith("--"):
        return [] if name.endswith("stdin") else spans
    if re.search(r"\b(?:ENV|[sS]et[eE]nv) +$|\blogin \S+\s+$", before):
        return spans
    starts_the_line = re.search(rf"(?:^|\n){_MARGIN}[ \t]*(?:set )?$", before)
    ends_the_line = spans and re.compile(r"[\"';]*+[ \t\r]*+(?:\n|$)").match(text, spans[0][1])
    if not (starts_the_line and ends_the_line):
        return []
    return spans if name in _DIRECTIVES or looks_made_up(text[spans[0][0] : spans[0][1]]) else []


def _close_by(name: str, text: str, end: int) -> list[Span]:
    """In a syntax that is not known here, a value that looks made up and follows within a word or two."""
    between = r"[\"']?[ \t]{1,40}+(?:= )?(?:[\w-]{1,40}+ )?"
    spans = _span(rf"{between}[\"']([^\s\"']{{8,200}}+)[\"']", text, end)
    # The next cell of a row.
    spans = spans or _span(r"(?:[,;\t]| {1,40}+\| )([^\s,;|=\"']{8,200}+)(?![=\"'])", text, end)
    if not spans and kind_of_secret(name) == "password":
        spans = _span(r" \d (\S{8,200}+)", text, end)
    return [span for span in spans if looks_made_up(text[span[0] : span[1]])]


def _value_at(text: str, start: int) -> list[Span]:
    found = re.compile(_VALUE).match(text, start)
    if found is None or found.lastindex is None:
        return []
    first, value = found.start(found.lastindex), found[found.lastindex]
    if found.lastindex == _BARE:
        # What follows in a connection string or an address is another setting.
        value = re.split(r"[;&][A-Za-z_ ]{1,30}=", value, maxsplit=1)[0].rstrip(",;)}")
    return [(first, first + len(value))]


def _span(pattern: str, text: str, start: int) -> list[Span]:
    found = re.compile(pattern).match(text, start)
    return [found.span(1)] if found else []
