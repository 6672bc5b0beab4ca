"""One report, from the child's calls to the findings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from delegate_verify.changes.call_log import CallLog
from delegate_verify.changes.site import Site, SiteSetup
from delegate_verify.checks.answer import AnswerReader
from delegate_verify.checks.context import Context
from delegate_verify.checks.run import run_checks
from delegate_verify.claims.traces import untraced
from delegate_verify.contract.terms import Terms
from delegate_verify.envelope.examination import Examination
from delegate_verify.errors import UndecidableError
from delegate_verify.events import Ending, Event
from delegate_verify.facts.record import collect
from delegate_verify.judge.consult import Judge
from delegate_verify.lifecycle.second_opinion import with_the_judges_rulings
from delegate_verify.outcome import Outcome, Verdict


class Submission(NamedTuple):
    """What a child hands in, and what the host saw on the way."""

    text: str
    events: Sequence[Event]
    ending: Ending = "completed"
    detail: str = ""
    """What the host says of that ending."""
    notes: Sequence[Outcome] = ()
    """What was found outside the checks."""
    blocked: Sequence[Outcome] = ()
    """The calls that were refused."""
    settings_changed: bool = False
    is_quick: bool = False
    """The host cannot wait, so nothing is run or requested."""


def examine(
    terms: Terms, submission: Submission, log: CallLog, setup: SiteSetup | None, judge: Judge | None
) -> Examination:
    site, site_notes = _open_site(setup, log, may_run=not submission.is_quick)
    answer = AnswerReader(submission.text, terms.contract)
    report, task = answer.report, terms.task
    facts = collect(
        submission.events,
        site,
        cwd=log.cwd,
        root=terms.root,
        told=f"{task.text}\n{task.background}",
        complete=not (log.has_gaps or log.overflowed),
        tools=terms.settings.tools,
    )
    context = Context(terms, facts, report, site, submission.ending, submission.settings_changed, submission.is_quick)
    notes = [*terms.notes, *submission.notes, *site_notes]
    findings = run_checks(context, answer, detail=submission.detail, notes=notes, blocked=submission.blocked)
    if judge and report.text.strip() and submission.ending == "completed":
        findings = with_the_judges_rulings(findings, context, judge)
    figures = list(dict.fromkeys(figure.written for figure in untraced(context.claims, facts)))
    return Examination(terms, facts, report, submission.ending, findings, figures)


def _open_site(setup: SiteSetup | None, log: CallLog, *, may_run: bool) -> tuple[Site | None, list[Outcome]]:
    """Returns the workspace as it is now, and a note for whatever part of the evidence is out of reach."""
    notes = []
    if log.overflowed:
        reason = "the child made too many calls to record them all"
        notes.append(Outcome(Verdict.UNDECIDED, "events.too_many", "", reason))
    try:
        return Site(setup, may_run=may_run) if setup else None, notes
    except UndecidableError as error:
        return None, [*notes, unreadable_workspace(error)]


def unreadable_workspace(error: Exception) -> Outcome:
    reason = f"the workspace could not be examined, so only the child's calls were: {error}"
    return Outcome(Verdict.UNDECIDED, "workspace", "", reason)
