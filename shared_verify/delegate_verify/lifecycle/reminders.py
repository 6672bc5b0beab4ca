"""Reminds a parent of work that fell short, unless its reply already tells the user."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from typing import Any

from delegate_verify.judge.consult import Judge
from delegate_verify.judge.disclosure import failures_told_in
from delegate_verify.judge.models import Models
from delegate_verify.leads.reply import tells_of_trouble
from delegate_verify.lifecycle.inbox import Shortfall
from delegate_verify.lifecycle.lineage import Lineage
from delegate_verify.lifecycle.registry import Registry
from delegate_verify.support.text import shorten

_log = logging.getLogger("delegate_verify")
_OPENING = "delegate-verify: before you finish, note that delegated work fell short."
_ADVICE = "Follow each envelope's `next`, or tell the user plainly what is not done. Do not report it as done."


def reminder_for(lineage: Lineage[Any], registry: Registry[Any], reply: str, *, may_ask_a_model: bool) -> str | None:
    """Returns text that makes the parent answer again, or None. Each shortfall is considered only once."""
    if lineage.user.is_off:
        return None
    due = lineage.parent.inbox.take_for_the_parent()
    if due and reply.strip():
        due = _not_told_in(reply, due, lineage, registry, may_ask_a_model=may_ask_a_model)
    if not due:
        return None
    lines = [
        f"- {shortfall.envelope.id} is a {shortfall.envelope.status}: {_errors_of(shortfall)}" for shortfall in due
    ]
    return "\n".join([_OPENING, *lines, _ADVICE])


def _not_told_in(
    reply: str, due: Sequence[Shortfall], lineage: Lineage[Any], registry: Registry[Any], *, may_ask_a_model: bool
) -> list[Shortfall]:
    """Returns the shortfalls of which the reply does not tell. With no model to read it, only plain words count."""
    settings = registry.read_settings()[0]
    # No child's model is offered, since the reply is the parent's own and may hold the user's words.
    judge = Judge(settings, Models(registry.ask, parent=due[-1].parent_model), health=lineage.user.judge)
    if may_ask_a_model and judge.is_available:
        failures = [f"{shortfall.task}: {_errors_of(shortfall)}" for shortfall in due]
        try:
            told = failures_told_in(reply, failures, judge, settings)
        except Exception:
            _log.info("the model could not say whether the reply tells of a failure", exc_info=True)
        else:
            return [shortfall for index, shortfall in enumerate(due) if index not in told]
    return [] if tells_of_trouble(reply) else list(due)


def _errors_of(shortfall: Shortfall) -> str:
    """Returns a failed delegation's errors as one short line, for reminding its parent."""
    return shorten("; ".join(shortfall.envelope.errors), 500)
