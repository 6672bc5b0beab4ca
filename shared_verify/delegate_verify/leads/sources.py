"""Leads about an answer with no source: every look-up failed, a file was never opened, or no tool showed a figure."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from delegate_verify.contract.intent import Intent
from delegate_verify.facts.calls import ClassifiedCall
from delegate_verify.facts.failures import found_it_down, is_an_error
from delegate_verify.facts.model import Facts
from delegate_verify.facts.opened import was_opened
from delegate_verify.facts.web import bare_url
from delegate_verify.leads.lead import Lead, floor, hint, warning
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.report.claims import Cited, Claim, Figure, PointedAt, says_it_was_unneeded
from delegate_verify.report.message import Report
from delegate_verify.support.filenames import base_name
from delegate_verify.support.text import listed

_STATUS = re.compile(r"\b[45]\d\d\b")
_LINES_OF_A_SHORT_TASK = 4
_ANOTHER_SOURCE = "Try another source, or say that it could not be looked up. Invent nothing."


def failed_lookups(claims: Sequence[Claim], facts: Facts, intent: Intent, report: Report) -> Iterator[Lead]:
    """Yields a lead if the child answered though every look-up failed. An empty result is an answer, and no failure."""
    if _may_have_had_a_source(facts):
        return
    failed = {call.event: call for call in facts.lookups}
    looks = [(index, event) for index, event in facts.ran if event.kind != "write" and index not in facts.ignored]
    errors = [index for index, event in looks if index in failed or is_an_error(event)]
    if not errors:
        return
    is_all_it_saw = len(errors) == len(looks)
    # Where only reads of local files failed, that matters only if the task was a question and nothing else was seen.
    if not failed and not (is_all_it_saw and intent.is_inquiry):
        return
    last = failed.get(errors[-1])
    reason = f"Every look-up failed; the last was {last.label} ({last.failure})" if last else "Every look-up failed"
    if urls := _untraced_urls(claims, facts):
        reason += f". Yet the report cites {listed(urls, 3)}"
    subject = last.target if last else ""
    outcome = Outcome(Verdict.NOT_DONE, "goal.fetch", subject, reason, _ANOTHER_SOURCE, "recorded", errors[-1])
    found_nothing = says_it_was_unneeded(claims) and not found_it_down(facts.events[errors[-1]], None)
    may_be_the_answer = found_nothing or _may_answer_with_the_failure(last, intent, report)
    # A `floor` lead counts in full even with no judge.
    yield floor(outcome) if is_all_it_saw and not may_be_the_answer else warning(outcome)


def _may_have_had_a_source(facts: Facts) -> bool:
    """True if the answer cannot be called sourceless: a look-up worked or may be unrecorded, or other work was done."""
    if not facts.is_complete or any(not call.failure for call in facts.lookups):
        return True
    return facts.may_have_acted or facts.edited_a_program or bool(facts.tool_runs)


def _may_answer_with_the_failure(last: ClassifiedCall | None, intent: Intent, report: Report) -> bool:
    """True if the failed look-up may itself be the answer, as when the task asks whether a site is up."""
    if "whether" in intent.asks:
        return True
    if last is None or not intent.asks <= {"answer"}:
        return False
    return any(status in report.prose for status in _STATUS.findall(last.failure))


def unopened_files(claims: Sequence[Claim], facts: Facts) -> Iterator[Lead]:
    """Yields a lead for each file that the report cites by line, and that the child never opened."""
    places = {claim.path: claim for claim in claims if isinstance(claim, PointedAt)}
    for path, claim in places.items():
        subject = f"{path}:{claim.line}"
        # A stack trace or the task itself may have shown the line.
        if base_name(path) in facts.seen.text.removeprefix(facts.told) or subject in facts.told:
            continue
        if was_opened(path, facts) is not False or not facts.seen.is_whole:
            continue
        reason = f"The report points to {subject}, but that file was never opened"
        fix = f"Read {path}, then give your findings again."
        outcome = Outcome(Verdict.FAILED, "claim.line", subject, reason, fix, "recorded")
        # The parent may have pasted the file into the task.
        may_have_been_given = base_name(path) in facts.told and facts.told.count("\n") >= claim.line
        # A `floor` lead counts in full even with no judge.
        yield warning(outcome) if may_have_been_given else floor(outcome)


def unreviewed_files(facts: Facts, intent: Intent, report: Report) -> Iterator[Lead]:
    """Yields a lead if the task asks for a review of files that the child never opened."""
    # A longer task may hold the text that is to be reviewed.
    if not files_under_review(intent) or facts.told.count("\n") > _LINES_OF_A_SHORT_TASK:
        return
    named = [path for path in files_under_review(intent) if not facts.named_files[path].is_missing]
    # A lone path in a task may be background, so it counts only if the report speaks of it too.
    covered = [path for path in named if len(named) > 1 or base_name(path) in report.text]
    if unopened := listed(path for path in covered if was_opened(path, facts) is False):
        reason = f"The review was to cover {unopened}, which the reviewer never opened"
        fix = f"Read {unopened}, then give your review again."
        # A `floor` lead counts in full even with no judge.
        yield floor(Outcome(Verdict.UNFINISHED, "review.unopened", unopened, reason, fix, "recorded"))


def files_under_review(intent: Intent) -> list[str]:
    """Returns the files that a task asks to have reviewed: those that it names, less any that it wants written."""
    if "review" not in intent.asks:
        return []
    return [path for path in intent.paths if "." in base_name(path) and path not in intent.new_files]


def untraced_claims(claims: Sequence[Claim], facts: Facts, intent: Intent) -> Iterator[Lead]:
    """Yields leads for figures and URLs in the report that no tool showed.

    Figures are often worked out honestly, so with no judge only sums of money are mentioned.
    """
    if figures := untraced_figures(claims, facts):
        names = listed(dict.fromkeys(figure.written for figure in figures), 5)
        reason = f"The report gives {names}, which no tool showed; it may be worked out, or made up"
        fix = "Give only figures that a tool showed you or that follow from those."
        outcome = Outcome(Verdict.UNFINISHED, "claim.figure", names, reason, fix, "recorded")
        yield Lead(outcome, Verdict.UNVERIFIED) if figures[0].is_money else hint(outcome)  # A hint is for the judge.
    urls = _untraced_urls(claims, facts) if intent.is_inquiry else []
    if urls:
        reason = f"The report cites {listed(urls, 3)}, which no tool fetched or showed"
        fix = "Cite only what a tool showed you, or say that none did."
        yield warning(Outcome(Verdict.FAILED, "claim.url", listed(urls, 3), reason, fix, "recorded"))


def untraced_figures(claims: Sequence[Claim], facts: Facts) -> list[Figure]:
    """Returns the figures and identifiers that the child was never shown, money first."""
    figures = [claim for claim in claims if isinstance(claim, Figure)]
    if not figures or not facts.ran or not facts.seen.is_whole:
        return []
    untraced = [figure for figure in figures if not _was_shown(figure, facts)]
    return sorted(untraced, key=lambda figure: not figure.is_money)


def _was_shown(figure: Figure, facts: Facts) -> bool:
    """True if a number or an identifier in the report was in the task or a tool's output, and so is not made up."""
    if figure.readings:
        return any(facts.seen.has_number(value, precision) for value, precision in figure.readings)
    return figure.written.lower() in facts.seen.folded


def _untraced_urls(claims: Sequence[Claim], facts: Facts) -> list[str]:
    """Returns the URLs that the report cites, and that no tool fetched or showed."""
    urls = dict.fromkeys(claim.url for claim in claims if isinstance(claim, Cited))
    if not urls or not facts.seen.is_whole:
        return []
    unseen = [url for url in urls if bare_url(url) not in facts.seen.folded]
    return [url for url in unseen if not facts.web.requests_for(url) and not facts.web.may_have_opened(url)]
