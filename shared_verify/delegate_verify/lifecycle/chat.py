"""Answers `/verify`, which only the user sees, in short plain text for a terminal and a chat app alike."""

from __future__ import annotations

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

from delegate_verify.errors import InputError
from delegate_verify.lifecycle import goal_chat, rules_chat, undo_chat, verdict_chat
from delegate_verify.lifecycle.chat_turn import Chat, Sender
from delegate_verify.lifecycle.conversation import Conversation
from delegate_verify.lifecycle.registry import Registry
from delegate_verify.support.redaction import redactor
from delegate_verify.support.text import shorten, visible, well_formed

_log = logging.getLogger("delegate_verify")
_HELP = """\
/verify: the recent verdicts, and what is not checked
/verify last: the latest verdict, and why
/verify show ID: the same for another one
/verify rule TEXT: hold every subagent to it in this conversation
/verify rules: the rules picked up here; add "drop N", "clear" or "keep"
/verify draft TEXT: propose what done means for a goal; /verify accept sets it
/verify add TEXT: add a criterion to the goal
/verify criteria: list them; add "remove N" or "clear"
/verify allow ID: let it go ahead once, if a rule of yours stopped it
/verify undo ID: see what taking back its file changes would do; add "yes" to do it
/verify wrong ID: mark a false alarm, or a miss
/verify off, /verify on: for this conversation"""


def answer(text: str, conversation: Conversation, registry: Registry[Any], sender: Sender) -> str:
    """Runs the command that `text` starts with, and returns its reply with secrets removed. It never raises."""
    try:
        word, rest = [*well_formed(text or "").split(maxsplit=1), "", ""][:2]
        if command := _COMMANDS.get(word.lower()):
            settings, problems = registry.read_settings()
            reply = command(Chat(conversation, registry, settings, problems, sender), rest.strip())
        else:
            reply = f"/verify has no {shorten(word, 40)!r}.\n{_HELP}"
        return visible(redactor()(reply))
    except InputError as error:
        return visible(f"delegate-verify: {error}")
    except Exception as error:
        _log.warning("/verify failed", exc_info=True)
        return visible(f"delegate-verify could not answer: {shorten(repr(error))}")


def _switch(chat: Chat, rest: str, *, is_off: bool) -> str:
    """Answers `/verify off` and `/verify on`, which hold for this conversation."""
    if rest:
        raise InputError("/verify off and /verify on take nothing after them, and hold for this conversation")
    if chat.conversation.is_off != is_off:
        chat.require_the_user()
        chat.conversation.is_off = is_off
        chat.save()
    return chat.state


_COMMANDS: dict[str, Callable[[Chat, str], str]] = {
    "": verdict_chat.overview,
    "status": verdict_chat.overview,
    "last": verdict_chat.last,
    "show": verdict_chat.show,
    "rule": rules_chat.rule,
    "rules": rules_chat.rules,
    "draft": goal_chat.draft,
    "accept": goal_chat.accept,
    "add": goal_chat.add,
    "criteria": goal_chat.criteria,
    "allow": rules_chat.allow,
    "undo": undo_chat.undo,
    "wrong": verdict_chat.wrong,
    "off": partial(_switch, is_off=True),
    "on": partial(_switch, is_off=False),
    "help": lambda _chat, _: _HELP,
}
