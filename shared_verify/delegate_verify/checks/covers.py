"""The `covers` check: a file or the report mentions every item on a list."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from delegate_verify.checks.base import Check
from delegate_verify.checks.context import Context
from delegate_verify.errors import InputError
from delegate_verify.outcome import Evidence, Outcome, Verdict
from delegate_verify.plugins import hookimpl
from delegate_verify.report.message import Report
from delegate_verify.support import office
from delegate_verify.support.documents import decode, encoding_remark
from delegate_verify.support.fields import Word
from delegate_verify.support.formats import require_text
from delegate_verify.support.literal import Texts, surely_missing, unmentioned
from delegate_verify.support.office.search import missing_text
from delegate_verify.support.text import listed


class CoversCheck(Check):
    type: Literal["covers"] = "covers"
    items: Texts = Field(min_length=1)
    path: Word | None = Field(None, description="The file to look in. Without it, the report.")

    def named_paths(self) -> Iterable[str]:
        """Returns the searched file, if there is one, whose state is noted before the child starts."""
        return (self.path,) if self.path else ()

    def describe(self) -> str:
        """Returns the demand for the child's brief, such as "notes.md covers each of: Acme, Birch"."""
        return f"{self.path or 'your report'} covers each of: {', '.join(self.items)}"

    def evaluate(self, context: Context) -> Outcome:
        """Returns whether each item is mentioned in the file at `path`, or with no path in the report."""
        if not self.path:
            return self._outcome(unmentioned(self.items, _searchable_text(context.report)))
        files, path = context.require_site().files, context.locate(self.path)
        if files.stat(path).kind == "missing":
            reason = f"{self.path} should cover {listed(self.items)}, but does not exist"
            return Outcome(Verdict.FAILED, "covers.missing", self.path, reason, f"Create {path}.")
        data, suffix = files.data(path), office.suffix_of(path)
        if suffix in office.SUFFIXES:
            return self._check_document(data, suffix, self.path)
        text = decode(data)
        require_text(text, self.path)
        return self._outcome(surely_missing(unmentioned(self.items, text), data), encoding_remark(data, "it"))

    def _check_document(self, data: bytes, suffix: str, place: str) -> Outcome:
        """Returns whether each item is mentioned in an office document or a PDF. `place` is its name in messages."""
        try:
            reading = office.read(data, suffix)
        except InputError as error:
            reason = f"{place} should cover {listed(self.items)}, but cannot be opened: {error}"
            fix = f"Write {place} again, as a real .{suffix} file."
            return Outcome(Verdict.FAILED, "covers.missing", place, reason, fix)
        return self._outcome(missing_text(reading, self.items, unmentioned))

    def _outcome(self, missing: list[str], remark: str = "") -> Outcome:
        """Returns a pass if no item is missing, and otherwise a finding that names them, with any `remark` added."""
        place = self.path or "the report"
        evidence: Evidence = "workspace" if self.path else "report"
        if not missing:
            return Outcome(Verdict.PASSED, "covers", place, evidence=evidence)
        names, covered = listed(missing, 20), len(self.items) - len(missing)
        reason = f"{self.path or 'The report'} covers {covered} of {len(self.items)} items, and lacks {names}"
        if remark:
            reason += f" ({remark})"
        return Outcome(Verdict.SHORT, "covers.items", place, reason, f"Cover {names} in {place}.", evidence)


def _searchable_text(report: Report) -> str:
    """Returns the text in which `covers` looks for its items: a report's prose, JSON answer and block summary."""
    # The answer is written out again, since the child may have spelt its letters as escapes.
    payload = json.dumps(report.payload, ensure_ascii=False).replace("\\n", " ") if report.has_payload else ""
    summary = report.block.get("summary", "") if report.block else ""
    return f"{report.prose}\n{payload}\n{summary}"


@hookimpl
def delegate_verify_checks() -> list[type[Check]]:
    """Registers `covers` as a type of check that a contract's `verify` list may use."""
    return [CoversCheck]
