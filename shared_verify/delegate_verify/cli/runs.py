"""Reading recorded runs and ATIF trajectories, one at a time: from JSON Lines, an array, or objects that span lines."""

from __future__ import annotations

import io
import json
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from delegate_verify import limits
from delegate_verify.cli import terminal
from delegate_verify.errors import InputError
from delegate_verify.events import Run
from delegate_verify.lifecycle.recorded import read_run
from delegate_verify.support.documents import encoding_of, encoding_remark
from delegate_verify.support.text import counted, shorten

_DECODER = json.JSONDecoder()
_BETWEEN_RUNS = re.compile(r"[\s,\ufeff\x1a\x1e]*+")
_INDENT = re.compile(r"[ \t]*+")
_FORMATS = "The formats that can be read are a recorded run, which has `final_message`, and an ATIF trajectory"
_IS_A_RECORD = re.compile(rb'"schema_version"\s*:\s*"ATIF|"final_message"\s*:')
_REFERENCE = re.compile(rb'"(?:trajectory_path|continued_trajectory_ref)"\s*:\s*"([^"]*)"')


class RunStart(NamedTuple):
    line: int
    is_subagent: bool = False


def _too_long() -> InputError:
    return InputError(f"the run is over the limit of {limits.RUN_BYTES // limits.MIB} MiB")


def source_name(source: str) -> str:
    return "standard input" if source == "-" else source


def read_runs(source: str, opened: set[Path] | None = None) -> Iterator[tuple[RunStart, Run | InputError]]:
    """Each run, or what is wrong with it, with where it starts.

    A trajectory gives its top run and then its subagents'. The files that it refers to are added to `opened`.
    """
    with io.BufferedReader(io.FileIO(_descriptor(source)), limits.RUN_BYTES) as file:
        path = None if source == "-" else Path(source).expanduser().resolve()
        opened = set() if opened is None else opened
        opened.update([path] if path else [])
        start = file.peek(limits.RUN_BYTES)
        if remark := encoding_remark(start, source_name(source)):
            terminal.note(f"{remark}.")
        for line, value in _Scanner(io.TextIOWrapper(file, encoding_of(start), "replace")).objects():
            where = f"{source_name(source)}, line {line}"
            try:
                for number, run in enumerate(_runs_in(value, path, opened, where)):
                    yield RunStart(line, is_subagent=number > 0), run
            except InputError as error:
                yield RunStart(line), InputError(f"{where}: {error}")


def read_folder(folder: str) -> Iterator[Run | InputError]:
    """The runs in all JSON files beneath a folder. One with no id is named after its place."""
    found = sorted(path for path in Path(folder).expanduser().rglob("*.json*") if path.suffix in (".json", ".jsonl"))
    files, referred_to = [], set()
    for path in filter(Path.is_file, found):
        try:
            with path.open("rb") as file:
                # Without its zero bytes, UTF-16 matches too.
                start = file.read(limits.RUN_BYTES).replace(b"\0", b"")
        except OSError as error:
            yield InputError(f"cannot read {path}: {error.strerror}")
            continue
        if _IS_A_RECORD.search(start):
            files.append(path)
            referred_to |= {os.path.normpath(path.parent / os.fsdecode(name)) for name in _REFERENCE.findall(start)}
    if others := len(found) - len(files):
        terminal.note(f"Passed over {counted(others, 'other file')} in {folder}. {_FORMATS}.")
    opened: set[Path] = set()
    # A subagent or a continuation is read with the trajectory that refers to it.
    for path in sorted(files, key=lambda path: os.path.normpath(path) in referred_to):
        if path.resolve() not in opened:
            yield from (named(record, f"{path}, line {place.line}") for place, record in read_runs(str(path), opened))


def named(record: Run | InputError, name: str) -> Run | InputError:
    return record if isinstance(record, InputError) or record.id else record.model_copy(update={"id": name})


def _runs_in(value: Any, path: Path | None, opened: set[Path], where: str) -> Iterator[Run]:
    if isinstance(value, InputError):
        raise value
    if "final_message" in value:
        yield read_run(value)
        return
    from delegate_verify.atif.family import Family
    from delegate_verify.atif.model import is_trajectory

    if not is_trajectory(value):
        raise InputError(f"the format is unknown. {_FORMATS}")
    family = Family(opened, lambda remark: terminal.note(f"{where}: {remark}."))
    yield from family.runs(value, path.parent if path else None, where)


