"""Collects the facts from the calls and the workspace. Only this step reads files or runs anything."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields

from delegate_verify.changes.edits import edits
from delegate_verify.changes.site import Site
from delegate_verify.errors import UndecidableError
from delegate_verify.events import Event
from delegate_verify.facts.actions import read_actions
from delegate_verify.facts.calls import ClassifiedCall, read_calls
from delegate_verify.facts.deliverables import read_deliverables
from delegate_verify.facts.history import History
from delegate_verify.facts.model import Facts
from delegate_verify.facts.own_checks import last_failed_check, read_own_checks
from delegate_verify.facts.places import look_at
from delegate_verify.facts.record import Record
from delegate_verify.facts.repository import Repository, read_git
from delegate_verify.facts.revisions import read_revisions
from delegate_verify.facts.seen import Seen
from delegate_verify.facts.steps import UNDOING, Moment, Step, moment, read_steps
from delegate_verify.facts.web import Web
from delegate_verify.runners import read_runs

_MOST_UNRECORDED_FILES = 50


def collect(
    events: Iterable[Event],
    site: Site | None = None,
    *,
    cwd: str = "",
    root: str = "",
    told: str = "",
    complete: bool = True,
    tools: Mapping[str, str] | None = None,
    named: Sequence[str] = (),
) -> Facts:
    """Returns the facts of a delegation, from its tool calls and, if it can be seen, its workspace (`site`).

    `told` is the text that the parent gave the child. `complete` is false if the host may have missed calls.
    `tools` is the setting of that name, and `named` are the paths that the task or the report mentions.
    """
    record = read_record(events, site, cwd=cwd, root=root, told=told, complete=complete, tools=tools)
    calls = read_calls(record)
    actions = read_actions(record, calls)
    own_checks = read_own_checks(record, calls)
    deliverables = read_deliverables(record, site)
    seen = Seen(record, _unrecorded_files(record, site))
    return Facts(
        **{field.name: getattr(record, field.name) for field in fields(record)},
        calls=calls,
        actions=actions,
        may_have_acted=_may_have_acted(record, calls),
        did_nothing=_did_nothing(record, calls),
        deliverables=deliverables,
        named_files={path: look_at(path, record, calls, site) for path in named},
        test_revisions=read_revisions(record, site, deliverables),
        seen=seen,
        web=Web(record, calls, actions, seen),
        repository=Repository(record, calls, seen, read_git(record, site)),
        own_checks=own_checks,
        failed_check=last_failed_check(record),
        siblings_were_editing=site.siblings_were_editing() if site else False,
        # Last, since a test run may write files.
        history=_history(record, own_checks, site),
    )


def read_record(
    events: Iterable[Event],
    site: Site | None = None,
    *,
    cwd: str = "",
    root: str = "",
    told: str = "",
    complete: bool = True,
    tools: Mapping[str, str] | None = None,
) -> Record:
    """Returns the parsed calls and the changed files, which cost far less to work out than all the facts."""
    events = tuple(events)
    return Record(
        events=events,
        cwd=cwd,
        root=site.root if site else root,
        home=site.workspace.home if site else "",
        told=told,
        host_saw_all=complete,
        tools=tools or {},
        steps=list(read_steps((index, event) for index, event in enumerate(events) if not event.blocked)),
        edits=edits(events),
        tool_runs=read_runs(events),
        own_changes=site.changes.own if site else None,
        timing=site.timing() if site else None,
    )


def _history(record: Record, own_checks: list[Moment], site: Site | None) -> History:
    """Returns the history of test runs. A stale or unclear run is repeated first, if a person approved its command."""
    history = History(record, own_checks)
    if site is None:
        return history
    run = history.worth_running_again()
    if run is None or run.directory is None:
        return history
    rerun = site.rerun(run.command, record.resolve(run.directory, record.events[run.event].cwd))
    if rerun:
        history.take_rerun(rerun.event)
    return history


def _unrecorded_files(record: Record, site: Site | None) -> list[str] | None:
    """Returns the present text of each file that the child read without the host recording it, to trace quotations to.

    Returns None if there are such files and they cannot all be read now.
    """
    reads = (event for _, event in record.ran if event.kind == "read" and event.took_effect)
    paths = sorted({record.resolve(event.path, event.cwd) for event in reads if not event.output})
    if not paths:
        return []
    if site is None or len(paths) > _MOST_UNRECORDED_FILES:
        return None
    try:
        return [site.files.text(path) for path in paths]
    except UndecidableError:
        return None


def _may_have_acted(record: Record, calls: Sequence[ClassifiedCall]) -> bool:
    """True if any call that did not fail could have changed something outside the workspace."""
    if any(call.may_have_acted for call in calls):
        return True
    checks = {moment(run) for run in record.tool_runs if run.runner != "script"}
    failed = {call.moment for call in calls if call.failure}
    ruled_out = checks | failed
    steps = (step for step in record.steps if not step.exit_code and step.moment not in ruled_out)
    return any(_may_reach_outside(step) for step in steps)


def _may_reach_outside(step: Step) -> bool:
    """True unless a command is git or plain work on this machine's files. Some services act even on a plain GET."""
    if step.is_http_client or step.command.remote:
        return True
    return not step.is_reader_or_file_tool and not step.git


def _did_nothing(record: Record, calls: Sequence[ClassifiedCall]) -> bool:
    """True if it is certain that the child changed nothing, in the workspace or outside it."""
    if not record.is_complete or record.changed:
        return False
    if _may_have_acted(record, calls):
        return False
    may_have_written = record.edits or record.writers
    if may_have_written and record.timing is None:
        return False
    for step in record.steps:
        if step.exit_code or step.only_looks:
            continue
        # These change only the text of files, and the baseline shows that no such change is left.
        if step.program in ("sed", "perl") or step.git in UNDOING:
            continue
        if step.git or step.is_reader_or_file_tool:
            return False
    return True
