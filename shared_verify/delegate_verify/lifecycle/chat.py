"""`/verify`, which only the user sees. Answers are short plain text, for a terminal and a chat app alike."""

from __future__ import annotations

import logging
from collections.abc import Callable
from itertools import islice
from typing import Any

from delegate_verify.errors import InputError
from delegate_verify.guard.breaches import liftable_rule
from delegate_verify.ledger.lookup import LAST, remarks
from delegate_verify.lifecycle import goal_chat, rules_chat, undo_chat
from delegate_verify.lifecycle.chat_turn import Chat
from delegate_verify.lifecycle.conversation import Conversation
from delegate_verify.lifecycle.registry import Registry
from delegate_verify.outcome import Verdict
from delegate_verify.support.redaction import redactor
from delegate_verify.support.text import counted, listed, shorten, visible, well_formed

_log = logging.getLogger("delegate_verify")
_MOST_LINES = 5
_HELP = """\
/verify: is it on, and the recent verdicts
/verify last: the latest verdict, and why
/verify show ID: the same for another one
/verify rule TEXT: hold every subagent to it in this conversation
/verify rules: the rules picked up here; add "drop N", "clear" or "keep"
/verify draft TEXT: propose what done means for a goal; /verify accept sets it
/verify add TEXT: add a criterion to the goal
/verify criteria: list them; add "remove N" or "clear"
/verify allow ID: lift the rule or stop_when that stopped it, once
/verify undo ID: see what taking back its file changes would do; add "yes" to do it
/verify wrong ID: mark a false alarm, or a miss
/verify off, /verify on: for this conversation"""


def answer(
    text: str, conversation: Conversation, registry: Registry[Any], cwd: str | None, *, is_owner: bool, is_user: bool
) -> str:
    """Never raises."""
    try:
        word, rest = [*well_formed(text or "").split(maxsplit=1), "", ""][:2]
        if command := _COMMANDS.get(word.lower()):
            reply = command(
                Chat(conversation, registry, *registry.read_settings(), cwd, is_owner, is_user), rest.strip()
            )
        else:
            reply = f"/verify has no {shorten(word, 40)!r}.\n{_HELP}"
        return visible(redactor()(reply))
    except InputError as error:
        return visible(f"delegate-verify: {error}")
    except Exception as error:
        _log.warning("/verify failed", exc_info=True)
        return visible(f"delegate-verify could not answer: {shorten(repr(error))}")


def _overview(chat: Chat, _: str) -> str:
    lines = [chat.state, *(f"A setting is ignored: {shorten(problem, 300)}" for problem in chat.problems)]
    try:
        recent = list(islice(chat.ledger.summaries(chat.own_rows), _MOST_LINES))
        lines.append("Recent verdicts:" if recent else "No delegation has finished in this conversation yet.")
        lines += [f"- {one.standing} {one.id}: {shorten(one.error or one.goal, 100)}" for one in recent]
    except InputError as error:
        lines.append(f"The ledger cannot be read: {error}")
    if rules := len(chat.conversation.heard.rules) + len(chat.conversation.sticky):
        lines.append(f"{counted(rules, 'rule')} in force: /verify rules")
    return "\n".join([*lines, "More: /verify last, /verify help"])


def _section(title: str, lines: list[str]) -> list[str]:
    rest = [f"- and {len(lines) - _MOST_LINES} more"] if len(lines) > _MOST_LINES else []
    # Without the blank line, a chat that shows Markdown joins what follows to the last item.
    return [f"{title}:", *(f"- {shorten(line, 240)}" for line in lines[:_MOST_LINES]), *rest, ""] if lines else []


def _show(chat: Chat, name: str) -> str:
    entry = chat.entry(name)
    summary, envelope = entry.summary, entry.envelope
    passed = [one.outcome for one in entry.findings if one.outcome.verdict is Verdict.PASSED]
    observed = envelope.observed.lines() if envelope.observed else []
    lines = [
        f"{summary.id}: {', '.join([*dict.fromkeys([summary.status, summary.standing]), *remarks(summary)])}",
        f"Task: {shorten(summary.goal, 160)}",
        *_section("Why", envelope.errors),
        *_section("Passed", [f"{shorten(outcome.label, 120)} ({outcome.evidence})" for outcome in passed]),
        *_section("Observed", [f"{name}: {line}" for name, line in observed]),
        *_section("Warnings", envelope.warnings),
        *_section("Unverified", envelope.verification.unverified),
    ]
    if summary.standing == "unconfirmed":
        lines.append("No fault was found, but the task is not confirmed: some of it rests on the subagent's word.")
    if envelope.result.files_changed:
        lines.append(f"Changed: {listed(envelope.result.files_changed, _MOST_LINES)}")
    if summary.status != "success" and any(liftable_rule(finding.outcome) for finding in entry.findings):
        lines.append(f"To let it go ahead once: /verify allow {summary.id}")
    return "\n".join([*lines, f"All the evidence: delegate-verify show {summary.id}"])


def _wrong(chat: Chat, name: str) -> str:
    summary = chat.entry(name).summary
    if not chat.ledger.mark_wrong(summary.id):
        raise InputError(f"{summary.id} has not reached the ledger yet; `delegate-verify doctor` says why")
    if summary.status == "success":
        return f"Marked {summary.id} as a miss, for delegate-verify stats."
    return (
        f"Marked {summary.id} as a false alarm, for delegate-verify stats. "
        f"The checks setting can turn a finding down to a warning; this one had: {listed(summary.codes)}"
    )


def _off(chat: Chat, rest: str) -> str:
    return _switch(chat, rest, is_off=True)


def _on(chat: Chat, rest: str) -> str:
    return _switch(chat, rest, is_off=False)


def _switch(chat: Chat, rest: str, *, is_off: bool) -> str:
    if rest:
        raise InputError("/verify off and /verify on take nothing after them, and hold for this conversation")
    if chat.conversation.is_off != is_off:
        chat.require_the_user()
        chat.conversation.is_off = is_off
        chat.save()
    return chat.state


_COMMANDS: dict[str, Callable[[Chat, str], str]] = {
    "": _overview,
    "status": _overview,
    "last": lambda chat, _: _show(chat, LAST),
    "show": _show,
    "rule": rules_chat.rule,
    "rules": rules_chat.rules,
    "draft": goal_chat.draft,
    "accept": goal_chat.accept,
    "add": goal_chat.add,
    "criteria": goal_chat.criteria,
    "allow": rules_chat.allow,
    "undo": undo_chat.undo,
    "wrong": _wrong,
    "off": _off,
    "on": _on,
    "help": lambda _chat, _: _HELP,
}
