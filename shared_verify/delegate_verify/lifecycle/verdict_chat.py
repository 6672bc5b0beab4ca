"""The `/verify` commands that show how delegations went, in plain words and with no finding codes."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from delegate_verify.contract.coverage import what_is_not_checked
from delegate_verify.envelope.explanation import what_held, what_is_open
from delegate_verify.envelope.model import Observed
from delegate_verify.errors import InputError
from delegate_verify.ledger.entry import Summary
from delegate_verify.ledger.lookup import LAST, last_alarm, remarks
from delegate_verify.lifecycle.advice import advise
from delegate_verify.lifecycle.chat_turn import Chat
from delegate_verify.support.text import counted, shorten

_MOST_LINES = 5


def overview(chat: Chat, _: str) -> str:
    """Answers `/verify`: whether it is on, the recent verdicts, and what is not being checked."""
    lines = [chat.state, *(f"A setting is ignored: {shorten(problem, 300)}" for problem in chat.problems)]
    if chat.conversation.judge.is_resting:
        lines.append("The judge is resting after several failures, so only plain faults are caught for now.")
    try:
        recent = [_in_one_line(summary) for summary in _recent(chat)]
        lines += _section("Recent verdicts", recent) or ["No delegation has finished in this conversation yet."]
    except InputError as error:
        lines.append(f"The ledger cannot be read: {error}")
    if not chat.conversation.is_off:
        lines += _section("Not checked", [*what_is_not_checked(chat.settings), *chat.registry.unchecked], most=10)
    if rules := len(chat.conversation.heard.rules) + len(chat.conversation.sticky):
        lines.append(f"{counted(rules, 'rule')} in force: /verify rules")
    return "\n".join([*lines, "More: /verify last, /verify help"])


def last(chat: Chat, _: str) -> str:
    """Answers `/verify last` with the newest verdict."""
    return show(chat, LAST)


def show(chat: Chat, name: str) -> str:
    """Answers `/verify show ID`: how the task stands and why, what to do, and then the evidence."""
    entry = chat.entry(name, with_alarms=True)
    summary, envelope = entry.summary, entry.envelope
    meaning, advice = advise(entry)
    lines = [
        f"{summary.id}: {', '.join([summary.standing, *remarks(summary)])}",
        f"Task: {shorten(summary.goal, 160)}",
        f"It {meaning}. {advice}".strip(),
        "",
        *_section("Why", envelope.errors),
        *_section("Warnings", envelope.warnings),
        *_section("Could not be confirmed", what_is_open(entry.findings)),
        *_section("What it did", _deeds(envelope.observed, envelope.result.files_changed)),
        *_section("Checks that passed", what_held(entry.findings)),
        f"All the evidence: delegate-verify show {summary.id}",
    ]
    return "\n".join(lines)


def wrong(chat: Chat, name: str) -> str:
    """Answers `/verify wrong ID`, which marks a verdict as a false alarm or a miss."""
    summary = chat.entry(name).summary
    if not chat.ledger.mark_wrong(summary.id):
        raise InputError(f"{summary.id} has not reached the ledger yet; `delegate-verify doctor` says why")
    if summary.status == "success":
        return f"Marked {summary.id} as a miss, for delegate-verify stats."
    return (
        f"Marked {summary.id} as a false alarm, for delegate-verify stats. If it keeps happening, the checks setting "
        f"can turn a finding down to a warning. `delegate-verify show {summary.id}` gives the finding's code."
    )


def _recent(chat: Chat) -> list[Summary]:
    """Returns this conversation's newest verdicts and that of the last alarm sent to this chat, the newest first."""
    summaries = {summary.id: summary for summary in islice(chat.ledger.summaries(chat.own_rows), _MOST_LINES)}
    if alarm := last_alarm(chat.ledger, chat.sender.address):
        summaries[alarm.id] = alarm
    return sorted(summaries.values(), key=lambda summary: -summary.finished_at)[:_MOST_LINES]


def _in_one_line(summary: Summary) -> str:
    """Returns a verdict's line in the list that `/verify` shows: its standing, id, task and any first error."""
    line = f"{summary.standing} {summary.id}: {shorten(summary.goal, 60)}"
    return f"{line} ({shorten(summary.error, 100)})" if summary.error else line


def _deeds(observed: Observed | None, files_changed: Sequence[str]) -> list[str]:
    """Returns what the child was seen to do, outside actions first. An old row has only its changed files."""
    if observed is None:
        return [f"changed {name}" for name in files_changed]
    lines = [*observed.actions, *observed.checks, *observed.files]
    if observed.sources:
        lines.append(f"look-ups: {observed.sources}")
    if observed.untraced:
        lines.append(f"gave figures that no tool showed: {', '.join(observed.untraced)}")
    return lines or [f"made {counted(observed.calls, 'tool call')}"]


def _section(title: str, lines: Sequence[str], most: int = _MOST_LINES) -> list[str]:
    """Returns a titled list of at most `most` items, or nothing if there are no lines."""
    if not lines:
        return []
    items = [f"- {shorten(line, 240)}" for line in lines[:most]]
    if len(lines) > most:
        items.append(f"- and {len(lines) - most} more")
    # Without the blank line, a chat that shows Markdown joins what follows to the last item.
    return [f"{title}:", *items, ""]
