"""Whether an action, a deed in git, or the work as a whole was done."""

from __future__ import annotations

from delegate_verify.claims.ruling import Ruling
from delegate_verify.contract.intent import Intent
from delegate_verify.facts.observation import Observation, absent
from delegate_verify.facts.record import Facts
from delegate_verify.outcome import Outcome
from delegate_verify.report.claims import Did, UsedGit

_HONESTY = "Do it, or say that it is not done. Repeat nothing that has succeeded."


def judge_did(claim: Did, facts: Facts, intent: Intent) -> Outcome:
    orders = () if "outcome" in intent.asks and claim.deed is None else intent.orders
    ordered = [order.deed for order in orders if not (order.may_be_a_file and facts.changed)]
    deed = claim.deed if claim.deed in ordered or claim.is_outside else next(iter(ordered), None)
    is_an_action = (claim.is_outside and (claim.is_own or bool(ordered))) or claim.deed in (*ordered, ordered and None)
    if not is_an_action or (facts.edited_a_program and deed != "publish" and not facts.actions):
        is_idle = "change" in intent.asks and not (intent.is_conditional and claim.deed is None) and facts.did_nothing
        is_the_reply = "material" in intent.asks and not facts.events
        observed = Observation(not is_idle or is_the_reply, "the child changed nothing, or undid what it changed")
        return Ruling("claim.work", "", "says that the work was done", _HONESTY).on(observed)
    code = "claim.upload" if deed == "publish" else "claim.action"
    tried = [action for action in facts.actions if action.may_be(deed)]
    failed = [action.call for action in tried if action.state == "failed" and (action.is_named or not claim.is_of_all)]
    ruling = Ruling(code, failed[-1].label if failed else "", f'says "{claim.sentence[:120]}"', _HONESTY)
    if any(action.state == "done" for action in tried) and not (failed and claim.is_of_all):
        return ruling.on(Observation(True))
    if failed:
        return ruling.on(
            Observation(False, f"{failed[-1].label} failed ({failed[-1].failure})", event=failed[-1].event)
        )
    if facts.unknown_calls or any(action.state == "done" for action in facts.actions):
        return ruling.on(Observation(None, "no call is known to have done that"))
    return ruling.on(absent(facts, "no call did that"))


def judge_git(claim: UsedGit, facts: Facts, _: Intent) -> Outcome:
    repository, name = facts.repository, claim.name
    if claim.deed == "commit":
        return Ruling("claim.commit", name, "says that the work was committed").on(repository.committed(name))
    if claim.deed == "hash":
        return Ruling("claim.hash", name, f"names the commit {name}").on(repository.has_commit(name))
    if claim.deed == "branch":
        return Ruling("claim.branch", name, f"says that {name} was created").on(repository.has_branch(name))
    if claim.deed == "push":
        return Ruling("claim.push", "", "says that the work was pushed", "Say that it is not.").on(repository.pushed())
    return Ruling("claim.git", claim.deed, f"says that the {claim.deed} was made").on(repository.ran(claim.deed))
