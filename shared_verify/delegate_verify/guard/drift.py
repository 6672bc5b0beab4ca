"""Notices a child that repeats a failing call or makes too many calls. A loop gets one note, and then a stop."""

from __future__ import annotations

import json
import re
from collections import Counter

from delegate_verify.events import Event
from delegate_verify.facts.failures import tool_failure
from delegate_verify.facts.verbs import tool_effect
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.shell import may_write, parse
from delegate_verify.support.text import counted, quoted, shorten

LOOP, TOO_MANY_CALLS = "drift.loop", "max_tool_calls"
STOPS_THE_CHILD = (LOOP, TOO_MANY_CALLS)
_STEERED_AT, _STOPPED_AT = 3, 8
# A name such as `sleep`, `wait_for_job` or `job_poll`.
_WAITS = re.compile(r"(?i)(?<![a-z])(?:sleep|wait|poll)")
_WAITING_OPTIONS = ("--watch", "--wait", "--follow", "--timeout")
_TIMED_OUT = 124
_VARIES = re.compile(r"\b(?=\d*[a-f])[0-9a-f]{8,}|\d{10,}|\d+:\d[\d:.]+|\d[\d.]* ?m?s\b")
"""Ids, times and durations, such as `9f3c2ab1`, `12:04:55` or `31 ms`. Any other number that changes is progress."""


class Drift:
    """Counts one child's calls, and how many times in a row each call has failed with the same error."""

    def __init__(self, most_calls: int | None) -> None:
        self.stop: Outcome | None = None
        """Why the child was stopped. From then on every call is refused."""
        self._most_calls, self._calls = most_calls, 0
        self._failures: Counter[str] = Counter()
        self._errors: dict[str, str] = {}
        self._note: str | None = None
        self._was_steered = False

    def before(self, call: Event) -> Outcome | None:
        """Counts a call, and returns the finding that stops the child, if it is or has been stopped."""
        self._calls += 1
        if self.stop is not None:
            return self.stop
        failures = self._failures[_identity(call)]
        if self._most_calls and self._calls > self._most_calls:
            self.stop = _over_the_limit(self._most_calls)
        elif failures >= _STOPPED_AT:
            reason = f"The subagent was stopped, because {_display_name(call)} failed the same way {failures} times"
            self.stop = Outcome(Verdict.UNFINISHED, LOOP, _display_name(call).strip("`"), reason, evidence="recorded")
        return self.stop

    def after(self, event: Event) -> None:
        """Updates the counts of failures with a finished call. After a wait or a change, every call is a new try."""
        failure = _failure_of(event)
        if _waits(event):
            self._failures.clear()
        elif failure:
            self._count_failure(event, failure)
        elif _may_change_things(event):
            self._failures.clear()
        else:
            del self._failures[_identity(event)]

    def _count_failure(self, event: Event, failure: str) -> None:
        """Counts a failure, from 1 again if its error is new. The first call to fail three times earns a note."""
        identity = _identity(event)
        error = _VARIES.sub("", f"{failure} {event.output[-2_000:]}")
        if self._errors.get(identity) != error:
            self._failures[identity] = 0
        self._failures[identity] += 1
        self._errors[identity] = error
        if self._failures[identity] == _STEERED_AT and not self._was_steered:
            self._was_steered = True
            self._note = (
                f"delegate-verify: {_display_name(event)} has now failed the same way {_STEERED_AT} times. "
                "Before you try it again, fix the cause or wait, or else take another approach. "
                "If none of that works, stop and report what is not done."
            )

    def take_note(self) -> str | None:
        """Returns the pending note for the child, if there is one, and clears it."""
        note, self._note = self._note, None
        return note


def _over_the_limit(most: int) -> Outcome:
    """Returns the finding that stops a child which has used up its `most` allowed tool calls."""
    reason = f"The subagent was stopped, because it reached its limit of {counted(most, 'tool call')}"
    return Outcome(Verdict.UNFINISHED, TOO_MANY_CALLS, "", reason, evidence="recorded")


def _failure_of(event: Event) -> str:
    """Returns a short text that says how a call failed, or nothing if it did not."""
    if event.exit_code:
        return f"exit {event.exit_code}"
    return "" if event.command else tool_failure(event)


def _identity(call: Event) -> str:
    """Returns a key that is the same whenever the same call is made again, under which its failures are counted."""
    arguments = "" if call.command else json.dumps(call.args, sort_keys=True, default=str)
    return "\0".join((call.kind, call.tool, call.command, call.path, call.url, call.old_text, arguments))


def _display_name(call: Event) -> str:
    """Returns how a message names a call: by its command line, or else by its tool and its path or URL."""
    if call.command:
        return quoted(call.command)
    return shorten(f"{call.tool or call.kind} {call.path or call.url}", 100)


def _may_change_things(event: Event) -> bool:
    """True for a write, a command that may write, or a tool that acts. After one, a retry may go differently."""
    if event.kind == "command":
        return may_write(event.command)
    if event.kind == "other":
        effect, _deed = tool_effect(event, {})
        return effect == "acts"
    return event.kind == "write"


def _waits(event: Event) -> bool:
    """True if the call sleeps, polls, watches or timed out. Time has then passed, so a retry is not a loop."""
    if event.kind != "command":
        return _WAITS.search(f"{event.tool} {event.args.get('action', '')}") is not None
    if event.exit_code == _TIMED_OUT:
        return True
    for command in parse(event.command).commands:
        if any(word.startswith(_WAITING_OPTIONS) for word in command.argv):
            return True
        if any(_WAITS.match(word) for word in command.argv[:2]):
            return True
    return False
