"""A file is there, and holds what was asked."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Literal

from pydantic import Field

from delegate_verify.checks.base import Check
from delegate_verify.checks.context import Context
from delegate_verify.contract.remarks import note_guessed_encoding
from delegate_verify.errors import InputError, UndecidableError
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.plugins import hookimpl
from delegate_verify.support import office
from delegate_verify.support.documents import decode
from delegate_verify.support.fields import Word, Words
from delegate_verify.support.formats import format_problem, headings, require_text
from delegate_verify.support.literal import Texts, absent, unmentioned
from delegate_verify.support.office.search import missing_sections, missing_text
from delegate_verify.support.text import counted, listed

_LARGEST_BLANK_FILE = 1024


class FileCheck(Check):
    type: Literal["file"] = "file"
    path: Word
    exists: bool = True
    min_bytes: int = Field(1, ge=0)
    sections: Words = Field((), description="Headings that it must have.")
    contains: Texts = Field((), description="Literal text that it must hold.")
    changed: bool | None = Field(None, description="Whether it must differ from how it was before the delegation.")
    format: Literal["json", "yaml", "toml", "csv", "markdown"] | None = None

    def named_paths(self) -> Iterable[str]:
        return (self.path,)

    def describe(self) -> str:
        if not self.exists:
            return f"{self.path} does not exist"
        parts = [
            f"{self.path} exists" + (" and is not empty" if self.min_bytes == 1 else ""),
            f"has at least {self.min_bytes} bytes" if self.min_bytes > 1 else "",
            {True: "is changed", False: "is unchanged", None: ""}[self.changed],
            f"is valid {self.format}" if self.format else "",
            f"has the headings {', '.join(self.sections)}" if self.sections else "",
            f"contains {', '.join(map(repr, self.contains))}" if self.contains else "",
        ]
        return "; ".join(filter(None, parts))

    def evaluate(self, context: Context) -> Iterator[Outcome]:
        path = context.locate(self.path)
        if context.site is None:
            yield self._from_events(context, path)
            return
        files = context.site.files
        # Only `*` makes a pattern, since names such as `[id].tsx` are common.
        matches = files.glob(path) if "*" in self.path and files.stat(path).kind == "missing" else []
        if not matches:
            yield from self._in_workspace(context, path)
        changed = {change.path for change in context.changed}
        for match in [one for one in matches if one in changed] or matches:
            yield from self.model_copy(update={"path": context.show(match)})._in_workspace(context, match)

    def _in_workspace(self, context: Context, path: str) -> Iterator[Outcome]:
        presence = self._presence(context, path)
        yield presence
        if presence.verdict is not Verdict.PASSED or not self.exists:
            return
        if self.changed is not None:
            yield self._change(context, path)
        if self.format or self.sections or self.contains:
            data = context.require_site().files.data(path)
            if office.suffix_of(path) in office.SUFFIXES and not self.format:
                yield from self._document_content(data, path)
                return
            yield from self._content(decode(data), path)
            yield from note_guessed_encoding(data, self.path)

    def _outcome(self, code: str, verdict: Verdict = Verdict.PASSED, seen: str = "", fix: str = "") -> Outcome:
        return Outcome(verdict, f"file.{code}", self.path, f"{self.path} {seen}" if seen else "", fix)

    def _presence(self, context: Context, path: str) -> Outcome:
        files = context.require_site().files
        info = files.stat(path)
        if not self.exists:
            if info.kind == "missing":
                return self._outcome("absent")
            return self._outcome("absent", Verdict.FAILED, "should not exist, but does", f"Remove {self.path}.")
        if info.kind == "missing":
            return self._outcome("exists", Verdict.FAILED, "was required, but does not exist", f"Create {path}.")
        if info.kind == "directory" and self.path.endswith("/"):
            return self._outcome("exists")
        if info.kind != "file":
            return self._outcome("exists", Verdict.FAILED, "is not a regular file", f"Write {path} as a file.")
        if self.min_bytes and info.size <= _LARGEST_BLANK_FILE and not files.text(path).strip():
            return self._outcome("empty", Verdict.FAILED, "should have content, but is empty", f"Write {self.path}.")
        if info.size < self.min_bytes:
            seen = f"has {counted(info.size, 'byte')}, and at least {self.min_bytes} were wanted"
            return self._outcome("size", Verdict.SHORT, seen, f"Complete {self.path}.")
        return self._outcome("exists")

    def _change(self, context: Context, path: str) -> Outcome:
        differs = context.require_site().changes.differs(path)
        is_own = any(change.path == path for change in context.changed)
        if differs is None and not is_own:
            raise UndecidableError(f"there is no record of how {self.path} was before")
        if differs and not is_own and not self.changed:
            raise UndecidableError(f"{self.path} changed, but nothing shows that this child did it")
        if differs and context.require_site().changes.owner_of(path) == "sibling":
            raise UndecidableError(f"{self.path} changed, but another child did it")
        if (differs is not False) == self.changed:
            return self._outcome("changed")
        if self.changed:
            return self._outcome(
                "changed", Verdict.FAILED, "should have changed, but is as it was", f"Edit {self.path}."
            )
        from delegate_verify.checks.constraints.sight import undo_advice

        fix = undo_advice(context, [path], "Restore {}.")
        return self._outcome("changed", Verdict.FAILED, "should be as it was, but changed", fix)

    def _content(self, text: str, path: str) -> Iterator[Outcome]:
        if self.format and (problem := format_problem(text, self.format)):
            fix = f"Make {self.path} valid {self.format}."
            yield self._outcome("format", Verdict.FAILED, f"should be {self.format}, but: {problem}", fix)
        elif self.format:
            yield self._outcome("format")
        if self.sections:
            wanted = [section.lstrip("# ") for section in self.sections]
            yield self._lacking("sections", "the section", unmentioned(wanted, " | ".join(headings(text, path))))
        if self.contains:
            if missing := absent(self.contains, text):
                require_text(text, self.path)
            yield self._lacking("contains", "the text", [repr(piece) for piece in missing])

    def _document_content(self, data: bytes, path: str) -> Iterator[Outcome]:
        suffix = office.suffix_of(path)
        try:
            reading = office.read(data, suffix)
        except InputError as error:
            fix = f"Write {self.path} again, as a real .{suffix} file."
            yield self._outcome("format", Verdict.FAILED, f"cannot be opened: {error}", fix)
            return
        # Text comes first, so that unknown headings do not hide text that is surely missing.
        if self.contains:
            missing = missing_text(reading, self.contains, absent)
            yield self._lacking("contains", "the text", [repr(piece) for piece in missing])
        if self.sections:
            wanted = [section.lstrip("# ") for section in self.sections]
            yield self._lacking("sections", "the section", missing_sections(reading, wanted))

    def _lacking(self, code: str, noun: str, missing: list[str]) -> Outcome:
        if not missing:
            return self._outcome(code)
        what = f"{noun}{'s' if len(missing) > 1 else ''} {listed(missing, 20)}"
        return self._outcome(code, Verdict.SHORT, f"lacks {what}", f"Add {what} to {self.path}.")

    def _from_events(self, context: Context, path: str) -> Outcome:
        """With no workspace, the events can show that a file was never made, but not what it holds."""
        from delegate_verify.shell import may_write

        name = path.rpartition("/")[2]
        calls = [event for event in context.events if not event.blocked]
        touched = any(name in event.path or name in event.command or name in event.output for event in calls)
        opaque = any(event.kind == "other" or (event.kind == "command" and may_write(event.command)) for event in calls)
        if self.exists and self.changed and context.has_every_event and not touched and not opaque:
            reason = f"{self.path} should have changed, but no tool call could have written it"
            return Outcome(Verdict.FAILED, "file.changed", self.path, reason, f"Write {self.path}.", "recorded")
        raise UndecidableError("the child's workspace cannot be reached from here")


@hookimpl
def delegate_verify_checks() -> list[type[Check]]:
    return [FileCheck]
