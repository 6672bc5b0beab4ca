"""What the user has said in one conversation. The rules are stored; the messages stay in memory."""

from __future__ import annotations

import hashlib
import re
import threading
from collections import Counter, deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from delegate_verify import limits
from delegate_verify.contract.draft import THE_USER, TYPED, Block, Rule
from delegate_verify.errors import InputError
from delegate_verify.judge.drafting.answer import Drafted
from delegate_verify.judge.messages import ELISION, Message
from delegate_verify.support.text import cut_middle

_LATEST_MESSAGES = 3


class Heard:
    """The user's messages that wait for a draft to read them, and the rules that drafts have found so far."""

    def __init__(self, conversation_id: str = "") -> None:
        self.rules: list[Rule] = []
        self.unread: deque[Message] = deque(maxlen=limits.USER_MESSAGES)
        """The messages that no draft has read."""
        self.latest: deque[Message] = deque(maxlen=_LATEST_MESSAGES)
        self._salt = conversation_id
        self._messages_noted = self._read_up_to = 0
        self._is_second_reading = False
        self._read_digests: deque[str] = deque(maxlen=limits.USER_MESSAGES)
        self._lock = threading.RLock()

    @property
    def is_empty(self) -> bool:
        """True if there is no rule and no message was ever noted, so that there is nothing to store."""
        return not (self.rules or self._messages_noted)

    def note(self, text: str) -> None:
        """Keeps one message of the user's for the next draft."""
        if not text.strip():
            return
        with self._lock:
            self._messages_noted += 1
            message = Message(self._messages_noted, _trimmed(text))
            self.unread.append(message)
            self.latest.append(message)

    def note_earlier(self, texts: Iterable[str]) -> None:
        """After a restart, queues the transcript's messages that no draft has read. Does nothing if one was noted."""
        with self._lock:
            if self.latest:
                return
            already_read = Counter(self._read_digests)
            earlier = list(texts)
            if len(self._read_digests) == self._read_digests.maxlen:
                # The oldest were read too, and their digests are forgotten.
                earlier = earlier[-limits.USER_MESSAGES :]
            for text in earlier:
                digest = self._digest(_trimmed(text))
                already_read[digest] -= 1
                if already_read[digest] < 0:
                    self.note(text)

    def snapshot(self) -> tuple[list[Message], list[Message], list[Rule]]:
        """Returns the unread messages, the latest ones and the rules, as of one moment, for a draft to work from."""
        with self._lock:
            return list(self.unread), list(self.latest), list(self.rules)

    def take_in(self, read: Sequence[Message], drafted: Drafted) -> list[Rule]:
        """Updates the rules with what a draft found in the messages that it `read`, and marks those as read.

        Other drafts may have ended meanwhile, having read more or fewer messages. Returns the rules that had to go to
        make room.
        """
        last_number = max((message.number for message in read), default=0)
        with self._lock:
            ended = {rule.quote for rule in drafted.ended}
            self.rules = [rule for rule in self.rules if rule.quote not in ended]
            has_missed_a_rule = any(not any(map(rule.is_like, drafted.rules)) for rule in self.rules)
            for rule in drafted.rules:
                # A draft that has read further may have seen the rule lifted.
                self._add(rule, may_be_new=rule in drafted.new_rules and last_number >= self._read_up_to)
            surplus = _over_the_limit(self.rules)
            self.rules = [rule for rule in self.rules if rule not in surplus]
            # These messages may lift a rule that the draft did not know of, or hold one that it misquoted.
            if (has_missed_a_rule or drafted.has_misquoted) and not self._is_second_reading:
                self._is_second_reading = True
            else:
                self._mark_as_read(last_number)
        return surplus

    def add_typed(self, text: str) -> None:
        """Adds a rule from `/verify rule`, or raises `InputError` if there are too many."""
        with self._lock:
            others = [rule for rule in self.rules if rule.quote != text]
            if len(others) >= limits.CHAT_RULES:
                raise InputError(f"there are {limits.CHAT_RULES} rules already; /verify rules drop N drops one")
            self.rules = [*others, Rule(text, TYPED, first_message=self._messages_noted + 1)]

    def drop(self, rule: Rule) -> None:
        """Drops a rule, and cuts its words from the messages, or a draft or the judge would find it there again."""

        def without_it(messages: deque[Message]) -> deque[Message]:
            """Returns the messages with the dropped rule's words cut out."""
            kept = (Message(number, _cut_out(rule.quote, text)) for number, text in messages)
            return deque(kept, messages.maxlen)

        with self._lock:
            self.rules = [other for other in self.rules if other.quote != rule.quote]
            self.unread, self.latest = without_it(self.unread), without_it(self.latest)

    def clear(self) -> None:
        """Drops every rule, also those in messages that are yet to be read."""
        with self._lock:
            # One past the last, so that a draft under way adds nothing.
            self._mark_as_read(self._messages_noted + 1)
            self.latest = deque((Message(number, "") for number, _ in self.latest), _LATEST_MESSAGES)
            self.rules = []

    def as_state(self) -> dict[str, Any]:
        """Returns what is stored, as JSON data. Typed rules are listed apart, since they outlast the retention."""
        with self._lock:
            rules = [
                {"quote": rule.quote, "source": rule.source, "blocks": rule.blocks, "first": rule.first_message}
                for rule in self.rules
            ]
            typed = [rule.quote for rule in self.rules if rule.source == TYPED]
            return {
                "rules": typed,
                "heard": {"rules": rules, "count": self._messages_noted, "read": list(self._read_digests)},
            }

    def load(self, state: Mapping[str, Any]) -> None:
        """Restores what `as_state` gave. After the retention has run out, only the typed rules are left."""
        heard = state.get("heard")
        if not heard:
            self.rules = [Rule(str(text), TYPED) for text in state.get("rules", [])]
            return
        self._messages_noted = int(heard["count"])
        self._read_digests.extend(heard["read"])
        self.rules = [
            Rule(rule["quote"], rule["source"], tuple(Block(*block) for block in rule["blocks"]), rule["first"])
            for rule in heard["rules"]
        ]

    def _add(self, rule: Rule, *, may_be_new: bool) -> None:
        """Merges a rule's blocks into a like rule that is already held, or else adds the rule if it `may_be_new`."""
        for place, held in enumerate(self.rules):
            if held.is_like(rule):
                self.rules[place] = held.with_blocks(rule.blocks)
                return
        if may_be_new:
            self.rules.append(rule)

    def _mark_as_read(self, last_number: int) -> None:
        """Takes the messages up to that number out of the unread ones, and keeps their digests."""
        while self.unread and self.unread[0].number <= last_number:
            self._read_digests.append(self._digest(self.unread.popleft().text))
        self._read_up_to, self._is_second_reading = max(self._read_up_to, last_number), False

    def _digest(self, text: str) -> str:
        """Returns a short hash of a message, stored in place of its text so that no restart has it read again."""
        return hashlib.sha256(f"{self._salt}\0{' '.join(text.split())}".encode()).hexdigest()[:6]


def _trimmed(text: str) -> str:
    """Returns a user's message as it is kept for drafts: stripped, and with its middle cut out if it is too long."""
    return cut_middle(text.strip().replace("\r\n", "\n"), limits.USER_MESSAGE_CHARS)


def _cut_out(quote: str, text: str) -> str:
    """Returns a message without the words of a rule that the user dropped, so that no model finds the rule again."""
    for passage in ELISION.split(quote):
        text = re.sub(r"\s+".join(map(re.escape, passage.split())), "", text)
    return text


def _over_the_limit(rules: list[Rule]) -> list[Rule]:
    """Returns the rules to drop when there are too many: the oldest picked up from chat, non-blocking ones first."""
    picked_up = sorted((rule for rule in rules if rule.source == THE_USER), key=lambda rule: bool(rule.blocks))
    return picked_up[: max(len(rules) - limits.CHAT_RULES, 0)]
