"""Which pages the browser opened, and which of them failed. Hermes gives no HTTP status, so a title has to tell."""

from __future__ import annotations

import ast
import re
from contextlib import suppress
from http import HTTPStatus
from typing import NamedTuple

from .browser_scripts import BrowserScript, Visit
from .shapes import Json, as_object, as_text

_ERROR_TITLES = {
    title.lower(): status.value
    for status in HTTPStatus
    if status >= 400
    for title in (f"{status.value} {status.phrase}", f"{status.value} - {status.phrase}", f"Error {status.value}")
} | {"not found": 404, "page not found": 404, "404": 404}
# `browser_exec` puts this before the title of the tab that it drives.
_TITLE_MARK = "\N{HORSE FACE} "
_UNREACHABLE = "chrome-error:"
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
        if self.url.startswith(_UNREACHABLE):
            return {"ok": False, "output": self.output}
        return {"ok": True, "output": self.output} | outcome_by_title(self.title)


def outcome_by_title(title: str) -> Json:
    """Returns the fields of a failed fetch if the title is only an HTTP error, and otherwise none."""
    words = title.removeprefix(_TITLE_MARK).partition(" · ")[0].partition(" | ")[0].strip().lower()
    return {"ok": False, "status": _ERROR_TITLES[words]} if words in _ERROR_TITLES else {}


def script_fetches(script: BrowserScript, result: Json) -> list[Json]:
    """Returns a fetch for each page that a script opened or printed. `result` is empty before it has run."""
    visits, only_looks = script.visits, script.only_looks
    if not result:
        return [{"kind": "fetch", "url": visit.url} for visit in visits]
    pages = _printed_pages(as_text(result.get("output")))
    outcomes: dict[str, Json] = {}
    for visit in visits:
        if page := _page_of(visit, visits, pages, only_looks=only_looks):
            outcomes[visit.url] = page.outcome
        elif outcome := _outcome_with_no_page(visit, script, result, is_the_only=len(visits) == 1 and not pages):
            outcomes[visit.url] = outcome
    # After a redirect, the child may cite either address.
    for page in pages:
        if page.url.startswith("http") and not any(_is_same_address(page.url, url) for url in outcomes):
            outcomes[page.url] = page.outcome
    return [{"kind": "fetch", "url": url, **outcome} for url, outcome in outcomes.items()]


def _page_of(visit: Visit, visits: list[Visit], pages: list[_Page], *, only_looks: bool) -> _Page | None:
    """Returns the page with the visit's address, or else the one that it was redirected to."""
    if same := next((page for page in pages if _is_same_address(page.url, visit.url)), None):
        return same
    # After a click, a page that was not asked for need not come from a redirect.
    if not only_looks or len(pages) != len(visits):
        return None
    in_its_place = pages[visits.index(visit)]
    return None if any(_is_same_address(in_its_place.url, other.url) for other in visits) else in_its_place


def _outcome_with_no_page(visit: Visit, script: BrowserScript, result: Json, *, is_the_only: bool) -> Json | None:
    """Returns None for a visit that the script may not have come to."""
    output = as_text(result.get("output"))
    if result.get("success") is not True:
        complaint = as_text(result.get("error")) or as_text(result.get("stderr"))
        failing_line = _FAILING_LINE.search(complaint)
        if failing_line is None:
            return _failure(complaint)
        if visit.is_one_of_several or int(failing_line[1]) < visit.lines.start:
            return None
        if int(failing_line[1]) in visit.lines:
            return _failure(complaint)
    opened: Json = {"ok": True, "output": output} if output else {"ok": True}
    return opened | _outcome_by_text(output, script) if is_the_only and script.only_looks else opened


def _failure(complaint: str) -> Json:
    last_line = complaint.strip().rpartition("\n")[2]
    status = _HTTP_ERROR.search(last_line)
    return {"ok": False, "output": last_line, "status": int(status[1]) if status else None}


def _outcome_by_text(output: str, script: BrowserScript) -> Json:
    """Reads a printed title, or else the page's first line. Words that the script itself holds are not the page's."""
    if error := _NETWORK_ERROR.search(output):
        return {"ok": False, "output": error[1] or error[2]}
    title = (output.partition(_TITLE_MARK)[2] or output).strip().partition("\n")[0]
    return {} if title in script.code else outcome_by_title(title)


def _printed_pages(output: str) -> list[_Page]:
    lines = output.splitlines()
    described = {number: fields for number, line in enumerate(lines) if (fields := _page_fields(line))}
    bounds = [0, *list(described)[1:], len(lines)]
    return [
        _Page(fields["url"], fields["title"], "\n".join(lines[start:end]))
        for fields, start, end in zip(described.values(), bounds, bounds[1:], strict=False)
    ]


def _page_fields(line: str) -> Json:
    """Returns the browser's description of its tab, in Python's notation or JSON, if the line holds one.

    A list of links has addresses and titles too, but no size of a viewport and no id of a tab.
    """
    if "title" not in line or len(line) > _LONGEST_PAGE_LINE:
        return {}
    text = line[line.find("{") : line.rfind("}") + 1]
    fields = as_object(text)
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        fields = fields or as_object(ast.literal_eval(text))
    is_a_tab = "ph" in fields or "targetId" in fields
    return fields if is_a_tab and as_text(fields.get("url")) and isinstance(fields.get("title"), str) else {}


def _is_same_address(one: str, other: str) -> bool:
    return one.partition("#")[0].rstrip("/") == other.partition("#")[0].rstrip("/")
