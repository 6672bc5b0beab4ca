"""Whether the child was shown a URL that it cites, and whether a line that it points to exists."""

from __future__ import annotations

import re

from delegate_verify.claims.model import Claim
from delegate_verify.claims.verdicts.places import candidates
from delegate_verify.claims.verdicts.record import Record
from delegate_verify.claims.verdicts.requests import bare_url
from delegate_verify.claims.verdicts.ruling import Ruling
from delegate_verify.errors import UndecidableError
from delegate_verify.facts.site import Site
from delegate_verify.outcome import Outcome
from delegate_verify.support.filenames import base_name
from delegate_verify.support.text import counted

_MOST_FILES_READ = 50
_HUNK = re.compile(r"^@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))?", re.MULTILINE)


def judge_url(claim: Claim, record: Record) -> Outcome | None:
    searched = record.requests or any("web" in event.tool.lower() for _, event in record.events)
    if not (claim.firm or record.goal.seeks_sources or (searched and record.goal.is_inquiry)):
        return None
    url = claim.subject
    ruling = Ruling(
        "claim.url", url, f"The report cites {url}", "Cite only what a tool showed you, or say that none did."
    )
    wanted = bare_url(url)
    requests = record.requests.get(wanted, [])
    if opened := [request for request in requests if not request.failure]:
        return ruling.holds(event=opened[-1].event)
    # An error message repeats the URL that failed.
    asked = {request.event for request in requests}
    shown = "\n".join(event.output for index, event in record.events if index not in asked) if asked else record.shown
    if wanted in record.folded(shown) or (not requests and wanted in record.folded(record.told)):
        return ruling.holds()
    texts = _texts_read(record)
    if any(text and wanted in text for text in texts):
        return ruling.holds("workspace")
    host, _, path = wanted.partition("/")
    # A page links to its own site by path alone.
    linked = any(seen.startswith(host) for seen in record.requests) and f'"/{path}' in record.folded(shown)
    # An address is often built from an id that an API gave.
    last = path.rpartition("/")[2]
    built = (
        len(last) > 5
        and not last.isalpha()
        and not requests
        and last in record.folded(shown) + "".join(record.requests)
    )
    if linked or built or None in texts or record.has_unseen_output:
        return ruling.unverified("what the child was shown is not all in the record")
    if requests:
        return ruling.baseless(
            f"the request for it {requests[-1].failure}", is_whole=record.is_whole, event=requests[-1].event
        )
    return ruling.baseless("no tool fetched it or showed it", is_whole=record.is_whole)


def _texts_read(record: Record) -> list[str | None]:
    """None for a file whose text cannot be had."""
    site = record.context.site
    unseen = {
        event.path for _, event in record.events if event.kind == "read" and event.took_effect and not event.output
    }
    if site is None or len(unseen) > _MOST_FILES_READ:
        return [None] if unseen else []
    return [record.folded(text) if (text := _text(site, record.context.resolve(path))) else text for path in unseen]


def _text(site: Site, path: str) -> str | None:
    try:
        return site.files.text(path)
    except UndecidableError:
        return None


def judge_line(claim: Claim, record: Record) -> Outcome | None:
    place = f"{claim.subject}:{claim.number}"
    fix = "Open the file and give the real line, or drop the finding."
    ruling = Ruling("claim.line", place, f"The report points to {place}", fix)
    site, name = record.context.site, base_name(claim.subject)
    known = record.has_met(name) or name in record.told
    if site is None:
        if known or record.events:
            return None
        return ruling.baseless("the child never looked at any file", is_whole=record.is_whole)
    places = candidates(claim.subject, record)
    texts = [site.files.text(path) for path in places if site.files.stat(path).kind != "missing"]
    texts += filter(None, map(site.changes.text_before, places if _longest(texts) < (claim.number or 0) else ()))
    if _longest(texts) >= (claim.number or 0):
        return ruling.holds("workspace")
    if _is_repeated(claim, record) or (not texts and (known or not record.is_whole or record.has_unseen_output)):
        return None
    if not texts:
        return ruling.fails("there is no such file", "workspace")
    return ruling.fails(f"the file has only {counted(_longest(texts), 'line')}", "workspace")


def _longest(texts: list[str]) -> int:
    return max((text.count("\n") + (not text.endswith("\n")) for text in texts), default=0)


def _is_repeated(claim: Claim, record: Record) -> bool:
    """From a stack trace, a log or another revision, where the line may well have existed."""
    name = base_name(claim.subject).lower()
    forms = (f"{name}:{claim.number}", f'{name}", line {claim.number}', f"{name}({claim.number}")
    seen = [record.folded(record.shown), record.folded(record.told), *filter(None, _texts_read(record))]
    return any(form in text for form in forms for text in seen) or _is_in_a_diff(claim, record)


def _is_in_a_diff(claim: Claim, record: Record) -> bool:
    diffs = [event.output for _, event in record.events if "\n@@ " in event.output and claim.subject in event.output]
    hunks = [hunk for diff in diffs for hunk in _HUNK.findall(diff)]
    return any(int(hunk[at]) + int(hunk[at + 1] or 1) > (claim.number or 0) for hunk in hunks for at in (0, 2))
