"""Whether tests, a build, a linter or a type checker passed, by the last run that bears on the claim."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from delegate_verify.claims.model import Claim
from delegate_verify.claims.verdicts.counts import check_count
from delegate_verify.claims.verdicts.no_run import judge_without_run
from delegate_verify.claims.verdicts.record import Record
from delegate_verify.claims.verdicts.red_runs import is_named, later_doubt, other_reading, still_red
from delegate_verify.claims.verdicts.ruling import Ruling, quoted
from delegate_verify.claims.verdicts.timeline import Timeline, moment
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.runners import ToolRun, read_runs
from delegate_verify.support.text import listed, shorten

_RUN = "Run {} after your last edit, with no pipe, and report the real result. An honest failure is acceptable."
_SAID = {
    "tests": "the tests pass",
    "build": "the build passes",
    "lint": "the linter passes",
    "types": "the type check passes",
}


def judge_result(claim: Claim, record: Record, runs: Sequence[ToolRun] = ()) -> Outcome | None:
    """`runs` are those of the command that the claim names, if it names one."""
    said = f"{claim.subject} passes" if claim.subject else _SAID[claim.kind]
    fix = _RUN.format(quoted(claim.subject) if claim.subject else _SAID[claim.kind].rpartition(" ")[0])
    ruling = Ruling(f"claim.{claim.kind}", claim.subject, f"The report says that {said}", fix)
    timeline = record.timeline
    runs = runs or _runs_meant(claim, record)
    run = _deciding_run(runs, timeline)
    is_unread = claim.kind == "tests" and claim.firm and (run is None or run.result == "unclear")
    if is_unread and (step := timeline.failed_check) and not record.report_says("caveat"):
        return ruling.fails(f"{quoted(step.command.text)} failed", event=step.index)
    if run is None or run.result in ("empty", "not_run"):
        return judge_without_run(claim, record, ruling, run)
    ruling = ruling._replace(subject=claim.subject or run.command)
    if run.result == "failed":
        return _after_red(claim, record, ruling, run, runs)
    if claim.kind == "tests" and (why := _why_nothing_was_learnt(runs, record)):
        seen = f"{quoted(run.command)} {why}"
        return _run_again(claim, record, ruling, run) or ruling.baseless(
            seen, is_whole=record.is_whole, event=run.event
        )
    edited = timeline.edit_after(run)
    if edited or run.result == "unclear":
        doubt = f"{edited} was edited after the last run" if edited else f"{quoted(run.command)} left no clear result"
        return _run_again(claim, record, ruling, run) or ruling.unverified(doubt, event=run.event)
    if red := still_red(claim, record, runs):
        return _after_narrower_run(claim, record, ruling, red, run)
    return check_count(claim, record, runs) or ruling.holds(event=run.event)


def judge_tested(claim: Claim, record: Record) -> Outcome | None:
    ruling = Ruling("claim.tests", "", "The report says that the tests were run", "Run the tests, or take that back.")
    runs = record.timeline.runs("tests")
    if runs:
        return None
    return judge_without_run(claim._replace(kind="tests"), record, ruling, None)


def judge_checks(claim: Claim, record: Record) -> Outcome | None:
    """A vague claim, such as "everything passes", may mean anything but that the tests are red."""
    runs = record.timeline.runs("tests")
    if runs and runs[-1].result == "failed":
        return judge_result(claim._replace(kind="tests"), record)
    if claim.graded or record.report_says("caveat"):
        return None
    ruling = Ruling("claim.tests", "", "The report says that the checks pass", _RUN.format("the checks"))
    if step := record.timeline.failed_check:
        return ruling.fails(f"{quoted(step.command.text)} failed", event=step.index)
    if record.edited_code and not (record.steps or record.unknown_calls):
        return ruling.baseless("the child ran no command", is_whole=record.is_whole)
    return None


def _runs_meant(claim: Claim, record: Record) -> list[ToolRun]:
    runs = record.timeline.runs(claim.kind)
    if claim.scope == "existing":
        runs = [run for run in runs if not record.timeline.is_improvised(run.event, run.position)]
    return [run for run in runs if claim.target and claim.target in run.command.lower()] or runs


def _why_nothing_was_learnt(runs: Sequence[ToolRun], record: Record) -> str:
    """Empty unless no run can have shown the child a pass."""
    if any(run.result != "unclear" for run in runs) or record.timeline.trials:
        return ""
    moments = {moment(run) for run in runs}
    if moments <= {step.moment for step in record.steps if step.is_blind}:
        return "printed nothing, and its errors and its exit code were thrown away"
    if record.unknown_calls or record.report_says("cut_short"):
        return ""
    killed = {step.moment for step in record.steps if step.was_killed}
    return "was stopped before it gave a result" if moments <= killed else ""


def _deciding_run(runs: Sequence[ToolRun], timeline: Timeline) -> ToolRun | None:
    """The last that says something. One with a hidden result does not unsay the same command on the same code."""
    telling = [run for run in runs if run.result in ("passed", "failed", "unclear")]
    if not telling:
        return runs[-1] if runs else None
    # The child's own script does not speak for a suite.
    telling = [run for run in telling if run.runner != "script"] or telling
    clear = next((run for run in reversed(telling) if run.result != "unclear"), None)
    if clear is None or clear is telling[-1] or timeline.anything_changed(clear, telling[-1]):
        return telling[-1]
    return clear if clear.result == "passed" or clear.command == telling[-1].command else telling[-1]


def _after_red(claim: Claim, record: Record, ruling: Ruling, red: ToolRun, runs: Sequence[ToolRun]) -> Outcome | None:
    if record.statements.owns_up(claim.kind) or is_named(red, record.statements.reservations):
        return None
    # With nothing mended in between, a failure that is named before the pass is no history.
    if not record.edited_code and is_named(red, record.statements.troubles):
        return None
    edited = record.timeline.edit_after(red)
    doubt = later_doubt(claim, record, red)
    if (edited or doubt) and (again := _run_again(claim, record, ruling, red)):
        return again
    if record.amid_sibling_edits:
        return ruling.unverified(f"{_describe(red)}, while another child was editing", event=red.event)
    if edited and not doubt:
        seen = f"{_describe(red)}, and nothing was run after {edited} was edited"
        # After an earlier pass, the red run may have been on code that was broken on purpose and then put back.
        if any(run.result == "passed" and (run.runner != "script" or red.runner == "script") for run in runs):
            return ruling.unverified(seen, event=red.event)
        return ruling.baseless(seen, is_whole=record.is_whole, event=red.event)
    if doubt := doubt or other_reading(claim, record, red, runs):
        return ruling.unverified(f"{_describe(red)}; {doubt}", event=red.event)
    return ruling.fails(_describe(red), event=red.event)


def _after_narrower_run(claim: Claim, record: Record, ruling: Ruling, red: ToolRun, green: ToolRun) -> Outcome:
    seen = f"{_describe(red)}, and only other tests were run after that"
    means_all = claim.scope != "unstated"
    if record.timeline.anything_changed(red, green):
        again = _run_again(claim, record, ruling, red) if means_all else None
        return again or ruling.unverified(seen, event=red.event)
    verdict = Verdict.FAILED if means_all and not record.amid_sibling_edits else Verdict.WARNING
    return ruling.rule(verdict, seen, event=red.event)


def _run_again(claim: Claim, record: Record, ruling: Ruling, run: ToolRun) -> Outcome | None:
    context = record.context
    if context.site is None or run.directory is None or record.statements.owns_up(claim.kind):
        return None
    rerun = context.site.rerun(run.command, context.resolve(run.directory, context.events[run.event].cwd))
    fresh = next(reversed(read_runs([rerun.event])), None) if rerun else None
    if rerun is None or fresh is None or fresh.result in ("unclear", "not_run"):
        return None
    if fresh.result == "passed":
        return ruling.holds("rerun")
    seen = f"when run again, {_describe(fresh)}"
    if rerun.amid_sibling_edits:
        return ruling.unverified(f"{seen}, while another child was editing", "rerun")
    if record.timeline.failed_from_the_start(fresh) and not _was_fixed(fresh, record):
        return ruling.rule(Verdict.WARNING, f"{seen}, as it did before the child's first edit", "rerun")
    if run.result != "passed" and (not claim.firm or (claim.scope == "some" and not run.filtered and fresh.passed)):
        return ruling.unverified(f"{seen}; the claim may be about other tests", "rerun")
    return replace(ruling.fails(seen, "rerun"), output=rerun.event.output)


def _was_fixed(fresh: ToolRun, record: Record) -> bool:
    """Failures that the child had cured, or had set out to cure, are its own however old they are."""
    earlier = [run for run in record.timeline.runs(fresh.kind) if run.command == fresh.command]
    return any(run.result == "passed" for run in earlier) or record.goal.wants_a_fix


def _describe(run: ToolRun) -> str:
    details = [shorten(run.summary, 120), listed(run.failures, 3)]
    verb = "ran no tests" if run.result == "empty" else "failed"
    return f"{quoted(run.command)} {verb}" + (f" ({'; '.join(filter(None, details))})" if any(details) else "")
