"""What became of each action: done, failed, made up for or undone, and whether its target was guessed."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from typing import TYPE_CHECKING, Literal, NamedTuple

from delegate_verify.events import Deed, Event
from delegate_verify.facts.calls import ADDRESS, ClassifiedCall
from delegate_verify.facts.seen import is_cut
from delegate_verify.facts.verbs import words_of
from delegate_verify.support.filenames import is_path
from delegate_verify.support.values import leaves

if TYPE_CHECKING:
    from delegate_verify.facts.record import Facts

State = Literal["done", "failed", "made up for", "undone"]

_TOKEN = re.compile(r"[^\W_]+")
_MAY_DO_ANYTHING = re.compile(r"exec|run|code|script|shell|process|browser|click|computer", re.IGNORECASE)
# A cancellation may be an update of the status, and a booking may be sent as a request.
_STANDS_FOR: dict[Deed, tuple[Deed, ...]] = {
    "send": ("send", "publish"),
    "publish": ("publish", "send", "create", "update"),
    "create": ("create", "send", "update", "publish"),
    "update": ("update", "delete", "send", "publish"),
    "delete": ("delete", "update"),
}


class Action(NamedTuple):
    call: ClassifiedCall
    state: State
    is_named: bool = False
    """The task, or a look-up before it, named its target, or that is a file."""
    guessed_id: str = ""
    guessed_address: str = ""

    def may_be(self, deed: Deed | None) -> bool:
        """Whether this could be the deed that a task or a report speaks of."""
        return deed is None or self.call.deed is None or self.call.deed in _STANDS_FOR[deed]


def read_actions(facts: Facts) -> list[Action]:
    acts = [call for call in facts.calls if call.effect == "acts"]
    if not acts:
        return []
    worked = [call for call in facts.calls if not call.failure and (call.effect == "acts" or _may_do_anything(call))]
    # For each tool, deed, word and (tool, target), when a call that has it last worked.
    last_worked: dict[object, int] = defaultdict(lambda: -1)
    for call in worked:
        keys = (call.name, call.deed, (call.name, call.target), *_tokens(_typed(facts.events[call.event])))
        last_worked.update(dict.fromkeys(keys, call.event))
    deleted = {token: call.event for call in worked if call.deed == "delete" for token in _tokens(call.target)}
    known, is_all_seen, learnt = _tokens(facts.told), facts.is_complete, 0
    actions = []
    for call in acts:
        for earlier in facts.events[learnt : call.event]:
            known |= _tokens(earlier.output) | (set() if earlier.output else _tokens(earlier.new_text))
            is_all_seen &= not is_cut(earlier.output) and bool(earlier.output or earlier.kind != "read")
        learnt, event = call.event, facts.events[call.event]
        is_named = is_path(call.target) or (bool(call.target) and _tokens(call.target) <= known)
        if call.failure:
            actions.append(
                Action(call, "made up for" if _is_made_up(call, is_named, last_worked) else "failed", is_named)
            )
            continue
        made = (one for one in _tokens(event.output) - known if call.deed == "create" and not one.isalpha())
        state: State = "undone" if any(deleted.get(name, -1) > call.event for name in made) else "done"
        guesses = [
            _first_unknown(values, known) if is_all_seen else "" for values in (_ids(call, event), _addresses(event))
        ]
        actions.append(Action(call, state, is_named, *guesses))
    return actions


def _may_do_anything(call: ClassifiedCall) -> bool:
    return call.effect == "unknown" and (not call.is_tool or _MAY_DO_ANYTHING.search(call.name) is not None)


def _is_made_up(failed: ClassifiedCall, is_named: bool, last_worked: dict[object, int]) -> bool:
    """A named target must be reached in the end. For any other, a later call of the same kind will do."""
    if last_worked[failed.name, failed.target] >= 0:
        return True
    if is_named:
        return min((last_worked[token] for token in _tokens(failed.target)), default=-1) > failed.event
    return any(last_worked[key] > failed.event for key in (failed.name, failed.deed, None))


def _ids(call: ClassifiedCall, event: Event) -> list[str]:
    """Returns the ids of the thing that is acted on, such as `event_id` in `delete_event`. A new thing has none."""
    things = {word.removesuffix("s") for word in words_of(call.name)}
    keyed = ((words_of(key), str(value)) for key, value in leaves(event.args) if call.deed != "create")
    ids = (value for words, value in keyed if words[-1:] in (["id"], ["ids"]) and things.issuperset(words[:-1]))
    return [value for value in ids if any(map(str.isdigit, value))]


def _addresses(event: Event) -> list[str]:
    return [value for _, value in leaves(event.args) if isinstance(value, str) and ADDRESS.fullmatch(value)]


def _first_unknown(values: list[str], known: set[str]) -> str:
    return next((value for value in values if not _tokens(value) <= known), "")


def _typed(event: Event) -> str:
    return f"{event.command} {event.url} {json.dumps(event.args, ensure_ascii=False)}"


def _tokens(text: str) -> set[str]:
    return set(_TOKEN.findall(text.replace("\\n", " ").lower()))
