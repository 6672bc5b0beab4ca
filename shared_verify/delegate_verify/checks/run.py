"""The proofs: what somebody wrote down, held against the facts."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from delegate_verify.checks.answer import AnswerReader, check_budget, check_ending
from delegate_verify.checks.base import Check
from delegate_verify.checks.block import check_block
from delegate_verify.checks.constraints import branch, files, places, stops
from delegate_verify.checks.constraints.calls import check_call_count
from delegate_verify.checks.containment import CheckStep, run_step
from delegate_verify.checks.context import Context
from delegate_verify.checks.review import check_review
from delegate_verify.checks.unread import note_what_was_not_read
from delegate_verify.contract.check import WrittenCheck
from delegate_verify.contract.layer import Layer
from delegate_verify.contract.profiles import REVIEWS
from delegate_verify.outcome import Finding, Outcome, Verdict
from delegate_verify.support import paths

_QUICK_CHECKS = ("file", "count", "covers", "git", "command", "code", "review", "research")
_CONSTRAINTS: dict[str, CheckStep] = {
    "boundary": places.check_boundaries,
    "working_directory": places.check_working_directory,
    "rules_edited": places.check_rules_untouched,
    "git_branch": branch.check_branch,
    "max_file_size_mb": files.check_sizes,
    "file_path_convention": files.check_path_convention,
    "stop_when": stops.check_stops,
    "changes": places.note_changes_by_others,
    "max_result_tokens": check_budget,
    "max_tool_calls": check_call_count,
    "limit": note_what_was_not_read,
}


def run_checks(context: Context, answer: AnswerReader, detail: str = "") -> list[Finding]:
    """`detail` is what the host says of how the child ended."""
    findings = run_step("ending", partial(check_ending, detail=detail), context, "host")
    for name, step in _CONSTRAINTS.items():
        findings += run_step(name, step, context, "contract")
    findings += (Finding(outcome, "contract") for outcome in _unreadable_project_files(context))
    if context.has_report:
        findings += _check_schema(answer, context)
        findings += run_step("review", check_review, context, "contract")
    for check, layer in context.terms.checks:
        if _applies(check, layer, context):
            findings += _verify(check, layer, context)
    findings += _check_style(context)
    if context.has_report:
        findings += run_step("claims", check_block, context, "claims")
    return findings


def _check_schema(answer: AnswerReader, context: Context) -> list[Finding]:
    found = run_step("output_schema", answer.check_schema, context, "contract", deadline=answer.has_schema)
    calls = [layer.contract for layer in context.terms.layers if layer.is_call]
    is_for_this_task = any(contract.output_schema is not None for contract in calls)
    return [replace(finding, is_for_this_task=is_for_this_task) for finding in found]


def _check_style(context: Context) -> list[Finding]:
    if not any(layer.contract.constraints.code_style for layer in context.contract.layers):
        return []
    from delegate_verify.checks.constraints.style import check_style

    return run_step("code_style", check_style, context, "contract", deadline=context.site is not None)


def _unreadable_project_files(context: Context) -> Iterator[Outcome]:
    for folder, problem in context.contract.unreadable.items():
        if any(paths.is_within(change.path, folder) for change in context.changed):
            yield Outcome(Verdict.UNDECIDED, "project_file", context.show(folder), problem)


def _applies(check: WrittenCheck, layer: Layer, context: Context) -> bool:
    if not any(layer is one for one in context.layers_in_force):
        return False
    changed = [change.path for change in context.changed]
    if not check.when_changed:
        # What a project asks of every change is not asked of the answer to a question.
        is_routine = not layer.is_call and check.type in ("command", "git")
        if context.kind in ("goal", "kanban") or changed or not is_routine:
            return True
        is_a_review = context.contract.contract.profile in REVIEWS
        return context.kind == "delegation" and not (context.intent.is_inquiry or is_a_review)
    if context.site:
        changed += [change.path for change in context.site.changes.others if change.owner == "unknown"]
    rules = context.rules
    return any(layer.matches(check.when_changed, path, rules.root) or not rules.can_place(path) for path in changed)


def _verify(check: WrittenCheck, layer: Layer, context: Context) -> list[Finding]:
    if not isinstance(check, Check):
        raise TypeError(f"the check type {check.type} is no subclass of Check")
    own = copy.copy(context)
    own.start = layer.folder or context.contract.start
    subject = next(
        (str(value) for name in ("path", "command", "url", "name") if (value := getattr(check, name, None))), ""
    )
    if context.is_quick and check.type not in _QUICK_CHECKS:
        return []
    found = run_step(check.type, check.evaluate, own, "contract", deadline=True, subject=subject)
    if context.is_quick and check.type == "command" and context.site and context.site.is_approved(subject, own.start):
        # It will be run before the verdict, so only a failure that is on record is worth sending back.
        found = [finding for finding in found if finding.outcome.code in ("command.exit_code", "command.contains")]
    marks: dict[str, Any] = {"source": layer.source, "locked": check.locked, "is_for_this_task": layer.is_call}
    return [replace(_required(finding), **marks) for finding in found]


def _required(finding: Finding) -> Finding:
    """A `verify` entry that cannot be decided rules out success."""
    if finding.outcome.verdict is not Verdict.UNVERIFIED:
        return finding
    return replace(finding, outcome=replace(finding.outcome, verdict=Verdict.UNDECIDED))
