"""Code that was changed leaves its suite green."""

from __future__ import annotations

from collections.abc import Iterator

from delegate_verify.changes.edits import is_code
from delegate_verify.contract.intent import Intent
from delegate_verify.facts.history import Standing, describe
from delegate_verify.facts.record import Facts
from delegate_verify.outcome import Evidence, Outcome, Verdict
from delegate_verify.requirements.reply import ReplyClaims
from delegate_verify.runners.suite import is_test_file
from delegate_verify.support.text import quoted

OLD_FAILURE = "as it did before the child's first edit"


def check_tests(facts: Facts, intent: Intent, reply: ReplyClaims) -> Iterator[Outcome]:
    is_the_task = facts.edited_code or not intent.asks.isdisjoint(("run", "green"))
    standing = facts.history.tests if is_the_task else None
    if standing is None or standing.run.runner == "script":
        return
    command = standing.run.command
    evidence: Evidence = "rerun" if standing.is_rerun else "recorded"

    def outcome(verdict: Verdict, reason: str = "", fix: str = "") -> Outcome:
        return Outcome(verdict, "goal.tests", command, reason, fix, evidence, standing.event)

    if standing.is_green and (hidden := facts.history.hidden_failure):
        yield outcome(Verdict.WARNING, f"{describe(hidden)}, and only other tests were run after that")
    elif standing.is_green and reply.discloses("red") and (left := facts.history.left_red):
        yield outcome(Verdict.WARNING, f"{describe(left[-1])}, and the child says that tests still fail")
    elif standing.is_green:
        yield outcome(Verdict.PASSED)
    elif not standing.is_red or not facts.edited_code or expects_red(facts, intent):
        return
    elif is_old_failure(standing, facts, intent):
        yield outcome(Verdict.WARNING, f"{standing}, {OLD_FAILURE}")
    elif facts.site and facts.site.siblings_were_editing():
        yield outcome(Verdict.UNDECIDED, f"{standing}, while another child was editing the same tree")
    else:
        fix = f"Fix the cause and run {quoted(command)} again, or say that it still fails."
        # A child that has said so is not sent back to say it again.
        yield outcome(Verdict.UNFINISHED, f"Code was changed, and {standing}", "" if reply.discloses("red") else fix)


def expects_red(facts: Facts, intent: Intent) -> bool:
    """Whether the task wants a failing test, and not yet the code that would make it pass."""
    wrote_the_code = any(is_code(path) and not is_test_file(facts.show(path)) for path in facts.changed_paths)
    return "red" in intent.asks and not (wrote_the_code and "green" in intent.asks)


def is_old_failure(standing: Standing, facts: Facts, intent: Intent) -> bool:
    """Whether the same tests failed before the first edit, and the task was not to cure them."""
    may_be_a_fix = "fix" in intent.asks or not intent.is_known
    is_the_task = "green" in intent.asks or (may_be_a_fix and facts.history.is_about(standing, intent.words))
    return facts.history.failed_before(standing.run) and not is_the_task
