"""Screens and records a child's calls as they happen, also for the delegations that this one is nested in."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from delegate_verify import limits
from delegate_verify.changes.call_log import CallLog
from delegate_verify.changes.site import SiteSetup
from delegate_verify.contract.terms import Terms
from delegate_verify.events import Event
from delegate_verify.facts.record import starts_a_child
from delegate_verify.guard.breaches import STOP
from delegate_verify.guard.screen import Screen
from delegate_verify.ledger.journal import Owner
from delegate_verify.lifecycle.conversation import Conversation
from delegate_verify.lifecycle.copies import Copies
from delegate_verify.lifecycle.outside_log import OutsideLog
from delegate_verify.lifecycle.registry import Registry
from delegate_verify.outcome import Outcome
from delegate_verify.support import paths


class Supervisor:
    """Stands between one child and its tools. `outer` supervises the delegation that this one is nested in."""

    def __init__(
        self,
        delegation_id: str,
        terms: Terms,
        user: Conversation,
        registry: Registry[Any],
        outer: Supervisor | None,
        *,
        enforced: bool,
    ) -> None:
        self._terms, self._outer = terms, outer
        self.calls = CallLog(terms.workspace.cwd if terms.workspace else "")
        self.peers: list[CallLog] = []
        """The logs of the other children that have worked at the same time."""
        self.setup: SiteSetup | None = None
        """How to look at the child's workspace. None until it has arrived there."""
        use_permission = partial(registry.conversations.use_permission, user)
        self.screen = Screen(terms, self.calls.cwd, enforced=enforced, use_permission=use_permission)
        self.copies: Copies = Copies(delegation_id, terms.settings, outer.copies if outer else None)
        owner = Owner(id=delegation_id, conversation=user.id)
        self.outside = OutsideLog(owner, terms, self.calls, self.screen.challenges, registry)

    def inherit_from_outer(self, *, parent_is_a_child: bool) -> None:
        """Takes over what the outer delegation must not repeat, and shares what the user has allowed it."""
        if self._outer is None:
            return
        self.screen.challenges.inherit(self._outer.screen.challenges)
        if parent_is_a_child:
            # What the user allows one of them, the child that answers for the work is allowed too.
            self.screen.lifted = self._outer.screen.lifted

    def follow(self, terms: Terms) -> None:
        """Holds the child's further calls to new terms."""
        self._terms = terms
        self.screen.follow(terms, self.calls.cwd, self.setup)

    def arrive(self, setup: SiteSetup, terms: Terms) -> None:
        """Starts to watch the child's workspace."""
        self.setup = setup
        self.follow(terms)
        self.copies.arrive(setup)

    def join_outer_log(self) -> None:
        """Makes this child's calls part of the outer delegation's record."""
        if self._outer and self.calls not in self._outer.calls.nested:
            self._outer.calls.nested.append(self.calls)

    def before(self, call: Event) -> str | None:
        """Returns what the child is told if the call is blocked. Otherwise notes that it starts, and returns None."""
        refusal = self.screen.before(call, self._next_index())
        if refusal is None:
            self.copies.before(call)
            self.outside.begin(call)
            self.calls.begin(call)
            return None
        self._add(call.model_copy(update={"blocked": True, "ok": False}))
        if refusal.breach and refusal.breach.code == STOP:
            self._pass_the_stop_outwards(refusal.breach)
        return refusal.message

    def after(self, event: Event) -> None:
        """Records a call that has ended."""
        index = self._next_index()
        self._add(event)
        self.copies.after(event)
        self.outside.end(event)
        self.screen.after(event, index)
        if run := self._top_level_run():
            run.note_call(event.model_copy(update={"cwd": paths.join(self.calls.cwd, event.cwd)}))

    def note_gap(self) -> None:
        """Notes that some calls were missed, here and for any top-level run that relies on this child's calls."""
        self.calls.has_gaps = True
        if run := self._top_level_run():
            run.calls.has_gaps = True

    def note_shortfall(self, delegation_id: str) -> None:
        """Tells the outer delegation that this one fell short, so that it does not repeat what this child did."""
        if self._outer:
            self._outer.outside.note_failed_child(delegation_id, self.calls.events)

    def events(self) -> list[Event]:
        """Returns the calls on which the child is judged."""
        return list(self.calls.events)

    def _add(self, event: Event) -> None:
        """Appends a finished or blocked call to the child's log. `RunSupervisor` extends this."""
        self.calls.add(event)

    def _next_index(self) -> int:
        """Returns the index that the next call will have in `events`, by which a finding points to it."""
        return len(self.calls.events)

    def _outer_ones(self) -> Iterator[Supervisor]:
        """Yields the supervisors of the delegations that this one is nested in, the nearest first."""
        outer = self._outer
        while outer:
            yield outer
            outer = outer._outer

    def _top_level_run(self) -> RunSupervisor | None:
        """Returns the supervisor of the goal, card, cron run or turn that this delegation is nested in, if any."""
        return next((outer for outer in self._outer_ones() if isinstance(outer, RunSupervisor)), None)

    def _pass_the_stop_outwards(self, stop: Outcome) -> None:
        """Stops each outer delegation that has the same rule too, or the user would never be asked."""
        for outer in self._outer_ones():
            rules = [rule.label for layer in outer._terms.layers for rule in layer.contract.stop_when]
            if stop.subject in rules:
                outer.screen.blocked.append(stop)


class RunSupervisor(Supervisor):
    """Supervises the top-level agent. It answers for all that is done under it, so its children's calls count too."""

    def __init__(
        self, run_id: str, terms: Terms, user: Conversation, registry: Registry[Any], *, enforced: bool
    ) -> None:
        super().__init__(run_id, terms, user, registry, outer=None, enforced=enforced)
        self._all_calls: list[Event] = []

    def note_call(self, event: Event) -> None:
        """Keeps a call of the agent's or of any child beneath it, in the order in which they end."""
        if len(self._all_calls) < limits.EVENTS:
            self._all_calls.append(event)
        else:
            self.calls.has_gaps = True

    def events(self) -> list[Event]:
        """Returns all the calls, less those that started a child if every child's own calls stand in their place."""
        children_started = sum(map(starts_a_child, self._all_calls))
        children_watched = len(self.calls.family()) - 1
        if children_watched < children_started:
            return list(self._all_calls)
        return [event for event in self._all_calls if not starts_a_child(event)]

    def _add(self, event: Event) -> None:
        """Appends a call of the top-level agent's to its own log, and to the list that has its children's too."""
        super()._add(event)
        self.note_call(event)

    def _next_index(self) -> int:
        """Returns the place that the next call will have among `events`, which holds the children's calls too."""
        return len(self.events()) if self.calls.nested else len(self._all_calls)
