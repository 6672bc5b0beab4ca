"""What all of a host's delegations share: who is at work beside whom, and how each has gone."""

from __future__ import annotations

import contextlib
import logging
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from delegate_verify.changes.call_log import CallLog
from delegate_verify.contract.settings import Settings
from delegate_verify.envelope.model import Envelope
from delegate_verify.judge.question import Ask
from delegate_verify.ledger.database import LedgerError
from delegate_verify.ledger.entry import Entry
from delegate_verify.ledger.store import Ledger
from delegate_verify.lifecycle.conversations import Conversations
from delegate_verify.support.recent import Recent
from delegate_verify.support.text import well_formed

_log = logging.getLogger("delegate_verify")
_RECENT_ENVELOPES = 256
_PRUNE_EVERY_SECONDS = 3_600

Member = TypeVar("Member")


class Registry(Generic[Member]):
    """Its members are the delegations. It holds them weakly, so that one which the host abandons costs nothing."""

    def __init__(
        self,
        host: str,
        read_settings: Callable[[], tuple[Settings, tuple[str, ...]]],
        ask: Ask | None,
        *,
        can_steer: bool,
        house_rules: Sequence[str],
        unchecked: Sequence[str],
    ) -> None:
        self.host, self.read_settings, self.ask = host, read_settings, ask
        self.can_steer, self.house_rules, self.unchecked = can_steer, house_rules, unchecked
        self.ledger = Ledger()
        self.conversations = Conversations(self.ledger, host)
        self._envelopes: Recent[Envelope] = Recent(_RECENT_ENVELOPES)
        self._links: Recent[str] = Recent(_RECENT_ENVELOPES)
        self._at_work: weakref.WeakKeyDictionary[Member, tuple[CallLog, list[CallLog]]] = weakref.WeakKeyDictionary()
        self._by_name: weakref.WeakValueDictionary[str, Member] = weakref.WeakValueDictionary()
        self._lock = threading.RLock()
        self._next_prune = 0.0

    def name(self, member: Member, name: str) -> None:
        """Gives a member an id or a session's name. A delegation whose parent has that name is nested in the member."""
        with self._lock:
            self._by_name[name] = member

    def unname(self, member: Member) -> None:
        """Drops all of a member's names, so that nothing more is nested in it."""
        with self._lock:
            for name in [name for name, named in self._by_name.items() if named is member]:
                del self._by_name[name]

    def named(self, name: str) -> Member | None:
        """Returns the live delegation with that id or session name, if there is one."""
        return self._by_name.get(name)

    def enter(self, member: Member, log: CallLog, peers: list[CallLog]) -> None:
        """Notes that a member is at work. `peers` is kept filled with the logs of those that work beside it."""
        with self._lock:
            if member in self._at_work:
                return
            for other_log, other_peers in self._at_work.values():
                if log not in other_peers:
                    other_peers.append(log)
                    peers.append(other_log)
            self._at_work[member] = log, peers

    def leave(self, member: Member) -> None:
        """Notes that a delegation is no longer at work, so that later ones do not count it as a peer."""
        with self._lock:
            self._at_work.pop(member, None)

    def is_at_work(self, name: str) -> bool:
        """True if the delegation with that id is still running in this process, so that its journal is no crash's."""
        with self._lock:
            member = self.named(name)
            return member is not None and member in self._at_work

    def find(self, key: str) -> Envelope | None:
        """Returns the envelope for a delegation's id or a linked key, from memory or else from the ledger."""
        envelope = self._envelopes.get(self._links.get(key) or key)
        if envelope is None:
            with contextlib.suppress(ValueError):
                envelope = self.ledger.envelope(well_formed(key))
        return envelope

    def link(self, delegation_id: str, keys: Sequence[str]) -> None:
        """Makes each key lead to the delegation, in memory and in the ledger."""
        for key in keys:
            self._links.put(key, delegation_id)
        with contextlib.suppress(LedgerError):
            self.ledger.link(delegation_id, keys)

    def store(self, entry: Entry, keys: Sequence[str] = (), retention_days: int = 0) -> None:
        """Saves a verdict, and prunes old rows now and then. If the ledger cannot take it, its envelope says so."""
        envelope = entry.envelope
        self._envelopes.put(envelope.id, envelope)
        for key in keys:
            self._links.put(key, envelope.id)
        try:
            self.ledger.save(entry, keys)
        except LedgerError as error:
            _log.warning("%s", error)
            envelope.warnings.append(f"this verdict is not in the ledger: {error}")
            # Again, so that the copy that waits for the ledger is the one that the parent was given.
            with contextlib.suppress(LedgerError):
                self.ledger.save(entry)
            return
        if retention_days and time.time() >= self._next_prune:
            self._next_prune = time.time() + _PRUNE_EVERY_SECONDS
            with contextlib.suppress(LedgerError):
                self.ledger.prune(self.host, retention_days)
