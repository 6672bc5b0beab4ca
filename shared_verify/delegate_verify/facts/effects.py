"""What a child leaves behind, here and outside the machine."""

from __future__ import annotations

from collections.abc import Iterable

from delegate_verify.events import Event
from delegate_verify.facts.record import Facts, collect
from delegate_verify.facts.web import THIS_MACHINE, bare_url
from delegate_verify.shell.effects import effect_of


def outside_effects(own: Facts, nested_events: Iterable[Event] = ()) -> list[str]:
    """What the child, or a child of its own, has done outside the machine."""
    effects = []
    for facts in (own, collect(nested_events, tools=own.tools)):
        for call in (action.call for action in facts.actions if action.state == "done"):
            known = None if call.is_tool else effect_of(facts.step_at[call.moment].command)
            is_a_trial = not call.is_tool and bare_url(call.target).startswith(THIS_MACHINE)
            effects.append(known or ("" if is_a_trial else f"a call of {call.label}"))
    effects += ["a push"] if own.site and own.site.changes.pushed_to else []
    return list(dict.fromkeys(filter(None, effects)))


def work_left(own: Facts) -> list[str]:
    commits = own.site.changes.commits if own.site else []
    return [
        *(own.show(change.path) for change in own.changed),
        *(f"commit {commit.hash[:7]}" for commit in commits if commit.owner == "child"),
        *outside_effects(own),
    ]
