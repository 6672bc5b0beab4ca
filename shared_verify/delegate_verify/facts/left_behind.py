"""What a child leaves behind, here and outside the machine."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from delegate_verify.facts.model import Facts
from delegate_verify.facts.outside import PUSH, OutsideCall, outside_calls


class Effects(NamedTuple):
    """What was done outside the workspace, each in a few words."""

    certain: Sequence[str] = ()
    possible: Sequence[str] = ()

    @classmethod
    def of(cls, calls: Sequence[OutsideCall], *, has_pushed: bool = False) -> Effects:
        certain = [outside.label for outside in calls if outside.is_certain]
        if has_pushed:
            certain.append(PUSH)
        # An unknown tool is likelier to have acted than a command, and long lists are cut.
        uncertain = sorted((outside for outside in calls if not outside.is_certain), key=_is_a_command)
        possible = [label for outside in uncertain if (label := outside.label) not in certain]
        return cls(list(dict.fromkeys(certain)), list(dict.fromkeys(possible)))


def outside_effects(facts: Facts, others: Sequence[OutsideCall] = ()) -> Effects:
    """`others` are the calls of its own children, and of earlier attempts at its task."""
    git = facts.repository.git
    return Effects.of([*outside_calls(facts, facts.calls), *others], has_pushed=bool(git and git.has_pushed))


def work_left(facts: Facts) -> list[str]:
    """Returns the files that the child wrote, and its commits."""
    commits = facts.repository.git.commits if facts.repository.git else ()
    return [
        *(facts.show(change.path) for change in facts.changed if change.kind != "deleted"),
        *(f"commit {commit.hash[:7]}" for commit in commits if commit.owner == "child"),
    ]


def _is_a_command(outside: OutsideCall) -> bool:
    return outside.event.kind == "command"
