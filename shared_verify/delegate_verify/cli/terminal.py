"""Printing for the command line: results on stdout, and messages on stderr.

Much of the text comes from a model, so control characters are escaped and nothing is read as markup.
rich is slow to load, so it is imported where it is used, and `--help` and `--json` never wait for it.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TextIO, TypeVar

from delegate_verify.errors import InputError
from delegate_verify.support.text import visible

if TYPE_CHECKING:
    from rich.console import Console
    from rich.status import Status
    from rich.text import Text

Piece = str | tuple[str, str]
"""Text, alone or with its style."""

Item = TypeVar("Item")

_STATUS_STYLES = {
    "success": "green",
    "confirmed": "green",
    "unconfirmed": "cyan",
    "partial": "yellow",
    "failure": "red",
}
_UNLIMITED = 100_000
_NARROWEST_TEXT = 20
_NARROWEST_FIGURES = 64
"""Any narrower, and a column of figures would be folded digit by digit."""
_WIDEST_LABEL = 30


@lru_cache(maxsize=2)
def _console(stream: TextIO) -> Console:
    """Returns rich's console for stdout or stderr, set to print text as it is given."""
    from rich.console import Console

    return Console(file=stream, markup=False, emoji=False, highlight=False)


def _text(*pieces: Piece) -> Text:
    """Joins the pieces into one styled text, with control characters escaped."""
    from rich.text import Text

    text = Text()
    for piece in pieces:
        words, style = (piece, "") if isinstance(piece, str) else piece
        text.append(visible(words), style)
    return text


def width() -> int:
    """Returns the terminal's width, or a huge width for a pipe or a file, which should get whole lines."""
    return _console(sys.stdout).width if sys.stdout.isatty() else _UNLIMITED


def say(*pieces: Piece, indent: int = 0, wrap: bool = True, columns: int = _UNLIMITED) -> None:
    """Prints a paragraph, wrapped to the terminal or to `columns`, whichever is narrower.

    Every line is indented, so that a model's text cannot pose as a line of ours.
    """
    console, text = _console(sys.stdout), _text(*pieces)
    columns = min(width(), columns)
    if wrap and columns < _UNLIMITED:
        lines = text.wrap(console, max(columns - indent, _NARROWEST_TEXT))
    else:
        lines = text.split(allow_blank=True)
    # Captured, because rich answers a broken pipe with exit code 1, which here means a failed run.
    with console.capture() as capture:
        for line in lines:
            line.rstrip()
            if line:
                line.pad_left(indent)
            console.print(line, soft_wrap=True)
    sys.stdout.write(capture.get())
    sys.stdout.flush()


def print_lines(lines: Iterable[tuple[str, str]]) -> None:
    """Prints many lines, each with its style. Tabs and spaces stay as they are, and no line can break into two."""
    from rich.style import Style

    console = _console(sys.stdout)
    uses_colour = console.is_terminal and not console.no_color
    for line, style in lines:
        text = visible(line).replace("\n", "\\n")
        if style and uses_colour:
            text = Style.parse(style).render(text)
        print(text)
    sys.stdout.flush()


def heading(title: str) -> None:
    """Prints a blank line and a bold title."""
    say()
    say((title, "bold"))


def table(
    rows: Iterable[Sequence[Piece]], *, numbers: Sequence[int] = (), indent: int = 2, columns: int = _UNLIMITED
) -> None:
    """Prints rows in aligned columns, within the terminal's width or `columns`, whichever is narrower.

    `numbers` are the indexes of the columns to align on the right.
    """
    from rich.padding import Padding
    from rich.table import Table

    grid, console = Table.grid(padding=(0, 2)), _console(sys.stdout)
    for row in rows:
        grid.add_row(*map(_text, row))
    for index, column in enumerate(grid.columns):
        column.overflow = "fold"
        column.justify = "right" if index in numbers else "left"
    # Short labels stay on one line, so that it is the last column that wraps.
    for column in grid.columns[:-1]:
        column.no_wrap = all(len(str(cell)) < _WIDEST_LABEL for cell in column.cells)
    columns = min(width(), columns)
    if numbers:
        columns = max(columns, _NARROWEST_FIGURES)
    indented = Padding(grid, (0, 0, 0, indent), expand=False)
    for line in console.render_lines(indented, console.options.update_width(columns), pad=False):
        say(*((segment.text, str(segment.style or "")) for segment in line), wrap=False)


def status(name: str, columns: int = 0) -> Piece:
    """Returns a verdict's word, such as "failure", padded to `columns` and paired with its colour, for `say`."""
    return name.ljust(columns), f"bold {_STATUS_STYLES[name]}"


def print_json(value: Any) -> None:
    """Prints the value as one line of JSON in ASCII, which is safe in any terminal and for any line reader."""
    print(json.dumps(value), flush=True)


def note(message: str) -> None:
    """Prints a message on stderr, where it stays out of piped results."""
    print(visible(message), file=sys.stderr, flush=True)


def can_ask() -> bool:
    """True if a person is at a terminal, to see a question and type the answer."""
    if sys.stdin is None:
        return False
    return sys.stdin.isatty() and sys.stderr.isatty()


def confirm(question: str) -> bool:
    """Asks a yes-or-no question, and returns True for yes. Raises `InputError` if there is nobody to ask."""
    if not can_ask():
        raise InputError(f"{question}\nThere is no terminal to ask at, so nothing was changed. Add --yes to agree.")
    print(f"{visible(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def tracked(items: Iterable[Item], total: int) -> Iterator[Item]:
    """Yields the items unchanged, and shows progress: a bar at a terminal, or else a line after every ten."""
    if sys.stderr.isatty():
        from rich.progress import track

        yield from track(items, "Judging", total=total, console=_console(sys.stderr), transient=True)
        return
    for number, item in enumerate(items, 1):
        if number % 10 == 0 or number == total:
            note(f"Judged {number:,} of {total:,}.")
        yield item


@contextmanager
def progress(message: str, *, wanted: bool = True) -> Iterator[Status | None]:
    """Shows a spinner on stderr while the block runs, and yields it, or None if unwanted or not at a terminal."""
    if not wanted or not sys.stderr.isatty():
        yield None
        return
    spinner = _console(sys.stderr).status(_text(message))
    stdout = sys.stdout
    with spinner:
        # rich redirects stdout to the spinner's stream, which would send the results to stderr.
        sys.stdout = stdout
        yield spinner
