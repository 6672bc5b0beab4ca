"""Children that run in the background, from their dispatch until a later message brings their results.

Hermes calls the children whose results come in one message a unit, and names it by an id such as `deleg_1a2b`.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from delegate_verify.hosts.api import Recent, limits

from . import delivery, lost_work, versions
from .child import Child
from .children import Batch, Children
from .core import Core
from .faults import containing_faults
from .shapes import Json, as_text

if TYPE_CHECKING:
    from delegate_verify import Envelope


@dataclass
class _AwaitedUnit:
    """Background children whose results have not yet reached their parent."""

    parent: str
    children: list[Child]
    is_overdue: bool = False
    """True once the parent has begun a turn since the unit finished, and that turn was not its delivery."""

    @property
    def is_finished(self) -> bool:
        """True once any one child has stopped, since the core knows of a failure before the last verdict is in."""
        return any(child.has_stopped for child in self.children)


class Background:
    """Knows which background results are still to come, and the envelopes of those that have arrived."""

    def __init__(self, core: Core, children: Children) -> None:
        self._core = core
        self._children = children
        self._awaited: Recent[_AwaitedUnit] = Recent(limits.HOST_MEMORY_ENTRIES)
        self._delivered: Recent[list[Envelope]] = Recent(limits.HOST_MEMORY_ENVELOPES)

    def expect(self, batch: Batch, dispatched: Json) -> None:
        """Files a dispatched call's children under the ids of the messages that will bring their results.

        Tasks that Hermes ran inline after all are ended now, and those that it never started are discarded.
        """
        ran_inline = delivery.entries_by_task(dispatched.get("inline_results"))
        for index, child in enumerate(batch.children):
            if entry := ran_inline.get(index):
                self._children.stop(child, as_text(entry.get("status")), as_text(entry.get("summary")))
        in_background = set(range(len(batch.children))) - ran_inline.keys()
        for unit in versions.background_units(dispatched):
            indexes = unit.get("task_indexes", in_background)
            members = [child for index, child in enumerate(batch.children) if index in indexes]
            self._remember_unit(as_text(unit.get("delegation_id")), batch.parent, members)
        for child in batch.children:
            if not child.task_id:
                child.discard()

    def _remember_unit(self, unit: str, parent: str, members: list[Child]) -> None:
        """Notes that one later message will bring these children's results, also on disk. Observe mode skips this."""
        children = [child for child in members if child.task_id]
        if not children or not all(child.enforced for child in children):
            return
        self._awaited.put(unit, _AwaitedUnit(parent, children))
        lost_work.keep(unit, lost_work.Dispatch(parent, [child.session_id for child in children]))
        for position, child in enumerate(children):
            if child.delegation:
                with child.noting_faults():
                    child.delegation.link(_ledger_key(unit, position))

    def note_turn(self, parent: str) -> None:
        """At a parent's new turn, marks its finished but undelivered results as overdue, so nothing waits for them."""
        for unit in self._awaited_by(parent):
            if unit.is_finished:
                unit.is_overdue = True

    def has_undelivered_verdict(self, parent: str) -> bool:
        """True if a finished child's result is on its way to this parent. Reminders and notices wait for it."""
        return any(unit.is_finished for unit in self._awaited_by(parent))

    def has_results_to_come(self, parent: str) -> bool:
        """True if this parent still awaits background results, so that its own goal or turn is not judged yet."""
        return bool(self._awaited_by(parent))

    def _awaited_by(self, parent: str) -> list[_AwaitedUnit]:
        """Returns this parent's undelivered units, without those that are overdue and may never come."""
        return [unit for unit in self._awaited.values() if unit.parent == parent and not unit.is_overdue]

    def envelopes(self, unit: str) -> list[Envelope]:
        """Returns the envelopes for a background result that has arrived, or none if its work was not verified."""
        with containing_faults("reading the verdicts on background work"):
            if awaited := self._awaited.get(unit):
                # A child that has ended keeps its verdict. "error" is only for one whose end Hermes never told.
                self._delivered.put(unit, [self._children.stop(child, status="error") for child in awaited.children])
                self._awaited.drop(unit)
                # This only deletes the record that was kept in case of a crash.
                lost_work.take(unit)
            envelopes = self._delivered.get(unit)
            if envelopes is None:
                self._judge_what_a_crash_left(unit)
                envelopes = self._stored_envelopes(unit)
                self._delivered.put(unit, envelopes)
            return envelopes
        return []

    def _stored_envelopes(self, unit: str) -> list[Envelope]:
        """Reads a unit's envelopes from the ledger, as is needed after a restart."""
        envelopes: list[Envelope] = []
        while envelope := self._core.verifier.find(_ledger_key(unit, len(envelopes))):
            envelopes.append(envelope)
        return envelopes

    def _judge_what_a_crash_left(self, unit: str) -> None:
        """Stores a verdict for each child of the unit that was still at work when an earlier process died."""
        dispatch = lost_work.take(unit)
        if dispatch is None:
            return
        verifier = self._core.verifier
        for position, session in enumerate(dispatch.sessions):
            key = _ledger_key(unit, position)
            if not verifier.find(key):
                lost_work.judge(verifier, dispatch.parent, session, key)


def _ledger_key(unit: str, position: int) -> str:
    """Returns the key under which the ledger finds the verdict on one task of a background result."""
    return f"hermes:{unit}:{position}"
