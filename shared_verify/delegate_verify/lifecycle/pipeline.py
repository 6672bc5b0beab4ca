"""Examines one report: collects the facts, runs the checks, finds the leads and asks the judge."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Literal, NamedTuple

from delegate_verify.changes.call_log import CallLog
from delegate_verify.changes.site import Site, SiteSetup
from delegate_verify.checks.answer import AnswerReader
from delegate_verify.checks.constraints.stops import sentences_for_the_judge
from delegate_verify.checks.context import Context
from delegate_verify.checks.fairness import new_leads, weigh
from delegate_verify.checks.run import run_checks
from delegate_verify.contract.terms import Terms
from delegate_verify.envelope.examination import Examination
from delegate_verify.envelope.send_back import forbids_a_repair
from delegate_verify.errors import UndecidableError
from delegate_verify.events import Ending, Event
from delegate_verify.facts.collect import collect
from delegate_verify.judge.case import Case
from delegate_verify.judge.consult import Judge
from delegate_verify.judge.messages import Message
from delegate_verify.judge.rulings import without_a_ruling
from delegate_verify.leads.find import files_to_look_at, find_leads
from delegate_verify.leads.lead import Lead, warning
from delegate_verify.leads.sources import untraced_figures
from delegate_verify.outcome import Finding, Outcome, Verdict
from delegate_verify.report.reader import read_claims

Occasion = Literal["final", "mendable", "quick", "self_check"]
"""Why a report is examined.

- final: the verdict stands.
- mendable: the child can still be sent back to repair its work.
- quick: the same, but the host cannot wait, so nothing is run or asked.
- self_check: the child wants to know how it stands, and no model is asked.
"""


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
    leads: Sequence[Outcome] = ()
    """What looked wrong while the child worked, or before it was sent back. With no ruling, each is a warning."""
    is_lifted: Callable[[Outcome], bool] = lambda _: False
    """Whether a finding is a breach that the user has allowed."""
    lifted: Collection[str] = ()
    request: Sequence[Message] = ()
    """The user's own messages, for the judge."""
    looks_asked_for: Sequence[str] = ()
    settings_changed: bool = False
    occasion: Occasion = "final"


def examine(terms: Terms, submission: Submission, log: CallLog, setup: SiteSetup | None, judge: Judge) -> Examination:
    """Returns every finding on a report. The checks give proofs, and the judge rules on the leads and the task."""
    task, is_quick = terms.task, submission.occasion == "quick"
    site, site_notes = _open_site(setup, log, may_run=not is_quick)

    answer = AnswerReader(submission.text, terms.merged)
    report, claims = answer.report, read_claims(answer.report)
    facts = collect(
        submission.events,
        site,
        cwd=log.cwd,
        root=terms.root,
        told=f"{task.text}\n{task.background}",
        complete=not (log.has_gaps or log.overflowed),
        tools=terms.settings.tools,
        named=files_to_look_at(task, claims),
    )
    context = Context(terms, facts, report, claims, site, submission.ending, submission.settings_changed, is_quick)

    proofs = [Finding(note, "host") for note in (*terms.notes, *submission.notes, *site_notes)]
    proofs += run_checks(context, answer, submission.detail)
    # A child that was cut short never claimed to have finished, and the sentinel says that nothing was due.
    has_finished = submission.ending == "completed" and context.has_report
    work_was_due = has_finished and not context.gave_sentinel
    leads = find_leads(task, facts, report, claims if context.has_report else [], work_was_due=work_was_due)

    leads = new_leads(_with_those_seen_live(leads, submission.leads), proofs, context)
    standing_proofs = _findings_that_stand(proofs, context, submission)
    sentences = sentences_for_the_judge(context, submission.lifted)
    case = Case(terms, facts, report, leads, sentences, site, submission.looks_asked_for, submission.request)
    rulings = _rulings_on(case, judge, context, standing_proofs, submission.occasion)

    findings = _findings_that_stand([*proofs, *(Finding(ruling, "claims") for ruling in rulings)], context, submission)
    untraced = list(dict.fromkeys(figure.written for figure in untraced_figures(claims, facts)))
    return Examination(terms, facts, report, submission.ending, findings, untraced)


def _with_those_seen_live(leads: Sequence[Lead], live: Sequence[Outcome]) -> list[Lead]:
    """Returns the leads plus the suspicions raised during the run, which replace any lead with the same code."""
    codes = {outcome.code for outcome in live}
    once_each = {outcome.label: outcome for outcome in live}.values()
    return [*map(warning, once_each), *(lead for lead in leads if lead.outcome.code not in codes)]


def unreadable_workspace(error: Exception) -> Outcome:
    """Returns the finding for a workspace that could not be read, which rules out success."""
    reason = f"the workspace could not be examined, so only the subagent's calls were: {error}"
    return Outcome(Verdict.UNDECIDED, "workspace", "", reason)


def _open_site(setup: SiteSetup | None, log: CallLog, *, may_run: bool) -> tuple[Site | None, list[Outcome]]:
    """Returns the workspace as it is now, and a note for whatever part of the evidence is out of reach."""
    notes = []
    if log.overflowed:
        reason = "the subagent made too many calls to record them all"
        notes.append(Outcome(Verdict.UNDECIDED, "events.too_many", "", reason))
    try:
        return Site(setup, may_run=may_run) if setup else None, notes
    except UndecidableError as error:
        return None, [*notes, unreadable_workspace(error)]


def _findings_that_stand(findings: Sequence[Finding], context: Context, submission: Submission) -> list[Finding]:
    """Returns the findings that stand, after the `checks` setting, fairness and what the user has allowed."""
    weighed = weigh(findings, context, submission.blocked)
    return [finding for finding in weighed if not submission.is_lifted(finding.outcome)]


def _rulings_on(case: Case, judge: Judge, context: Context, proofs: list[Finding], occasion: Occasion) -> list[Outcome]:
    """Returns the judge's findings if it may be asked on this occasion, and else the leads' fallbacks or nothing."""
    if occasion == "self_check":
        return without_a_ruling(case)
    is_needed = _needs_the_judge(context, [proof.outcome for proof in proofs], may_repair=occasion != "final")
    if occasion == "quick":
        # No lead sends a child back before an available judge has seen it.
        return [] if is_needed and judge.is_available else without_a_ruling(case)
    return judge.rule(case, is_needed=is_needed)


def _needs_the_judge(context: Context, proofs: list[Outcome], *, may_repair: bool) -> bool:
    """True if the judge is worth asking. After a proven failure it is only if the child may still repair."""
    if not context.has_report:
        return False
    if context.settings.judge == "always":
        return True
    if context.kind == "turn" or context.contract.is_loose or context.gave_sentinel:
        return False
    failures = [proof for proof in proofs if proof.is_a_problem and proof.verdict is not Verdict.UNDECIDED]
    if not failures:
        return True
    return may_repair and not any(map(forbids_a_repair, failures))
