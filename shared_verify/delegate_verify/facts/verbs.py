"""Guesses what a tool or a subcommand does from the verb in its name."""

from __future__ import annotations

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import Literal, NamedTuple

from delegate_verify.events import Deed, Event
from delegate_verify.shell.words import word_set

Verb = Deed | Literal["read"]

Effect = Literal["reads", "acts", "unknown"]

# The name of a tool with which an agent only organises its own work, in lower case and run together: "todowrite".
_BOOKKEEPING = re.compile(
    r"todo(?:s|write|read)?|think|updateplan|task(?:create|update|get|list)|clarify|askuserquestion|skill"
    r"|todolist|skillview|skillslist|tool(?:search|describe)|memory\w*|sessionsyield|verifymywork"
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_VERBS: dict[Verb, str] = {
    "read": "get list ls search find read view show fetch query lookup look grep glob describe check inspect retrieve "
    "extract scrape crawl browse navigate download recall calculate whois",
    "send": "send sendmail forward reply notify invite share submit respond transfer pay",
    "create": "create add insert new make append register reserve subscribe remind",
    "update": "update edit modify rename move assign reassign set patch change mark close merge apply sync reschedule "
    "write save put enable disable toggle turn approve resolve complete accept decline rsvp transition reopen",
    "delete": "delete remove rm cancel archive trash clear unsubscribe terminate",
    "publish": "upload deploy publish",
}
# These are nouns too, as in `get_message` and `order_status`, so they count only where no plain verb does.
_NOUN_OR_VERB: dict[Verb, str] = {
    "read": "status info history count stats details diagnostics lsp snapshot logs checks diff reader",
    "send": "mail email message post comment tweet sms dm refund",
    "create": "book schedule order",
    "publish": "release",
}
_PLAIN = {word: verb for verb, words in _VERBS.items() for word in word_set(words)}
_AMBIGUOUS = {word: verb for verb, words in _NOUN_OR_VERB.items() for word in word_set(words)}


class Classification(NamedTuple):
    """Whether a call reads or acts, and the kind of action if that is known."""

    effect: Effect
    deed: Deed | None = None


def words_of(name: str) -> list[str]:
    """Splits a tool's or command's name, such as `sendMail`, into lower-case words in which to look for its verb."""
    return [word.lower() for word in _WORD.findall(name)]


def is_an_acting_verb(word: str) -> bool:
    """True if a word or an option, such as `--send`, is a known verb that changes something."""
    return _PLAIN.get(word.lstrip("-"), "read") != "read"


def verb_in(name: str) -> Verb | None:
    """Returns the kind of verb in a tool's or a command's name, such as "read" for `list_events`, or None.

    The first verb decides, unless an acting one is joined to it, as in `find_and_replace`.
    """
    words = words_of(name)
    verbs = [_PLAIN[word] for word in words if word in _PLAIN]
    ambiguous = [_AMBIGUOUS[word] for word in words if word in _AMBIGUOUS]
    if not verbs:
        if "read" in ambiguous:
            return "read"
        return ambiguous[0] if ambiguous else None
    is_about_a_message = "send" in ambiguous and "draft" not in words
    if verbs[0] == "create" and is_about_a_message:
        return "send"  # As in `add_comment`.
    for previous, word in pairwise(words):
        if previous in ("and", "or"):
            joined_verb = _PLAIN.get(word, "update")
            if joined_verb != "read":
                return joined_verb
    return verbs[0]


def tool_effect(event: Event, tools: Mapping[str, str]) -> tuple[Effect | None, Deed | None]:
    """Returns whether a tool call reads or acts, and its deed. The effect is None for a call that is to be ignored.

    What the host says counts first, then the `tools` setting, and last the verb in the tool's name.
    """
    setting = setting_for(tools, event.tool)
    if setting == "ignore":
        return None, None
    only_takes_notes = event.effect != "acts" and _BOOKKEEPING.fullmatch("".join(words_of(event.tool)))
    if only_takes_notes and not setting:
        return None, None
    declared = event.effect or setting
    if not declared and event.kind == "fetch":
        declared = "reads"
    return classify(declared, _verb_of_tool_call(event))


def _verb_of_tool_call(event: Event) -> Verb | None:
    """Returns the verb in a call's `action` or `operation` argument, or else the verb in its tool's name."""
    action = event.args.get("action") or event.args.get("operation")
    if isinstance(action, str):
        verb = verb_in(action)
        if verb:
            return verb
    name_without_server = re.split(r"__|\.", event.tool)[-1]
    return verb_in(name_without_server)


def setting_for(tools: Mapping[str, str], name: str) -> str:
    """Returns what the `tools` setting says of a tool or program, or "". An exact name wins over a glob."""
    if tools.get(name):
        return tools[name]
    return next((effect for glob, effect in tools.items() if fnmatchcase(name, glob)), "")


def classify(declared: str, verb: Verb | None) -> Classification:
    """Classifies a call by the effect that host or user `declared` ("reads", "acts" or ""), or else by its verb."""
    if declared == "reads":
        return Classification("reads")
    if verb == "read":
        return Classification("acts" if declared else "reads")
    if declared or verb:
        return Classification("acts", verb)
    return Classification("unknown")
