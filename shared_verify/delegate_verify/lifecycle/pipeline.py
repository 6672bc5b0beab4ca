"""Running every check on one child, each within a deadline, and none able to break the others."""

from __future__ import annotations

import contextvars
import copy
import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from delegate_verify import limits
from delegate_verify.checks.answer import Answer, check_budget, check_ending
from delegate_verify.checks.constraints import branch, files, places, stops
from delegate_verify.checks.fairness import excuse, without_repeats
from delegate_verify.checks.guard import judge_blocked
from delegate_verify.checks.levels import turn_down
from delegate_verify.checks.tampering import check_tampering
from delegate_verify.checks.unread import note_what_was_not_read
from delegate_verify.claims.judge import judge_claims
from delegate_verify.claims.traces import untraced, warn_of
from delegate_verify.context import Context
from delegate_verify.contract.check import Check
from delegate_verify.contract.resolved import Layer
from delegate_verify.errors import UndecidableError
from delegate_verify.outcome import Finding, Origin, Outcome, Verdict, fault
from delegate_verify.requirements.table import check_requirements
from delegate_verify.support import paths
from delegate_verify.support.text import shorten

Step = Callable[[Context], Outcome | Iterable[Outcome]]

_log = logging.getLogger("delegate_verify")
_CONSTRAINTS: dict[str, Step] = {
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
    "limit": note_what_was_not_read,
}


def run_checks(
    context: Context,
    answer: Answer,
    *,
    detail: str = "",
    notes: Sequence[Outcome] = (),
    blocked: Sequence[Outcome] = (),
) -> list[Finding]:
    """`notes` were found outside the checks; `blocked` are the calls that were refused."""
    findings = [Finding(note, "host") for note in notes]
    findings += _run("ending", partial(check_ending, detail=detail), context, "host")
    for name, step in _CONSTRAINTS.items():
        findings += _run(name, step, context, "contract")
    findings += (Finding(outcome, "contract") for outcome in _unreadable_project_files(context))
    findings += _run("tampering", check_tampering, context, "claims", deadline=context.site is not None)
    # After an error or a timeout, the text is the host's or an unfinished thought.
    if context.report.text.strip() and context.ending in ("completed", "max_iterations"):
        findings += _run("output_schema", answer.check_schema, context, "contract", deadline=answer.has_schema)
        claims = _run("claims", _judge_the_report, context, "claims", deadline=context.site is not None)
    else:
        claims = []
    for check, layer in context.contract.checks:
        findings += _verify(check, layer, context) if _applies(check, layer, context) else []
    findings += _check_style(context)
    was_stopped = any(one.code == stops.STOP for one in blocked)
    findings = without_repeats(excuse(turn_down([*findings, *claims], context), was_stopped))
    sound = all(finding.outcome.verdict.status == "success" for finding in findings)
    breaches = [Finding(outcome, "contract") for outcome in judge_blocked(context, list(blocked), sound)]
    return [*turn_down(breaches, context), *findings]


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

    return _run("code_style", check_style, context, "contract", deadline=context.site is not None)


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
        return bool(changed) or not is_routine or not context.intent.is_inquiry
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
    found = _run(check.type, check.evaluate, own, "contract", deadline=True, subject=subject)
    return [replace(_required(finding), source=layer.source, locked=check.locked) for finding in found]


def _required(finding: Finding) -> Finding:
    """A `verify` entry that cannot be decided rules out success."""
    if finding.outcome.verdict is not Verdict.UNVERIFIED:
        return finding
    return replace(finding, outcome=replace(finding.outcome, verdict=Verdict.UNDECIDED))


def _run(
    name: str, step: Step, context: Context, origin: Origin, *, deadline: bool = False, subject: str = ""
) -> list[Finding]:
    started = time.perf_counter()
    outcomes: list[Outcome] = []
    what = f"the {name} check" + (f" on {shorten(subject, 100)}" if subject else "")

    def work() -> None:
        try:
            result = step(context)
            for outcome in [result] if isinstance(result, Outcome) else result:
                if not isinstance(outcome, Outcome):
                    raise TypeError(f"it gave {type(outcome).__name__}, not an Outcome")
                outcomes.append(outcome)
        except UndecidableError as error:
            outcomes.append(Outcome(Verdict.UNDECIDED, name, subject, f"{what} could not be decided: {error}"))
        except (Exception, SystemExit) as error:
            _log.warning("%s failed", what, exc_info=True)
            outcomes.append(fault(f"{what} raised {error!r}"))

    if deadline:
        # A daemon, since a thread cannot be stopped, and one that hangs must not keep the host from exiting.
        worker = threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True)
        worker.start()
        if not _ends_in_time(worker, context):
            outcomes = [*outcomes, Outcome(Verdict.UNDECIDED, name, subject, f"{what} did not end in time")]
    else:
        work()
    seconds = time.perf_counter() - started
    return [Finding(outcome, origin, seconds=seconds / len(outcomes)) for outcome in list(outcomes)]


def _ends_in_time(worker: threading.Thread, context: Context) -> bool:
    """An approved command has its own timeout, so the time that it takes is not the check's."""
    left = limits.CHECK_SECONDS
    while worker.is_alive() and left > 0:
        worker.join(pause := min(left, 0.25))
        if not (context.site and context.site.is_running_a_command):
            left -= pause
    return not worker.is_alive()
