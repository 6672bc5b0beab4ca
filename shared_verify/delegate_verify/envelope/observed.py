"""Sums up what was seen to happen, in a few short lines that a parent can hold against the report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence

from delegate_verify.envelope.model import Observed
from delegate_verify.facts.actions import Action
from delegate_verify.facts.deliverables import Deliverable
from delegate_verify.facts.failures import has_lost_its_answer, has_no_result
from delegate_verify.facts.model import Facts
from delegate_verify.facts.steps import moment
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
_RESULTS = {"passed": "passed", "failed": "failed", "empty": "found no tests", "unclear": "no clear result"}


def observe(facts: Facts, untraced: Sequence[str], redact: Callable[[str], str]) -> Observed:
    """Returns the envelope's `observed`. In each list what went wrong comes first, and what does not fit is counted."""
    runs, files = _runs_to_show(facts), facts.deliverables
    deleted = [change for change in facts.changed if change.kind == "deleted"]
    actions = _action_lines(facts)
    lists = {
        "checks": [_run_line(run, facts) for run in runs[:_MOST_LINES]],
        "actions": actions,
        "files": [
            *(_file_line(file) for file in files[:_MOST_LINES]),
            *(f"{shorten(facts.show(change.path), 50)}: deleted" for change in deleted),
        ],
        "untraced": [shorten(figure, 30) for figure in untraced],
    }
    totals = {"checks": len(runs), "actions": len(actions), "files": len(files + deleted), "untraced": len(untraced)}
    shown = {name: [redact(line) for line in lines[:_MOST_LINES]] for name, lines in lists.items()}
    while True:
        fields = {name: _with_the_rest_counted(lines, totals[name]) for name, lines in shown.items()}
        observed = Observed(calls=len(facts.events), sources=_sources_line(facts), **fields)
        if count_tokens(observed.model_dump_json()) <= MOST_TOKENS:
            return observed
        # Among equals the later list gives way, so the first check, which is the suite's end state, is kept longest.
        longest = max(reversed(shown), key=lambda name: len(shown[name]))
        shown[longest].pop()


def state_of(action: Action, facts: Facts) -> str:
    """Returns the action's state, or "unknown" if its answer never came, so that it may or may not have happened."""
    event = facts.events[action.call.event]
    if action.state == "failed" and has_lost_its_answer(event):
        return "unknown"
    if action.state != "done":
        return action.state
    host_gave_no_verdict = action.call.is_tool and event.ok is None
    if has_no_result(event) or (host_gave_no_verdict and has_lost_its_answer(event)):
        return "unknown"
    return "done"


def _with_the_rest_counted(lines: list[str], total: int) -> list[str]:
    """Returns the lines, and then "N more" if they are fewer than `total`."""
    return [*lines, f"{total - len(lines)} more"] if total > len(lines) else lines


def _runs_to_show(facts: Facts) -> list[ToolRun]:
    """Returns the run that decides how the tests stand, then the last of every other test, build, type or lint run."""
    suite = facts.history.tests
    last_runs = {}
    for kind in ("tests", "build", "types", "lint"):
        for run in facts.history.runs(kind):
            if run.result != "unclear":
                last_runs[run.command] = run
    if suite:
        last_runs.pop(suite.run.command, None)
    others = sorted(last_runs.values(), key=lambda run: (run.result != "failed", -run.event))
    return [suite.run, *others] if suite else others


def _run_line(run: ToolRun, facts: Facts) -> str:
    """Returns a line such as "`pytest`: 2 failed, 5 passed, after the last edit"."""
    line = f"`{shorten(run.command, 60)}`: {_result_of(run, facts)}"
    # Our own rerun is numbered after the child's last call.
    if run.event == len(facts.events):
        return f"{line}, when run again"
    if facts.history.edit_after(moment(run)):
        return f"{line}, before the last edit"
    return f"{line}, after the last edit" if facts.edited_code else line


def _result_of(run: ToolRun, facts: Facts) -> str:
    """Returns how a run of tests, a linter or a build ended, with its counts where they tell the whole story."""
    if run.result == "not_run":
        step = facts.step_at.get(moment(run))
        return f"exited {step.exit_code} and checked nothing" if step and step.exit_code else "checked nothing"
    if run.failed:
        return f"{run.failed} failed, {run.passed} passed" if run.passed else f"{run.failed} failed"
    if run.passed and run.result == "passed":
        return f"{run.passed} passed"
    return _RESULTS[run.result]


def _action_lines(facts: Facts) -> list[str]:
    """Returns a line for each distinct action. What failed or was done twice comes first, so that it is shown."""
    times = Counter((_describe_call(action, facts), state_of(action, facts)) for action in facts.actions)
    urgent, routine, made_up_for = [], [], []
    for (call, state), count in times.items():
        line = f"{call}{_STATES[state]}"
        if count > 1:
            line += f" ({count} times)"
        if state == "made up for":
            made_up_for.append(line)
        elif state == "done" and count == 1:
            routine.append(line)
        else:
            urgent.append(line)
    return [*urgent, *routine, *made_up_for]


def _describe_call(action: Action, facts: Facts) -> str:
    """Returns the start of an action's line: the call, the values that it wrote, and any failure."""
    call = action.call
    label = shorten(call.label, 70)
    if values := shorten(_values_written(action, facts), 80):
        label += f" ({values})"
    return f"{label}: failed ({shorten(call.failure, 40)}), " if call.failure else f"{label}: "


def _values_written(action: Action, facts: Facts) -> str:
    """Returns an action's arguments for its line in `observed`, less secrets and what its label already shows."""
    call = action.call
    if not call.is_tool:
        words = redactor()(facts.step_at[call.moment].command.text).split()[1:]
        return " ".join(word for word in words if word not in call.label.split())
    arguments = leaves(redactor()(facts.events[call.event].args))
    values = [f"{key}={shorten(str(value), 30)}" for key, value in arguments]
    if call.target:
        values = [value for value in values if not value.endswith(shorten(call.target, 30))]
    return ", ".join(values)


def _file_line(file: Deliverable) -> str:
    """Returns a line such as "a.csv: new, 12 records" or "b.py: +3 -1"."""
    details = []
    if file.change.kind == "added":
        details.append("new")
    elif file.is_compared:
        details.append(f"+{file.added.total()} -{file.removed.total()}")
    if file.records is not None:
        details.append(counted(file.records, "record"))
    return f"{shorten(file.name, 50)}: {', '.join(details) or 'written'}"


def _sources_line(facts: Facts) -> str:
    """Returns the `sources` line of `observed`: how the child's outside look-ups went, as "3 opened, 1 failed"."""
    counts = {"opened": 0, "empty": 0, "failed": 0}
    for call in facts.lookups:
        if call.failure:
            counts["failed"] += 1
        elif call.is_empty:
            counts["empty"] += 1
        else:
            counts["opened"] += 1
    return ", ".join(f"{count} {name}" for name, count in counts.items() if count)
