"""Judges a recorded run, which is over, in one call."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from delegate_verify.changes.call_log import CallLog
from delegate_verify.contract.load import read_call
from delegate_verify.contract.settings import Settings, load_settings
from delegate_verify.contract.settle import settle
from delegate_verify.contract.task import Task
from delegate_verify.envelope.build import build_envelope, id_for
from delegate_verify.envelope.escalation import TriedSoFar
from delegate_verify.envelope.model import Envelope
from delegate_verify.envelope.result import Texts
from delegate_verify.errors import ContractError, InputError
from delegate_verify.events import Event, Run
from delegate_verify.facts.left_behind import outside_effects, work_left
from delegate_verify.guard.breaches import Guard, guard_for
from delegate_verify.home import home_folder
from delegate_verify.judge.consult import Judge
from delegate_verify.judge.models import Models
from delegate_verify.judge.question import Ask
from delegate_verify.ledger.reports import RECORDED, full_text, store_report
from delegate_verify.lifecycle.arrival import set_up_site
from delegate_verify.lifecycle.pipeline import Submission, examine
from delegate_verify.outcome import Outcome
from delegate_verify.support.fields import explain
from delegate_verify.workspace.base import Workspace
from delegate_verify.workspace.local import LocalWorkspace


def read_run(run: Run | Mapping[str, Any] | Any) -> Run:
    """Returns the run as a validated model, or raises `InputError` with what is wrong."""
    try:
        return Run.model_validate(run)
    except ValidationError as error:
        raise InputError(f"not a recorded run: {explain(error)}") from None


def verify(
    run: Run | Mapping[str, Any],
    contract: Any = None,
    workspace: Workspace | str | os.PathLike[str] | None = None,
    *,
    settings: Mapping[str, Any] | Settings | None = None,
    ask: Ask | None = None,
) -> Envelope:
    """Returns the envelope for a recorded run. Nothing goes into the ledger, and without a workspace nothing is run.

    Unless the `judge` setting is off, the judge is asked at `judge_url`, or else through `ask`.
    Raises `ContractError` for a bad contract, and `InputError` for a bad run, workspace or setting.
    """
    record = read_run(run)
    if workspace is not None and not isinstance(workspace, Workspace):
        if not os.path.isdir(os.path.expanduser(workspace)):
            raise InputError(f"the workspace {workspace} is not a directory")
        workspace = LocalWorkspace(workspace)
    loaded = load_settings(settings)
    return judge_run(record, contract, workspace, loaded, Judge(loaded, Models(ask)))


def judge_run(record: Run, contract: Any, workspace: Workspace | None, settings: Settings, judge: Judge) -> Envelope:
    """Does the work of `verify` with the caller's own judge, so that the caller can read what that cost."""
    try:
        task = read_call(Task(record.goal, contract, record.context))
    except ContractError:
        if contract is not None:
            raise
        # A contract block in an old goal that nothing was enforcing.
        task = Task(record.goal, context=record.context)
    # The branch that the workspace is on today says nothing of where the parent was.
    terms = settle(task, settings, workspace).without_inherited_branch()
    name = id_for(record.id, record.goal, record.final_message)
    log = CallLog(record.cwd)
    log.has_gaps = not record.complete
    setup = set_up_site(workspace, terms, log, name) if workspace else None
    for event in record.events:
        log.add(event)
    blocked = list(_breaches(record.events, guard_for(terms, log.cwd, setup)))
    submission = Submission(record.final_message, record.events, record.ending, blocked=blocked)
    examination = examine(terms, submission, log, setup, judge)
    facts = examination.facts
    tried = TriedSoFar(
        name, task.goal, effects=outside_effects(facts), is_on_record=facts.is_complete, work_left=work_left(facts)
    )

    def store() -> str | None:
        """Saves a report that is too long for the envelope, and returns its path."""
        return store_report(home_folder(), f"{RECORDED}/{name}", full_text(record.final_message, None))

    return build_envelope(examination, tried, Texts(first_report=None, store=store))


def _breaches(events: Sequence[Event], guard: Guard) -> Iterator[Outcome]:
    """Yields, for each blocked call of a recorded run, the finding for the first limit that it would have broken."""
    for index, event in enumerate(events):
        if not event.blocked:
            continue
        if breach := next(guard.breaches(event), None):
            yield replace(breach, event=index)
