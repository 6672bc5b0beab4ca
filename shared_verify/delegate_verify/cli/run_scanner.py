"""Reads JSON objects one at a time from JSON Lines, from an array, or from objects that each span several lines."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from delegate_verify import limits
from delegate_verify.errors import InputError
from delegate_verify.support.text import shorten

FORMATS = "The formats that can be read are a recorded run, which has `final_message`, and an ATIF trajectory"
_DECODER = json.JSONDecoder()
# White space, commas, a byte-order mark, DOS's end of file, and the separator of a JSON text sequence.
_BETWEEN_RUNS = re.compile(r"[\s,\ufeff\x1a\x1e]*+")
_INDENT = re.compile(r"[ \t]*+")


class RunScanner:
    """Reads the runs of a file with little more than one in memory, and finds the next run after a broken one."""

    def __init__(self, file: TextIO) -> None:
        """Starts at the top of a file of recorded runs, with none of it read yet."""
        self._file = file
        self._text = ""
        """The part of the file that is in memory."""
        self._position = 0
        """How much of `_text` has been consumed. `_line` and `_column` give the same place in the file."""
        self._line = 1
        self._column = 0

    def objects(self) -> Iterator[tuple[int, dict[str, Any] | InputError]]:
        """Yields each JSON object of the file, or what is wrong with it, with the line on which it starts."""
        open_array_line = None
        while self._skip(_BETWEEN_RUNS):
            line, column = self._line, self._column
            character = self._text[self._position]
            if character == "[" and open_array_line is None:
                open_array_line = line
                self._advance(self._position + 1)
            elif character == "]":
                open_array_line = None
                self._advance(self._position + 1)
            else:
                try:
                    yield line, self._read_object()
                except InputError as error:
                    yield line, error
                    open_array_line = None  # Its closing bracket may be among the lines that are skipped.
                    self._skip_broken_run(column)
        if open_array_line is not None:
            yield open_array_line, InputError("the array that opens here is never closed, so the file may be cut short")

    def _read_object(self) -> dict[str, Any]:
        """Parses the next JSON object, reading more of the file as needed. Raises `InputError` if that fails."""
        if self._text[self._position] != "{":
            rest_of_line = self._text[self._position : self._position + 100].partition("\n")[0]
            raise InputError(f"a run should be a JSON object, not {shorten(rest_of_line, 40)!r}. {FORMATS}")
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._position)
                break
            except json.JSONDecodeError as error:
                _check_size(len(self._text) - self._position)
                # JSON has no token that spans lines, so only an error in the last line can be for want of text.
                is_in_last_line = self._text.find("\n", error.pos) < 0
                if not is_in_last_line or not self._read_more():
                    raise InputError(self._describe(error)) from None
            except RecursionError:
                raise InputError("the run is nested too deeply") from None
            except ValueError:
                raise InputError("the run holds a number that is too long") from None
        _check_size(len(self._text[self._position : end].encode()))
        self._advance(end)
        return dict(value)

    def _describe(self, error: json.JSONDecodeError) -> str:
        """Returns a message for a syntax error in the next object, with the error's place in the file."""
        lines_down = self._text.count("\n", self._position, error.pos)
        if lines_down:
            place = f"line {self._line + lines_down}, column {error.colno}"
        else:
            place = f"column {self._column + error.pos - self._position + 1}"
        if self._text.startswith("\n", error.pos) or error.msg.startswith("Unterminated"):
            return f"not valid JSON at {place}: a string is not closed"
        return f"not valid JSON at {place}: {error.msg.removesuffix(' at')}"

    def _skip_broken_run(self, indent: int) -> None:
        """Moves past a run that cannot be parsed, and that starts at column `indent`, to where the next one starts.

        The broken run's later lines are indented further, or start with a closing bracket or a key.
        """
        while self._skip_line() and self._skip(_INDENT):
            if self._column <= indent and self._text[self._position] not in '}]"\n':
                return

    def _skip_line(self) -> bool:
        """Moves to the start of the next line. Returns False if the file ends first."""
        while True:
            line_break = self._text.find("\n", self._position)
            if line_break >= 0:
                self._advance(line_break + 1)
                return True
            self._advance(len(self._text))
            if not self._read_more():
                return False

    def _skip(self, pattern: re.Pattern[str]) -> bool:
        """Moves past the characters that the pattern matches. Returns False if the file ends there."""
        while True:
            if match := pattern.match(self._text, self._position):
                self._advance(match.end())
            if self._position < len(self._text):
                return True
            if not self._read_more():
                return False

    def _advance(self, position: int) -> None:
        """Moves forward to a position in the text, and keeps the line and column up to date."""
        last_break = self._text.rfind("\n", self._position, position)
        if last_break >= 0:
            self._line += self._text.count("\n", self._position, position)
            self._column = position - last_break - 1
        else:
            self._column += position - self._position
        self._position = position

    def _read_more(self) -> bool:
        """Drops the consumed text and reads more of the file. Returns False if there is no more.

        An unfinished run doubles each time, so that it is parsed only a few times. Otherwise only one line is read,
        so that a run from a pipe is judged without waiting for the next.
        """
        unfinished = self._text[self._position :]
        more = self._file.read(len(unfinished)) if unfinished else self._file.readline(limits.MIB)
        if not more:
            return False
        self._text = unfinished + more
        self._position = 0
        return True


def _check_size(size: int) -> None:
    """Raises `InputError` if one recorded run's JSON is too large, so that a huge input cannot fill the memory."""
    if size > limits.RUN_BYTES:
        raise InputError(f"the run is over the limit of {limits.RUN_BYTES // limits.MIB} MiB")
