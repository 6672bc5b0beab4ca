"""Checks what a subagent reports against what it really did.

These names are the public API. Each is imported on first use, so that a host pays nothing for loading the plugin.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from delegate_verify.checks.base import Check as Check
    from delegate_verify.checks.context import Context as Context
    from delegate_verify.contract.goal import Goal as Goal
    from delegate_verify.contract.model import Contract as Contract
    from delegate_verify.contract.settings import Settings as Settings
    from delegate_verify.contract.task import Task as Task
    from delegate_verify.envelope.model import Envelope as Envelope
    from delegate_verify.errors import ContractError as ContractError
    from delegate_verify.errors import InputError as InputError
    from delegate_verify.errors import UndecidableError as UndecidableError
    from delegate_verify.events import Event as Event
    from delegate_verify.events import Run as Run
    from delegate_verify.facts.model import Facts as Facts
    from delegate_verify.hosts.base import Diagnosis as Diagnosis
    from delegate_verify.hosts.base import Host as Host
    from delegate_verify.judge.models import Model as Model
    from delegate_verify.judge.question import Question as Question
    from delegate_verify.judge.question import Response as Response
    from delegate_verify.lifecycle.delegation import Delegation as Delegation
    from delegate_verify.lifecycle.gate import Gate as Gate
    from delegate_verify.lifecycle.recorded import verify as verify
    from delegate_verify.lifecycle.top_level import TopLevelRun as TopLevelRun
    from delegate_verify.lifecycle.verifier import Verifier as Verifier
    from delegate_verify.outcome import Outcome as Outcome
    from delegate_verify.outcome import Verdict as Verdict
    from delegate_verify.plugins import hookimpl as hookimpl
    from delegate_verify.runners import Reading as Reading
    from delegate_verify.runners import Runner as Runner
    from delegate_verify.workspace.base import Completed as Completed
    from delegate_verify.workspace.base import FileInfo as FileInfo
    from delegate_verify.workspace.base import Workspace as Workspace
    from delegate_verify.workspace.local import LocalWorkspace as LocalWorkspace
else:
    from delegate_verify.support.lazy_exports import lazy_exports

    __all__, __getattr__ = lazy_exports(__name__, __file__)
