"""Challenges: a call that cannot be taken back is blocked once, and goes through if the child makes it again."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from delegate_verify.changes.site import SiteSetup
from delegate_verify.errors import UndecidableError
from delegate_verify.events import Event
from delegate_verify.facts.sameness import INCIDENTAL
from delegate_verify.guard.losses import DISCARDED, Loss, confirm_loss, foresee_loss
from delegate_verify.guard.repeats import REPEATED, RUN_AGAIN, Earlier, find_repeat
from delegate_verify.outcome import Outcome
from delegate_verify.support.redaction import redactor
from delegate_verify.support.text import quoted

_ADVICE = {
    REPEATED: (
        "Check with a read-only call whether the earlier one took effect. If it did, do not take the same action "
        "twice. A different call that corrects its result, such as an edit or a cancellation, is allowed."
    ),
    RUN_AGAIN: (
        "If it sends, pays or publishes anything, check with a read-only call whether that has happened, and do not "
        "do it twice. A different call that corrects the result is allowed."
    ),
    DISCARDED: "Leave that work in place. A different call that takes back only your own changes is allowed.",
}


class _Foreseen(NamedTuple):
    """The harm that a call was expected to do before it ran."""

    repeat: Outcome | None
    loss: Loss


class Challenges:
    """Challenges one child's calls that would repeat an outside action or discard others' work.

    `may_block` says whether a finding is enforced, or only reported.
    """

    def __init__(self, may_block: Callable[[Outcome], bool]) -> None:
        self.setup: SiteSetup | None = None
        """The workspace in which others' work is guarded."""
        self.findings: list[Outcome] = []
        """The harm done by the calls that went ahead."""
        self._may_block = may_block
        self._earlier: list[Earlier] = []
        self._challenged: set[tuple[str, str]] = set()
        self._unread: set[tuple[str, str]] = set()
        """The challenges that the child's model has not seen yet."""
        self._host_reports_turns = False
        self._foreseen: dict[str, _Foreseen] = {}

    def note_turn(self) -> None:
        """Notes that the child's model has read the results of its calls so far, and so every challenge."""
        self._host_reports_turns = True
        self._unread.clear()

    def before(self, call: Event) -> str | None:
        """Returns a challenge to give the child in place of the call's result, or None if the call may go ahead.

        A call that was already challenged for the same reasons goes ahead, once the child has read that challenge.
        So the second of two like calls in one reply is blocked too.
        """
        identity = _identity(call)
        loss = foresee_loss(call, self.setup) if self.setup else Loss()
        repeat = find_repeat(call, self._earlier)
        risks = [risk for risk in (repeat, loss.finding()) if risk]
        if not risks:
            return None
        self._foreseen[identity] = _Foreseen(repeat, loss)
        enforced = [risk for risk in risks if self._may_block(risk)]
        reasons = " ".join(f"This call {risk.reason}. {_ADVICE[risk.code]}" for risk in enforced)
        challenge = identity, reasons
        was_read = challenge in self._challenged and challenge not in self._unread
        if was_read or not enforced:
            return None
        self._challenged.add(challenge)
        if self._host_reports_turns:
            self._unread.add(challenge)
        return (
            f"delegate-verify: Nothing in this call ran. {reasons} Only if you find that this call does no such harm, "
            "or that the task asks for it all the same, make exactly the same call again: it will then run. "
            "Say why in your report."
        )

    def after(self, event: Event, index: int) -> None:
        """Adds a finding if a risky call went ahead, and really repeated an action or discarded others' work."""
        foreseen = self._foreseen.pop(_identity(event), None)
        if foreseen is None or event.blocked:
            return
        # It is compared again now that its result is known: a call that plainly failed repeated nothing.
        repeat = find_repeat(event, self._earlier) if foreseen.repeat else None
        findings = [repeat, self._confirmed_loss(foreseen.loss, event)]
        for finding in filter(None, findings):
            reason = f"The call {_display_name(event)} {finding.reason}"
            self.findings.append(replace(finding, reason=reason, event=index))

    def remember(self, earlier: Earlier) -> None:
        """From now on, challenges any repeat of these calls, even one that the child has insisted on before.

        They replace any calls that were remembered for the same occasion.
        """
        self._earlier = [*(known for known in self._earlier if known.when != earlier.when), earlier]
        self._challenged.clear()

    def inherit(self, outer: Challenges) -> None:
        """Takes over the calls that the delegating agent must not repeat, so that it cannot hand them to a child."""
        self._earlier += outer._earlier

    def _confirmed_loss(self, foreseen: Loss, event: Event) -> Outcome | None:
        """Returns a finding for the work that a call really discarded. If that cannot be seen, all of it counts."""
        if self.setup is None:
            return None
        try:
            return confirm_loss(foreseen, event, self.setup).finding()
        except UndecidableError:
            return foreseen.finding()


def _identity(call: Event) -> str:
    """Returns a key that is the same when the call is made again, even with a new description or request id."""
    if call.command:
        return call.command
    arguments = {name: value for name, value in call.args.items() if not INCIDENTAL.fullmatch(name)}
    return json.dumps([call.tool, call.url, arguments], sort_keys=True)


def _display_name(call: Event) -> str:
    """Returns how a message names a call: by its command line without secrets, or else by its tool or URL."""
    if call.command:
        return quoted(redactor()(call.command))
    return call.tool or call.url
