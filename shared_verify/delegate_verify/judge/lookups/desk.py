"""Answers the judge's look-ups, and keeps what it was shown, so that its citations can be checked."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from delegate_verify.errors import InputError, UndecidableError
from delegate_verify.judge.answer import Request
from delegate_verify.judge.calls import Calls
from delegate_verify.judge.case import Case
from delegate_verify.judge.citations import Source
from delegate_verify.judge.excerpts import Excerpts, as_evidence, size
from delegate_verify.judge.lookups.sql import run_query
from delegate_verify.judge.lookups.tables import Table, table_in
from delegate_verify.judge.lookups.workspace import WorkspaceLookups
from delegate_verify.judge.messages import own_pieces
from delegate_verify.leads.lead import Lead
from delegate_verify.support import office
from delegate_verify.support.text import listed, shorten

_MOST_REQUESTS = 12
_LEAST_ROOM, _MOST_ROOM = 200, 8_000
"""In bytes, for one look-up."""
_SMALL_DIFF = 2_000
_AROUND_A_MATCH = 110
_MATCHES_IN_ONE_TEXT = 4
_QUOTES_A_FILE = ("deliverable.", "tampering.")
_CALLS = re.compile(r"(?:c|call )?(\d{1,6})(?:\s*-\s*c?(\d{1,6}))?")

_IN_THE_RECORD = """\
call: `target` is c3, a range such as c10-c40, task, context or report; `from` is a position in its text
search: where `query` (plain words; a|b for either) stands in the calls, the context{files}
sql: `query` is a SQLite SELECT whose tables are named in double quotes: "c3" for CSV or JSON output{tables}"""
_IN_THE_WORKSPACE = """\
file: the text of the file `target` as it is now, also docx, xlsx, pptx and PDF
list: the folder `target`
diff: what the agent changed, in `target` or everywhere"""


class Found(NamedTuple):
    """What one look-up found."""

    shown: str
    sources: Sequence[Source] = ()


class Desk:
    """Serves the look-ups of one ruling. Each result gets a label, such as L2, by which a ruling can cite it."""

    def __init__(self, case: Case, calls: Calls, excerpts: Excerpts) -> None:
        """Starts with the calls, the task and the report as the sources that a ruling may cite."""
        self._case, self._calls, self._excerpts = case, calls, excerpts
        self._workspace = WorkspaceLookups(case, case.site, excerpts) if case.site else None
        task = case.terms.task
        self._texts = {"task": task.text, "context": task.background, "report": case.report.text}
        # What the user only pasted demands nothing.
        said = (piece for message in case.request for piece in own_pieces(message))
        told = "\n".join([task.text, task.background, *case.sentences, *said])
        self.sources: dict[str, Sequence[Source]] = {
            **{source.label: [source] for source in calls.sources},
            "task": [Source("task", "", told, is_evidence=False, description="the task")],
            "report": [Source("report", "", case.report.text, is_evidence=False, description="the report")],
        }
        """By label, all that a ruling may cite."""
        self._lookups_done = 0

    def menu(self) -> str:
        """Returns the part of the prompt that lists the look-ups which are possible for this case."""
        site, approvals = self._case.site, self._case.terms.approvals
        if site is None:
            return _IN_THE_RECORD.format(files="", tables="")
        lines = [_IN_THE_RECORD.format(files=" and the files", tables=', "a.csv", "a.json", "a.xlsx#Sheet"')]
        lines.append(_IN_THE_WORKSPACE)
        if site.git:
            lines.append("git: `query` is status, log or show REVISION")
        if commands := [*approvals.patterns, *sorted(approvals.exact)]:
            lines.append(f"run: `query` is one of these commands: {self._excerpts.line(listed(commands), 600)}")
        return "\n".join(lines)

    def reason_for(self, lead: Lead) -> str:
        """Returns a lead's reason, unless that may quote a file which the judge is not to see."""
        outcome = lead.outcome
        withheld = self._workspace.withheld_among(outcome.subject) if self._workspace else []
        if withheld and outcome.code.startswith(_QUOTES_A_FILE):
            return f"{outcome.code} in {listed(withheld)}, whose text may not be shown"
        return outcome.reason

    def opening_diff(self) -> str:
        """Returns the diff as a first look-up, to save a round, if it is small and the calls lack it. Else ""."""
        facts = self._case.facts
        written = {facts.resolve(edit.path) for edit in facts.edits if facts.events[edit.event].new_text}
        unshown = [change for change in facts.changed if change.path not in written]
        if self._workspace is None or not unshown:
            return ""
        if len(facts.changed) > _MOST_REQUESTS or sum(change.size for change in facts.changed) > 20 * _SMALL_DIFF:
            return ""
        if size(self._workspace.diff("")) > _SMALL_DIFF:
            return ""
        return self.answer([Request(tool="diff")], _SMALL_DIFF)

    def answer(self, requests: Sequence[Request], room: int) -> str:
        """Does the look-ups, and returns their results as text of about `room` bytes. A failure is a result too."""
        parts = []
        requests = requests[:_MOST_REQUESTS]
        for done, request in enumerate(requests):
            self._lookups_done += 1
            label = f"L{self._lookups_done}"
            even_share = room // (len(requests) - done)
            share = min(max(even_share, _LEAST_ROOM), _MOST_ROOM)
            description = shorten(f"{request.tool} {request.target} {request.query}", 200)
            try:
                found = self._look_up(request, label, description, share)
            except (UndecidableError, InputError) as error:
                found = self._found(str(error), label, description, start=0, room=400, has_failed=True)
            self.sources[label] = found.sources
            parts.append(f"# {label}: {self._excerpts.line(description, 200)}\n{found.shown}")
            room -= size(parts[-1])
        return "\n\n".join(parts)

    def _look_up(self, request: Request, label: str, description: str, room: int) -> Found:
        """Does one look-up by its name. Raises `UndecidableError` or `InputError` with what the judge is told."""
        # Models put a lone argument in either field.
        target, query = (request.target or request.query).strip(), (request.query or request.target).strip()
        if request.tool == "call":
            return self._call(target, request.start, room)
        if request.tool == "search":
            return self._search(query, label, room)
        if request.tool == "sql":
            return self._sql(query, label, description, room)
        if self._workspace is None:
            raise UndecidableError("the workspace cannot be seen from here")
        has_failed = False
        if request.tool == "run":
            event = self._workspace.run(query)
            has_failed = event.exit_code != 0
            ending = "timed out" if event.exit_code is None else f"exit {event.exit_code}"
            text = f"{ending}\n{event.output}"
        else:
            text = _in_the_workspace(self._workspace, request.tool, target, query)
        return self._found(text, label, description, request.start, room, has_failed=has_failed)

    def _found(self, text: str, label: str, description: str, start: int, room: int, *, has_failed: bool) -> Found:
        """Returns a look-up's text cut to fit, from `start` if given, as evidence that a ruling may cite."""
        shown = self._excerpts.window(text, start, room) if start else self._excerpts.ends(text, room)
        return Found(as_evidence(shown), [Source(label, "", shown, has_failed=has_failed, description=description)])

    def _call(self, target: str, start: int, room: int) -> Found:
        """Returns the text of one call, the index of a range of calls, or the task, context or report."""
        if target in self._texts:
            shown = as_evidence(self._excerpts.window(self._texts[target], start, room))
            return Found(shown, self.sources["report" if target == "report" else "task"])
        indexes = self._indexes(target)
        sources = [self._calls.sources[index] for index in indexes]
        if len(indexes) == 1:
            return Found(self._calls.whole(indexes[0], start, room), sources)
        return Found(self._calls.index(indexes, room), sources)

    def _indexes(self, target: str) -> range:
        """Returns the indexes of the calls that "c3" or "c10-c40" names, or raises `UndecidableError`."""
        count = len(self._calls.sources)
        if found := _CALLS.fullmatch(target.lower()):
            first, last = int(found[1]), min(int(found[2] or found[1]), count)
            if 1 <= first <= last:
                return range(first - 1, last)
        raise UndecidableError(f"there is no call {target}; there are {count}")

    def _search(self, query: str, label: str, room: int) -> Found:
        """Returns where any of the query's words stand in the files, the calls and the context, as far as fits."""
        words = [word.strip() for word in query.split("|") if word.strip()]
        if not words:
            raise UndecidableError("the query is empty")
        # Files come first, and then the latest calls, since those show the end state.
        files = self._workspace.texts_holding(words) if self._workspace else ()
        places = [(name, Source(label, "", text, description=f"file {name}")) for name, text in files]
        places += [(source.label, source) for source in reversed(self._calls.sources)]
        places.append(
            ("context", Source("task", "", self._texts["context"], is_evidence=False, description="the task"))
        )
        lines, sources, left_out = [], [], []
        for name, source in places:
            matches = list(self._matches(name, source.text, words))
            if matches and room > 0:
                lines += matches
                sources.append(source)
                room -= sum(map(size, matches))
            elif matches:
                left_out.append(name)
        if left_out:
            lines.append(f"|also in {self._excerpts.line(listed(left_out, 30), 400)}")
        nothing = Source(label, "", "no match", description=f"search {shorten(query)}")
        return Found("\n".join(lines), sources) if lines else Found("|no match", [nothing])

    def _matches(self, name: str, text: str, words: list[str]) -> Iterator[str]:
        """Yields the text around each of the first few matches in one text, and then where the others are."""
        folded = text.lower()
        if not any(word.lower() in folded for word in words):
            return
        pattern = re.compile("|".join(map(re.escape, words)), re.IGNORECASE)
        positions: list[int] = []
        for match in islice(pattern.finditer(text), 1_000):
            if not positions or match.start() > positions[-1] + _AROUND_A_MATCH:
                positions.append(match.start())
        place = self._excerpts.line(name, 200)
        for position in positions[:_MATCHES_IN_ONE_TEXT]:
            yield f"|{place} at {position}: {self._excerpts.around(text, position, _AROUND_A_MATCH)}"
        if more := positions[_MATCHES_IN_ONE_TEXT:]:
            yield f"|{place} also at {listed(more, 8)}"

    def _sql(self, query: str, label: str, description: str, room: int) -> Found:
        """Runs the judge's SQL over files and calls. Neither a failed call nor the query's own text is proof."""
        calls: list[Source] = []

        def find_table(name: str) -> Table:
            """Loads a table that the query names, from a file or from the output of a call such as "c3"."""
            if not _CALLS.fullmatch(name.lower()):
                return self._table_in_a_file(name)
            calls.append(self._calls.sources[self._indexes(name)[0]])
            return self._table_in(calls[-1].output)

        shown = self._excerpts.ends(run_query(query, find_table), room)
        source = Source(
            label,
            "",
            shown,
            has_failed=any(call.has_failed for call in calls),
            own_words="\n".join(call.own_words for call in calls),
            inline_program="\n".join([query, *(call.inline_program for call in calls)]),
            description=description,
        )
        return Found(as_evidence(shown), [source])

    def _table_in_a_file(self, name: str) -> Table:
        """Returns the rows of a CSV or JSON file, or of the workbook's sheet that "a.xlsx#Sheet" names."""
        if self._workspace is None:
            raise UndecidableError(f"{name} is no call, and the workspace cannot be seen from here")
        file_name, _, sheet = name.partition("#")
        data, path = self._workspace.data(file_name)
        suffix = office.suffix_of(path)
        if suffix not in office.SUFFIXES:
            return self._table_in(self._workspace.file(file_name))
        sheets = {title: rows for title, rows in office.read_document(data, suffix).tables.items() if rows}
        rows = sheets.get(sheet or next(iter(sheets), ""))
        if rows is None:
            raise UndecidableError(f"{file_name} has the sheets: {listed(sheets) or 'none'}")
        return Table(rows[0], rows[1:], self._excerpts.redact.known)

    def _table_in(self, text: str) -> Table:
        """Parses CSV or JSON text as a table for the judge's SQL, after learning its secrets so as to hide them."""
        self._excerpts.learn_secrets_in(text)
        return table_in(text, self._excerpts.redact)


def _in_the_workspace(workspace: WorkspaceLookups, tool: str, target: str, query: str) -> str:
    """Returns the text of a look-up that only reads the workspace, or raises `UndecidableError` for an unknown one."""
    if tool == "file":
        return workspace.file(target)
    if tool == "list":
        return workspace.folder(target)
    if tool == "diff":
        return workspace.diff(target)
    if tool == "git":
        has_the_revision_apart = query == "show" and target != query
        return workspace.git(f"show {target}" if has_the_revision_apart else query)
    raise UndecidableError(f"there is no look-up named {tool}")
