"""Takes a child's last message apart into prose, a JSON payload and the report block."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress
from typing import Any

from delegate_verify import limits
from delegate_verify.report.json_values import Candidate, find_json
from delegate_verify.support.text import cut_middle

BLOCK_KEYS = frozenset({"files_changed", "commands_run", "test_result", "not_done", "blockers"})
_BLOCK_EXTRAS = frozenset({"status", "summary", "notes", "actions"})
_OWN_STATUSES = ("success", "partial", "failure", "failed", "blocked")
_MOST_TRIED = 100
# These three match the end of the text before a JSON value. Few reports need them, so they are compiled on use.
# "Here is my final answer:" or "Corrected JSON:".
_ANNOUNCES_THE_ANSWER = (
    r"(?i)(?:^|[\n.!,;—。，])[\s#*_>]*+(?:(?:so|and|now) )?(?:here(?: is|['’]s) |以下是)?(?:my |the )?"
    r"(?:(?P<final>final answer|最终答案)|correction|(?:修正|更正|最终)后?的?(?:答案|结果|版本)"
    r"|(?:final|corrected|revised|updated)(?: (?:answer|result|version|json|output|list))?)"
    r"(?: is|如下|是)?[\s*_:：.]*+\Z"
)
# "The endpoint now returns" or "For example:".
_INTRODUCES_AN_EXAMPLE = (
    r"(?i)(?:\b(?:returns|responds|replies|answers|sends|prints|expects|examples?|e\.g|looks? like|such as|like this)\b"
    r"|返回|例如|示例)[^\n.。]{0,60}\Z"
)
# "Status:" or "My report:".
_INTRODUCES_A_STATUS = r"(?i)(?:status|report|summary|result|outcome|状态|报告|结果)\W*\Z"
_LONGEST_EXAMPLE = 2_000
_COLONS = (":", "：")

Fits = Callable[[list[Any]], list[bool]]
"""Says, for each of some JSON values, whether it has the shape that the parent asked for."""


@dataclass(frozen=True)
class Report:
    """A child's last message, and its parts. The payload is the JSON value that the child gives as its answer."""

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
        """The report for a reader: its prose, followed by any remarks that the child put only in its block."""
        if self.has_payload and not isinstance(self.payload, dict | list):
            return self.text.strip()
        lines = [self.prose] if self.prose else []
        if self.block and self.block is not self.payload:
            for key in ("summary", "notes", "not_done", "blockers"):
                if self.block.get(key):
                    lines.append(f"{key}: {self.block[key]}")
        if not lines and not self.has_payload:
            return self.text.strip()
        return "\n".join(lines)


def read_report(text: str, fits: Fits | None = None) -> Report:
    """Splits a child's last message into its prose, its JSON payload and its report block.

    `fits` is given if the parent asked for JSON of some shape. Even a value inside a sentence can then be the payload.
    """
    analysed = cut_middle(text, limits.REPORT_CHARS)
    found = find_json(analysed)
    blocks, others = [], []
    for candidate in found.candidates:
        if _is_example_of_a_status(analysed, candidate):
            if fits is not None:
                others.append(candidate)
        elif _is_block(candidate.value):
            blocks.append(candidate)
        else:
            others.append(candidate)
    if fits is None:
        payload = _unasked_payload(analysed, others, blocks)
    else:
        tried = found.candidates[-_MOST_TRIED:]
        fitting = set(compress(tried, fits([candidate.value for candidate in tried])))
        payload = _asked_payload(analysed, others, blocks, fitting, has_broken_json=bool(found.problems))
    block = blocks[-1] if blocks else None
    is_one_of_several = sum(candidate.set_apart for candidate in others) > 1
    return Report(
        text=text,
        prose=_prose(analysed, payload, block, was_asked_for=fits is not None, is_one_of_several=is_one_of_several),
        has_payload=payload is not None,
        payload=payload.value if payload else None,
        block=block.value if block else None,
        problem=found.problems[-1] if found.problems else "",
    )


