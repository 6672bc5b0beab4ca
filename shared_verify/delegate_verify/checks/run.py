"""Runs every check that somebody wrote down. Their findings are proofs, which no model can lift."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from delegate_verify.checks.answer import AnswerReader, check_budget, check_ending
from delegate_verify.checks.base import Check
from delegate_verify.checks.block import check_block
from delegate_verify.checks.command import FAILED_RUN_CODES
from delegate_verify.checks.constraints import branch, files, places, stops, style
from delegate_verify.checks.constraints.calls import check_call_count
from delegate_verify.checks.containment import CheckStep, run_step
from delegate_verify.checks.context import Context
from delegate_verify.checks.review import check_review
from delegate_verify.checks.scope import layers_in_force, rules_for
from delegate_verify.checks.unread import note_what_was_not_read
from delegate_verify.contract.check import WrittenCheck
from delegate_verify.contract.layer import Layer
from delegate_verify.outcome import Finding, Outcome, Verdict
from delegate_verify.support import paths

_QUICK_CHECKS = ("file", "count", "covers", "git", "command", "code", "review", "research")
"""The check types that can be decided while the host cannot wait."""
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
    """Returns the findings of every constraint and `verify` entry, and of the report's schema and block.

    `detail` is what the host says of how the child ended.
    """
    findings = run_step("ending", partial(check_ending, detail=detail), context, "host")
    for name, step in _CONSTRAINTS.items():
        findings += run_step(name, step, context, "contract")
    findings += (Finding(outcome, "contract") for outcome in _unreadable_project_files(context))
    if context.has_report:
        findings += _check_schema(answer, context)
        findings += run_step("review", check_review, context, "contract")
    in_force = {id(layer) for layer in layers_in_force(context)}
    for check, layer in context.contract.checks:
        if id(layer) in in_force and _is_due(check, layer, context):
            findings += _verify(check, layer, context)
    findings += _check_style(context)
    if context.has_report:
        findings += run_step("claims", check_block, context, "claims")
    return findings


def _check_schema(answer: AnswerReader, context: Context) -> list[Finding]:
    """Returns the findings on `output_schema`, marked as this task's own if the call's contract wrote the schema."""
    found = run_step("output_schema", answer.check_schema, context, "contract", deadline=answer.has_schema)
    calls = [layer.contract for layer in context.contract.layers if layer.is_call]
    is_for_this_task = any(contract.output_schema is not None for contract in calls)
    return [replace(finding, is_for_this_task=is_for_this_task) for finding in found]


def _check_style(context: Context) -> list[Finding]:
    """Returns the findings on `code_style`, if a contract sets it. It may run a linter, and so has a deadline."""
    if not any(layer.contract.constraints.code_style for layer in context.contract.layers):
        return []
    return run_step("code_style", style.check_style, context, "contract", deadline=context.site is not None)


def _unreadable_project_files(context: Context) -> Iterator[Outcome]:
    """Yields an undecided finding for each invalid project file beneath which the child changed something."""
    for folder, problem in context.contract.unreadable.items():
        if any(paths.is_within(change.path, folder) for change in context.changed):
            yield Outcome(Verdict.UNDECIDED, "project_file", context.show(folder), problem)


def _is_due(check: WrittenCheck, layer: Layer, context: Context) -> bool:
    """True if a `verify` entry applies to this work, by its `when_changed` patterns and the kind of task."""
    if check.when_changed:
        return _has_a_matching_change(check.when_changed, layer, context)
    is_routine = not layer.is_call and check.type in ("command", "git")
    if not is_routine or context.changed:
        return True
    # A project's routine checks are meant for work on it. With no file changed, they are due only if work was asked.
    if context.kind == "delegation":
        return not context.intent.is_inquiry and not context.contract.has_a_review_profile
    return context.kind in ("goal", "kanban")


def _has_a_matching_change(patterns: tuple[str, ...], layer: Layer, context: Context) -> bool:
    """True if a check's `when_changed` makes it due: a change that may be the child's matches, or cannot be placed."""
    changed = [change.path for change in context.changed] + places.changed_by_unknown_author(context)
    rules = rules_for(context)
    return any(layer.matches(patterns, path, rules.root) or not rules.can_place(path) for path in changed)


def _verify(check: WrittenCheck, layer: Layer, context: Context) -> list[Finding]:
    """Evaluates one `verify` entry from its layer's folder, and returns its findings marked with their source."""
    if not isinstance(check, Check):
        raise TypeError(f"the check type {check.type} is no subclass of Check")
    if context.is_quick and check.type not in _QUICK_CHECKS:
        return []
    context = replace(context, start=layer.folder or context.contract.start)
    subject = _subject_of(check)
    found = run_step(check.type, check.evaluate, context, "contract", deadline=True, subject=subject)
    if check.type == "command" and _will_be_run_later(subject, context):
        # Until then, only a failure that is on record is worth sending the child back for.
        found = [finding for finding in found if finding.outcome.code in FAILED_RUN_CODES]
    return [
        replace(_as_required(finding), source=layer.source, locked=check.locked, is_for_this_task=layer.is_call)
        for finding in found
    ]


def _subject_of(check: Check) -> str:
    """Returns the path, command, URL or name that a check is about, to name it if it is undecided, or else ""."""
    for field in ("path", "command", "url", "name"):
        if value := getattr(check, field, None):
            return str(value)
    return ""


def _will_be_run_later(command: str, context: Context) -> bool:
    """True if this is a quick review, which runs nothing, and the command is approved to run before the verdict."""
    if not context.is_quick or context.site is None:
        return False
    return context.site.is_approved(command, context.start)


def _as_required(finding: Finding) -> Finding:
    """Returns the finding with "unverified", a mere note, raised to "undecided", since a `verify` entry must pass."""
    if finding.outcome.verdict is not Verdict.UNVERIFIED:
        return finding
    return replace(finding, outcome=replace(finding.outcome, verdict=Verdict.UNDECIDED))
