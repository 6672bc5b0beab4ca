"""The `/verify` commands that say what done means for a goal."""

from __future__ import annotations

from pydantic import ValidationError

from delegate_verify import limits
from delegate_verify.contract.goal import FIELDS, Goal, contract_of
from delegate_verify.contract.task import Task
from delegate_verify.errors import InputError, UndecidableError
from delegate_verify.judge.consult import Judge
from delegate_verify.judge.drafting.prompt import Material
from delegate_verify.judge.messages import Message
from delegate_verify.judge.models import Models
from delegate_verify.lifecycle.chat_turn import Chat
from delegate_verify.support.fields import explain


def draft(chat: Chat, text: str) -> str:
    """Answers `/verify draft TEXT` with the model's proposal of what done means, kept until it is accepted."""
    chat.require_the_user()
    conversation = chat.conversation
    if not text and conversation.goal:
        text = conversation.goal.text
    if not text:
        raise InputError("say what the goal is, as in: /verify draft make the tests pass")
    proposal = _drafted_goal(_within_the_limit(text), chat)
    checked = _what_is_checked(proposal, chat)
    conversation.draft = proposal
    chat.save()
    return "\n".join([*_fields(proposal), checked, "Nothing is set yet. /verify accept sets it."])


def _drafted_goal(text: str, chat: Chat) -> Goal:
    """Returns a goal's fields as the model drafts them. The text serves as the task and as the user's message."""
    instead = "/verify add TEXT sets a criterion in your own words"
    if chat.settings.judge == "off":
        raise InputError(f"a draft needs the judge's model, and the judge is off. {instead}")
    try:
        drafted = Judge(chat.settings, Models(chat.registry.ask)).draft(Material([Task(text)], [Message(1, text)]))
    except UndecidableError as error:
        raise InputError(f"the model gave no draft ({error}). {instead}") from None
    [(checklist, layers)] = drafted.drafts
    denied = [pattern for layer in layers for pattern in layer.contract.boundaries.deny]
    commands = [command for layer in layers for stop in layer.contract.stop_when for command in stop.command]
    return Goal(
        text=text,
        outcome=text,
        verification="; ".join(item.what for item in checklist),
        constraints="; ".join(rule.quote for rule in drafted.rules),
        boundaries="; ".join(f"do not touch {pattern}" for pattern in denied),
        stop_when="; ".join(f"before running `{command}`" for command in commands),
    )


def accept(chat: Chat, _: str) -> str:
    """Answers `/verify accept`, which puts the last draft in force."""
    chat.require_the_user()
    conversation = chat.conversation
    if conversation.draft is None:
        raise InputError("there is no draft; make one with /verify draft TEXT")
    conversation.accepted, conversation.draft = conversation.draft, None
    chat.save()
    return f"Set for {_which_goal(chat)}. /verify criteria shows it."


def add(chat: Chat, text: str) -> str:
    """Answers `/verify add TEXT`, which adds a criterion to the goal."""
    chat.require_the_user()
    criterion, added = " ".join(_within_the_limit(text).split()), chat.conversation.criteria
    if not criterion:
        raise InputError("say what to add, as in: /verify add `make lint` passes")
    checked = _what_is_checked(Goal(subgoals=(criterion,)), chat)
    if criterion not in added:
        if len(added) >= limits.CHAT_RULES:
            raise InputError(f"there are {limits.CHAT_RULES} criteria already; /verify criteria clear drops them")
        added.append(criterion)
    chat.save()
    return f"Added to {_which_goal(chat)}, as number {added.index(criterion) + 1}. {checked}"


def criteria(chat: Chat, text: str) -> str:
    """Answers `/verify criteria`, which lists the goal's criteria, or removes one or all of them."""
    conversation = chat.conversation
    match text.lower().split():
        case [] | ["list"]:
            lines = _fields(conversation.accepted) if conversation.accepted else []
            lines += [f"{number}. {criterion}" for number, criterion in enumerate(conversation.criteria, 1)]
            return "\n".join(lines) or "There are no criteria. Add one with /verify add TEXT"
        case ["clear"]:
            chat.require_the_user()
            conversation.criteria, conversation.accepted = [], None
            chat.save()
            return "The criteria and the accepted draft are dropped."
        case ["remove", number] if number in map(str, range(1, len(conversation.criteria) + 1)):
            chat.require_the_user()
            removed = conversation.criteria.pop(int(number) - 1)
            chat.save()
            return f"Removed: {removed}"
    raise InputError("use /verify criteria to list them, then add remove and a number from that list, or clear")


def _within_the_limit(text: str) -> str:
    """Returns the text of a goal or a criterion that the user typed, or raises `InputError` if it is too long."""
    if len(text) > limits.CHAT_RULE_CHARS:
        raise InputError(f"that can have at most {limits.CHAT_RULE_CHARS:,} characters")
    return text


def _which_goal(chat: Chat) -> str:
    """Returns the words by which a reply names the goal that a command has changed."""
    return f"the {'running' if chat.conversation.goal else 'next'} goal and its subagents"


def _fields(goal: Goal) -> list[str]:
    """Returns a "name: value" line for each field of a goal, to show to the user."""
    return [f"{name}: {getattr(goal, name) or '(none)'}" for name in FIELDS]


def _what_is_checked(goal: Goal, chat: Chat) -> str:
    """Returns a sentence on which parts of a goal code can check. Raises `InputError` if a part is invalid."""
    try:
        checks = [check.describe() for check in contract_of(goal).verify]
    except ValidationError as error:
        raise InputError(explain(error)) from None
    if checks:
        return f"Checked: {'; '.join(checks)}."
    if chat.settings.judge == "off":
        return "It holds no command or path, so only the judge can check it, and the judge is off."
    return "It holds no command or path, so only the judge can check it."
