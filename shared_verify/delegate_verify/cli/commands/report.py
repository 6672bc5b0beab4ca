"""`report`: the ledger as one HTML page."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from pathlib import Path

from delegate_verify.cli import terminal
from delegate_verify.cli.filters import note_gaps, read_filter
from delegate_verify.cli.page.render import render_page
from delegate_verify.errors import InputError
from delegate_verify.home import write_private
from delegate_verify.ledger.statistics import Statistics
from delegate_verify.ledger.store import Ledger


def run(options: Namespace) -> int:
    ledger, statistics, listed = Ledger(), Statistics(), list[str]()
    with terminal.progress("Writing the report"):
        for summary in ledger.summaries(read_filter(options)):
            statistics.add(summary)
            if len(listed) < options.limit or not options.limit:
                listed.append(summary.id)
        page = render_page(statistics, ledger.entries(listed), _scope(options))
    if options.output == "-":
        sys.stdout.buffer.write(page.encode())
    else:
        path = _destination(options.output) if options.output else ledger.home / "report.html"
        try:
            write_private(path, page)
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        terminal.say(str(path), wrap=False)
    note_gaps(ledger, found_any=bool(listed))
    return 0


def _destination(name: str) -> Path:
    path = Path(name).expanduser()
    # The page replaces the file as a whole, which must not happen to a device.
    if path.exists() and not path.is_file():
        raise InputError(f"{name} is not a regular file; name one, or use - for standard output")
    return Path(os.path.realpath(path))


def _scope(options: Namespace) -> str:
    used = {name: getattr(options, name) for name in ("project", "host", "since", "until")}
    used["status"] = " or ".join(options.status or ())
    return ", ".join(f"{name} {value}" for name, value in used.items() if value)
