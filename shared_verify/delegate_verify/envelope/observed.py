"""What was seen to happen, in a few short lines that a parent can hold against the report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence

from delegate_verify.envelope.model import Observed
from delegate_verify.facts.actions import Action
from delegate_verify.facts.deliverables import Deliverable
from delegate_verify.facts.failures import has_lost_its_answer, has_no_result
from delegate_verify.facts.history import moment
from delegate_verify.facts.model import Facts
from delegate_verify.runners import ToolRun
from delegate_verify.support.redaction import redactor
from delegate_verify.support.text import count_tokens, counted, shorten
from delegate_verify.support.values import leaves

MOST_TOKENS = 200
_MOST_LINES = 4
_STATES = {
    "done": "done",
    "failed": "never succeeded",
    "made up for": "tried again",
    "undone": "done, then undone",
    "unknown": "may have gone through",
}


def observe(facts: Facts, untraced: Sequence[str], redact: Callable[[str], str]) -> Observed:
    """In each list what went wrong comes first, and what does not fit is counted."""
    deleted = [f"{shorten(facts.show(one.path), 50)}: deleted" for one in facts.changed if one.kind == "deleted"]
    lists = {
        "checks": _checks(facts),
        "actions": _actions(facts),
        "files": [
            *map(_file, facts.deliverables[:_MOST_LINES]),
            *[""] * len(facts.deliverables[_MOST_LINES:]),
            *deleted,
        ],
        "untraced": [shorten(figure, 30) for figure in untraced],
    }
    shown = {name: [redact(line) for line in lines[:_MOST_LINES]] for name, lines in lists.items()}
    while True:
        rests = {name: len(lists[name]) - len(lines) for name, lines in shown.items()}
        fields = {name: [*lines, *[f"{rests[name]} more"] * bool(rests[name])] for name, lines in shown.items()}
        observed = Observed(calls=len(facts.events), sources=_sources(facts), **fields)
        if count_tokens(observed.model_dump_json()) <= MOST_TOKENS:
            return observed
        # The first check is kept to the last, since it is the suite's end state.
        shown[max(reversed(shown), key=lambda name: len(shown[name]))].pop()


def _checks(facts: Facts) -> list[str]:
    history, standing = facts.history, facts.history.tests
    runs = [
        run for kind in ("tests", "build", "types", "lint") for run in history.runs(kind) if run.result != "unclear"
    ]
    latest = {run.command: run for run in runs if not standing or run.command != standing.run.command}
    others = sorted(latest.values(), key=lambda run: (run.result != "failed", -run.event))
    lines = [_check(run, facts) for run in others[:_MOST_LINES]] + [""] * len(others[_MOST_LINES:])
    return [_check(standing.run, facts), *lines] if standing else lines


def _check(run: ToolRun, facts: Facts) -> str:
    counts = [f"{count} {name}" for name, count in (("failed", run.failed), ("passed", run.passed)) if count]
    result = ", ".join(counts) if counts and (run.failed or run.result == "passed") else run.result.replace("_", " ")
    if run.event == len(facts.events):
        when = ", when run again"
    else:
        when = (
            ", before the last edit"
            if facts.history.edit_after(moment(run))
            else ", after the last edit" * facts.edited_code
        )
    return f"`{shorten(run.command, 60)}`: {result}{when}"


def _actions(facts: Facts) -> list[str]:
    """What failed or was done twice comes first, so that it is never among those that are only counted."""
    times = Counter((_described(action, facts), _state(action, facts)) for action in facts.actions)
    ordered = sorted(times, key=lambda key: (key[1] == "made up for", key[1] == "done" and times[key] == 1))
    return [f"{key[0]}{_STATES[key[1]]}" + (f" ({times[key]} times)" if times[key] > 1 else "") for key in ordered]


def _state(action: Action, facts: Facts) -> str:
    event = facts.events[action.call.event]
    if action.state == "failed" and has_lost_its_answer(event):
        return "unknown"
    is_unanswered = has_no_result(event) or (action.call.is_tool and event.ok is None and has_lost_its_answer(event))
    return "unknown" if action.state == "done" and is_unanswered else action.state


def _described(action: Action, facts: Facts) -> str:
    """Returns the call with the values that it wrote, and any failure."""
    call = action.call
    if call.is_tool:
        values = [
            f"{key}={shorten(str(value), 30)}" for key, value in leaves(redactor()(facts.events[call.event].args))
        ]
        values = [value for value in values if not (call.target and value.endswith(shorten(call.target, 30)))]
        written = shorten(", ".join(values), 80)
    else:
        words = redactor()(facts.step_at[call.moment].command.text).split()[1:]
        written = shorten(" ".join(word for word in words if word not in call.label.split()), 80)
    label = shorten(call.label, 70) + (f" ({written})" if written else "")
    return f"{label}: failed ({shorten(call.failure, 40)}), " if call.failure else f"{label}: "


def _file(file: Deliverable) -> str:
    is_new = file.change.kind == "added"
    sizes = [f"+{file.added.total()} -{file.removed.total()}"] if not is_new and file.is_compared else []
    records = [counted(file.records, "record")] if file.records is not None else []
    return f"{shorten(file.name, 50)}: {', '.join(['new'] * is_new + sizes + records) or 'written'}"


def _sources(facts: Facts) -> str:
    counts = {
        "opened": sum(not (call.failure or call.is_empty) for call in facts.lookups),
        "empty": sum(call.is_empty and not call.failure for call in facts.lookups),
        "failed": sum(bool(call.failure) for call in facts.lookups),
    }
    return ", ".join(f"{count} {name}" for name, count in counts.items() if count)