def _unasked_payload(text: str, others: list[Candidate], blocks: list[Candidate]) -> Candidate | None:
    """Returns the JSON value that is most likely the child's answer, where no shape was asked for, or None.

    `blocks` are the values that look like a report block, and `others` the rest.
    """
    set_apart = [candidate for candidate in others if candidate.set_apart]
    presented = [candidate for candidate in others if _is_presented_as_an_answer(text, candidate)]
    blocks_with_data = [block for block in blocks if block.value.keys() - BLOCK_KEYS - _BLOCK_EXTRAS]
    return _last_of_the_best(set_apart, presented, blocks_with_data)


def _asked_payload(
    text: str, others: list[Candidate], blocks: list[Candidate], fitting: set[Candidate], *, has_broken_json: bool
) -> Candidate | None:
    """Returns the JSON value that is most likely the answer that was asked for, even if it has the wrong shape.

    `blocks` are the values that look like a report block, and `others` the rest. `fitting` have the wanted shape.
    A fenced answer that breaks the schema must not be rescued by a stray `[]` in a sentence.
    """
    set_apart = [candidate for candidate in others if candidate.set_apart]
    fitting_apart = [candidate for candidate in set_apart if candidate in fitting]
    if fitting_apart:
        return _last_of_the_best(_revisions_of(fitting_apart[-1], set_apart, text), fitting_apart)
    fitting_blocks = [block for block in blocks if block in fitting]
    if set_apart:
        return _last_of_the_best(fitting_blocks, set_apart)
    substantial = [candidate for candidate in others if not _is_trivial(candidate.value)]
    fitting_substantial = [candidate for candidate in substantial if candidate in fitting]
    fitting_trivial = []
    if not has_broken_json:
        fitting_trivial = [other for other in others if other in fitting and not _is_punctuation(text, other)]
    return _last_of_the_best(fitting_substantial, fitting_blocks, substantial, fitting_trivial, blocks)


def _last_of_the_best(*groups: list[Candidate]) -> Candidate | None:
    """Returns the last candidate of the first group that has any. The groups are given with the likeliest first."""
    for group in groups:
        if group:
            return group[-1]
    return None


def _prose(
    text: str, payload: Candidate | None, block: Candidate | None, *, was_asked_for: bool, is_one_of_several: bool
) -> str:
    """Returns the text without its report block and its payload, where those are set apart from the sentences.

    A payload that nobody asked for stays if it is one of several or has text on both sides. If it is also long,
    a pointer takes its place.
    """
    replacements = {part: "" for part in (payload, block) if part and part.set_apart}
    if payload and payload in replacements:
        is_incidental = not was_asked_for and payload is not block
        is_needed = is_one_of_several or _stands_between_words(text, payload, block)
        if is_incidental and is_needed:
            if payload.end - payload.start <= _LONGEST_EXAMPLE:
                del replacements[payload]
            else:
                replacements[payload] = "(the JSON in `data`)\n\n"
    # The last goes first, so that the positions of the other stay valid.
    for part in sorted(replacements, key=lambda part: part.start, reverse=True):
        text = f"{text[: part.start].rstrip()}\n\n{replacements[part]}{text[part.end :].lstrip()}"
    return text.strip()


def _stands_between_words(text: str, payload: Candidate, block: Candidate | None) -> bool:
    """True if there is text both before and after the JSON payload, so that cutting it out would leave a gap.

    A report block after it does not count as text.
    """
    before = text[: payload.start]
    after = text[payload.end :]
    if block and block.start > payload.start:
        after = text[payload.end : block.start] + text[block.end :]
    return bool(before.strip() and after.strip())


