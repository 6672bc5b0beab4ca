"""The filters that `log`, `stats` and `report` share, and the notes that explain a short result."""

from __future__ import annotations

import os
import re
from argparse import Namespace
from datetime import date, datetime, time, timedelta

from delegate_verify.cli import terminal
from delegate_verify.cli.parser import TIME_FORMS
from delegate_verify.errors import InputError
from delegate_verify.ledger.store import Filter, Ledger
from delegate_verify.support.text import counted, listed, well_formed
from delegate_verify.workspace.git import Git
from delegate_verify.workspace.local import LocalWorkspace

_TIME_AGO = re.compile(r"(?P<amount>\d{1,6}) ?(?P<unit>[mhdw])")  # Such as "30m" or "7 d".
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_DAYS_AGO = {"today": 0, "yesterday": 1}


def read_filter(options: Namespace) -> Filter:
    """Returns the ledger filter for --project, --host, --status, --since and --until."""
    return Filter(
        project=well_formed(_project_root(options.project)) if options.project else None,
        host=well_formed(options.host.lower()) if options.host else None,
        statuses=options.status or (),
        since=_read_time("--since", options.since, end_of_day=False) if options.since else None,
        until=_read_time("--until", options.until, end_of_day=True) if options.until else None,
    )


def _project_root(folder: str) -> str:
    """Returns the root of the repository that holds a folder, or else the folder. Delegations are filed under it."""
    workspace = LocalWorkspace(folder)
    if not os.path.isdir(workspace.cwd):
        return workspace.cwd
    git = Git.discover(workspace, workspace.cwd)
    return git.root if git else workspace.cwd


def _read_time(option: str, text: str, *, end_of_day: bool) -> float:
    """Returns the Unix time that an option's text names. A day with no time stands for its start or its end."""
    try:
        if ago := _TIME_AGO.fullmatch(text):
            span = timedelta(**{_UNITS[ago["unit"]]: int(ago["amount"])})
            return (datetime.now() - span).timestamp()
        if ":" in text:
            return datetime.fromisoformat(text).timestamp()
        day = date.today() - timedelta(days=_DAYS_AGO[text]) if text in _DAYS_AGO else date.fromisoformat(text)
        if end_of_day:
            day += timedelta(days=1)
        return datetime.combine(day, time.min).timestamp()
    except (ValueError, OverflowError):
        raise InputError(f"{option} {text!r} is not a time; write it like {TIME_FORMS}") from None


def note_gaps(ledger: Ledger, *, found_any: bool) -> None:
    """Tells the user on stderr of rows that are missing from a listing, and why the listing is empty if it is."""
    if waiting := ledger.waiting():
        terminal.note(
            f"{counted(waiting, 'row')} could not be written to the ledger yet: see `delegate-verify doctor`."
        )
    if ledger.malformed:
        terminal.note(f"Left out as malformed in {ledger.path}: {listed(sorted(ledger.malformed), 5)}.")
    if found_any:
        return
    if total := ledger.count():
        terminal.note(f"No delegation matches. The ledger holds {total:,}.")
    else:
        terminal.note(
            f"No delegation has been recorded in {ledger.home} yet.\n"
            "  delegate-verify doctor         is it on?\n"
            "  delegate-verify audit HOST     judge the delegations from before it was installed\n"
            "  delegate-verify demo --keep    make a few to look at"
        )
