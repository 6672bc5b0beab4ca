"""How envelopes, contracts and counts look in a terminal."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from delegate_verify.cli import terminal
from delegate_verify.cli.terminal import Piece
from delegate_verify.cli.wording import as_text, describe_label, grounds, percent
from delegate_verify.contract.terms import Provision
from delegate_verify.envelope.model import Envelope, Next
from delegate_verify.support.text import listed, shorten

_MOST_FILES = 31
"""An envelope lists thirty files, and then a line that counts the rest."""


def print_envelope(envelope: Envelope, *, indent: int = 0) -> None:
    """Prints a verdict as a title line and a table of its errors, warnings, observations and next step."""
    standing = f" ({envelope.standing})" if envelope.status == "success" else ""
    title = (terminal.status(envelope.status), f"{standing}  {envelope.id}  ", (grounds(envelope), "dim"))
    terminal.say(*title, indent=indent)
    observed = envelope.observed.lines() if envelope.observed else []
    lines_by_label: dict[Piece, list[str]] = {
        ("error", "red"): envelope.errors,
        ("warning", "yellow"): envelope.warnings,
        ("unverified", "dim"): [describe_label(label) for label in envelope.verification.unverified],
        ("observed", "dim"): [f"{name}: {line}" for name, line in observed],
        ("changed", "dim"): [listed(envelope.result.files_changed, _MOST_FILES)],
        ("full report", "dim"): [envelope.result.full_report or ""],
        ("next", "dim"): [_describe_next_step(envelope.next)],
    }
    rows: list[list[Piece]] = []
    for label, lines in lines_by_label.items():
        rows += [[label, line] for line in lines if line]
    terminal.table(rows, indent=indent + 2)


def _describe_next_step(step: Next) -> str:
    """Returns the action that the parent was advised to take, with the start of the advice."""
    # A respawn's message is a whole brief, which repeats the errors above it.
    if step.action == "respawn" or not step.message:
        return step.action
    return f"{step.action}: {shorten(step.message, 300)}"


def print_provisions(provisions: Iterable[Provision]) -> None:
    """Prints the parts of a contract, grouped by the file, setting or call that each came from."""
    rows_by_source: dict[str, list[list[Piece]]] = {}
    for provision in provisions:
        rows_by_source.setdefault(provision.source, []).append([provision.field, as_text(provision.value)])
    for source, rows in rows_by_source.items():
        terminal.say((f"From {source}", "dim"), indent=2)
        terminal.table(rows, indent=4)
    if not rows_by_source:
        terminal.say("Nothing is written, so the checks come from the goal and the subagent's own claims.", indent=2)


def status_rows(counts: Mapping[str, int], confirmed: int) -> list[list[Piece]]:
    """Returns table rows with the count and share of each status. Successes are split into confirmed and not."""
    total = sum(counts.values())
    standings = {
        "confirmed": confirmed,
        "unconfirmed": counts["success"] - confirmed,
        "partial": counts["partial"],
        "failure": counts["failure"],
    }
    return [[terminal.status(name), f"{count:,}", percent(count / total)] for name, count in standings.items()]
