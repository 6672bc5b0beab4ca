"""Whether one outside call does again what another did."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from delegate_verify.facts.calls import ADDRESS, urls_in
from delegate_verify.facts.outside import OutsideCall
from delegate_verify.facts.steps import HTTP_CLIENTS, INTERPRETERS
from delegate_verify.support.filenames import is_path
from delegate_verify.support.redaction import MARK, redactor
from delegate_verify.support.values import leaves

INCIDENTAL = re.compile(r"(?i)description|memo|notes?|reason|timeout\w*|idempotency.?key|request.?id|nonce")
"""Arguments that a model writes afresh each time. A new idempotency key is just what lets a second payment through."""
_WORDING = re.compile(r"(?i)\w*(?:subject|body|text|message|content|html|caption|comment)")
_TITLES = frozenset({"title", "name", "summary"})
_OPTION = re.compile(r"--?[A-Za-z][A-Za-z-]*")
_HOW_A_REQUEST_IS_MADE = ("-H", "--header", "-X", "--request", "-m", "--max-time", "-w", "-o")


class Likeness:
    """What tells a call from others. Stored calls have lost their secrets, so all are compared without them."""

    def __init__(self, outside: OutsideCall) -> None:
        self._deed = outside.call.deed
        is_a_command = outside.event.kind == "command"
        self._may_be_a_send = self._deed == "send" or (is_a_command and self._deed is None)
        self._name, named = _command(outside) if is_a_command else _tool(outside)
        self._values: dict[str, list[str]] = defaultdict(list)
        for key, value in leaves(redactor()(named)):
            self._values[key].append(_plain(str(value)))
        texts = (text for key, values in self._values.items() if not _WORDING.fullmatch(key) for text in values)
        self._addresses = {address for text in texts for address in ADDRESS.findall(text)}

    def is_identical(self, other: Likeness) -> bool:
        return (self._name, self._values) == (other._name, other._values)

    def repeats(self, other: Likeness) -> bool:
        """A second message to the same people is a repeat, whatever its words, and by whatever tool."""
        is_same_tool = self._name == other._name
        both_send = self._may_be_a_send if is_same_tool else self._deed == other._deed == "send"
        if both_send and self._has_the_recipients_of(other):
            return True
        if not is_same_tool:
            return False
        shared = self._values.keys() & other._values.keys()
        if deciding := [key for key in shared if self._decides(key, other)]:
            return all(self._values[key] == other._values[key] for key in deciding)
        return self._deed == "send" or self.is_identical(other)

    def _has_the_recipients_of(self, other: Likeness) -> bool:
        fewer, more = sorted((self._addresses, other._addresses), key=len)
        return bool(fewer) and fewer <= more

    def _decides(self, key: str, other: Likeness) -> bool:
        if INCIDENTAL.fullmatch(key) or MARK in (*self._values[key], *other._values[key]):
            return False
        is_known_by_its_title = self._deed == "create" and not _TITLES.isdisjoint(self._values)
        return not (_WORDING.fullmatch(key) and (self._deed == "send" or is_known_by_its_title))


def _plain(value: str) -> str:
    """`USD` is `usd`, and `50.00` is `50`."""
    return re.sub(r"^(\d+)\.0+$", r"\1", value.strip().casefold())


def _tool(outside: OutsideCall) -> tuple[str, dict[str, object]]:
    return outside.call.name, {"url": outside.event.url or None} | outside.event.args


def _command(outside: OutsideCall) -> tuple[str, dict[str, object]]:
    """Returns what is run, and the values that it is given. A script is what is run, whatever starts it."""
    step = outside.step
    if step is None:
        return redactor()(outside.event.command), {}
    program, words = step.program, list(step.command.argv[1:])
    script = next((word for word in words if not word.startswith("-")), "")
    if program in INTERPRETERS and is_path(script):
        program, words = posixpath.basename(script), words[words.index(script) + 1 :]
    elif program in HTTP_CLIENTS:
        program = " ".join([program, *redactor()(urls_in(step))])
        kept = (word for before, word in pairwise(["", *words]) if before not in _HOW_A_REQUEST_IS_MADE)
        words = [word for word in kept if word not in program]
    return program, _by_name_or_position(words) | {"input": step.command.heredoc or None}


def _by_name_or_position(words: Sequence[str]) -> dict[str, object]:
    named: dict[str, list[str]] = defaultdict(list)
    operands = []
    for before, word in pairwise(["", *words]):
        if word.startswith("--") and "=" in word:
            option, _, value = word.partition("=")
            named[option[2:]].append(value)
        elif _OPTION.fullmatch(word):
            continue
        elif before.startswith("--") and _OPTION.fullmatch(before):
            named[before[2:]].append(word)
        else:
            operands.append(word)
    return {**named, **{str(position): word for position, word in enumerate(operands)}}
