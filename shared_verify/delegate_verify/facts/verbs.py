"""What a tool or a subcommand does, going by the verb in its name."""

from __future__ import annotations

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import Literal

from delegate_verify.events import Deed, Event
from delegate_verify.shell.words import names

Verb = Deed | Literal["read"]

Effect = Literal["reads", "acts", "unknown"]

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
_PLAIN, _AMBIGUOUS = (
    {word: verb for verb, words in table.items() for word in names(words)} for table in (_VERBS, _NOUN_OR_VERB)
)


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def is_an_acting_verb(word: str) -> bool:
    return _PLAIN.get(word.lstrip("-"), "read") != "read"


def verb_in(name: str) -> Verb | None:
    """Returns the first verb of a name, or the one that acts in a name such as `find_and_replace`."""
    words = words_of(name)
    joined = [_PLAIN.get(word, "update") for before, word in pairwise(words) if before in ("and", "or")]
    verbs = [_PLAIN[word] for word in words if word in _PLAIN]
    ambiguous = [_AMBIGUOUS[word] for word in words if word in _AMBIGUOUS]
    if not verbs:
        return "read" if "read" in ambiguous else next(iter(ambiguous), None)
    if verbs[0] == "create" and "send" in ambiguous and "draft" not in words:
        return "send"  # As in `add_comment`.
    return next((verb for verb in joined if verb != "read"), verbs[0])


def tool_effect(event: Event, tools: Mapping[str, str]) -> tuple[Effect | None, Deed | None]:
    """Returns what a tool does: by the host, then the `tools` setting, then its name. None is for one to ignore."""
    action = event.args.get("action") or event.args.get("operation")
    own_name = re.split(r"__|\.", event.tool)[-1]
    verb = (verb_in(action) if isinstance(action, str) else None) or verb_in(own_name)
    setting = setting_for(tools, event.tool)
    only_takes_notes = event.effect != "acts" and _BOOKKEEPING.fullmatch("".join(words_of(event.tool)))
    if setting == "ignore" or (only_takes_notes and not setting):
        return None, None
    return effect_by(event.effect or setting or ("reads" if event.kind == "fetch" else ""), verb)


def setting_for(tools: Mapping[str, str], name: str) -> str:
    return tools.get(name) or next((effect for glob, effect in tools.items() if fnmatchcase(name, glob)), "")


def effect_by(written: str, verb: Verb | None) -> tuple[Effect, Deed | None]:
    if written == "reads" or (verb == "read" and not written):
        return "reads", None
    return "acts" if written or verb else "unknown", None if verb == "read" else verb
