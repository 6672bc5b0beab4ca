"""The branch, the commit and the push that a task orders were made."""

from __future__ import annotations

from collections.abc import Iterator

from delegate_verify.contract.intent import Intent
from delegate_verify.facts.record import Facts
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.requirements.reply import ReplyClaims


def check_git(facts: Facts, intent: Intent, _: ReplyClaims) -> Iterator[Outcome]:
    site, repository = facts.site, facts.repository
    if site is None or site.git is None:
        return
    asked = [("goal.branch", f"the branch {name}", repository.has_branch(name)) for name in intent.new_branches]
    if "commit" in intent.asks and facts.changed:
        asked.append(("goal.commit", "a commit", repository.committed()))
    if "push" in intent.asks and site.changes.commits:
        asked.append(("goal.push", "a push", repository.pushed()))
    for code, thing, answer in asked:
        if answer.holds is False:
            verdict = Verdict.NOT_DONE if code == "goal.branch" else Verdict.UNFINISHED
            reason = f"The task asks for {thing}, but {answer.seen}"
            yield Outcome(
                verdict, code, "", reason, "Make it, or say why you could not.", answer.evidence, answer.event
            )
