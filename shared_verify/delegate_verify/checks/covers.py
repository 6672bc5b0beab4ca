"""Every item on a list is dealt with."""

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
from delegate_verify.support import office
from delegate_verify.support.documents import decode, encoding_remark
from delegate_verify.support.fields import Word
from delegate_verify.support.formats import require_text
from delegate_verify.support.literal import Texts, unmentioned
from delegate_verify.support.office.search import missing_text
from delegate_verify.support.text import listed


class CoversCheck(Check):
    type: Literal["covers"] = "covers"
    items: Texts = Field(min_length=1)
    path: Word | None = Field(None, description="The file to look in. Without it, the report.")

    def named_paths(self) -> Iterable[str]:
        return (self.path,) if self.path else ()

    def describe(self) -> str:
        return f"{self.path or 'your report'} covers each of: {', '.join(self.items)}"

    def evaluate(self, context: Context) -> Outcome:
        place = self.path or "the report"
        remark = ""
        if self.path:
            files, path = context.require_site().files, context.locate(self.path)
            if files.stat(path).kind == "missing":
                reason = f"{place} should cover {listed(self.items)}, but does not exist"
                return Outcome(Verdict.FAILED, "covers.missing", place, reason, f"Create {path}.")
            data = files.data(path)
            if (suffix := office.suffix_of(path)) in office.SUFFIXES:
                return self._in_document(data, suffix, place)
            text, remark = decode(data), encoding_remark(data, "it")
            require_text(text, self.path)
        else:
            report = context.report
            # Written out again, since the payload may spell its letters as \u escapes.
            payload = json.dumps(report.payload, ensure_ascii=False).replace("\\n", " ") if report.has_payload else ""
            text = f"{report.prose}\n{payload}\n{(report.block or {}).get('summary', '')}"
        return self._outcome(unmentioned(self.items, text), place, remark)

    def _in_document(self, data: bytes, suffix: str, place: str) -> Outcome:
        try:
            reading = office.read(data, suffix)
        except InputError as error:
            reason = f"{place} should cover {listed(self.items)}, but cannot be opened: {error}"
            fix = f"Write {place} again, as a real .{suffix} file."
            return Outcome(Verdict.FAILED, "covers.missing", place, reason, fix)
        return self._outcome(missing_text(reading, self.items, unmentioned), place)

    def _outcome(self, missing: list[str], place: str, remark: str = "") -> Outcome:
        evidence: Evidence = "workspace" if self.path else "report"
        if not missing:
            return Outcome(Verdict.PASSED, "covers", place, evidence=evidence)
        names = listed(missing, 20)
        reason = f"{place} covers {len(self.items) - len(missing)} of {len(self.items)} items, and lacks {names}"
        reason += f" ({remark})" if remark else ""
        return Outcome(Verdict.SHORT, "covers.items", place, reason, f"Cover {names} in {place}.", evidence)


@hookimpl
def delegate_verify_checks() -> list[type[Check]]:
    return [CoversCheck]
