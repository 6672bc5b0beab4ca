"""Lists what a child leaves behind, in the workspace and outside it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from delegate_verify.facts.model import Facts
from delegate_verify.facts.outside import PUSH, OutsideCall, outside_calls


class Effects(NamedTuple):
    """What was certainly or possibly done outside the workspace, each in a few words such as "a deploy"."""

    certain: Sequence[str] = ()
    possible: Sequence[str] = ()

    @classmethod
    def of(cls, calls: Sequence[OutsideCall], *, has_pushed: bool = False) -> Effects:
        """Sorts the calls' labels into certain and possible effects, and lists each label once."""
        certain = [call.label for call in calls if call.is_certain]
        if has_pushed:
            certain.append(PUSH)
        uncertain = [call for call in calls if not call.is_certain]
        # Tools go first, since long lists are cut and an unknown tool is likelier to have acted than a command.
        uncertain.sort(key=lambda call: call.event.kind == "command")
        labels = dict.fromkeys(call.label for call in uncertain)
        possible = [label for label in labels if label not in certain]
        return cls(list(dict.fromkeys(certain)), possible)


def outside_effects(facts: Facts, others: Sequence[OutsideCall] = ()) -> Effects:
    """Returns what the child did, or may have done, outside the workspace.

    `others` are counted too. They are the calls of the child's own children, and of earlier attempts at its task.
    """
    git = facts.repository.git
    has_pushed = git is not None and git.has_pushed
    return Effects.of([*outside_calls(facts, facts.calls), *others], has_pushed=has_pushed)


def work_left(facts: Facts) -> list[str]:
    """Returns the work that the child produced: the files that it wrote, then its commits as "commit 1a2b3c4"."""
    work = [facts.show(change.path) for change in facts.changed if change.kind != "deleted"]
    if git := facts.repository.git:
        work += [f"commit {commit.hash[:7]}" for commit in git.commits if commit.owner == "child"]
    return work
