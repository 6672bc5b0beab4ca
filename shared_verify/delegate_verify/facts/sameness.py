"""Whether one outside call does again what another did."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict

from delegate_verify.facts.calls import ADDRESS
from delegate_verify.facts.outside import OutsideCall
from delegate_verify.facts.steps import INTERPRETERS
from delegate_verify.support.filenames import is_path
from delegate_verify.support.redaction import MARK, redactor
from delegate_verify.support.values import leaves

# A model writes these afresh each time, and a new idempotency key is just what lets a second payment through.
_INCIDENTAL = re.compile(r"(?i)description|memo|notes?|reason|timeout\w*|idempotency.?key|request.?id|nonce")
_BARE_OPTION = re.compile(r"--?[A-Za-z][A-Za-z-]*")
_WORDING = re.compile(r"(?i)\w*(?:subject|body|text|message|content|html|caption|comment)")


class Likeness:
    """What tells a call from others. Stored calls have lost their secrets, so all are compared without them."""

    def __init__(self, outside: OutsideCall) -> None:
        self._is_a_command = outside.event.kind == "command"
        self._is_a_send = outside.call.deed == "send"
        self._may_be_a_send = self._is_a_send or outside.call.effect == "unknown"
        self._name, self._values = _command(outside) if self._is_a_command else _tool(outside)
        single_words = (word for values in self._values.values() for word in values if " " not in word)
        self._addresses = {address.lower() for word in single_words for address in ADDRESS.findall(word)}

    def is_identical(self, other: Likeness) -> bool:
        return (self._name, self._values) == (other._name, other._values)

    def repeats(self, other: Likeness) -> bool:
        """A second message to the same people is a repeat, whatever its words, and by whatever tool."""
        if self._is_a_send and other._is_a_send and self._has_the_recipients_of(other):
            return True
        if self._name != other._name:
            return False
        if self._is_a_command and self._may_be_a_send and self._has_the_recipients_of(other):
            return True
        deciding = [key for key in self._values.keys() & other._values.keys() if self._decides(key, other)]
        if deciding:
            return all(self._values[key] == other._values[key] for key in deciding)
        return self._is_a_send or self.is_identical(other) or not (self._values and other._values)

    def _has_the_recipients_of(self, other: Likeness) -> bool:
        fewer, more = sorted((self._addresses, other._addresses), key=len)
        return bool(fewer) and fewer <= more

    def _decides(self, key: str, other: Likeness) -> bool:
        if _INCIDENTAL.fullmatch(key) or (self._is_a_send and _WORDING.fullmatch(key)):
            return False
        return MARK not in (*self._values[key], *other._values[key])


def _tool(outside: OutsideCall) -> tuple[str, dict[str, list[str]]]:
    values = defaultdict(list)
    for key, value in leaves(redactor()({"url": outside.event.url or None} | outside.event.args)):
        values[key].append(str(value))
    return outside.call.name, dict(values)


def _command(outside: OutsideCall) -> tuple[str, dict[str, list[str]]]:
    """Returns the program, and its operands by position. A script is the program, whatever starts it."""
    step = outside.step
    if step is None:
        return redactor()(outside.event.command), {}
    program, *words = step.program, *step.command.argv[1:]
    if program in INTERPRETERS and words and is_path(words[0]):
        program = posixpath.basename(words.pop(0))
    operands = [word for word in words if not _BARE_OPTION.fullmatch(word)]
    values = {str(position): [word] for position, word in enumerate(operands)}
    if step.command.heredoc:
        values["input"] = [step.command.heredoc]
    return program, redactor()(values)
