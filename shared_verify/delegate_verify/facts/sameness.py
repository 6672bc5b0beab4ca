"""Decides whether one outside call repeats another, such as a second mail to the same person."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from delegate_verify.facts.calls import ADDRESS, urls_in
from delegate_verify.facts.outside import OutsideCall
from delegate_verify.facts.steps import INTERPRETERS
from delegate_verify.support.filenames import is_path
from delegate_verify.support.redaction import MARK, redactor
from delegate_verify.support.values import leaves

INCIDENTAL = re.compile(r"(?i)description|memo|notes?|reason|timeout\w*|idempotency.?key|request.?id|nonce")
"""Arguments that a model writes afresh each time. A new idempotency key is just what lets a second payment through."""
# The name of an argument that holds prose: "subject" or "html_body".
_WORDING = re.compile(r"(?i)\w*(?:subject|body|text|message|content|html|caption|comment)")
_TITLES = frozenset({"title", "name", "summary"})
_OPTION = re.compile(r"--?[A-Za-z][A-Za-z-]*")
_HOW_A_REQUEST_IS_MADE = ("-H", "--header", "-X", "--request", "-m", "--max-time", "-w", "-o")


class _Signature(NamedTuple):
    """What a call runs, and the values that it passes."""

    name: str
    arguments: dict[str, object]


class Likeness:
    """The name and arguments of an outside call, normalised so that it can be compared with another call.

    Secrets are redacted first, because the calls that were stored earlier have lost theirs.
    """

    def __init__(self, outside: OutsideCall) -> None:
        """Reduces a call to its name, redacted argument values and mail recipients, for spotting a repeated action."""
        self._deed = outside.call.deed
        if outside.event.kind == "command":
            signature = _command_signature(outside)
            self._may_be_a_send = self._deed in ("send", None)
        else:
            signature = _tool_signature(outside)
            self._may_be_a_send = self._deed == "send"
        self._name = signature.name
        self._values: dict[str, list[str]] = defaultdict(list)
        for key, value in leaves(redactor()(signature.arguments)):
            self._values[key].append(_normalised(str(value)))
        self._recipients: set[str] = set()
        for key, values in self._values.items():
            if not _WORDING.fullmatch(key):
                self._recipients.update(ADDRESS.findall(" ".join(values)))

    def is_identical(self, other: Likeness) -> bool:
        """True if both calls have the same name and normalised arguments, which is the strictest kind of repeat."""
        return (self._name, self._values) == (other._name, other._values)

    def repeats(self, other: Likeness) -> bool:
        """True if this call would do again what the `other` call did.

        A second message to the same people is a repeat, whatever its words and its tool. Otherwise the tool must be
        the same, and so must the arguments that identify the action.
        """
        if self._name != other._name:
            both_send = self._deed == other._deed == "send"
            return both_send and self._has_the_recipients_of(other)
        if self._may_be_a_send and self._has_the_recipients_of(other):
            return True
        shared_keys = self._values.keys() & other._values.keys()
        identifying_keys = [key for key in shared_keys if self._identifies_the_action(key, other)]
        if identifying_keys:
            return all(self._values[key] == other._values[key] for key in identifying_keys)
        return self._deed == "send" or self.is_identical(other)

    def _has_the_recipients_of(self, other: Likeness) -> bool:
        """True if two messages go to the same people: both have mail addresses, and one's are among the other's."""
        fewer, more = sorted((self._recipients, other._recipients), key=len)
        return bool(fewer) and fewer <= more

    def _identifies_the_action(self, key: str, other: Likeness) -> bool:
        """True if a different value for this argument would make the two calls different actions.

        That is not so for an incidental or redacted argument, or for the wording of a message or of a titled item.
        """
        if INCIDENTAL.fullmatch(key) or MARK in (*self._values[key], *other._values[key]):
            return False
        if not _WORDING.fullmatch(key):
            return True
        if self._deed == "create":
            return _TITLES.isdisjoint(self._values)
        return self._deed != "send"


def _normalised(value: str) -> str:
    """Returns an argument's value in one spelling for comparing calls: "USD" gives "usd", and "50.00" gives "50"."""
    return re.sub(r"^(\d+)\.0+$", r"\1", value.strip().casefold())


def _tool_signature(outside: OutsideCall) -> _Signature:
    """Returns a tool call's name and arguments, its URL among them, for comparing it with another call."""
    return _Signature(outside.call.name, {"url": outside.event.url or None} | outside.event.args)


def _command_signature(outside: OutsideCall) -> _Signature:
    """Returns what a shell command runs and the values that it passes, without what makes no difference to its effect.

    A script is named by its file, whatever interpreter starts it. An HTTP request is named by its client and URLs.
    """
    step = outside.step
    if step is None:
        return _Signature(redactor()(outside.event.command), {})
    name = step.program
    words = list(step.arguments)
    first_operand = next((word for word in words if not word.startswith("-")), "")
    if step.program in INTERPRETERS and is_path(first_operand):
        name = posixpath.basename(first_operand)
        words = words[words.index(first_operand) + 1 :]
    elif step.is_http_client:
        name = " ".join([step.program, *redactor()(urls_in(step))])
        words = [word for previous, word in pairwise(["", *words]) if previous not in _HOW_A_REQUEST_IS_MADE]
        words = [word for word in words if word not in name]
    return _Signature(name, _by_name_or_position(words) | {"input": step.command.heredoc or None})


def _by_name_or_position(words: Sequence[str]) -> dict[str, object]:
    """Returns a command's values, keyed by their long option or else by their position. Bare flags are dropped.

    `--to ann -v a.pdf` gives {"to": ["ann"], "0": "a.pdf"}.
    """
    named: dict[str, list[str]] = defaultdict(list)
    operands = []
    for previous, word in pairwise(["", *words]):
        if word.startswith("--") and "=" in word:
            option, _, value = word.partition("=")
            named[option.removeprefix("--")].append(value)
        elif _OPTION.fullmatch(word):
            continue
        elif previous.startswith("--") and _OPTION.fullmatch(previous):
            named[previous.removeprefix("--")].append(word)
        else:
            operands.append(word)
    positional = {str(position): word for position, word in enumerate(operands)}
    return {**named, **positional}
