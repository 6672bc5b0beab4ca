"""The command line."""

from __future__ import annotations

import gc
import io
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

from delegate_verify.cli.parser import PROGRAM, build_parser
from delegate_verify.cli.terminal import note
from delegate_verify.errors import InputError, UndecidableError

_BAD_INPUT = 2
_INTERNAL_FAULT = 70
"""sysexits' EX_SOFTWARE. Python's own 1 would read as `check`'s verdict."""
_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000
"""With Python's default, the garbage collector adds up to a second to a run or a file near the size limits."""


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the command that the arguments name and returns its exit code. Any error becomes a message on stderr."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code = _dispatch(argv)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone, as with `| head`. Without this, Python would complain when it flushes stdout at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        note("\nInterrupted.")
        return 128 + signal.SIGINT
    except (InputError, UndecidableError) as error:
        note(f"{PROGRAM}: {error}")
        return _BAD_INPUT
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        note(f"{PROGRAM}: {place}{error.strerror or error}")
        return _BAD_INPUT
    except Exception:
        note(f"{traceback.format_exc()}This is a fault in {PROGRAM}. Please report it with the lines above.")
        return _INTERNAL_FAULT
    return code


def _dispatch(argv: Sequence[str] | None) -> int:
    """Parses the arguments and runs their command, or prints the help if they name none. Returns the exit code."""
    parser = build_parser()
    try:
        options = parser.parse_args(argv)
    except SystemExit as stop:
        return int(stop.code or 0)
    if options.command is None:
        parser.print_help()
        return 0
    # Only the chosen command is imported, so that `--help` does not wait for the whole core to load.
    command = import_module(f"{__name__}.commands.{options.command}")
    return int(command.run(options))
