"""There are as many records as were asked for."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, Self

from pydantic import Field, model_validator

from delegate_verify.checks.base import Check
from delegate_verify.checks.context import Context
from delegate_verify.errors import InputError, UndecidableError
from delegate_verify.outcome import Evidence, Outcome, Verdict
from delegate_verify.plugins import hookimpl
from delegate_verify.support import office
from delegate_verify.support.fields import Word
from delegate_verify.support.formats import count_records, json_records, records_in
from delegate_verify.support.office.records import count_rows
from delegate_verify.support.paths import is_glob


class CountCheck(Check):
    type: Literal["count"] = "count"
    at: Word | None = Field(None, description="A dotted path in the payload or the JSON file, or a sheet's name.")
    path: Word | None = Field(None, description="A CSV, TSV, JSON, JSON Lines or xlsx file, or a glob of files.")
    equals: int | None = Field(None, ge=0)
    min: int | None = Field(None, ge=0)
    max: int | None = Field(None, ge=0)
    unique_by: Word | None = Field(None, description="Records that share this field count once.")

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        bounds = [bound for bound in (self.min, self.equals, self.max) if bound is not None]
        if not bounds:
            raise ValueError("a count needs 'equals', 'min' or 'max'")
        if bounds != sorted(bounds):
            raise ValueError("no number meets its 'equals', 'min' and 'max' together")
        return self

    @property
    def _subject(self) -> str:
        return ":".join(filter(None, (self.path, self.at))) or "the payload"

    @property
    def _wanted(self) -> str:
        if self.equals is not None:
            return f"exactly {self.equals}"
        bounds = (("at least", self.min), ("at most", self.max))
        return " and ".join(f"{words} {bound}" for words, bound in bounds if bound is not None)

    def named_paths(self) -> Iterable[str]:
        return (self.path,) if self.path and not is_glob(self.path) else ()

    def describe(self) -> str:
        place = self._subject if self.path else f"your JSON answer{f', at `{self.at}`,' if self.at else ''}"
        noun = "files" if self.path and is_glob(self.path) else "records"
        return f"{place} has {self._wanted} {noun}" + (
            f", each with its own {self.unique_by}" if self.unique_by else ""
        )

    def evaluate(self, context: Context) -> Outcome:
        evidence: Evidence = "workspace" if self.path else "report"
        try:
            number = self._number(context)
        except InputError as error:
            reason = f"{self._subject} should have {self._wanted} records, but {error}"
            return Outcome(
                Verdict.FAILED, "count.missing", self._subject, reason, f"See that {self.describe()}.", evidence
            )
        least, most = (self.min, self.max) if self.equals is None else (self.equals, self.equals)
        distinct = f" with a distinct {self.unique_by}" if self.unique_by else ""
        reason = f"the count of {self._subject} is {number}{distinct}, and {self._wanted} were wanted"
        if least is not None and number < least:
            fix = f"Add the {least - number} missing to {self._subject}, from the source; invent none."
            return Outcome(Verdict.SHORT, "count.short", self._subject, reason, fix, evidence)
        if most is not None and number > most:
            return Outcome(Verdict.SHORT, "count.over", self._subject, reason, f"See that {self.describe()}.", evidence)
        return Outcome(Verdict.PASSED, "count", self._subject, reason, evidence=evidence)

    def _number(self, context: Context) -> int:
        if not self.path:
            if context.gave_sentinel:
                return 0
            if not context.report.has_payload:
                raise InputError(context.report.problem or "the report holds no JSON")
            return count_records(json_records(context.report.payload, self.at), self.unique_by)
        files, path = context.require_site().files, context.locate(self.path)
        kind = files.stat(path).kind
        if kind == "missing" and is_glob(self.path) and self.path.endswith("/"):
            raise UndecidableError("a glob counts files, and this one asks for folders")
        if kind == "directory" or (kind == "missing" and is_glob(self.path)):
            return len(files.glob(f"{path}/*" if kind == "directory" else path))
        if kind == "missing":
            raise InputError("it does not exist")
        if (suffix := office.suffix_of(path)) in office.SUFFIXES:
            return count_rows(office.read(files.data(path), suffix), at=self.at, unique_by=self.unique_by)
        text = files.text(path)
        if not text.strip() and (self.equals or self.min):
            raise InputError("it is empty")
        return records_in(text, path.rpartition(".")[2], at=self.at, unique_by=self.unique_by)


@hookimpl
def delegate_verify_checks() -> list[type[Check]]:
    return [CountCheck]
