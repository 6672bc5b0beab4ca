"""A child's last message, taken apart into prose, payload and report block."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from delegate_verify import limits
from delegate_verify.errors import InputError
from delegate_verify.support.documents import parse_json
from delegate_verify.support.text import cut_middle

BLOCK_KEYS = frozenset({"files_changed", "commands_run", "test_result", "not_done", "blockers"})
_BLOCK_EXTRAS = frozenset({"status", "summary", "notes", "actions"})
_OWN_STATUSES = ("success", "partial", "failure", "failed", "blocked")
_FENCE = re.compile(r"[ \t>]*(?:[-*+] +|\d+\. +)?(`{3,}|~{3,})[ \t]*([\w+-]*)[^`\n]*")
_TOKEN = re.compile(r'[\[\]{}"]')
_STRING_REST = re.compile(r'(?:[^"\\\n]|\\.)*+"')
_MOST_TRIED = 100
_QUOTE_MARKS = re.compile(r"^ {0,3}>+", re.MULTILINE)
_NEARLY_JSON = ("text", "txt", "plaintext", "javascript", "js")
_JSON_LANGUAGES = ("", "json", "jsonc", "json5", "jsonl", "ndjson")
_ANNOUNCES_THE_ANSWER = (
    r"(?i)(?:^|[\n.!,;—。，])[\s#*_>]*+(?:(?:so|and|now) )?(?:here(?: is|['’]s) |以下是)?(?:my |the )?"
    r"(?:(?P<final>final answer|最终答案)|correction|(?:修正|更正|最终)后?的?(?:答案|结果|版本)"
    r"|(?:final|corrected|revised|updated)(?: (?:answer|result|version|json|output|list))?)"
    r"(?: is|如下|是)?[\s*_:：.]*+\Z"
)

_INTRODUCES_AN_EXAMPLE = (
    r"(?i)(?:\b(?:returns|responds|replies|answers|sends|prints|expects|examples?|e\.g|looks? like|such as|like this)\b"
    r"|返回|例如|示例)[^\n.。]{0,60}\Z"
)
_INTRODUCES_A_STATUS = r"(?i)(?:status|report|summary|result|outcome|状态|报告|结果)\W*\Z"
_LONGEST_EXAMPLE = 2_000


@dataclass(frozen=True)
class Report:
    text: str
    prose: str
    """The text without the report block, and without the payload unless the words around it need it."""
    has_payload: bool = False
    payload: Any = None
    block: dict[str, Any] | None = None
    """The small JSON block in which the child lists what it changed and ran."""
    problem: str = ""
    """Why text that looks like a payload is not one."""

    @property
    def summary(self) -> str:
        """The prose, with whatever the child put only in its block."""
        block = self.block if self.block and self.block is not self.payload else {}
        remarks = [f"{key}: {block[key]}" for key in ("summary", "notes", "not_done", "blockers") if block.get(key)]
        if self.has_payload and not isinstance(self.payload, dict | list):
            return self.text.strip()
        summary = "\n".join(filter(None, [self.prose, *remarks]))
        return summary if summary or self.has_payload else self.text.strip()


class _Candidate(NamedTuple):
    start: int
    end: int
    value: Any
    set_apart: bool
    """In a fence or on lines of its own, and so meant as data."""


def read_report(text: str, fits: Callable[[list[Any]], list[bool]] | None = None) -> Report:
    """`fits` says which values have the wanted shape. With it, even JSON inside a sentence can be the payload."""
    problems: list[str] = []
    analysed = cut_middle(text, limits.REPORT_CHARS)
    found = _candidates(analysed, problems)
    examples = {candidate.start for candidate in found if _is_example_of_a_status(analysed, candidate)}
    blocks = [candidate for candidate in found if _is_block(candidate.value) and candidate.start not in examples]
    not_data = {candidate.start for candidate in blocks} | (examples if fits is None else set())
    others = [candidate for candidate in found if candidate.start not in not_data]
    apart = [candidate for candidate in others if candidate.set_apart]
    structured = [candidate for candidate in others if not _is_aside(candidate.value)]
    if fits is None:
        ranked = [
            apart,
            [candidate for candidate in structured if _ends_or_follows_colon(analysed, candidate)],
            [candidate for candidate in blocks if candidate.value.keys() - BLOCK_KEYS - _BLOCK_EXTRAS],
        ]
    else:
        # A fenced answer that breaks the schema must not be rescued by a stray `[]` in a sentence.
        tried = found[-_MOST_TRIED:]
        fitting = {id(one) for one, fit in zip(tried, fits([one.value for one in tried]), strict=True) if fit}
        fitting_apart = [candidate for candidate in apart if id(candidate) in fitting]
        ranked = [
            _revisions_of(fitting_apart[-1], apart, analysed) if fitting_apart else [],
            fitting_apart,
            [candidate for candidate in structured if id(candidate) in fitting and not apart],
            [candidate for candidate in blocks if id(candidate) in fitting],
            apart,
            structured,
            [
                candidate
                for candidate in others
                if id(candidate) in fitting and not problems and not _is_punctuation(analysed, candidate)
            ],
            blocks,
        ]
    payload = next((group[-1] for group in ranked if group), None)
    block = blocks[-1] if blocks else None
    return Report(
        text=text,
        prose=_prose(analysed, payload, block, is_wanted=fits is not None, is_one_of_several=len(apart) > 1),
        has_payload=payload is not None,
        payload=payload.value if payload else None,
        block=block.value if block else None,
        problem=problems[-1] if problems else "",
    )


def _prose(
    text: str, payload: _Candidate | None, block: _Candidate | None, *, is_wanted: bool, is_one_of_several: bool
) -> str:
    """Takes out the block and the payload, but leaves no hole where JSON that nobody asked for explains something."""
    cuts = {one.start: (one.end, "") for one in (payload, block) if one and one.set_apart}
    if payload and payload.set_apart and payload is not block and not is_wanted:
        after = text[payload.end :]
        if block and block.start > payload.start:
            after = text[payload.end : block.start] + text[block.end :]
        if is_one_of_several or (after.strip() and text[: payload.start].strip()):
            if payload.end - payload.start <= _LONGEST_EXAMPLE:
                del cuts[payload.start]
            else:
                cuts[payload.start] = payload.end, "(the JSON in `data`)\n\n"
    for start, (end, pointer) in sorted(cuts.items(), reverse=True):
        text = f"{text[:start].rstrip()}\n\n{pointer}{text[end:].lstrip()}"
    return text.strip()


def _is_example_of_a_status(text: str, candidate: _Candidate) -> bool:
    """Whether JSON that could be taken for the child's own status shows something else's, such as an API's."""
    value = candidate.value
    if not isinstance(value, dict) or not ("status" in value or _is_block(value)):
        return False
    before = text[max(0, candidate.start - 200) : candidate.start].rstrip(" \t\r\n`")
    after = text[candidate.end : candidate.end + 200].lstrip(" \t\r\n`.。")
    if not before:
        return False
    is_introduced = re.search(_INTRODUCES_AN_EXAMPLE, before) is not None
    is_amid_words = bool(after) and (before.endswith((":", "：")) or not candidate.set_apart)
    if BLOCK_KEYS & value.keys():
        return is_introduced and is_amid_words
    if is_introduced or (is_amid_words and after[0].islower()):
        return True
    return is_amid_words and _is_block(value) and not re.search(_INTRODUCES_A_STATUS, before)


