"""Working out the facts from the calls and the workspace. This is the only step of it that reads or runs anything."""

from __future__ import annotations

import contextlib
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
from delegate_verify.facts.steps import HTTP_CLIENTS, UNDOING, Moment, read_steps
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
    """Returns the facts.

    `told` is what the parent gave the child, `tools` is the setting of that name, and `named` are the paths to look at.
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
    """Returns the calls and changes alone, which costs far less than all the facts."""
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
    """A result that is stale or unclear is settled by running the command again, if a person approved it."""
    history = History(record, own_checks)
    run = history.worth_running_again()
    if site and run and run.directory is not None:
        rerun = site.rerun(run.command, record.resolve(run.directory, record.events[run.event].cwd))
        if rerun:
            history.take_rerun(rerun.event)
    return history


def _unrecorded_files(record: Record, site: Site | None) -> list[str] | None:
    """Returns the text of the files that were read without it being recorded, or None if it cannot be had."""
    reads = (event for _, event in record.ran if event.kind == "read" and event.took_effect and not event.output)
    paths = sorted({record.resolve(event.path, event.cwd) for event in reads})
    if not paths:
        return []
    if site and len(paths) <= _MOST_UNRECORDED_FILES:
        with contextlib.suppress(UndecidableError):
            return [site.files.text(path) for path in paths]
    return None


def _may_have_acted(record: Record, calls: Sequence[ClassifiedCall]) -> bool:
    if any(call.effect != "reads" and not call.failure for call in calls):
        return True
    checks = {(run.event, run.position) for run in record.tool_runs if run.runner != "script"}
    failed = {call.moment for call in calls if call.failure}
    for step in record.steps:
        if step.exit_code or step.moment in checks or step.moment in failed:
            continue
        # Some services act on a plain GET.
        if step.program in HTTP_CLIENTS or step.command.remote or not (step.is_plain_edit or step.git):
            return True
    return False


def _did_nothing(record: Record, calls: Sequence[ClassifiedCall]) -> bool:
    if not record.is_complete or record.changed or _may_have_acted(record, calls):
        return False
    if record.timing is None and (record.edits or record.writers):
        return False
    # The baseline shows that these changed nothing, or were undone.
    working = (step for step in record.steps if not step.exit_code and not step.only_looks)
    others = [step for step in working if step.program not in ("sed", "perl") and step.git not in UNDOING]
    return not any(step.git or step.is_plain_edit for step in others)
