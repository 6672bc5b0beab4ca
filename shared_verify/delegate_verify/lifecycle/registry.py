"""What all of a host's delegations share: who is at work beside whom, and how each has gone."""

from __future__ import annotations

import contextlib
import logging
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from typing import NamedTuple

from delegate_verify.changes.call_log import CallLog
from delegate_verify.contract.settings import RunKind, Settings
from delegate_verify.contract.terms import Terms
from delegate_verify.envelope.build import new_id
from delegate_verify.envelope.model import Envelope
from delegate_verify.judge.question import Ask
from delegate_verify.ledger.database import LedgerError
from delegate_verify.ledger.entry import Entry
from delegate_verify.ledger.store import Ledger
from delegate_verify.lifecycle.conversation import Conversation, Conversations
from delegate_verify.lifecycle.watch import Watch
from delegate_verify.support.recent import Recent
from delegate_verify.support.text import well_formed

_log = logging.getLogger("delegate_verify")
_RECENT_ENVELOPES = 256
_PRUNE_EVERY_SECONDS = 3_600


class Lineage(NamedTuple):
    """Where a delegation stands among the others."""

    parent: Conversation
    user: Conversation
    """The same as `parent`, unless the parent is itself a child."""
    served: LiveWatch | None = None
    retry_of: str | None = None
    was_steered: bool = False
    is_respawn: bool = False
    was_rejected: bool = False
    """It redoes work in which a review asked for changes."""


class LiveWatch(Watch):
    """A watch on a run in a host, which has a place among the others. A recorded run has none."""

    def __init__(
        self, terms: Terms, cwd: str, lineage: Lineage, *, enforced: bool, is_off: bool, kind: RunKind = "delegation"
    ) -> None:
        super().__init__(terms, cwd, kind)
        self.id = new_id()
        self.lineage, self.enforced, self.is_off = lineage, enforced, is_off
        self.conversation = Conversation("")
        """The child's own, for when it delegates in turn."""
        self.peers: list[CallLog] = []
        self.keys: list[str] = []

    @property
    def outermost(self) -> LiveWatch:
        return self.lineage.served.outermost if self.lineage.served else self


class Registry:
    """Watches are held weakly, so one that its host abandons costs nothing."""

    def __init__(
        self, host: str, read_settings: Callable[[], tuple[Settings, tuple[str, ...]]], ask: Ask | None = None
    ) -> None:
        self.host, self.read_settings, self.ask = host, read_settings, ask
        self.can_steer = True
        self.house_rules: Sequence[str] = ()
        self.ledger = Ledger()
        self.conversations = Conversations(self.ledger)
        self._envelopes: Recent[Envelope] = Recent(_RECENT_ENVELOPES)
        self._links: Recent[str] = Recent(_RECENT_ENVELOPES)
        self._at_work: weakref.WeakSet[LiveWatch] = weakref.WeakSet()
        self._by_session: weakref.WeakValueDictionary[str, LiveWatch] = weakref.WeakValueDictionary()
        self._lock = threading.RLock()
        self._next_prune = 0.0

    def lineage_under(self, parent: str) -> Lineage:
        if served := self._by_session.get(parent):
            return Lineage(served.conversation, served.lineage.user, served)
        conversation = self.conversations.get(well_formed(parent))
        return Lineage(conversation, conversation)

    def name(self, watch: LiveWatch, session: str) -> None:
        """From now on, a delegation whose parent is `session` is nested in this one."""
        with self._lock:
            self._by_session[session] = watch

    def unname(self, watch: LiveWatch) -> None:
        """From now on, nothing more is nested in this one."""
        with self._lock:
            for session in [session for session, named in self._by_session.items() if named is watch]:
                del self._by_session[session]

    def enter(self, watch: LiveWatch) -> None:
        with self._lock:
            if watch in self._at_work:
                return
            activity, served = watch.activity, watch.lineage.served
            if served and activity not in served.activity.nested:
                served.activity.nested.append(activity)
            for other in self._at_work:
                if activity not in other.peers:
                    other.peers.append(activity)
                    watch.peers.append(other.activity)
            self._at_work.add(watch)

    def leave(self, watch: LiveWatch) -> None:
        with self._lock:
            self._at_work.discard(watch)

    def find(self, key: str) -> Envelope | None:
        envelope = self._envelopes.get(self._links.get(key) or key)
        if envelope is None:
            with contextlib.suppress(ValueError):
                envelope = self.ledger.envelope(well_formed(key))
        return envelope

    def link(self, watch: LiveWatch, keys: Sequence[str]) -> None:
        for key in keys:
            self._links.put(key, watch.id)
        with contextlib.suppress(LedgerError):
            self.ledger.link(watch.id, keys)

    def _record_the_review(self, watch: LiveWatch, review: Entry) -> None:
        from delegate_verify.lifecycle.reviews import with_the_verdict

        with contextlib.suppress(LedgerError):
            if reviewed := self.ledger.entry(review.summary.review_of or ""):
                reviewed = with_the_verdict(reviewed, review)
                self._envelopes.put(reviewed.summary.id, reviewed.envelope)
                if review.summary.review_verdict == "changes":
                    if author := self._by_session.get(reviewed.summary.id):
                        author.rejection = reviewed.findings[-1].outcome, len(author.activity.events)
                    if watch.enforced:
                        watch.lineage.parent.note(reviewed.envelope, reviewed.goal, None)
                self.ledger.save(reviewed)

    def publish(self, watch: LiveWatch, entry: Entry) -> None:
        self.leave(watch)
        if watch.is_off:
            return
        envelope, settings = entry.envelope, watch.terms.settings
        self._envelopes.put(watch.id, envelope)
        for key in watch.keys:
            self._links.put(key, watch.id)
        if watch.enforced and watch.kind == "delegation":
            watch.lineage.parent.note(envelope, watch.terms.assignment.goal, watch.lineage.retry_of)
        if entry.summary.review_verdict and envelope.status == "success":
            self._record_the_review(watch, entry)
        if settings.otlp_endpoint:
            from delegate_verify.ledger.export import export

            export(entry, settings.otlp_endpoint, watch.outermost.id)
        try:
            self.ledger.save(entry, watch.keys)
        except LedgerError as error:
            _log.warning("%s", error)
            envelope.warnings.append(f"this verdict is not in the ledger: {error}")
            # Again, so that the copy that waits for the ledger is the one that the parent was given.
            with contextlib.suppress(LedgerError):
                self.ledger.save(entry)
            return
        if settings.retention_days and time.time() >= self._next_prune:
            self._next_prune = time.time() + _PRUNE_EVERY_SECONDS
            with contextlib.suppress(LedgerError):
                self.ledger.prune(self.host, settings.retention_days)
