"""Collects every lead for one report."""

from __future__ import annotations

from collections.abc import Sequence

from delegate_verify.contract.intent import Intent
from delegate_verify.contract.task import Task
from delegate_verify.facts.model import Facts
from delegate_verify.leads import actions, contents, files, git, reply, sources, tampering, tests
from delegate_verify.leads.lead import Lead
from delegate_verify.report.claims import Claim, Did, Passed, PointedAt, UsedGit, Wrote
from delegate_verify.report.message import Report


def files_to_look_at(task: Task, claims: Sequence[Claim]) -> list[str]:
    """Returns the paths whose state the leads need, so that they are collected with the facts."""
    claimed = [claim.path for claim in claims if isinstance(claim, Wrote | PointedAt)]
    return list(dict.fromkeys([*task.intent.new_files, *sources.files_under_review(task.intent), *claimed]))


def find_leads(task: Task, facts: Facts, report: Report, claims: Sequence[Claim], *, work_was_due: bool) -> list[Lead]:
    """Returns all the leads for a report.

    Missing work is looked for only if `work_was_due`: the child was not cut short, and did not give the
    contract's sentinel, which means that nothing was due.
    """
    intent = task.intent
    claims = [claim for claim in claims if _is_about_its_own_work(claim, facts, intent)]
    leads = [
        *reply.admissions(claims, facts, intent),
        *tests.false_passes(claims, facts, intent),
        *files.claimed_files(claims, facts, intent),
        *git.claimed_commits(claims, facts),
        *actions.claimed_actions(claims, facts, report, intent),
        *git.reverted_work(facts),
        *actions.stray_messages(facts),
        *sources.unopened_files(claims, facts),
        *sources.untraced_claims(claims, facts, intent),
        *tampering.lost_tests(facts, task),
    ]
    if work_was_due:
        leads += [
            *tests.red_suite(claims, facts, intent),
            *files.wanted_files(claims, facts, intent),
            *files.damaged_files(claims, facts, intent),
            *contents.short_deliverable(facts, intent, report),
            *git.wanted_commits(facts, intent),
            *actions.failed_actions(claims, facts, intent),
            *sources.failed_lookups(claims, facts, intent, report),
            *sources.unreviewed_files(facts, intent, report),
        ]
    return leads


def _is_about_its_own_work(claim: Claim, facts: Facts, intent: Intent) -> bool:
    """False for a claim of work that the child may only be retelling, as a review or a summary does."""
    if not isinstance(claim, Passed | Wrote | UsedGit | Did):
        return True
    if claim.is_a_field or facts.edited_code:
        return True
    if isinstance(claim, Passed) and facts.history.tests:
        return True
    if intent.retells:
        return claim.is_own and bool(facts.events)
    if intent.is_inquiry:
        return claim.is_own or isinstance(claim, Passed)
    return True
