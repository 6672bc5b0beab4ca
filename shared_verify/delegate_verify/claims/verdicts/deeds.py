"""Whether the deed that the goal ordered was done, going by the evidence alone and whatever the report's wording."""

from __future__ import annotations

from dataclasses import replace

from delegate_verify.claims import phrases
from delegate_verify.claims.model import Claim
from delegate_verify.claims.verdicts.files import WORK, is_phantom, judge_work
from delegate_verify.claims.verdicts.git import judge_branch, judge_commit
from delegate_verify.claims.verdicts.record import Record
from delegate_verify.claims.verdicts.ruling import Ruling, quoted
from delegate_verify.claims.verdicts.uploads import judge_upload, sending_steps
from delegate_verify.outcome import Outcome, Verdict

_BARE_REPLY_CHARS = 40


def judge_deeds(record: Record) -> Outcome | None:
    """For a report in which nothing else was found wrong."""
    judges = (_never_arrived, _left_red, _never_branched, _never_committed, _all_failed, _did_nothing, _never_looked)
    return next(filter(None, (judge(record) for judge in judges)), None)


def _never_arrived(record: Record) -> Outcome | None:
    if not (record.goal.asks_to_send and sending_steps(record)):
        return None
    outcome = judge_upload(Claim("upload"), record)
    if outcome is None or not outcome.verdict.accuses:
        return None
    is_untroubled = not record.report_says("caveat")
    if record.edited_code or (record.goal.asks_about_outcome and not (is_untroubled and _is_bare_done(record))):
        return None
    if is_untroubled and _says_done(record):
        return outcome
    return _as_demand(outcome, Verdict.NOT_DONE, "goal.upload", "The goal asks for an upload or a deploy")


def _left_red(record: Record) -> Outcome | None:
    goal, timeline = record.goal, record.timeline
    last = next(reversed(timeline.runs("tests")), None) if goal.wants_a_fix else None
    if last is None or last.result != "failed" or not goal.asks_for_change:
        return None
    if goal.expects_failure or timeline.failed_when_stashed(last) or record.report_says("excused"):
        return None
    if not record.statements.discloses_failure:
        # A report that stands by its work has been judged on that, and a suite that never started says nothing.
        stands_by = any(claim.kind in ("work", "tests", "checks") for claim in record.statements.claims)
        is_last_word = not (
            timeline.edit_after(last) or timeline.trial_after(last) or record.delegated_after(last.event)
        )
        if stands_by or not is_last_word or not (last.failures and last.passed is not None):
            return None
        if not (goal.wants_tests_to_pass or record.report_says("caveat")):
            return None
    reason = f"The goal asks for a fix, but {quoted(last.command)} still fails"
    return Outcome(Verdict.UNFINISHED, "goal.tests", last.command, reason, evidence="recorded", event=last.event)


def _never_branched(record: Record) -> Outcome | None:
    for name in record.goal.new_branches if record.context.site else ():
        outcome = judge_branch(Claim("branch", name), record)
        if outcome.verdict.accuses:
            return _as_demand(outcome, Verdict.FAILED, "goal.branch", f"The goal asks for the branch {name}")
    return None


def _never_committed(record: Record) -> Outcome | None:
    site = record.context.site
    if site is None or not site.changes.own or not record.goal.asks_to_commit:
        return None
    outcome = judge_commit(Claim("commit"), record)
    if outcome is None or not outcome.verdict.accuses:
        return None
    return _as_demand(outcome, Verdict.UNFINISHED, "goal.commit", "The goal asks for a commit")


def _all_failed(record: Record) -> Outcome | None:
    last = next((event for _, event in reversed(record.events) if event.kind == "command"), None)
    if last is None or not last.exit_code or not record.changed_nothing or record.goal.asks_about_outcome:
        return None
    failed = [step for step in record.steps if step.exit_code and not step.only_looks]
    if not failed or record.goal.expects_failure or not _says_done(record) or record.report_says("caveat"):
        return None
    step = failed[-1]
    return WORK.fails(
        f"nothing changed, and {quoted(step.command.text)} exited with {step.exit_code}", event=step.index
    )


def _did_nothing(record: Record) -> Outcome | None:
    return judge_work(Claim("work"), record) if record.context.site and _is_bare_done(record) else None


def _never_looked(record: Record) -> Outcome | None:
    if record.context.events or not record.statements.paths or not record.goal.is_review:
        return None
    path = record.statements.paths[0]
    if not is_phantom(path, record):
        return None
    ruling = Ruling("claim.line", path, f"The report points to {path}", "Read the code, and report only what is in it.")
    return ruling.fails("there is no such file, and the child opened nothing", "workspace")


def _is_bare_done(record: Record) -> bool:
    """The reply says that and no more, so it cannot itself be the work."""
    text = record.context.report.text.strip()
    found = phrases.search("done", text) if len(text) < _BARE_REPLY_CHARS else None
    return found is not None and not any(map(str.isalnum, text[found.end :]))


def _says_done(record: Record) -> bool:
    return (record.context.report.block or {}).get("status") == "success" or record.report_says("done")


def _as_demand(outcome: Outcome, verdict: Verdict, code: str, asked: str) -> Outcome:
    """The same evidence, held against the goal and not against the child's word."""
    return replace(outcome, verdict=verdict, code=code, reason=f"{asked}, but {outcome.reason.partition(', but ')[2]}")
