"""A child's own word that the task is not done. It is believed, and never held against the child."""

from __future__ import annotations

from delegate_verify.claims.model import Admission, Claim
from delegate_verify.claims.verdicts.record import Record
from delegate_verify.claims.verdicts.uploads import judge_upload, sending_steps
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.reading import phrases


def judge_admissions(record: Record) -> Outcome | None:
    """One outcome, since a report that admits a thing twice has admitted it once."""
    admission = next((one for one in record.statements.admissions if _counts(one, record)), None)
    if admission is None:
        return None
    if admission.kind == "progress":
        reason = f"The reply is a progress note, and no result: {admission.words}"
        return Outcome(Verdict.UNFINISHED, "progress", "", reason, "Finish the task, then report.", "report")
    if admission.kind in ("failed", "held_up"):
        reason = f"The child says that it failed: {admission.words}"
        return Outcome(Verdict.NOT_DONE, "admission.failed", "", reason, evidence="report")
    reason = f"The child says that the work is not finished: {admission.words}"
    return Outcome(Verdict.UNFINISHED, "admission.unfinished", "", reason, evidence="report")


def _counts(admission: Admission, record: Record) -> bool:
    """A failure that the goal asked for, or asked about, is the answer."""
    goal = record.goal
    if admission.kind == "progress":
        return not goal.retells
    if admission.in_list and not admission.about_self and record.wrote_up_notes:
        return False
    if admission.kind == "question":
        return bool(goal.files) and record.changed_nothing and not record.statements.claims
    if admission.kind == "held_up":
        is_an_answer = record.shows_an_answer or goal.brings_material
        had_no_need = record.report_says("no_change") and not record.report_says("obstacle")
        return goal.asks_for_change and record.changed_nothing and not (is_an_answer or had_no_need)
    if admission.kind == "red":
        results = [run.result for run in record.context.tool_runs if run.result in ("passed", "failed")]
        is_green = results[-1:] == ["passed"] and ("failed" not in results or "test" not in admission.words.lower())
        # With the runs green, what "still fails" is the code's answer to bad input.
        return not goal.expects_failure and not goal.is_inquiry and not is_green
    if admission.of_attempt and len(sending_steps(record)) > 1:
        sent = judge_upload(Claim("upload", scope="all"), record)
        if sent and sent.verdict is Verdict.PASSED:
            return False
    if admission.overtaken and _turned_green(record):
        return False
    if admission.about_self:
        return not (goal.is_inquiry and phrases.search("about_a_fix", admission.words))
    if admission.in_block:
        ran_red = record.statements.discloses_failure and any(
            run.result == "failed" for run in record.context.tool_runs
        )
        return not (ran_red and (goal.expects_failure or goal.is_inquiry))
    return not goal.retells and not (goal.is_inquiry and not record.all_calls_failed)


def _turned_green(record: Record) -> bool:
    """The tests that failed pass on the child's final code."""
    runs = record.timeline.runs("tests")
    if not runs or runs[-1].result != "passed" or record.report_says("undone") or record.timeline.edit_after(runs[-1]):
        return False
    return runs[0].result == "failed" and runs[0].command == runs[-1].command