def _revisions_of(draft: _Candidate, apart: list[_Candidate], text: str) -> list[_Candidate]:
    """Later values that the child gives in its place. Looking alike is not enough, since an example does too."""
    revisions = []
    for later in (candidate for candidate in apart[-_MOST_TRIED:] if candidate.start > draft.start):
        lead_in = text[max(draft.end, later.start - 200) : later.start].rstrip()
        announced = re.search(_ANNOUNCES_THE_ANSWER, lead_in)
        if announced and (announced["final"] or _look_alike(draft.value, later.value)):
            revisions.append(later)
    return revisions


def _look_alike(first: Any, second: Any) -> bool:
    if isinstance(first, list) and isinstance(second, list) and first and second:
        first, second = first[0], second[0]
        if not isinstance(first, dict | list):
            return not isinstance(second, dict | list)
    return isinstance(first, dict) and isinstance(second, dict) and not first.keys().isdisjoint(second)


def _is_block(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    known = len(BLOCK_KEYS & value.keys())
    if "status" not in value:
        return known >= 2 or (known == 1 and len(value) == 1)
    return known >= 1 or (value.keys() <= _BLOCK_EXTRAS and value["status"] in _OWN_STATUSES)


def _is_aside(value: Any) -> bool:
    """A citation such as [1], or an empty pair of brackets in a sentence."""
    return not value or (isinstance(value, list) and len(value) == 1 and isinstance(value[0], int))


def _is_punctuation(text: str, candidate: _Candidate) -> bool:
    """A citation such as [1], a check box, or the brackets of `string[]`."""
    if candidate.value:
        return _is_aside(candidate.value) and not _follows_colon(text, candidate)
    before = text[max(0, candidate.start - 1) : candidate.start]
    return text[candidate.start : candidate.end] == "[ ]" or (before.isascii() and before.isalnum())


def _follows_colon(text: str, candidate: _Candidate) -> bool:
    return text[max(0, candidate.start - 8) : candidate.start].rstrip(" `").endswith((":", "："))


def _ends_or_follows_colon(text: str, candidate: _Candidate) -> bool:
    return _follows_colon(text, candidate) or not text[candidate.end : candidate.end + 8].strip(" `.\n")


def _candidates(text: str, problems: list[str]) -> list[_Candidate]:
    try:
        return [_Candidate(0, len(text), parse_json(text.lstrip("\ufeff")), set_apart=True)]
    except InputError:
        pass
    found: list[_Candidate] = []
    position = 0
    for start, end, language, body in islice(_fences(text), limits.JSON_CANDIDATES):
        found += _among_prose(text, position, start, problems)
        position, body = end, _QUOTE_MARKS.sub("", body)
        if language.lower() in _NEARLY_JSON:
            with contextlib.suppress(InputError):
                found.append(_Candidate(start, end, parse_json(body), set_apart=False))
        elif language.lower() in _JSON_LANGUAGES:
            try:
                value = _parse_lines(body) if language.lower() in ("jsonl", "ndjson") else parse_json(body)
            except InputError as error:
                if language or body.lstrip().startswith(("{", "[")):
                    problems.append(str(error))
                continue
            found.append(_Candidate(start, end, value, set_apart=bool(language) or isinstance(value, dict | list)))
    return found + _among_prose(text, position, len(text), problems)


def _parse_lines(body: str) -> list[Any]:
    return [parse_json(line) for line in body.split("\n") if line.strip()]


def _fences(text: str) -> Iterator[tuple[int, int, str, str]]:
    """Each fenced block's start, end, language and body. An unclosed fence runs to the end, as in CommonMark."""
    if "```" not in text and "~~~" not in text:
        return
    opening: re.Match[str] | None = None
    start = body_start = position = 0
    for line in text.split("\n"):
        following = position + len(line) + 1
        if opening is None and (opening := _FENCE.fullmatch(line)):
            start, body_start = position, following
        elif opening and _closes(line, opening[1]):
            yield start, following - 1, opening[2], text[body_start : position + len(line.rstrip(" \t\r>`~"))]
            opening = None
        position = following
    if opening:
        yield start, len(text), opening[2], text[body_start:]


def _closes(line: str, fence: str) -> bool:
    """Models also put the fence straight after the last bracket."""
    before, found, after = line.partition(fence)
    return bool(found) and not after.strip(" \t\r`~") and before.strip(" \t>")[-1:] in ("", "]", "}")


def _among_prose(text: str, start: int, end: int, problems: list[str]) -> list[_Candidate]:
    found: list[_Candidate] = []
    for first, last, closed in _bracketed(text, start, end)[-limits.JSON_CANDIDATES :]:
        opens_line = not text[max(0, first - 80) : first].rpartition("\n")[2].strip()
        try:
            value = parse_json(text[first:last])
        except InputError as error:
            if (opens_line or not closed) and _starts_like_json(text, first):
                problems.append(str(error))
            continue
        alone = opens_line and not text[last : last + 80].partition("\n")[0].strip()
        found.append(_Candidate(first, last, value, set_apart=alone))
    return found


_JSON_START = re.compile(
    r'(?:\[\s*){0,8}(?:\{\s*"[^"\n]{0,200}"\s*:|\[\s*(?:"[^"\n]{0,200}"|-?\d[\d.]{0,30})\s*,|\[{8})'
)


def _starts_like_json(text: str, position: int) -> bool:
    return _JSON_START.match(text, position) is not None


def _bracketed(text: str, start: int, end: int) -> list[tuple[int, int, bool]]:
    """The outermost bracketed spans, in one pass, so that thousands of unclosed braces cost no more than prose."""
    spans: list[tuple[int, int, bool]] = []
    opened: list[int] = []
    position = no_string_before = start
    while token := _TOKEN.search(text, position, end):
        position = token.end()
        if token[0] == '"':
            if opened and position >= no_string_before:
                if rest := _STRING_REST.match(text, position, end):
                    position = rest.end()
                else:
                    no_string_before = text.find("\n", position, end) + 1 or end
        elif token[0] in "[{":
            opened.append(token.start())
        elif opened:
            first = opened.pop()
            while spans and spans[-1][0] > first:
                spans.pop()
            spans.append((first, position, True))
    # The whole records inside a document that was cut off are not the answer.
    cut_off = next((first for first in opened if _starts_like_json(text, first)), None)
    if cut_off is None:
        return spans
    return [*(span for span in spans if span[0] < cut_off), (cut_off, end, False)]
