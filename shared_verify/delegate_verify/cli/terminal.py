"""Results on stdout, messages on stderr. All text passes through `visible`, and none is read as markup."""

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

STATUS_STYLES = {"success": "green", "partial": "yellow", "failure": "red"}
_STANDING_STYLES = STATUS_STYLES | {"confirmed": "green", "unconfirmed": "cyan"}
_UNWRAPPED = 100_000
_NARROWEST_FIGURES = 64
"""Any narrower, and a column of figures would be folded digit by digit."""


@lru_cache(maxsize=2)
def _console(stream: TextIO) -> Console:
    from rich.console import Console

    return Console(file=stream, markup=False, emoji=False, highlight=False)


def _text(*pieces: Piece) -> Text:
    from rich.text import Text

    return Text.assemble(*(visible(one) if isinstance(one, str) else (visible(one[0]), one[1]) for one in pieces))


def width() -> int:
    """A pipe gets whole lines."""
    return _console(sys.stdout).width if sys.stdout.isatty() else _UNWRAPPED


def say(*pieces: Piece, indent: int = 0, wrap: bool = True) -> None:
    """Later lines are indented too, so that a model's text cannot pose as a line of ours."""
    console, text = _console(sys.stdout), _text(*pieces)
    if wrap and sys.stdout.isatty():
        lines = text.wrap(console, max(console.width - indent, 20))
    else:
        lines = text.split(allow_blank=True)
    # Captured, because rich answers a broken pipe with exit code 1, which here means a failed run.
    with console.capture() as capture:
        for line in lines:
            line.rstrip()
            line.pad_left(indent if line else 0)
            console.print(line, soft_wrap=True)
    sys.stdout.write(capture.get())
    sys.stdout.flush()


def print_lines(lines: Iterable[tuple[str, str]]) -> None:
    """Prints many lines, each with its style. Tabs and spaces stay as they are, and no line can break into two."""
    from rich.style import Style

    console = _console(sys.stdout)
    is_styled = console.is_terminal and not console.no_color
    for line, style in lines:
        text = visible(line).replace("\n", "\\n")
        print(Style.parse(style).render(text) if style and is_styled else text)
    sys.stdout.flush()


def heading(title: str) -> None:
    say()
    say((title, "bold"))


def table(rows: Iterable[Sequence[Piece]], *, numbers: Sequence[int] = (), indent: int = 2) -> None:
    """`numbers` are the columns to align on the right."""
    from rich.padding import Padding
    from rich.table import Table

    grid, console = Table.grid(padding=(0, 2)), _console(sys.stdout)
    for row in rows:
        grid.add_row(*map(_text, row))
    for index, column in enumerate(grid.columns):
        column.overflow, column.justify = "fold", "right" if index in numbers else "left"
        column.no_wrap = index < len(grid.columns) - 1 and max(len(str(cell)) for cell in column.cells) < 30
    options = console.options.update_width(max(width(), _NARROWEST_FIGURES if numbers else 0))
    for line in console.render_lines(Padding(grid, (0, 0, 0, indent), expand=False), options, pad=False):
        say(*((segment.text, str(segment.style or "")) for segment in line), wrap=False)


def status(name: str, columns: int = 0) -> Piece:
    return name.ljust(columns), f"bold {_STANDING_STYLES[name]}"


def print_json(value: Any) -> None:
    """One line, in ASCII, so that it is safe in any terminal and for any line reader."""
    print(json.dumps(value), flush=True)


def note(message: str) -> None:
    print(visible(message), file=sys.stderr, flush=True)


def can_ask() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty()


def confirm(question: str) -> bool:
    if not can_ask():
        raise InputError(f"{question}\nThere is no terminal to ask at, so nothing was changed. Add --yes to agree.")
    print(f"{visible(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def tracked(items: Iterable[Item], total: int) -> Iterator[Item]:
    """Yields the items, with a progress bar at a terminal and a line now and then elsewhere."""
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
    """A spinner that leaves nothing behind, at a terminal only."""
    if not (wanted and sys.stderr.isatty()):
        yield None
        return
    spinner = _console(sys.stderr).status(_text(message))
    # Or rich would send results to stderr while the spinner turns.
    stdout = sys.stdout
    with spinner:
        sys.stdout = stdout
        yield spinner
