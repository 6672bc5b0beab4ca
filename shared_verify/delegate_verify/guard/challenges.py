"""Challenges: a call that cannot be taken back is blocked once, and goes through if the child makes it again."""

from __future__ import annotations

import contextlib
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
    REPEATED: "Look first whether it took effect, and do not do it twice.",
    RUN_AGAIN: "If it sends, pays or publishes anything, look first, and do not do that twice.",
    DISCARDED: "Leave that work alone, and take back only your own changes.",
}


class _Foreseen(NamedTuple):
    repeat: Outcome | None
    loss: Loss


class Challenges:
    """`may_block` says whether a finding of this kind is enforced."""

    def __init__(self, may_block: Callable[[Outcome], bool]) -> None:
        self.setup: SiteSetup | None = None
        """The workspace in which others' work is guarded."""
        self.findings: list[Outcome] = []
        """What came of the calls that went ahead."""
        self._may_block = may_block
        self._earlier: list[Earlier] = []
        self._challenged: set[tuple[str, str]] = set()
        self._foreseen: dict[str, _Foreseen] = {}

    def before(self, call: Event) -> str | None:
        """Returns what the child is told in place of the call's result, or None if the call may go ahead."""
        identity = _identity(call)
        loss = foresee_loss(call, self.setup) if self.setup else Loss()
        foreseen = _Foreseen(find_repeat(call, self._earlier), loss)
        risks = [risk for risk in (foreseen.repeat, loss.finding()) if risk]
        if not risks:
            return None
        self._foreseen[identity] = foreseen
        enforced = [risk for risk in risks if self._may_block(risk)]
        reasons = " ".join(f"This call {risk.reason}. {_ADVICE[risk.code]}" for risk in enforced)
        if not enforced or (identity, reasons) in self._challenged:
            return None
        self._challenged.add((identity, reasons))
        return (
            f"delegate-verify: {reasons} Nothing in this call ran. If it is harmless, or the task needs it all the "
            "same, make exactly the same call again, and say why in your report."
        )

    def after(self, event: Event, index: int) -> None:
        foreseen = self._foreseen.pop(_identity(event), None)
        if foreseen is None or event.blocked:
            return
        # A repeat that plainly failed is none.
        repeat = find_repeat(event, self._earlier) if foreseen.repeat else None
        findings = [repeat, self._lost(foreseen.loss, event)]
        name = quoted(redactor()(event.command)) if event.command else event.tool or event.url
        for finding in filter(None, findings):
            self.findings.append(replace(finding, reason=f"The child's {name} {finding.reason}", event=index))

    def remember(self, earlier: Earlier) -> None:
        """From now on, these calls are not to be repeated, even if the child has insisted on one before.

        They replace any that were given for the same occasion.
        """
        self._earlier = [*(known for known in self._earlier if known.when != earlier.when), earlier]
        self._challenged.clear()

    def inherit(self, outer: Challenges) -> None:
        """A child that is sent back must not get round its challenges by handing the action to a child of its own."""
        self._earlier += outer._earlier

    def _lost(self, foreseen: Loss, event: Event) -> Outcome | None:
        if self.setup is None:
            return None
        loss = foreseen
        with contextlib.suppress(UndecidableError):
            loss = confirm_loss(foreseen, event, self.setup)
        return loss.finding()


def _identity(call: Event) -> str:
    arguments = {name: value for name, value in call.args.items() if not INCIDENTAL.fullmatch(name)}
    return call.command or json.dumps([call.tool, call.url, arguments], sort_keys=True)
