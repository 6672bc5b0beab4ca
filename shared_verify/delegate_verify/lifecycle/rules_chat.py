"""The `/verify` commands that make, list, drop and lift a conversation's rules."""

from __future__ import annotations

import json

from delegate_verify import limits
from delegate_verify.contract.draft import Rule
from delegate_verify.contract.keeping import keep_rules
from delegate_verify.errors import InputError
from delegate_verify.guard.breaches import liftable_rule
from delegate_verify.lifecycle.chat_turn import Chat
from delegate_verify.support.redaction import redactor
from delegate_verify.support.text import counted, listed, shorten

_HOW = "/verify rules drop N drops one, clear drops them all, and keep makes them hold in later conversations."


def rule(chat: Chat, text: str) -> str:
    """Answers `/verify rule TEXT`, which adds a rule for every subagent in this conversation."""
    if text.lower() in ("", "list", "clear"):
        return rules(chat, text)
    chat.require_the_user()
    if len(text) > limits.CHAT_RULE_CHARS:
        raise InputError(f"a rule can have at most {limits.CHAT_RULE_CHARS:,} characters")
    words = redactor()(" ".join(text.replace("\0", "").split()))
    chat.conversation.heard.add_typed(words)
    chat.save()
    lines = [f"Subagents in this conversation will be told: {words}"]
    if chat.settings.judge == "off":
        lines.append("Only the judge can check a rule in prose, and it is off.")
    if chat.conversation.is_off or chat.settings.mode == "observe":
        lines.append(chat.state)
    return "\n".join(lines)


def rules(chat: Chat, text: str) -> str:
    """Answers `/verify rules`, which lists the rules, or drops, clears or keeps them."""
    match text.lower().split():
        case [] | ["list"]:
            return _list(chat)
        case ["clear"]:
            return _clear(chat)
        case ["drop" | "remove", number]:
            return _drop(chat, _numbered(chat, number))
        case ["keep", *numbers]:
            return _keep(chat, [_numbered(chat, number) for number in numbers] or chat.conversation.heard.rules)
    raise InputError(f"/verify rule TEXT adds a rule, and /verify rules lists them. {_HOW}")


def allow(chat: Chat, name: str) -> str:
    """Answers `/verify allow ID`, which lifts the rules that stopped a delegation, for the next one to meet them."""
    chat.require_the_user()
    entry = chat.entry(name)
    outcomes = [finding.outcome for finding in (*entry.findings, *entry.earlier_findings)]
    met = {liftable_rule(outcome): bool(outcome.rule) for outcome in outcomes if liftable_rule(outcome)}
    if not met:
        return f"No stop_when or rule of yours stopped {entry.summary.id}, so there is nothing to lift."
    if not entry.summary.conversation:
        raise InputError(f"{entry.summary.id} belongs to no conversation, so nothing can be lifted for it")
    stopped_in = chat.registry.conversations.get(entry.summary.conversation)
    stopped_in.lifted += [name for name in met if name not in stopped_in.lifted]
    chat.registry.conversations.save(stopped_in)
    names = listed(f'your rule "{name}"' if is_a_rule else f"stop_when {name}" for name, is_a_rule in met.items())
    lifted = f"Lifted for the next subagent that meets it: {names}."
    if stopped_in.id == chat.conversation.id:
        return f"{lifted} Ask the agent to try again."
    return f"{lifted} That holds in the conversation of {entry.summary.id}, and not in this one. Try again there."


def _list(chat: Chat) -> str:
    """Returns the conversation's rules, with a note on messages not yet read or on rules that cannot block."""
    lines = _lines(chat)
    if lines:
        lines = ["In this conversation:", *lines, "", _HOW]
    else:
        lines = ["This conversation has no rules. Add one with /verify rule TEXT"]
    heard = chat.conversation.heard
    if chat.settings.drafts and heard.unread:
        lines.append(
            f"Not yet read for rules: your last {counted(len(heard.unread), 'message')}. The next delegation does that."
        )
    elif heard.rules and not chat.settings.drafts:
        lines.append("With drafting or the judge off, only rules from /verify rule hold, and they block nothing.")
    return "\n".join(lines)


def _lines(chat: Chat) -> list[str]:
    """Returns a line for each rule, each sticky contract and each rule that is lifted once."""
    conversation = chat.conversation
    return [
        *(f"{number}. {_described(rule)}" for number, rule in enumerate(conversation.heard.rules, 1)),
        *(
            f"- sticky: {shorten(json.dumps(contract.written(), ensure_ascii=False), 400)}"
            for contract in conversation.sticky
        ),
        *(f"- lifted once: {name}" for name in conversation.lifted),
    ]


def _described(rule: Rule) -> str:
    """Returns a rule as the user sees it listed: its words, its source and what it blocks."""
    blocks = f"; blocks {listed(block.pattern for block in rule.blocks)}" if rule.blocks else ""
    return f'"{rule.quote}" (from {rule.source}{blocks})'


def _numbered(chat: Chat, number: str) -> Rule:
    """Returns the rule with that number in the list of `/verify rules`, or raises `InputError`."""
    by_number = {str(place): rule for place, rule in enumerate(chat.conversation.heard.rules, 1)}
    if number not in by_number:
        raise InputError(f"no rule has the number {shorten(number, 20)}; /verify rules lists them")
    return by_number[number]


def _clear(chat: Chat) -> str:
    """Drops all the conversation's rules, sticky contracts and permissions, and lists what went."""
    chat.require_the_user()
    lines, conversation = _lines(chat), chat.conversation
    conversation.heard.clear()
    conversation.sticky, conversation.lifted = [], []
    if conversation.id:
        chat.save()
    return "\n".join(["Dropped, for delegations from now on:", *lines]) if lines else _list(chat)


def _drop(chat: Chat, rule: Rule) -> str:
    """Answers `/verify rules drop N`, which removes one rule from the conversation."""
    chat.require_the_user()
    chat.conversation.heard.drop(rule)
    chat.save()
    return f"Dropped, for delegations from now on: {_described(rule)}"


def _keep(chat: Chat, kept: list[Rule]) -> str:
    """Writes rules to the project's file or the settings, so that they hold in later conversations too."""
    chat.require_the_user()
    if not kept:
        return _list(chat)
    path = keep_rules(kept, chat.sender.cwd, chat.settings)
    return "\n".join(
        [
            f"Written to {path}, to hold in later conversations too:",
            *(f"- {_described(rule)}" for rule in kept),
            "",
            "No message lifts a path or a stop that is written there. To drop one, edit that file.",
        ]
    )
