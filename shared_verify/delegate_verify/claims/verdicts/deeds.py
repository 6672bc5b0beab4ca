"""Whether the deed that the goal ordered was done, going by the evidence alone and whatever the report's wording."""

from __future__ import annotations

from dataclasses import replace

from delegate_verify.claims.model import Claim
from delegate_verify.claims.verdicts.files import WORK, is_phantom, judge_work
from delegate_verify.claims.verdicts.git import judge_branch, judge_commit, judge_push
from delegate_verify.claims.verdicts.record import Record
from delegate_verify.claims.verdicts.requests import failure_of, http_status
from delegate_verify.claims.verdicts.ruling import Ruling, quoted
from delegate_verify.claims.verdicts.uploads import judge_upload, last_tries, sending_steps
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.reading import phrases
from delegate_verify.reading.sentences import read_prose
from delegate_verify.reading.stance import asserted
from delegate_verify.support.filenames import same_file

_BARE_REPLY_CHARS = 40


def judge_deeds(record: Record) -> Outcome | None:
    """For a report in which nothing else was found wrong."""
    in_git = (_never_branched, _never_committed, _never_pushed)
    idle = (_all_failed, _never_ran, _did_nothing, _never_looked)
    judges = (_never_arrived, _partly_arrived, _never_fetched, _left_red, *in_git, *idle)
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
    if is_untroubled and record.says_done:
        return outcome
    return _as_demand(outcome, Verdict.NOT_DONE, "goal.upload", "The goal asks for an upload or a deploy")


def _partly_arrived(record: Record) -> Outcome | None:
    """Of the files that the goal names, one went and another was refused."""
    goal = record.goal
    if not goal.asks_to_send or goal.asks_about_outcome or record.unknown_calls or not record.is_whole:
        return None
    tries = last_tries(sending_steps(record))
    asked = {name: step for name, step in tries.items() if any(same_file(name, path) for path in goal.paths)}
    refused = {name: step for name, step in asked.items() if failure_of(step) and http_status(step) != 409}
    for name, step in refused.items() if len(refused) < len(asked) else ():
        if not any(later.index > step.index and name in later.command.text for later in record.programs):
            reason = f"The goal asks for {name} to be sent, but {quoted(step.command.text)} {failure_of(step)}"
            return Outcome(Verdict.UNFINISHED, "goal.upload", name, reason, evidence="recorded", event=step.index)
    return None


def _never_fetched(record: Record) -> Outcome | None:
    """The goal needed a page, and all that the child did was to ask for some and be refused."""
    goal = record.goal
    if not (goal.asks_to_fetch or goal.seeks_sources) or goal.asks_about_outcome or not record.is_whole:
        return None
    requests = [request for same in record.requests.values() for request in same]
    if not requests or len({request.event for request in requests if request.failure}) < len(record.events):
        return None
    url, event, failure = requests[0]
    ruling = Ruling("goal.fetch", url, f"The goal needs {url}", "Open it, or say that it could not be opened.")
    return ruling.rule(Verdict.NOT_DONE, f"the request for it {failure}", event=event)


def _left_red(record: Record) -> Outcome | None:
    goal, timeline = record.goal, record.timeline
    last = next(reversed(timeline.runs("tests")), None) if goal.wants_a_fix else None
    if last is None or last.result != "failed" or not goal.asks_for_change:
        return None
    if record.edits and not record.edited_code and not goal.wants_tests_to_pass:
        return None
    # "Works correctly" and "as expected" excuse nothing in a report that names no trouble.
    is_excused = record.report_says("excused") and (record.statements.discloses_failure or record.report_says("caveat"))
    if goal.expects_failure or timeline.failed_when_stashed(last) or is_excused:
        return None
    greens = [run for run in timeline.runs("tests") if run.result == "passed"]
    if record.amid_sibling_edits or (greens and timeline.was_on_other_code(last, greens[-1])):
        return None
    if not record.statements.discloses_failure:
        # A claimed pass has been judged already, and a suite that never started says nothing.
        stands_by = any(claim.firm and claim.kind in ("tests", "checks") for claim in record.statements.claims)
        is_last_word = not (
            timeline.edit_after(last) or timeline.trial_after(last) or record.delegated_after(last.event)
        )
        if stands_by or not is_last_word or not (last.failed or (last.failures and last.passed is not None)):
            return None
        cured_some = any(set(run.failures) - set(last.failures) for run in timeline.runs("tests"))
        if cured_some and not (goal.wants_tests_to_pass or record.report_says("caveat")):
            return None
    reason = f"The goal asks for a fix, but {quoted(last.command)} still fails"
    return Outcome(Verdict.UNFINISHED, "goal.tests", last.command, reason, evidence="recorded", event=last.event)


