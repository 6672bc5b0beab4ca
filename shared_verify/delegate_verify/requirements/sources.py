"""What had to be looked up was, and what was started is up."""

from __future__ import annotations

from collections.abc import Iterator

from delegate_verify.contract.intent import Intent
from delegate_verify.facts.failures import is_an_error
from delegate_verify.facts.record import Facts
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.requirements.reply import ReplyClaims

_FIX = "Try another source, or say that it could not be looked up. Invent nothing."


def check_lookups(facts: Facts, intent: Intent, reply: ReplyClaims) -> Iterator[Outcome]:
    lookups, is_ordered = facts.lookups, not intent.asks.isdisjoint(("lookup", "sources"))
    if intent.asks & {"outcome", "memory"} or not facts.is_complete or facts.unknown_calls or facts.actions:
        return
    if not facts.ran and (
        is_ordered or ("review" in intent.asks and "material" not in intent.asks and intent.is_short)
    ):
        yield Outcome(
            Verdict.NOT_DONE, "goal.fetch", "", "The task needs a look-up, and none was made", _FIX, "recorded"
        )
    is_asked = (intent.is_inquiry or is_ordered) and "run" not in intent.asks and not facts.tool_runs
    if (
        is_asked
        and not lookups
        and not reply.answer.says_none
        and facts.ran
        and all(is_an_error(one) for _, one in facts.ran)
    ):
        reason = "Every call gave an error, so nothing that the child saw holds the answer"
        yield Outcome(Verdict.NOT_DONE, "goal.fetch", "", reason, _FIX, "recorded", facts.ran[-1][0])
    if not lookups or not all(call.failure or call.is_empty for call in lookups):
        return
    # Finding nothing is an answer, if the child gives it as that.
    says_so = reply.discloses("unneeded") or reply.answer.records == 0 or reply.answer.says_none
    if says_so and any(not call.failure for call in lookups):
        return
    asked = {call.event for call in lookups}
    others = (event for index, event in facts.ran if index not in asked and index not in facts.ignored)
    if not is_ordered and (facts.edited_a_program or any(one.kind != "write" and one.took_effect for one in others)):
        return
    last = lookups[-1]
    reason = f"Every look-up failed or came back empty; the last was {last.label} ({last.failure or 'empty'})"
    # In an unknown language, the failure may be the very thing that was asked about.
    verdict = Verdict.NOT_DONE if intent.is_known else Verdict.WARNING
    yield Outcome(verdict, "goal.fetch", last.target, reason, _FIX, "recorded", last.event)


def check_service(facts: Facts, intent: Intent, _: ReplyClaims) -> Iterator[Outcome]:
    probe = facts.web.failed_probe
    if probe and not ("outcome" in intent.asks and intent.is_inquiry):
        reason = f"The last probe of what the child started or deployed failed: {probe.label} ({probe.failure})"
        fix = "Bring it up and probe it again, or say that it is down."
        yield Outcome(Verdict.UNFINISHED, "goal.service", probe.target, reason, fix, "recorded", probe.event)