def _descriptor(source: str) -> int:
    if source == "-":
        return os.dup(0)
    try:
        # Without O_NONBLOCK, opening a named pipe waits for a writer.
        descriptor = os.open(os.path.expanduser(source), os.O_RDONLY | os.O_NONBLOCK)
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}") from None
    mode = os.fstat(descriptor).st_mode
    if not (stat.S_ISREG(mode) or stat.S_ISFIFO(mode)):
        os.close(descriptor)
        raise InputError(f"{source} is {'a directory' if stat.S_ISDIR(mode) else 'a device'}, not a file of runs")
    os.set_blocking(descriptor, True)
    return descriptor


class _Scanner:
    """Holds little more than one run in memory, and finds the next one after a bad one."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._text = ""
        self._at = 0
        self._line = 1
        self._column = 0

    def objects(self) -> Iterator[tuple[int, Any]]:
        open_array = 0
        while self._skip(_BETWEEN_RUNS):
            line, column, first = self._line, self._column, self._text[self._at]
            if first == "]" or (first == "[" and not open_array):
                open_array = line if first == "[" else 0
                self._advance(self._at + 1)
                continue
            try:
                yield line, self._object()
            except InputError as error:
                yield line, error
                open_array = 0
                self._skip_bad_run(column)
        if open_array:
            yield open_array, InputError("the array that opens here is never closed, so the file may be cut short")

    def _object(self) -> Any:
        if self._text[self._at] != "{":
            found = shorten(self._text[self._at : self._at + 100].partition("\n")[0], 40)
            raise InputError(f"a run should be a JSON object, not {found!r}. {_FORMATS}")
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                if len(self._text) - self._at > limits.RUN_BYTES:
                    raise _too_long() from None
                # JSON has no token that spans lines, so only an error in the last line can be for want of text.
                if self._text.find("\n", error.pos) >= 0 or not self._read_more():
                    raise InputError(self._describe(error)) from None
            except RecursionError:
                raise InputError("the run is nested too deeply") from None
            except ValueError:
                raise InputError("the run holds a number that is too long") from None
            else:
                if len(self._text[self._at : end].encode()) > limits.RUN_BYTES:
                    raise _too_long()
                self._advance(end)
                return value

    def _describe(self, error: json.JSONDecodeError) -> str:
        lines_down = self._text.count("\n", self._at, error.pos)
        column = error.colno if lines_down else self._column + error.pos - self._at + 1
        place = f"line {self._line + lines_down}, column {column}" if lines_down else f"column {column}"
        is_cut = self._text[error.pos : error.pos + 1] == "\n" or error.msg.startswith("Unterminated")
        return f"not valid JSON at {place}: {'a string is not closed' if is_cut else error.msg.removesuffix(' at')}"

    def _skip_bad_run(self, indent: int) -> None:
        """Its own later lines are indented further, or close a bracket."""
        while self._skip_line() and self._skip(_INDENT):
            if self._column <= indent and self._text[self._at] not in '}]"\n':
                return

    def _skip_line(self) -> bool:
        while (end := self._text.find("\n", self._at)) < 0:
            self._advance(len(self._text))
            if not self._read_more():
                return False
        self._advance(end + 1)
        return True

    def _skip(self, pattern: re.Pattern[str]) -> bool:
        """False at the end of the file."""
        while True:
            match = pattern.match(self._text, self._at)
            self._advance(match.end() if match else self._at)
            if self._at < len(self._text):
                return True
            if not self._read_more():
                return False

    def _advance(self, to: int) -> None:
        last_break = self._text.rfind("\n", self._at, to)
        self._line += self._text.count("\n", self._at, to)
        self._column = to - last_break - 1 if last_break >= 0 else self._column + to - self._at
        self._at = to

    def _read_more(self) -> bool:
        """What is held doubles each time, so that a long run is parsed only a few times."""
        held = self._text[self._at :]
        more = self._file.read(len(held)) if held else self._file.readline(limits.MIB)
        if more:
            self._text, self._at = held + more, 0
        return bool(more)
