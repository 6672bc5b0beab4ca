"""Every finding that needs no contract: the report's claims, its admissions, and the goal's demands."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from delegate_verify.claims.model import Claim, Kind
from delegate_verify.claims.reading.statements import read_statements
from delegate_verify.claims.verdicts import demands, git
from delegate_verify.claims.verdicts.admissions import judge_admissions
from delegate_verify.claims.verdicts.commands import judge_command
from delegate_verify.claims.verdicts.deeds import judge_deeds
from delegate_verify.claims.verdicts.files import judge_exists, judge_file, judge_work
from delegate_verify.claims.verdicts.record import Record
from delegate_verify.claims.verdicts.references import judge_line, judge_url
from delegate_verify.claims.verdicts.results import judge_checks, judge_result, judge_tested
from delegate_verify.claims.verdicts.uploads import judge_upload
from delegate_verify.context import Context
from delegate_verify.errors import UndecidableError
from delegate_verify.facts.edits import is_code
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.reading.goal import read_goal
from delegate_verify.support.filenames import base_name, same_file

_CHRONICLE = re.compile(r"change|release|news|history", re.IGNORECASE)
_RESULTS: tuple[Kind, ...] = ("tests", "build", "lint", "types")
_FILES: tuple[Kind, ...] = ("created", "changed", "deleted", "renamed")
_JUDGES: dict[Kind, Callable[[Claim, Record], Outcome | None]] = {
    **dict.fromkeys(_RESULTS, judge_result),
    **dict.fromkeys(_FILES, judge_file),
    "checks": judge_checks,
    "tested": judge_tested,
    "command": judge_command,
    "commit": git.judge_commit,
    "hash": git.judge_hash,
    "branch": git.judge_branch,
    "push": git.judge_push,
    "git": git.judge_deed,
    "upload": judge_upload,
    "url": judge_url,
    "line": judge_line,
    "exists": judge_exists,
    "work": judge_work,
}


def judge_claims(context: Context) -> list[Outcome]:
    if not context.report.text.strip():
        return []
    record = Record(context, read_statements(context.report, read_goal(context.goal)))
    admitted = judge_admissions(record)
    outcomes = list(_judge_statements(record))
    # A child that was cut short, or that says it has not finished, never claimed to have met the goal.
    if admitted is None and context.ending == "completed" and not context.gave_sentinel:
        outcomes += filter(None, _judge_demands(record))
        if all(outcome.verdict.status == "success" for outcome in outcomes):
            outcomes += filter(None, [judge_deeds(record)])
    return [*filter(None, [admitted]), *_without_repeats(outcomes)]


def _judge_statements(record: Record) -> Iterator[Outcome]:
    for claim in record.statements.claims:
        is_left_to_the_profile = claim.kind == "url" and record.context.contract.contract.profile == "research"
        if is_left_to_the_profile or _describes_others(claim, record):
            continue
        try:
            outcome = _JUDGES[claim.kind](claim, record)
        except UndecidableError as error:
            outcome = Outcome(Verdict.UNVERIFIED, f"claim.{claim.kind}", claim.subject, str(error))
        if outcome is not None:
            yield outcome


def _judge_demands(record: Record) -> Iterator[Outcome | None]:
    written = {check.type for check in record.context.contract.contract.verify}
    for path in record.goal.files:
        if not _has_file_check(path, record):
            yield demands.judge_wanted_file(path, record)
    if "covers" not in written:
        yield demands.judge_items(record)
    if "count" not in written:
        yield demands.judge_count(record)


def _describes_others(claim: Claim, record: Record) -> bool:
    """A review lists changes, and a summary retells results, without claiming them."""
    goal = record.goal
    if claim.kind in ("url", "line", "exists"):
        return False
    if claim.own:
        # A draft, such as an announcement, speaks in the first person too.
        return not record.context.events and not record.context.report.block and goal.retells
    if claim.kind in (*_RESULTS, "checks", "tested", "command"):
        return not record.edited_code and goal.retells and not record.context.tool_runs
    if claim.kind == "hash" and not claim.firm:
        return goal.retells
    if claim.kind not in _FILES:
        return goal.retells or ((goal.is_inquiry or goal.is_review) and not (goal.asks_to_send or record.edited_code))
    if any(same_file(edit.path, claim.subject) for edit in record.edits):
        return False
    name = base_name(claim.subject)
    if not record.edited_code and goal.is_chronicle and not goal.asks_to_change(claim.subject):
        return not _CHRONICLE.match(name)
    if goal.retells or goal.is_inquiry or (goal.is_review and not record.edited_code):
        # A new file that the child cannot have learnt of anywhere can only be its own.
        learnt = name in record.shown or name in record.told or not all(map(is_code, record.read_paths))
        # Code names the files that it writes, and a record seldom holds the text that was read.
        unseen = record.has_unseen_output or (record.context.site is None and bool(record.read_paths))
        return claim.kind != "created" or goal.retells or learnt or unseen
    if record.edited_code or goal.asks_to_change(claim.subject) or (goal.asks_for_change and not record.edits):
        return False
    history = (step.event.output for step in record.steps_of("git") if step.git in ("show", "log", "diff", "status"))
    return any(name in output for output in history)


def _has_file_check(path: str, record: Record) -> bool:
    checks = (check.written() for check in record.context.contract.contract.verify if not check.when_changed)
    return any(check["type"] == "file" and same_file(str(check["path"]), path) for check in checks)


def _without_repeats(outcomes: list[Outcome]) -> list[Outcome]:
    """One finding for each thing, the gravest. A report often says the same in its prose and in its block."""
    kept: dict[tuple[str, str], Outcome] = {}
    gravity = list(Verdict).index
    for outcome in outcomes:
        is_file = outcome.code.startswith(("claim.file", "goal.file"))
        key = ("file" if is_file else outcome.code, outcome.subject)
        if key not in kept or gravity(outcome.verdict) > gravity(kept[key].verdict):
            kept[key] = outcome
    named = [outcome for outcome in kept.values() if outcome.code != "claim.work"]
    return named if any(outcome.verdict.accuses for outcome in named) else list(kept.values())
