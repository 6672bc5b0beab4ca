"""What a child leaves behind, here and outside the machine."""

from __future__ import annotations

from collections.abc import Sequence

from delegate_verify.events import Event
from delegate_verify.facts.collect import collect
from delegate_verify.facts.model import Facts
from delegate_verify.facts.web import THIS_MACHINE, bare_url
from delegate_verify.shell.effects import effect_of


def outside_effects(facts: Facts, nested_events: Sequence[Event] = ()) -> list[str]:
    """Returns what the child, or a child of its own, has done outside the machine."""
    effects = _effects(facts)
    if nested_events:
        effects += _effects(collect(nested_events, tools=facts.tools))
    if facts.repository.git and facts.repository.git.has_pushed:
        effects.append("a push")
    return list(dict.fromkeys(effects))


def work_left(facts: Facts) -> list[str]:
    commits = facts.repository.git.commits if facts.repository.git else ()
    return [
        *(facts.show(change.path) for change in facts.changed),
        *(f"commit {commit.hash[:7]}" for commit in commits if commit.owner == "child"),
        *outside_effects(facts),
    ]


def _effects(facts: Facts) -> list[str]:
    effects = []
    for call in (action.call for action in facts.actions if action.state == "done"):
        if call.is_tool:
            effects.append(f"a call of {call.label}")
        elif known := effect_of(facts.step_at[call.moment].command):
            effects.append(known)
        elif not bare_url(call.target).startswith(THIS_MACHINE):
            effects.append(f"a call of {call.label}")
    return effects
