"""Judging a run that is over, in one call."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from delegate_verify.checks.answer import outside_effects, work_left
from delegate_verify.contract.load import Assignment, Task, read_call
from delegate_verify.contract.settings import Settings, load_settings
from delegate_verify.contract.terms import settle
from delegate_verify.envelope.build import Texts, build_envelope, id_for
from delegate_verify.envelope.escalation import TriedSoFar
from delegate_verify.envelope.model import Envelope
from delegate_verify.errors import ContractError, InputError
from delegate_verify.events import Run
from delegate_verify.home import home_folder
from delegate_verify.judge.consult import Judge
from delegate_verify.judge.question import Ask
from delegate_verify.ledger.reports import RECORDED, full_text, store_report
from delegate_verify.lifecycle.watch import Watch
from delegate_verify.support.fields import explain
from delegate_verify.workspace.base import Workspace


def read_run(run: Run | Mapping[str, Any] | Any) -> Run:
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
    """The envelope for a recorded run. Nothing goes into the ledger, and without a workspace nothing is run.

    If the `judge` setting is on, the judge is asked at `judge_url`, or else through `ask`.
    Raises `ContractError` for a bad contract, and `InputError` for a bad run, workspace or setting.
    """
    record = read_run(run)
    if workspace is not None and not isinstance(workspace, Workspace):
        if not os.path.isdir(os.path.expanduser(workspace)):
            raise InputError(f"the workspace {workspace} is not a directory")
        from delegate_verify.workspace.local import LocalWorkspace

        workspace = LocalWorkspace(workspace)
    try:
        assignment = read_call(Task(record.goal, contract, record.context))
    except ContractError:
        if contract is not None:
            raise
        # A contract block in an old goal that nothing was enforcing.
        assignment = Assignment(record.goal, record.context)
    # The branch that the workspace is on today says nothing of where the parent was.
    watch = Watch(settle(assignment, load_settings(settings), workspace).without_inherited_branch(), record.cwd)
    watch.id = name = id_for(record.id, record.goal, record.final_message)
    watch.complete = record.complete
    if workspace:
        watch.enter(workspace, live=False)
    for event in record.events:
        watch.add(event)
    judgement = watch.judge(record.final_message, record.ending, judge=Judge(watch.terms.settings, ask))
    context = judgement.context
    tried = TriedSoFar(name, assignment.goal, outside_effects=outside_effects(context), work_left=work_left(context))

    def store() -> str | None:
        return store_report(home_folder(), f"{RECORDED}/{name}", full_text(record.final_message, None))

    return build_envelope(context, judgement.findings, tried, Texts(None, store))
