"""There are as many records as were asked for."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, model_validator

from delegate_verify.contract.check import Check
from delegate_verify.errors import InputError, UndecidableError
from delegate_verify.outcome import Evidence, Outcome, Verdict
from delegate_verify.plugins import hookimpl
from delegate_verify.support.documents import parse_json
from delegate_verify.support.fields import Word
from delegate_verify.support.formats import is_binary, json_lines, records_of, table
from delegate_verify.support.paths import is_glob

if TYPE_CHECKING:
    from delegate_verify.context import Context

_HAS_NO_RECORDS = ("yaml", "yml", "toml", "md", "html", "xml", "xlsx", "parquet")


class CountCheck(Check):
    type: Literal["count"] = "count"
    at: Word | None = Field(None, description="A dotted path in the payload, or in the JSON file at `path`.")
    path: Word | None = Field(None, description="A CSV, TSV, JSON or JSON Lines file, or a glob whose files count.")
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
            number = self._number(self._records(context))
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

    def _records(self, context: Context) -> Iterable[Any]:
        if not self.path:
            if context.gave_sentinel:
                return []
            if not context.report.has_payload:
                raise InputError(context.report.problem or "the report holds no JSON")
            return _list_at(context.report.payload, self.at)
        files, path = context.require_site().files, context.locate(self.path)
        kind = files.stat(path).kind
        if kind == "missing" and is_glob(self.path) and self.path.endswith("/"):
            raise UndecidableError("a glob counts files, and this one asks for folders")
        if kind == "directory" or (kind == "missing" and is_glob(self.path)):
            return files.glob(f"{path}/*" if kind == "directory" else path)
        if kind == "missing":
            raise InputError("it does not exist")
        return self._in_file(files.text(path), path.rpartition(".")[2].lower())

    def _in_file(self, text: str, suffix: str) -> Iterable[Any]:
        if not text.strip() and (self.equals or self.min):
            raise InputError("it is empty")
        is_table = suffix in ("csv", "tsv")
        if suffix in _HAS_NO_RECORDS or (is_binary(text) and suffix not in ("csv", "tsv", "json", "jsonl", "ndjson")):
            raise UndecidableError("records are counted only in CSV, TSV, JSON and JSON Lines")
        if suffix in ("jsonl", "ndjson"):
            return json_lines(text)
        if suffix == "json" or (not is_table and text.lstrip().startswith(("[", "{"))):
            try:
                document = parse_json(text)
            except InputError as error:
                if "Extra data" not in str(error):
                    raise
                return json_lines(text)
            return _list_at(document, self.at)
        if suffix in ("txt", "list", "lst"):
            return [line.strip() for line in text.split("\n") if line.strip()]
        header, rows = table(text)
        if len(header) == 1 and not is_table:
            raise UndecidableError("nothing shows whether its first line is a header; name it .csv or .txt")
        rows = records_of(header, rows)
        if not self.unique_by:
            return rows
        columns = [name.casefold() for name in header]
        if self.unique_by.casefold() not in columns:
            raise InputError(f"it has no column {self.unique_by!r}")
        column = columns.index(self.unique_by.casefold())
        return (row[column].strip() if column < len(row) and row[column].strip() else None for row in rows)

    def _number(self, records: Iterable[Any]) -> int:
        if not self.unique_by:
            return sum(1 for _ in records)
        keys = (_descend(record, self.unique_by) if isinstance(record, dict) else record for record in records)
        return len({json.dumps(key, sort_keys=True) for key in keys if key is not None})


def _descend(value: Any, dotted: str) -> Any:
    if isinstance(value, dict) and dotted in value:
        return value[dotted]
    for name in filter(None, dotted.removeprefix("$").replace("[", ".").replace("]", "").split(".")):
        if isinstance(value, list) and name.isdecimal() and int(name) < len(value):
            value = value[int(name)]
        else:
            value = value.get(name) if isinstance(value, dict) else None
    return value


def _list_at(document: Any, dotted: str | None) -> list[Any]:
    value = _descend(document, dotted) if dotted else document
    if isinstance(value, dict):
        lists = [inner for inner in value.values() if isinstance(inner, list)]
        return lists[0] if len(lists) == 1 and not dotted else list(value.values())
    if not isinstance(value, list):
        raise InputError(f"there is no list at {dotted!r}" if dotted else "it is not a list")
    return value


@hookimpl
def delegate_verify_checks() -> list[type[Check]]:
    return [CountCheck]
