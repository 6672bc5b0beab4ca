"""The options that `log`, `stats` and `report` share."""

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

_SPAN = re.compile(r"(\d{1,6}) ?([mhdw])")
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_DAYS_AGO = {"today": 0, "yesterday": 1}


def read_filter(options: Namespace) -> Filter:
    return Filter(
        project=options.project and well_formed(_project(options.project)),
        host=options.host and well_formed(options.host.lower()),
        statuses=options.status or (),
        since=_moment("--since", options.since, days_on=0) if options.since else None,
        until=_moment("--until", options.until, days_on=1) if options.until else None,
    )


def _project(folder: str) -> str:
    """Delegations are filed under a repository's root, which `.` deep inside it should find."""
    workspace = LocalWorkspace(folder)
    git = Git.discover(workspace, workspace.cwd) if os.path.isdir(workspace.cwd) else None
    return git.root if git else workspace.cwd


def _moment(option: str, text: str, days_on: int) -> float:
    """A day stands for its start, or with `days_on` for its end."""
    try:
        if span := _SPAN.fullmatch(text):
            return (datetime.now() - timedelta(**{_UNITS[span[2]]: int(span[1])})).timestamp()
        if ":" in text:
            return datetime.fromisoformat(text).timestamp()
        day = date.today() - timedelta(_DAYS_AGO[text]) if text in _DAYS_AGO else date.fromisoformat(text)
        return datetime.combine(day + timedelta(days_on), time()).timestamp()
    except (ValueError, OverflowError):
        raise InputError(f"{option} {text!r} is not a time; write it like {TIME_FORMS}") from None


def note_gaps(ledger: Ledger, *, found_any: bool) -> None:
    """Why a list is empty, or short."""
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
