"""Says in a few words what a child was seen to do, such as "sent 2 mails, to a@x.com and b@y.com"."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from delegate_verify.envelope.observed import state_of
from delegate_verify.facts.calls import ADDRESS, ClassifiedCall
from delegate_verify.facts.left_behind import outside_effects
from delegate_verify.facts.model import Facts
from delegate_verify.support.text import counted, shorten
from delegate_verify.support.values import leaves

_MOST_NAMED = 3
_RECIPIENT_KEYS = ("to", "cc", "bcc", "recipient", "recipients")


def describe_work(facts: Facts, *, is_confirmed: bool) -> str:
    """Returns a phrase for the user's receipt on what the child was seen to do, outside the workspace and in it."""
    parts = _action_phrases(facts, is_confirmed=is_confirmed)
    if unknown := unknown_actions(facts):
        parts.append(f"made {_in_words(unknown)}")
    if facts.changed:
        parts.append(f"changed {_in_words([facts.show(change.path) for change in facts.changed])}")
    suite = facts.history.tests
    if suite and suite.is_green:
        parts.append("the tests pass")
    return "; ".join(parts) or f"gave its answer after {counted(len(facts.events), 'tool call')}"


def unknown_actions(facts: Facts) -> Sequence[str]:
    """Returns the calls that may have acted, such as a script, if they are all that the child has to show.

    Beside changed files they are most likely a part of that work, and beside known actions a part of those.
    """
    return () if facts.changed or facts.actions else outside_effects(facts).possible


def _action_phrases(facts: Facts, *, is_confirmed: bool) -> list[str]:
    """Returns a phrase each for the actions that failed, those that got no answer, the mails, and the others."""
    calls: dict[str, list[ClassifiedCall]] = defaultdict(list)
    for action in facts.actions:
        calls[state_of(action, facts)].append(action.call)
    mails = [call for call in calls["done"] if _is_a_mail(call)]
    others = [call for call in calls["done"] if not _is_a_mail(call)]
    phrases = []
    if calls["failed"]:
        phrases.append(f"{_labels(calls['failed'])} failed")
    if calls["unknown"]:
        phrases.append(f"{_labels(calls['unknown'])} got no answer")
    if mails:
        # A call that worked may have been a dry run, or have left the mail waiting for approval.
        verb = "sent" if is_confirmed else "may have sent"
        recipients = [address for mail in mails for address in _recipients(mail, facts)]
        phrases.append(f"{verb} {counted(len(mails), 'mail')}, to {_in_words(recipients)}")
    if others:
        phrases.append(f"ran {_labels(others)}")
    return phrases


def _recipients(mail: ClassifiedCall, facts: Facts) -> list[str]:
    """Returns every address that a mail went to, copies included, for the user's receipt."""
    fields = [str(value) for key, value in leaves(facts.events[mail.event].args) if key in _RECIPIENT_KEYS]
    return ADDRESS.findall(" ".join(fields)) or [mail.target]


def _is_a_mail(call: ClassifiedCall) -> bool:
    """True for a send to an address by a mail tool. Paying and sharing count as sending too, and are no mails."""
    if call.deed != "send":
        return False
    return "mail" in call.name.lower() and "@" in call.target


def _labels(calls: Sequence[ClassifiedCall]) -> str:
    """Returns the calls' short names as one phrase for the user's receipt, such as "a (2 times) and b"."""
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
