"""The `file` check: a file is there, and holds what was asked."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Literal

from pydantic import Field

from delegate_verify.checks.base import Check
from delegate_verify.checks.constraints.sight import undo_advice
from delegate_verify.checks.context import Context
from delegate_verify.contract.remarks import note_guessed_encoding
from delegate_verify.errors import InputError, UndecidableError
from delegate_verify.events import Event
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.plugins import hookimpl
from delegate_verify.shell import may_write
from delegate_verify.support import office
from delegate_verify.support.documents import decode
from delegate_verify.support.fields import Word, Words
from delegate_verify.support.formats import format_problem, headings, require_text
from delegate_verify.support.literal import Texts, absent, surely_missing, unmentioned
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
        """Returns the checked file, whose state is noted before the child starts so that a change can be seen."""
        return (self.path,)

    def describe(self) -> str:
        """Returns each demand on the file for the brief, such as "a.json exists and is not empty; is valid json"."""
        if not self.exists:
            return f"{self.path} does not exist"
        parts = [f"{self.path} exists and is not empty" if self.min_bytes == 1 else f"{self.path} exists"]
        if self.min_bytes > 1:
            parts.append(f"has at least {self.min_bytes} bytes")
        if self.changed is not None:
            parts.append("is changed" if self.changed else "is unchanged")
        if self.format:
            parts.append(f"is valid {self.format}")
        if self.sections:
            parts.append(f"has the headings {', '.join(self.sections)}")
        if self.contains:
            parts.append(f"contains {', '.join(map(repr, self.contains))}")
        return "; ".join(parts)

    def evaluate(self, context: Context) -> Iterator[Outcome]:
        """Yields a finding for each demand on the file.

        A glob stands for the matching files that the child changed, or for all of them if it changed none.
        """
        path = context.locate(self.path)
        if context.site is None:
            yield self._check_from_the_record(context, path)
            return
        files = context.site.files
        # Only `*` makes a pattern, since names such as `[id].tsx` are common.
        is_a_glob = "*" in self.path and files.stat(path).kind == "missing"
        matches = files.glob(path) if is_a_glob else []
        if not matches:
            yield from self._check_file(context, path)
            return
        changed = {change.path for change in context.changed}
        changed_matches = [match for match in matches if match in changed]
        for match in changed_matches or matches:
            check = self.model_copy(update={"path": context.show(match)})
            yield from check._check_file(context, match)

    def _check_file(self, context: Context, path: str) -> Iterator[Outcome]:
        """Yields whether the file at this absolute path exists, and if so, whether it changed and what it holds."""
        presence = self._check_presence(context, path)
        yield presence
        if presence.verdict is not Verdict.PASSED or not self.exists:
            return
        if self.changed is not None:
            yield self._check_change(context, path)
        if not (self.format or self.sections or self.contains):
            return
        data = context.require_site().files.data(path)
        if office.suffix_of(path) in office.SUFFIXES and not self.format:
            yield from self._check_document(data, path)
        else:
            yield from self._check_text(data, path)
            yield from note_guessed_encoding(data, self.path)

    def _outcome(self, code: str, verdict: Verdict = Verdict.PASSED, seen: str = "", fix: str = "") -> Outcome:
        """Returns a finding about the file, by default a pass. `seen` ends a sentence that begins with its name."""
        return Outcome(verdict, f"file.{code}", self.path, f"{self.path} {seen}" if seen else "", fix)

    def _check_presence(self, context: Context, path: str) -> Outcome:
        """Returns whether the file exists, or is absent, as the check wants, and whether it has enough content."""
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
        is_small = info.size <= _LARGEST_BLANK_FILE
        if self.min_bytes and is_small and not files.text(path).strip():
            return self._outcome("empty", Verdict.FAILED, "should have content, but is empty", f"Write {self.path}.")
        if info.size < self.min_bytes:
            seen = f"has {counted(info.size, 'byte')}, and at least {self.min_bytes} were wanted"
            return self._outcome("size", Verdict.SHORT, seen, f"Complete {self.path}.")
        return self._outcome("exists")

    def _check_change(self, context: Context, path: str) -> Outcome:
        """Returns whether the file changed, or stayed the same, as the check wants.

        Raises `UndecidableError` if its earlier state is unknown, or if the change may be somebody else's.
        """
        changes = context.require_site().changes
        differs = changes.differs(path)
        if not any(change.path == path for change in context.changed):
            if differs is None:
                raise UndecidableError(f"there is no record of how {self.path} was before")
            if differs and not self.changed:
                raise UndecidableError(f"{self.path} changed, but nothing shows that this subagent did it")
        if differs and changes.owner_of(path) == "sibling":
            raise UndecidableError(f"{self.path} changed, but another subagent did it")
        has_changed = differs is not False
        if has_changed == self.changed:
            return self._outcome("changed")
        if self.changed:
            fix = f"Edit {self.path}."
            return self._outcome("changed", Verdict.FAILED, "should have changed, but is as it was", fix)
        fix = undo_advice(context, [path], "Restore {}.")
        return self._outcome("changed", Verdict.FAILED, "should be as it was, but changed", fix)

    def _check_text(self, data: bytes, path: str) -> Iterator[Outcome]:
        """Yields whether a text file has the wanted format, headings and literal text."""
        text = decode(data)
        if self.format:
            if problem := format_problem(text, self.format):
                fix = f"Make {self.path} valid {self.format}."
                yield self._outcome("format", Verdict.FAILED, f"is not valid {self.format}: {problem}", fix)
            else:
                yield self._outcome("format")
        if self.sections:
            wanted = [section.lstrip("# ") for section in self.sections]
            missing = unmentioned(wanted, " | ".join(headings(text, path)))
            yield self._outcome_for_missing("sections", "the section", surely_missing(missing, data))
        if self.contains:
            if missing := absent(self.contains, text):
                require_text(text, self.path)
                missing = surely_missing(missing, data)
            yield self._outcome_for_missing("contains", "the text", [repr(piece) for piece in missing])

    def _check_document(self, data: bytes, path: str) -> Iterator[Outcome]:
        """Yields whether an office document or a PDF can be opened, and has the wanted literal text and headings."""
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
            yield self._outcome_for_missing("contains", "the text", [repr(piece) for piece in missing])
        if self.sections:
            wanted = [section.lstrip("# ") for section in self.sections]
            yield self._outcome_for_missing("sections", "the section", missing_sections(reading, wanted))

    def _outcome_for_missing(self, code: str, noun: str, missing: list[str]) -> Outcome:
        """Returns a pass if nothing is missing, and otherwise a finding that names what the file lacks."""
        if not missing:
            return self._outcome(code)
        what = f"{noun}{'s' if len(missing) > 1 else ''} {listed(missing, 20)}"
        return self._outcome(code, Verdict.SHORT, f"lacks {what}", f"Add {what} to {self.path}.")

    def _check_from_the_record(self, context: Context, path: str) -> Outcome:
        """Returns a failure if the file had to change and no recorded call could have written it.

        That is all that can be told with no workspace, so in any other case it raises `UndecidableError`.
        """
        name = path.rpartition("/")[2]
        had_to_change = self.exists and self.changed
        may_be_written = not context.has_every_event or any(_may_have_written(call, name) for call in context.events)
        if may_be_written or not had_to_change:
            raise UndecidableError("the subagent's workspace cannot be reached from here")
        reason = f"{self.path} should have changed, but nothing that the subagent did could have written it"
        return Outcome(Verdict.FAILED, "file.changed", self.path, reason, f"Write {self.path}.", "recorded")


def _may_have_written(call: Event, file_name: str) -> bool:
    """True if a call mentions the file or could write unnamed files, so that the file cannot be called unchanged."""
    if call.blocked:
        return False
    if any(file_name in text for text in (call.path, call.command, call.output)):
        return True
    if call.kind == "command":
        return may_write(call.command)
    return call.kind == "other"


@hookimpl
def delegate_verify_checks() -> list[type[Check]]:
    """Registers `file` as a type of check that a contract's `verify` list may use."""
    return [FileCheck]
