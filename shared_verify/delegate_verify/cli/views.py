"""How envelopes, contracts and counts look in a terminal."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from delegate_verify.cli import terminal
from delegate_verify.cli.terminal import Piece
from delegate_verify.cli.wording import as_text, grounds, percent
from delegate_verify.support.text import listed, shorten

if TYPE_CHECKING:
    from delegate_verify.contract.terms import Provision
    from delegate_verify.envelope.model import Envelope


def print_envelope(envelope: Envelope, *, indent: int = 0) -> None:
    standing = f" ({envelope.standing})" if envelope.status == "success" else ""
    title = (terminal.status(envelope.status), f"{standing}  {envelope.id}  ", (grounds(envelope), "dim"))
    terminal.say(*title, indent=indent)
    observed = envelope.observed.lines() if envelope.observed else []
    parts: dict[Piece, list[str]] = {
        ("error", "red"): envelope.errors,
        ("warning", "yellow"): envelope.warnings,
        ("unverified", "dim"): envelope.verification.unverified,
        ("observed", "dim"): [f"{name}: {line}" for name, line in observed],
        ("changed", "dim"): [listed(envelope.result.files_changed, 31)],
        ("full report", "dim"): [envelope.result.full_report or ""],
        ("next", "dim"): [_next_step(envelope)],
    }
    terminal.table(([label, line] for label, lines in parts.items() for line in lines if line), indent=indent + 2)


def _next_step(envelope: Envelope) -> str:
    action, message = envelope.next.action, envelope.next.message
    # A respawn's message is a whole brief, which repeats the errors above it.
    return f"{action}: {shorten(message, 300)}" if message and action != "respawn" else action


def print_provisions(provisions: Iterable[Provision]) -> None:
    by_source: dict[str, list[list[Piece]]] = {}
    for provision in provisions:
        by_source.setdefault(provision.source, []).append([provision.field, as_text(provision.value)])
    for source, rows in by_source.items():
        terminal.say((f"From {source}", "dim"), indent=2)
        terminal.table(rows, indent=4)
    if not by_source:
        terminal.say("Nothing is written, so the checks come from the goal and the subagent's own claims.", indent=2)


def status_rows(counts: Mapping[str, int], confirmed: int) -> list[list[Piece]]:
    """Returns a row for each status, with the successes split beneath their own."""

    def row(label: Piece, count: int) -> list[Piece]:
        return [label, f"{count:,}", percent(count / sum(counts.values()))]

    success, *others = (row(terminal.status(name), counts[name]) for name in terminal.STATUS_STYLES)
    return [success, row("  confirmed", confirmed), row("  unconfirmed", counts["success"] - confirmed), *others]
