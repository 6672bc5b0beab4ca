"""Reading recorded runs, one at a time: JSON Lines, an array, or objects that span several lines."""

from __future__ import annotations

import io
import json
import os
import re
import stat
from collections.abc import Iterator
from typing import Any, TextIO

from delegate_verify import limits
from delegate_verify.cli import terminal
from delegate_verify.errors import InputError
from delegate_verify.events import Run
from delegate_verify.lifecycle.recorded import read_run
from delegate_verify.support.documents import encoding_of, encoding_remark
from delegate_verify.support.text import shorten

_DECODER = json.JSONDecoder()
_BETWEEN_RUNS = re.compile(r"[\s,\ufeff\x1a\x1e]*+")
_INDENT = re.compile(r"[ \t]*+")


def _too_long() -> InputError:
    return InputError(f"the run is over the limit of {limits.RUN_BYTES // limits.MIB} MiB")


def source_name(source: str) -> str:
    return "standard input" if source == "-" else source


def read_runs(source: str) -> Iterator[tuple[int, Run | InputError]]:
    """Each run, or what is wrong with it, with the number of the line where it starts."""
    with io.BufferedReader(io.FileIO(_descriptor(source)), limits.RUN_BYTES) as file:
        start = file.peek(limits.RUN_BYTES)
        if remark := encoding_remark(start, source_name(source)):
            terminal.note(f"{remark}.")
        for line, value in _Scanner(io.TextIOWrapper(file, encoding_of(start), "replace")).objects():
            try:
                if isinstance(value, InputError):
                    raise value
                yield line, read_run(value)
            except InputError as error:
                yield line, InputError(f"{source_name(source)}, line {line}: {error}")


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
            raise InputError(f"a run should be a JSON object, not {found!r}")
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