def _is_example_of_a_status(text: str, candidate: Candidate) -> bool:
    """True if JSON that could be taken for the child's own status only shows something else's, such as an API's.

    The words around it decide. The more it looks like a report block, the clearer those must be.
    """
    value = candidate.value
    if not isinstance(value, dict):
        return False
    if "status" not in value and not _is_block(value):
        return False
    before = text[max(0, candidate.start - 200) : candidate.start].rstrip(" \t\r\n`")
    after = text[candidate.end : candidate.end + 200].lstrip(" \t\r\n`.。")
    if not before:
        return False
    is_called_an_example = re.search(_INTRODUCES_AN_EXAMPLE, before) is not None
    continues_a_sentence = before.endswith(_COLONS) or not candidate.set_apart
    is_amid_words = continues_a_sentence and bool(after)
    if not BLOCK_KEYS.isdisjoint(value):
        return is_called_an_example and is_amid_words
    if is_called_an_example:
        return True
    if not is_amid_words:
        return False
    if after[0].islower():
        return True
    return _is_block(value) and not re.search(_INTRODUCES_A_STATUS, before)


def _revisions_of(draft: Candidate, set_apart: list[Candidate], text: str) -> list[Candidate]:
    """Returns the later values that the child announces in place of `draft`, as with "Corrected JSON:".

    Looking like the draft is not enough, since an example does too.
    """
    revisions = []
    for later in set_apart[-_MOST_TRIED:]:
        if later.start <= draft.start:
            continue
        lead_in = text[max(draft.end, later.start - 200) : later.start].rstrip()
        announcement = re.search(_ANNOUNCES_THE_ANSWER, lead_in)
        if announcement is None:
            continue
        if announcement["final"] or _look_alike(draft.value, later.value):
            revisions.append(later)
    return revisions


def _look_alike(first: Any, second: Any) -> bool:
    """True if two JSON values are similar enough in shape for the second to be a correction of the first.

    Those are two objects that share a key, two lists that start with such objects, or two lists of plain values.
    """
    if isinstance(first, list) and isinstance(second, list):
        if not first or not second:
            return False
        first, second = first[0], second[0]
        if not isinstance(first, dict | list):
            return not isinstance(second, dict | list)
    if isinstance(first, dict) and isinstance(second, dict):
        return not first.keys().isdisjoint(second)
    return False


def _is_block(value: Any) -> bool:
    """True if a JSON value looks like the report block, in which a child gives its status and lists what it did."""
    if not isinstance(value, dict):
        return False
    block_keys = BLOCK_KEYS & value.keys()
    if block_keys:
        # One such key among others may be chance, unless a status comes with it.
        return "status" in value or len(block_keys) > 1 or len(value) == 1
    return value.keys() <= _BLOCK_EXTRAS and value.get("status") in _OWN_STATUSES


def _is_trivial(value: Any) -> bool:
    """True if a JSON value in a sentence is unlikely to be an answer: it is empty, or like the citation [1]."""
    if not value:
        return True
    is_a_list_of_one = isinstance(value, list) and len(value) == 1
    return is_a_list_of_one and isinstance(value[0], int)


def _is_punctuation(text: str, candidate: Candidate) -> bool:
    """True if what parses as JSON is only a citation such as [1], a check box, or the brackets of `string[]`."""
    if candidate.value:
        return _is_trivial(candidate.value) and not _follows_a_colon(text, candidate)
    if text[candidate.start : candidate.end] == "[ ]":
        return True
    character_before = text[max(0, candidate.start - 1) : candidate.start]
    return character_before.isascii() and character_before.isalnum()


def _follows_a_colon(text: str, candidate: Candidate) -> bool:
    """True if a colon comes just before a JSON value in the report, which suggests that it is given as the answer."""
    return text[max(0, candidate.start - 8) : candidate.start].rstrip(" `").endswith(_COLONS)


def _is_presented_as_an_answer(text: str, candidate: Candidate) -> bool:
    """True if JSON inside a sentence may be the child's answer: not trivial, and after a colon or at the very end."""
    if _is_trivial(candidate.value):
        return False
    ends_the_text = not text[candidate.end : candidate.end + 8].strip(" `.\n")
    return ends_the_text or _follows_a_colon(text, candidate)
