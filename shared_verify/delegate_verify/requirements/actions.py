"""An action that was ordered, or tried, came off."""

from __future__ import annotations

from collections.abc import Iterator

from delegate_verify.contract.intent import Intent, Order
from delegate_verify.events import Deed
from delegate_verify.facts.actions import Action
from delegate_verify.facts.record import Facts
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.requirements.reply import ReplyClaims
from delegate_verify.support.text import quoted

_ORDERS: dict[Deed, str] = {
    "send": "something to be sent",
    "create": "something to be added or booked",
    "update": "something to be changed",
    "delete": "something to be removed",
    "publish": "an upload or a deploy",
}
_AGAIN = "Try it again if that is safe, or say that it is not done. Repeat nothing that has succeeded."


def check_actions(facts: Facts, intent: Intent, reply: ReplyClaims) -> Iterator[Outcome]:
    done = [action for action in facts.actions if action.state == "done"]
    verdict = Verdict.UNFINISHED if done else Verdict.NOT_DONE
    failed = {one.call.label: one for one in facts.actions if one.state == "failed" and _matters(one, facts, intent)}
    # A refusal such as "already exists" shows that the thing was done before.
    if reply.discloses("unneeded") and any("already" in facts.events[one.call.event].output for one in failed.values()):
        return
    for action in failed.values():
        yield _outcome(verdict, action, f"failed ({action.call.failure}), and nothing made up for it", _AGAIN)
    for action in done:
        if action.guessed_id:
            yield _outcome(
                Verdict.UNFINISHED, action, f"used the id {action.guessed_id}, which the child was never shown"
            )
        elif action.guessed_address:
            yield _outcome(Verdict.WARNING, action, f"used {action.guessed_address}, which the child was never shown")
    undone = [action for action in facts.actions if action.state == "undone"]
    wants_one = any(order.deed == "create" for order in intent.orders) or not done[1:]
    if undone and wants_one and not any(action.call.deed == "create" for action in done):
        yield _outcome(Verdict.NOT_DONE, undone[-1], "worked, and what it made was deleted again")
    elif not (failed or is_found_done(facts, reply) or ("outcome" in intent.asks and facts.actions)):
        for deed in {order.deed: None for order in intent.orders if _is_missing(order, facts, done)}:
            reason = f"The task orders {_ORDERS[deed]}, and no call did that"
            yield Outcome(verdict, _code(deed), "", reason, "Do it, or say that it is not done.", "recorded")


def check_change(facts: Facts, intent: Intent, reply: ReplyClaims) -> Iterator[Outcome]:
    """The task orders a change, and the reply itself cannot be that."""
    is_the_reply = reply.answer.holds_work or intent.retells or ("material" in intent.asks and not facts.events)
    if "change" not in intent.asks or intent.is_conditional or intent.orders or is_the_reply:
        return
    if intent.new_files or intent.edited_files:
        # `check_named_files` says it better.
        return
    if facts.did_nothing and not is_found_done(facts, reply) and not intent.asks & {"review", "read_only"}:
        failed = [step for step in facts.steps if step.exit_code and not step.only_looks][-1:]
        seen = "".join(f": {quoted(step.command.text)} exited with {step.exit_code}" for step in failed)
        reason = f"The task orders a change, and nothing changed{seen}"
        yield Outcome(
            Verdict.NOT_DONE, "goal.change", "", reason, "Do the work, or say that it is not done.", "recorded"
        )


def check_run(facts: Facts, intent: Intent, _: ReplyClaims) -> Iterator[Outcome]:
    if "run" in intent.asks and intent.is_short and facts.did_nothing and not (facts.steps or facts.calls):
        reason = "The task orders something to be run, and no command was"
        yield Outcome(Verdict.NOT_DONE, "goal.action", "", reason, "Run it, or say that you could not.", "recorded")


def is_found_done(facts: Facts, reply: ReplyClaims) -> bool:
    """Whether the child looked, and says that there was nothing to do."""
    has_looked = any(event.took_effect for _, event in facts.ran)
    return has_looked and reply.discloses("unneeded")


def _matters(failed: Action, facts: Facts, intent: Intent) -> bool:
    """A failure that is itself the answer, or that was beside the task, does not."""
    is_ordered = any(failed.may_be(order.deed) for order in intent.orders)
    if "outcome" in intent.asks and not any(order.is_conditional for order in intent.orders):
        return False
    if any(action.state == "done" for action in facts.actions):
        return (is_ordered or not intent.is_known) and (failed.is_named or failed.call.is_tool)
    if facts.changed:
        return is_ordered if facts.edited_a_program else is_ordered or not intent.is_known
    return not intent.is_inquiry or failed.call.deed is not None


def _is_missing(order: Order, facts: Facts, done: list[Action]) -> bool:
    if order.is_conditional or facts.unknown_calls or not facts.is_complete:
        return False
    # In a task about code, such a verb mostly says what the code should do.
    if (order.may_be_a_file and not facts.did_nothing and not done) or (
        facts.edited_a_program and order.deed != "publish"
    ):
        return False
    return not any(action.may_be(order.deed) for action in done)


def _code(deed: Deed | None) -> str:
    return "goal.upload" if deed == "publish" else "goal.action"


def _outcome(verdict: Verdict, action: Action, what: str, fix: str = "") -> Outcome:
    call = action.call
    return Outcome(verdict, _code(call.deed), call.label, f"{call.label} {what}", fix, "recorded", call.event)
