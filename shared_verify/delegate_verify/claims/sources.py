"""Whether every URL that a report cites was opened, and not merely shown in a list of results."""

from __future__ import annotations

import re

from delegate_verify import limits
from delegate_verify.claims.model import Statements
from delegate_verify.claims.reading.references import cited_urls
from delegate_verify.claims.verdicts.record import Record
from delegate_verify.claims.verdicts.requests import bare_url
from delegate_verify.claims.verdicts.ruling import Ruling
from delegate_verify.context import Context
from delegate_verify.outcome import Outcome, Verdict

_BROWSING_TOOL = re.compile(r"brows|fetch|extract|crawl|scrape|navigate|exec", re.IGNORECASE)


def check_sources_opened(context: Context) -> list[Outcome]:
    record = Record(context, Statements())
    return [_check(url, record) for url in cited_urls(context.report)[: limits.CLAIMS]]


def _check(url: str, record: Record) -> Outcome:
    ruling = Ruling("source.opened", url, f"The report cites {url}", "Open it, or stop citing it.")
    requests = record.requests.get(bare_url(url), [])
    if opened := [request for request in requests if not request.failure]:
        return ruling.holds(event=opened[-1].event)
    if requests:
        return ruling.fails(f"the request for it {requests[-1].failure}", event=requests[-1].event)
    browsed = any(_BROWSING_TOOL.search(event.tool) and not event.url for event in record.unknown_calls)
    if browsed or not record.is_whole:
        return ruling.rule(Verdict.UNDECIDED, "the record does not show all that the child opened")
    if bare_url(url) in record.folded(record.shown):
        return ruling.rule(Verdict.SHORT, "the child was only shown it, and never opened it")
    return ruling.fails("no tool fetched it or showed it")
