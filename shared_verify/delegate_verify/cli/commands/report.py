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
from delegate_verify.ledger.chain import ChainMembers, chains
from delegate_verify.ledger.statistics import Statistics
from delegate_verify.ledger.store import Ledger


def run(options: Namespace) -> int:
    """Writes the HTML report. Its figures count all matching delegations, and it lists the newest `--limit`."""
    ledger, statistics, chain_members = Ledger(), Statistics(), ChainMembers()
    listed_ids: list[str] = []
    with terminal.progress("Writing the report"):
        for summary in ledger.summaries(read_filter(options)):
            statistics.add(summary)
            # This keeps only retries, reviews and the delegations that they follow.
            chain_members.offer(summary)
            if options.limit == 0 or len(listed_ids) < options.limit:
                listed_ids.append(summary.id)
        entries = ledger.entries(listed_ids)
        page = render_page(statistics, entries, chains(chain_members.summaries), _describe_filters(options))
    if options.output == "-":
        sys.stdout.buffer.write(page.encode())
    else:
        _save(page, _destination(options.output) if options.output else ledger.home / "report.html")
    note_gaps(ledger, found_any=bool(listed_ids))
    return 0


def _save(page: str, path: Path) -> None:
    """Writes the page to a file that only its owner can read, and prints the path."""
    try:
        write_private(path, page)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    terminal.say(str(path), wrap=False)


def _destination(name: str) -> Path:
    """Returns the real path that --output names. Only a regular file will do, since the page replaces it whole."""
    path = Path(name).expanduser()
    if path.exists() and not path.is_file():
        raise InputError(f"{name} is not a regular file; name one, or use - for standard output")
    return Path(os.path.realpath(path))


def _describe_filters(options: Namespace) -> str:
    """Returns the filters in use for the page's header, such as "host hermes, since 7d"."""
    filters = {name: getattr(options, name) for name in ("project", "host", "since", "until")}
    filters["status"] = " or ".join(options.status or ())
    return ", ".join(f"{name} {value}" for name, value in filters.items() if value)
