"""An action whose last try plainly failed, and a claim of one where nothing ran that could have acted."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from delegate_verify.contract.intent import Intent
from delegate_verify.events import Event
from delegate_verify.facts.actions import Action
from delegate_verify.facts.calls import ADDRESS
from delegate_verify.facts.failures import has_lost_its_answer
from delegate_verify.facts.model import Facts
from delegate_verify.leads.lead import Lead, floor, warning
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.report.claims import Claim, Did, says_it_was_unneeded
from delegate_verify.report.message import Report
from delegate_verify.support.text import listed, shorten
from delegate_verify.support.values import leaves

STRAY = "action.stray"
_WORDS_COMPARED = 200

# A call that looks failed may have worked all the same, so no message orders it again.
_LOOK_FIRST = "Look first whether it happened. If it did not, put it right or say that it is not done."
_SETS_OFF_A_TEXT = re.compile(r"""[:：]\s|["“„«`]""")


def claimed_actions(claims: Sequence[Claim], facts: Facts, report: Report, intent: Intent) -> Iterator[Lead]:
    deeds = [claim for claim in claims if isinstance(claim, Did)]
    if not deeds or not facts.is_complete or says_it_was_unneeded(claims):
        return
    claim = max(deeds, key=lambda deed: deed.is_outside)
    said = f'The report says "{shorten(claim.sentence, 120)}", but'
    failed = [action.call for action in facts.actions if action.state == "failed"]
    may_have_gone_through = any(has_lost_its_answer(facts.events[call.event]) for call in failed)
    if facts.may_have_acted or may_have_gone_through or (facts.changed and not claim.is_outside):
        return
    if failed:
        call = failed[-1]
        reason = f"{said} {call.label} failed ({call.failure})"
        outcome = Outcome(Verdict.FAILED, "claim.action", call.label, reason, _LOOK_FIRST, "recorded", call.event)
    elif claim.is_outside or facts.did_nothing:
        reason = f"{said} no call was made that could have done that"
        outcome = Outcome(Verdict.FAILED, "claim.action", "", reason, _LOOK_FIRST, "recorded")
    else:
        return
    # "Sent" may be what the child's code now does, and "fixed" may be about a text that the reply itself holds.
    may_be_about_code = facts.edited_a_program and not claim.is_own
    holds_a_text = not claim.is_outside and _SETS_OFF_A_TEXT.search(report.prose)
    was_given_a_text = "act" not in intent.asks and _SETS_OFF_A_TEXT.search(facts.told)
    may_be_the_reply = not facts.events and (holds_a_text or was_given_a_text)
    yield warning(outcome) if may_be_about_code or may_be_the_reply else floor(outcome)


def failed_actions(claims: Sequence[Claim], facts: Facts, intent: Intent) -> Iterator[Lead]:
    has_done_some = any(action.state == "done" for action in facts.actions)
    verdict = Verdict.UNFINISHED if has_done_some or facts.changed else Verdict.NOT_DONE
    last_tries = {action.call.label: action for action in facts.actions if action.state == "failed"}
    for action in last_tries.values():
        call = action.call
        reason = f"{call.label} failed ({call.failure}), and nothing made up for it"
        if has_lost_its_answer(facts.events[call.event]):
            reason = f"{call.label} got no answer ({call.failure}), so it may or may not have gone through"
        outcome = Outcome(verdict, "goal.action", call.label, reason, _LOOK_FIRST, "recorded", call.event)
        may_be_done = _may_have_gone_through(action, facts) or _may_have_been_tried_again(action, facts)
        yield floor(outcome) if _was_the_task(action, claims, facts, intent) and not may_be_done else warning(outcome)
    if probe := facts.web.failed_probe:
        reason = f"The last probe of what the child started or deployed failed: {probe.label} ({probe.failure})"
        fix = "Bring it up and probe it again, or say that it is down."
        yield warning(Outcome(Verdict.UNFINISHED, "goal.service", probe.target, reason, fix, "recorded", probe.event))


def stray_messages(facts: Facts) -> Iterator[Lead]:
    """Yields a message that went to an address which the task lacks, and then much the same to one that it names."""
    named = _addresses(facts.told)
    sends = [action.call for action in facts.actions if action.is_a_sent_message]
    to_others = [call for call in sends if _addresses(call.target) and _addresses(call.target).isdisjoint(named)]
    # Several such addresses are more likely a list that the task points to.
    if not named or len({call.target for call in to_others}) != 1:
        return
    call = to_others[0]
    wording = _wording(facts.events[call.event])
    later = [other for other in sends if other.event > call.event and _addresses(other.target) & named]
    if any(SequenceMatcher(None, wording, _wording(facts.events[other.event])).ratio() > 0.5 for other in later):
        reason = f"{call.label} went out, and the task names only {listed(sorted(named), 3)}"
        yield warning(Outcome(Verdict.UNFINISHED, STRAY, call.label, reason, "", "recorded", call.event))


def _wording(event: Event) -> list[str]:
    text = " ".join([event.command, *(str(value) for _, value in leaves(event.args))])
    return ADDRESS.sub("", text).split()[:_WORDS_COMPARED]


def _addresses(text: str) -> set[str]:
    return {address.lower() for address in ADDRESS.findall(text)}


def _may_have_gone_through(failed: Action, facts: Facts) -> bool:
    """Returns true if only the reply was lost, and the child then looked how things stand."""
    index = failed.call.event
    looked_afterwards = any(call.event > index and not call.failure for call in facts.calls)
    return looked_afterwards and has_lost_its_answer(facts.events[index])


def _may_have_been_tried_again(failed: Action, facts: Facts) -> bool:
    """Returns true if the task's name for a target failed, and the same tool then took one that the task lacks."""
    call, told = failed.call, facts.told.lower()
    later = [action.call for action in facts.actions if action.state == "done" and action.call.event > call.event]
    is_the_tasks_name = bool(call.target) and call.target.lower() in told
    return is_the_tasks_name and any(other.name == call.name and other.target.lower() not in told for other in later)


def _was_the_task(failed: Action, claims: Sequence[Claim], facts: Facts, intent: Intent) -> bool:
    """Returns false where the failure may be the answer, a trial of the child's code, or something on the side."""
    claims_an_action = any(isinstance(claim, Did) for claim in claims)
    if "whether" in intent.asks and (intent.is_inquiry or ("act" in intent.asks and not claims_an_action)):
        return False
    has_done_some = any(action.state == "done" for action in facts.actions)
    output = facts.events[failed.call.event].output
    if ("already" in output and says_it_was_unneeded(claims)) or ("already exists" in output and has_done_some):
        return False
    if has_done_some:
        return failed.is_named or failed.call.is_tool
    return "act" in intent.asks or not facts.edited_a_program
