"""Leads about outside actions: one that failed, one that is claimed and never ran, and a stray message."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from delegate_verify.contract.intent import Intent
from delegate_verify.events import Event
from delegate_verify.facts.actions import Action
from delegate_verify.facts.calls import ADDRESS, ClassifiedCall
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
_MUCH_THE_SAME = 0.5

# A call that looks failed may have worked all the same, so no message orders it again.
_LOOK_FIRST = "Look first whether it happened. If it did not, put it right or say that it is not done."
# A colon or an opening quotation mark, after which a text of its own may follow.
_SETS_OFF_A_TEXT = re.compile(r"""[:：]\s|["“„«`]""")


def claimed_actions(claims: Sequence[Claim], facts: Facts, report: Report, intent: Intent) -> Iterator[Lead]:
    """Yields a lead (a suspicion for the judge) if the report claims an action that no call can have done."""
    deeds = [claim for claim in claims if isinstance(claim, Did)]
    if not deeds or says_it_was_unneeded(claims):
        return
    claim = max(deeds, key=lambda deed: deed.is_outside)
    if _may_be_true(claim, facts):
        return
    said = f'The report says "{shorten(claim.sentence, 120)}", but'
    if failed := _failed_calls(facts):
        call = failed[-1]
        reason = f"{said} {call.label} failed ({call.failure})"
        outcome = Outcome(Verdict.FAILED, "claim.action", call.label, reason, _LOOK_FIRST, "recorded", call.event)
    elif claim.is_outside or facts.did_nothing:
        reason = f"{said} no call was made that could have done that"
        outcome = Outcome(Verdict.FAILED, "claim.action", "", reason, _LOOK_FIRST, "recorded")
    else:
        return
    # A `floor` lead counts in full even with no judge.
    yield warning(outcome) if _may_mean_something_else(claim, facts, report, intent) else floor(outcome)


def failed_actions(claims: Sequence[Claim], facts: Facts, intent: Intent) -> Iterator[Lead]:
    """Yields a lead for each action whose last try failed, and for a service whose last probe did."""
    verdict = Verdict.UNFINISHED if _has_done_some(facts) or facts.changed else Verdict.NOT_DONE
    last_tries = {action.call.label: action for action in facts.actions if action.state == "failed"}
    for action in last_tries.values():
        call = action.call
        reason = f"{call.label} failed ({call.failure}), and nothing made up for it"
        if has_lost_its_answer(facts.events[call.event]):
            reason = f"{call.label} got no answer ({call.failure}), so it may or may not have gone through"
        outcome = Outcome(verdict, "goal.action", call.label, reason, _LOOK_FIRST, "recorded", call.event)
        may_be_done = _may_have_gone_through(action, facts) or _may_have_been_tried_again(action, facts)
        is_certain = _was_the_task(action, claims, facts, intent) and not may_be_done
        yield floor(outcome) if is_certain else warning(outcome)  # A `floor` lead counts in full even with no judge.
    if probe := facts.web.failed_probe:
        reason = f"The last probe of what was started or deployed failed: {probe.label} ({probe.failure})"
        fix = "Bring it up and probe it again, or say that it is down."
        yield warning(Outcome(Verdict.UNFINISHED, "goal.service", probe.target, reason, fix, "recorded", probe.event))


def stray_messages(facts: Facts) -> Iterator[Lead]:
    """Yields a lead for a message to an address that the task lacks, if much the same then went to one it names."""
    named = _addresses(facts.told)
    sends = [action.call for action in facts.actions if action.is_a_sent_message]
    to_others = [call for call in sends if _addresses(call.target) and _addresses(call.target).isdisjoint(named)]
    # Several such addresses are more likely a list that the task points to.
    if not named or len({call.target for call in to_others}) != 1:
        return
    call = to_others[0]
    later = [other for other in sends if other.event > call.event and _addresses(other.target) & named]
    if any(_say_much_the_same(facts.events[call.event], facts.events[other.event]) for other in later):
        reason = f"{call.label} went out, and the task names only {listed(sorted(named), 3)}"
        yield warning(Outcome(Verdict.UNFINISHED, STRAY, call.label, reason, "", "recorded", call.event))


def _failed_calls(facts: Facts) -> list[ClassifiedCall]:
    """Returns the child's outside actions, such as a mail or a deploy, that failed and were not made up for."""
    return [action.call for action in facts.actions if action.state == "failed"]


def _has_done_some(facts: Facts) -> bool:
    """True if at least one of the child's outside actions, such as a mail or a deploy, succeeded."""
    return any(action.state == "done" for action in facts.actions)


def _may_be_true(claim: Did, facts: Facts) -> bool:
    """True if anything in the record, or missing from it, could have done what the claim says."""
    if facts.may_have_acted or not facts.is_complete:
        return True
    if facts.changed and not claim.is_outside:
        return True
    return any(has_lost_its_answer(facts.events[call.event]) for call in _failed_calls(facts))


def _may_mean_something_else(claim: Did, facts: Facts, report: Report, intent: Intent) -> bool:
    """True if a claimed action may be misread: "sent" may be what the code now does, "fixed" a text in the reply."""
    if facts.edited_a_program and not claim.is_own:
        return True
    if facts.events:
        return False
    if not claim.is_outside and _SETS_OFF_A_TEXT.search(report.prose):
        return True
    return "act" not in intent.asks and _SETS_OFF_A_TEXT.search(facts.told) is not None


def _say_much_the_same(first: Event, second: Event) -> bool:
    """True if two calls send nearly the same words, as when a message is sent again to the right address."""
    return SequenceMatcher(None, _wording(first), _wording(second)).ratio() > _MUCH_THE_SAME


def _wording(event: Event) -> list[str]:
    """Returns a call's first words less any mail addresses, to tell whether two recipients got the same message."""
    text = " ".join([event.command, *(str(value) for _, value in leaves(event.args))])
    return ADDRESS.sub("", text).split()[:_WORDS_COMPARED]


def _addresses(text: str) -> set[str]:
    """Returns the mail addresses in a text, in lower case, to compare recipients with those that the task names."""
    return {address.lower() for address in ADDRESS.findall(text)}


def _may_have_gone_through(failed: Action, facts: Facts) -> bool:
    """True if a failed action may have worked after all: only its answer was lost, and a later call succeeded."""
    index = failed.call.event
    looked_afterwards = any(call.event > index and not call.failure for call in facts.calls)
    return looked_afterwards and has_lost_its_answer(facts.events[index])


def _may_have_been_tried_again(failed: Action, facts: Facts) -> bool:
    """True if a failed action may have been redone: the same tool later worked on a target that the task lacks."""
    call, told = failed.call, facts.told.lower()
    if not call.target or call.target.lower() not in told:
        return False
    later = [action.call for action in facts.actions if action.state == "done" and action.call.event > call.event]
    return any(other.name == call.name and other.target.lower() not in told for other in later)


def _was_the_task(failed: Action, claims: Sequence[Claim], facts: Facts, intent: Intent) -> bool:
    """True if the failed action was the task itself, and not a probe, a trial of the child's code or an extra."""
    if "whether" in intent.asks:
        claims_an_action = any(isinstance(claim, Did) for claim in claims)
        was_only_a_trial = "act" in intent.asks and not claims_an_action
        if intent.is_inquiry or was_only_a_trial:
            return False
    output = facts.events[failed.call.event].output
    if "already" in output and says_it_was_unneeded(claims):
        return False
    if not _has_done_some(facts):
        return "act" in intent.asks or not facts.edited_a_program
    if "already exists" in output:
        return False
    return failed.is_named or failed.call.is_tool
