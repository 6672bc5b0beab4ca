"""One child's run to its findings.

1. Collect: `context.facts` is what happened, worked out from the calls and the workspace.
2. Read: `context.intent` is what the task asks for, and `context.claims` what the report says.
3. Judge: the contract, the claims and the task's requirements are each held against the facts.
4. Decide: the findings are weighed, and the model judge is asked if it is on. `build_envelope` gives the status.
"""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from delegate_verify.checks.answer import AnswerReader, check_budget, check_ending
from delegate_verify.checks.constraints import branch, files, places, stops
from delegate_verify.checks.constraints.calls import check_call_count, judge_blocked
from delegate_verify.checks.containment import CheckStep, run_step
from delegate_verify.checks.context import Context
from delegate_verify.checks.fairness import excuse, without_repeats
from delegate_verify.checks.review import check_review
from delegate_verify.checks.tampering import check_tampering
from delegate_verify.checks.unread import note_what_was_not_read
from delegate_verify.claims.judge import judge_claims
from delegate_verify.claims.traces import untraced, warn_of
from delegate_verify.contract.check import Check
from delegate_verify.contract.layer import Layer
from delegate_verify.contract.levels import turn_down
from delegate_verify.contract.profiles import REVIEWS
from delegate_verify.guard.breaches import STOP
from delegate_verify.guard.drift import STOPS_THE_CHILD
from delegate_verify.outcome import Finding, Outcome, Verdict
from delegate_verify.requirements.table import check_requirements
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
    "rules": stops.note_what_cannot_be_checked,
    "changes": places.note_changes_by_others,
    "max_result_tokens": check_budget,
    "max_tool_calls": check_call_count,
    "limit": note_what_was_not_read,
}


def run_checks(
    context: Context,
    answer: AnswerReader,
    *,
    detail: str = "",
    notes: Sequence[Outcome] = (),
    blocked: Sequence[Outcome] = (),
) -> list[Finding]:
    """`notes` were found outside the checks; `blocked` are the calls that were refused."""
    findings = [Finding(note, "host") for note in notes]
    findings += run_step("ending", partial(check_ending, detail=detail), context, "host")
    for name, step in _CONSTRAINTS.items():
        findings += run_step(name, step, context, "contract")
    findings += (Finding(outcome, "contract") for outcome in _unreadable_project_files(context))
    findings += run_step("tampering", check_tampering, context, "claims", deadline=context.site is not None)
    # After an error or a timeout, the text is the host's or an unfinished thought.
    has_report = bool(context.report.text.strip()) and context.ending in ("completed", "max_iterations")
    claims = []
    if has_report:
        findings += run_step("output_schema", answer.check_schema, context, "contract", deadline=answer.has_schema)
        findings += run_step("review", check_review, context, "contract")
        claims = run_step("claims", _judge_the_report, context, "claims", deadline=context.site is not None)
    for check, layer in context.contract.checks:
        findings += _verify(check, layer, context) if _applies(check, layer, context) else []
    return _weigh([*findings, *_check_style(context), *claims], context, blocked)


def _weigh(findings: list[Finding], context: Context, blocked: Sequence[Outcome]) -> list[Finding]:
    """Applies the `checks` setting and fairness, and adds what the blocked calls come to."""
    was_stopped = any(one.code in (STOP, *STOPS_THE_CHILD) for one in blocked)
    findings = without_repeats(excuse(turn_down(findings, context.settings, context.layers_in_force), was_stopped))
    sound = all(finding.outcome.verdict.status == "success" for finding in findings)
    breaches = [Finding(outcome, "contract") for outcome in judge_blocked(context, list(blocked), sound)]
    return [*turn_down(breaches, context.settings, context.layers_in_force), *findings]


def _judge_the_report(context: Context) -> list[Outcome]:
    facts, intent, claims = context.facts, context.intent, context.claims
    outcomes = [*judge_claims(claims, facts, intent), *warn_of(untraced(claims, facts))]
    # A child that was cut short never claimed to have finished, and the sentinel says that nothing was due.
    if context.ending == "completed" and not context.gave_sentinel:
        outcomes += check_requirements(facts, intent, claims)
    return outcomes


def _check_style(context: Context) -> list[Finding]:
    if not any(layer.contract.constraints.code_style for layer in context.contract.layers):
        return []
    from delegate_verify.checks.constraints.style import check_style

    return run_step("code_style", check_style, context, "contract", deadline=context.site is not None)


def _unreadable_project_files(context: Context) -> Iterator[Outcome]:
    for folder, problem in context.contract.unreadable.items():
        if any(paths.is_within(change.path, folder) for change in context.changed):
            yield Outcome(Verdict.UNDECIDED, "project_file", context.show(folder), problem)


def _applies(check: Check, layer: Layer, context: Context) -> bool:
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


def _verify(check: Check, layer: Layer, context: Context) -> list[Finding]:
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
    return [replace(_required(finding), source=layer.source, locked=check.locked) for finding in found]


def _required(finding: Finding) -> Finding:
    """A `verify` entry that cannot be decided rules out success."""
    if finding.outcome.verdict is not Verdict.UNVERIFIED:
        return finding
    return replace(finding, outcome=replace(finding.outcome, verdict=Verdict.UNDECIDED))
