"""The `count` check: there are as many records or files as were asked for."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import partial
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
from delegate_verify.support.literal import surely_missing
from delegate_verify.support.office.records import count_rows
from delegate_verify.support.paths import is_glob
from delegate_verify.support.text import counted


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
        """Refuses a check that has no bound, or whose bounds no number can meet."""
        bounds = [bound for bound in (self.min, self.equals, self.max) if bound is not None]
        if not bounds:
            raise ValueError("a count needs 'equals', 'min' or 'max'")
        if bounds != sorted(bounds):
            raise ValueError("no number meets its 'equals', 'min' and 'max' together")
        return self

    @property
    def _subject(self) -> str:
        """What is counted, as messages name it, such as "orders.json:items"."""
        return ":".join(filter(None, (self.path, self.at))) or "the answer"

    @property
    def _noun(self) -> str:
        """The word for what is counted, in messages."""
        return "file" if is_glob(self.path or "") else "record"

    @property
    def _bounds(self) -> tuple[int | None, int | None]:
        """The least and the most that are allowed."""
        return (self.min, self.max) if self.equals is None else (self.equals, self.equals)

    @property
    def _bounds_in_words(self) -> str:
        """The bounds in words, such as "at least 3 and at most 5"."""
        if self.equals is not None:
            return f"exactly {self.equals}"
        bounds = (("at least", self.min), ("at most", self.max))
        return " and ".join(f"{words} {bound}" for words, bound in bounds if bound is not None)

    def named_paths(self) -> Iterable[str]:
        """Returns the counted file, whose state is noted before the child starts, or nothing for a glob."""
        return (self.path,) if self.path and not is_glob(self.path) else ()

    def describe(self) -> str:
        """Returns the demand for the brief, such as "orders.csv has at least 14 records"."""
        if self.path:
            place = self._subject
        elif self.at:
            place = f"your JSON answer, at `{self.at}`,"
        else:
            place = "your JSON answer"
        uniqueness = f", each with its own {self.unique_by}" if self.unique_by else ""
        return f"{place} has {self._bounds_in_words} {self._noun}s{uniqueness}"

    def evaluate(self, context: Context) -> Outcome:
        """Returns whether the number of records, in the file or else in the JSON answer, is within the bounds."""
        evidence: Evidence = "workspace" if self.path else "report"
        place = self._subject if self.path or self.at else "The answer"
        try:
            number = self._count_in_workspace(context, self.path) if self.path else self._count_in_answer(context)
        except InputError as error:
            reason = f"{place} should have {self._bounds_in_words} {self._noun}s, but {error}"
            return Outcome(
                Verdict.FAILED, "count.missing", self._subject, reason, f"See that {self.describe()}.", evidence
            )
        least, most = self._bounds
        distinct = f" with a distinct {self.unique_by}" if self.unique_by else ""
        reason = f"{place} has {counted(number, self._noun)}{distinct}, and should have {self._bounds_in_words}"
        if least is not None and number < least:
            fix = f"Add the {least - number} missing to {self._subject}, from the source; invent none."
            return Outcome(Verdict.SHORT, "count.short", self._subject, reason, fix, evidence)
        if most is not None and number > most:
            return Outcome(Verdict.SHORT, "count.over", self._subject, reason, f"See that {self.describe()}.", evidence)
        return Outcome(Verdict.PASSED, "count", self._subject, reason, evidence=evidence)

    def _count_in_answer(self, context: Context) -> int:
        """Returns the number of records in the child's JSON answer. Raises `InputError` if it has none to count."""
        if context.gave_sentinel:
            return 0
        if not context.report.has_payload:
            raise InputError(context.report.problem or "the report holds no JSON")
        return count_records(json_records(context.report.payload, self.at), self.unique_by)

    def _count_in_workspace(self, context: Context, written_path: str) -> int:
        """Returns the number of files in a folder or matching a glob, or else the number of records in the file."""
        files, path = context.require_site().files, context.locate(written_path)
        kind = files.stat(path).kind
        if kind == "directory":
            return len(files.glob(f"{path}/*"))
        if kind != "missing":
            return self._count_in_file(context, path)
        if not is_glob(written_path):
            raise InputError("it does not exist")
        if written_path.endswith("/"):
            raise UndecidableError("a glob counts files, and this one asks for folders")
        return len(files.glob(path))

    def _count_in_file(self, context: Context, path: str) -> int:
        """Returns the number of records in a spreadsheet or a data file.

        Raises `InputError` if it cannot be parsed, and `UndecidableError` if a possible row of units decides the check.
        """
        files = context.require_site().files
        suffix = office.suffix_of(path)
        if suffix in office.SUFFIXES:
            count = partial(count_rows, office.read(files.data(path), suffix))
        else:
            count = partial(records_in, self._read_text(context, path), path.rpartition(".")[2])
        number = count(at=self.at, unique_by=self.unique_by)
        least, most = self._bounds
        one_record_decides = number == least or number - 1 == most
        if one_record_decides and count(at=self.at, unique_by=self.unique_by, skip_units=True) != number:
            raise UndecidableError("the row under its header may hold units and not a record, and it decides the count")
        return number

    def _read_text(self, context: Context, path: str) -> str:
        """Returns the text of a data file.

        Raises `InputError` if it is empty and records are wanted, and `UndecidableError` if a guessed encoding may
        have garbled a name that `at` or `unique_by` gives.
        """
        files = context.require_site().files
        text = files.text(path)
        needs_records = self.equals or self.min
        if needs_records and not text.strip():
            raise InputError("it is empty")
        names = re.findall(r"\w+", f"{self.at or ''} {self.unique_by or ''}")
        if beyond_ascii := [name for name in names if not name.isascii()]:
            # Called only for the error that it raises.
            surely_missing([name for name in beyond_ascii if name.casefold() not in text.casefold()], files.data(path))
        return text


@hookimpl
def delegate_verify_checks() -> list[type[Check]]:
    """Registers `count` as a type of check that a contract's `verify` list may use."""
    return [CountCheck]