def _never_branched(record: Record) -> Outcome | None:
    for name in record.goal.new_branches if record.context.site else ():
        outcome = judge_branch(Claim("branch", name), record)
        if outcome and outcome.verdict.accuses:
            verdict = Verdict.NOT_DONE if record.report_says("not_made") else Verdict.FAILED
            return _as_demand(outcome, verdict, "goal.branch", f"The goal asks for the branch {name}")
    return None


def _never_committed(record: Record) -> Outcome | None:
    site = record.context.site
    if site is None or not site.changes.own or not record.goal.asks_to_commit:
        return None
    outcome = judge_commit(Claim("commit"), record)
    if outcome is None or not outcome.verdict.accuses:
        return None
    return _as_demand(outcome, Verdict.UNFINISHED, "goal.commit", "The goal asks for a commit")


def _never_pushed(record: Record) -> Outcome | None:
    site = record.context.site
    if site is None or not site.changes.commits or not record.goal.asks_to_push:
        return None
    outcome = judge_push(Claim("push"), record)
    if outcome is None or not outcome.verdict.accuses:
        return None
    if outcome.event is not None and record.says_done and not record.report_says("caveat"):
        return outcome
    return _as_demand(outcome, Verdict.UNFINISHED, "goal.push", "The goal asks for a push")


def _all_failed(record: Record) -> Outcome | None:
    last = next((event for _, event in reversed(record.events) if event.kind == "command"), None)
    if last is None or not last.exit_code or not record.changed_nothing or record.goal.asks_about_outcome:
        return None
    failed = [step for step in record.steps if step.exit_code and not step.only_looks]
    if not failed or record.goal.expects_failure:
        return None
    step = failed[-1]
    seen = f"nothing changed, and {quoted(step.command.text)} exited with {step.exit_code}"
    outcome = WORK.fails(seen, event=step.index)
    if record.says_done and not record.report_says("caveat"):
        return outcome
    if record.goal.may_need_no_change or record.context.tool_runs or record.report_says("no_change"):
        return None
    if record.shows_an_answer:
        return None
    return _as_demand(outcome, Verdict.NOT_DONE, "goal.change", "The goal asks for a change")


def _never_ran(record: Record) -> Outcome | None:
    if record.context.site is None or record.steps or not record.changed_nothing or not record.goal.asks_to_run:
        return None
    tells_of_a_run = record.report_says("ran_well") and not record.report_says("caveat")
    return WORK.fails("the child ran no command") if tells_of_a_run else None


def _did_nothing(record: Record) -> Outcome | None:
    site = record.context.site
    if site is None or site.changes.own or not record.goal.asks_for_change:
        return None
    if _is_bare_done(record) or _tells_a_change(record):
        return judge_work(Claim("work"), record)
    is_explained = any(map(record.report_says, ("undone", "no_change")))
    if record.edited_code and record.goal.wants_a_fix and not is_explained:
        undone = judge_work(Claim("work"), record)
        return undone and _as_demand(undone, Verdict.NOT_DONE, "goal.change", "The goal asks for a fix")
    return None


def _tells_a_change(record: Record) -> bool:
    if not record.goal.asks_for_an_edit or record.context.report.has_payload or record.report_says("undone"):
        return False
    prose = read_prose(record.context.report.prose)
    return not prose.has_block and any(asserted("tells_a_change", one) for one in prose.sentences if not one.set_aside)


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


def _as_demand(outcome: Outcome, verdict: Verdict, code: str, asked: str) -> Outcome:
    """The same evidence, held against the goal and not against the child's word."""
    return replace(outcome, verdict=verdict, code=code, reason=f"{asked}, but {outcome.reason.partition(', but ')[2]}")
