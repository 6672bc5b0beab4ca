"""Leads about a commit or a push that git does not show, and about uncommitted work that has gone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from delegate_verify.contract.intent import Intent
from delegate_verify.facts.model import Facts
from delegate_verify.leads.lead import Lead, floor, warning
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.report.claims import Claim, UsedGit
from delegate_verify.support.text import listed

_FIX = "See what git shows, then put it right or correct the report."


def claimed_commits(claims: Sequence[Claim], facts: Facts) -> Iterator[Lead]:
    """Yields a lead for each commit, hash or push that the report claims and git does not show."""
    repository = facts.repository
    has_worked = any((facts.changed, facts.edits, facts.actions))
    deeds = {(claim.deed, claim.name): claim for claim in claims if isinstance(claim, UsedGit)}
    for claim in deeds.values():
        if claim.deed == "hash":
            observed, said = repository.has_commit(claim.name), f"names the commit {claim.name}"
        elif not claim.is_own and not has_worked:
            continue  # "Everything is committed" may be how the child found things.
        elif claim.deed == "commit":
            observed, said = repository.committed(), "says that the work was committed"
        else:
            observed, said = repository.pushed(), "says that the work was pushed"
        if observed.holds is False:
            # A `floor` lead counts in full even with no judge.
            yield floor(observed.of_claim(f"claim.{claim.deed}", claim.name, said, _FIX))


def reverted_work(facts: Facts) -> Iterator[Lead]:
    """Yields a lead if earlier uncommitted changes are gone, which a script or a stash can do with no challenge."""
    git = facts.repository.git
    if git and git.reverted:
        names = listed(map(facts.show, git.reverted), 5)
        reason = f"The uncommitted changes that {names} had before the subagent began are no longer in the work tree"
        yield warning(Outcome(Verdict.UNFINISHED, "work.discarded", names, reason))


def wanted_commits(facts: Facts, intent: Intent) -> Iterator[Lead]:
    """Yields a lead if the task asks for a commit or a push, and git shows none."""
    repository = facts.repository
    if repository.git is None:
        return
    wanted = {}
    if "commit" in intent.asks and facts.changed:
        wanted["commit"] = repository.committed()
    if "push" in intent.asks and repository.git.commits:
        wanted["push"] = repository.pushed()
    for deed, observed in wanted.items():
        if observed.holds is False:
            reason = f"The task asks for a {deed}, but {observed.seen}"
            # A `floor` lead counts in full even with no judge.
            yield floor(
                Outcome(Verdict.UNFINISHED, f"goal.{deed}", "", reason, _FIX, observed.evidence, observed.event)
            )
