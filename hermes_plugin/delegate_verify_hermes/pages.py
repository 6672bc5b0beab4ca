"""Which pages the browser opened, and which of them failed. Hermes gives no HTTP status, so a title has to tell."""

from __future__ import annotations

import ast
import re
from contextlib import suppress
from http import HTTPStatus
from itertools import pairwise
from typing import NamedTuple

from .browser_scripts import BrowserScript, Visit
from .shapes import Json, as_object, as_text, first_text

_ERROR_TITLES = {
    title.lower(): status.value
    for status in HTTPStatus
    if status >= 400
    for title in (f"{status.value} {status.phrase}", f"{status.value} - {status.phrase}", f"Error {status.value}")
} | {"not found": 404, "page not found": 404, "404": 404}
# `browser_exec` puts this before the title of the tab that it drives.
_TITLE_MARK = "\N{HORSE FACE} "
_UNREACHABLE = "chrome-error:"
# "'errorText': 'net::ERR_FAILED'" from the browser's protocol, or the text of Chromium's own error page.
_NETWORK_ERROR = re.compile(r"'errorText': '(net::ERR_\w+)'|can’t be reached\n[\s\S]{0,500}?\b(ERR_[A-Z_]+)")
_HTTP_ERROR = re.compile(r"\bHTTP Error (\d{3}):")
_FAILING_LINE = re.compile(r'File "<string>", line (\d{1,6})')
_LONGEST_PAGE_LINE = 10_000


class _Page(NamedTuple):
    """A page that the script described, as `print(page_info())` does."""

    url: str
    title: str
    output: str
    """What was printed from there until the next page."""

    @property
    def outcome(self) -> Json:
        """The fields of the page's fetch, which failed if this is Chromium's error page or its title is an error."""
        if self.url.startswith(_UNREACHABLE):
            return {"ok": False, "output": self.output}
        return {"ok": True, "output": self.output} | outcome_by_title(self.title)


def outcome_by_title(title: str) -> Json:
    """Returns a failed fetch's fields if a page's title is just an HTTP error, such as "404 Not Found", or else {}."""
    without_site_name = title.removeprefix(_TITLE_MARK).partition(" · ")[0].partition(" | ")[0]
    words = without_site_name.strip().lower()
    return {"ok": False, "status": _ERROR_TITLES[words]} if words in _ERROR_TITLES else {}


def script_fetches(script: BrowserScript, result: Json) -> list[Json]:
    """Returns a fetch event for each page that a script opened or printed. `result` is empty before it has run."""
    visits, only_looks = script.visits, script.only_looks
    if not result:
        return [{"kind": "fetch", "url": visit.url} for visit in visits]
    pages = _printed_pages(as_text(result.get("output")))
    is_output_one_page = only_looks and (len(visits), len(pages)) == (1, 0)
    outcomes: dict[str, Json] = {}
    for visit in visits:
        if page := _page_of(visit, visits, pages, only_looks=only_looks):
            outcomes[visit.url] = page.outcome
        elif outcome := _unprinted_outcome(visit, script, result, is_output_its_page=is_output_one_page):
            outcomes[visit.url] = outcome
    # After a redirect, the child may cite either address.
    for page in pages:
        is_listed = any(_is_same_address(page.url, url) for url in outcomes)
        if page.url.startswith("http") and not is_listed:
            outcomes[page.url] = page.outcome
    return [{"kind": "fetch", "url": url, **outcome} for url, outcome in outcomes.items()]


def _page_of(visit: Visit, visits: list[Visit], pages: list[_Page], *, only_looks: bool) -> _Page | None:
    """Returns the printed page that has the visit's address, or else the one that it was redirected to, or None."""
    for page in pages:
        if _is_same_address(page.url, visit.url):
            return page
    # After a click, a page that was not asked for need not come from a redirect.
    if not only_looks or len(pages) != len(visits):
        return None
    in_its_place = pages[visits.index(visit)]
    belongs_to_another = any(_is_same_address(in_its_place.url, other.url) for other in visits)
    return None if belongs_to_another else in_its_place


def _unprinted_outcome(visit: Visit, script: BrowserScript, result: Json, *, is_output_its_page: bool) -> Json | None:
    """Returns how a visit went whose page the script did not describe, or None if it may have crashed before it."""
    if result.get("success") is not True:
        error = first_text(result, "error", "stderr")
        failing_line = _FAILING_LINE.search(error)
        if failing_line is None:
            return _failure(error)
        line_number = int(failing_line[1])
        if visit.is_one_of_several or line_number < visit.lines.start:
            return None
        if line_number in visit.lines:
            return _failure(error)
    outcome: Json = {"ok": True}
    if output := as_text(result.get("output")):
        outcome["output"] = output
    if is_output_its_page:
        outcome |= _outcome_by_text(output, script)
    return outcome


def _failure(error: str) -> Json:
    """Returns the fields of a failed fetch, from the last line of the script's traceback."""
    last_line = error.strip().rpartition("\n")[2]
    status = _HTTP_ERROR.search(last_line)
    return {"ok": False, "output": last_line, "status": int(status[1]) if status else None}


def _outcome_by_text(output: str, script: BrowserScript) -> Json:
    """Returns the fields of a failed fetch if a page's printed text shows a network or HTTP error, and otherwise none.

    The HTTP error must be its title, or else its first line. Words that the script itself holds are not the page's.
    """
    if error := _NETWORK_ERROR.search(output):
        return {"ok": False, "output": error[1] or error[2]}
    from_the_title = output.partition(_TITLE_MARK)[2] or output
    title = from_the_title.strip().partition("\n")[0]
    return {} if title in script.code else outcome_by_title(title)


def _printed_pages(output: str) -> list[_Page]:
    """Splits a script's output into pages, at each line that describes the browser's tab."""
    lines = output.splitlines()
    tabs = {number: fields for number, fields in enumerate(map(_page_fields, lines)) if fields}
    # The first page also takes whatever was printed before it.
    bounds = [0, *list(tabs)[1:], len(lines)]
    return [
        _Page(fields["url"], fields["title"], "\n".join(lines[start:end]))
        for fields, (start, end) in zip(tabs.values(), pairwise(bounds), strict=False)
    ]


def _page_fields(line: str) -> Json:
    """Returns the browser's description of its tab, in Python's notation or JSON, if the line holds one.

    A list of links has addresses and titles too, but no size of a viewport and no id of a tab.
    """
    if "title" not in line or len(line) > _LONGEST_PAGE_LINE:
        return {}
    text = line[line.find("{") : line.rfind("}") + 1]
    fields = as_object(text)
    if not fields:
        with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            fields = as_object(ast.literal_eval(text))
    if fields.keys().isdisjoint({"ph", "targetId"}):
        return {}
    return fields if as_text(fields.get("url")) and isinstance(fields.get("title"), str) else {}


def _is_same_address(first: str, second: str) -> bool:
    """True if two URLs differ at most by a fragment or a final slash. It matches a printed page to its visit."""
    return first.partition("#")[0].rstrip("/") == second.partition("#")[0].rstrip("/")
