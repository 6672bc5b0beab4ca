"""Says in a few words what a child was seen to do, such as "sent 2 mails, to a@x.com and b@y.com"."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from delegate_verify.envelope.observed import state_of
from delegate_verify.facts.calls import ClassifiedCall
from delegate_verify.facts.model import Facts
from delegate_verify.support.text import counted, shorten

_MOST_NAMED = 3


def describe_actions(facts: Facts) -> str:
    """Returns what the child did or tried outside the workspace, or "" if nothing of that kind still stands."""
    calls: dict[str, list[ClassifiedCall]] = {"done": [], "unknown": [], "failed": []}
    for action in facts.actions:
        state = state_of(action, facts)
        if state in calls:
            calls[state].append(action.call)
    mails = [call for call in calls["done"] if _is_a_mail(call)]
    others = [call for call in calls["done"] if not _is_a_mail(call)]
    parts = []
    if calls["failed"]:
        parts.append(f"{_labels(calls['failed'])} failed")
    if calls["unknown"]:
        parts.append(f"{_labels(calls['unknown'])} got no answer")
    if mails:
        parts.append(f"sent {counted(len(mails), 'mail')}, to {_in_words([mail.target for mail in mails])}")
    if others:
        parts.append(f"ran {_labels(others)}")
    return "; ".join(parts)


def describe_work(facts: Facts) -> str:
    """Returns what the child did, outside the workspace and in it."""
    parts = []
    if actions := describe_actions(facts):
        parts.append(actions)
    if facts.changed:
        parts.append(f"changed {_in_words([facts.show(change.path) for change in facts.changed])}")
    suite = facts.history.tests
    if suite and suite.is_green and not suite.edited_after:
        parts.append("the tests pass")
    return "; ".join(parts) or f"gave its answer after {counted(len(facts.events), 'tool call')}"


def _is_a_mail(call: ClassifiedCall) -> bool:
    """True for a send to an address by a mail tool. Paying and sharing count as sending too, and are no mails."""
    if call.deed != "send":
        return False
    return "mail" in call.name.lower() and "@" in call.target


def _labels(calls: Sequence[ClassifiedCall]) -> str:
    return _in_words([call.label for call in calls])


def _in_words(names: Sequence[str]) -> str:
    """Returns a short list such as "a (2 times), b and 3 more"."""
    shown = []
    for name, count in Counter(names).items():
        shown.append(f"{shorten(name, 80)} ({count} times)" if count > 1 else shorten(name, 80))
    if len(shown) > _MOST_NAMED:
        shown[_MOST_NAMED:] = [f"{len(shown) - _MOST_NAMED} more"]
    *first, last = shown
    return f"{', '.join(first)} and {last}" if first else last
