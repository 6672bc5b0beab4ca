"""The adapter's link to the core, which is loaded only once there is something to verify."""

from __future__ import annotations

from functools import partial
from threading import Lock
from typing import TYPE_CHECKING, Any

import delegate_verify
from delegate_verify.hosts import api
from delegate_verify.hosts.api import Recent, limits

from . import runtime, versions
from .faults import log
from .held_messages import HeldMessages
from .judge import AgentModel, ask_the_default_model
from .shapes import as_object

if TYPE_CHECKING:
    from delegate_verify import Delegation, Verifier, Workspace

# Hermes gives a parent the first of these that it finds, and a child none.
_HOUSE_RULES = (".hermes.md", "HERMES.md", "AGENTS.md", "agents.md", "CLAUDE.md", "claude.md", ".cursorrules")


class Core:
    """Holds the process's one `Verifier`, and what the hooks have learnt that it will need."""

    def __init__(self, ctx: Any) -> None:
        self.loaded_verifier: Verifier | None = None
        self.held_messages = HeldMessages()
        self.models: Recent[AgentModel] = Recent(limits.HOST_MEMORY_ENTRIES)
        """The model of every agent, parent or child, by its task id."""
        self.offered_tools: Recent[list[str]] = Recent(limits.HOST_MEMORY_ENTRIES)
        """The tools in the latest request of every agent that can delegate. Its children get no others."""
        self.untold_faults: Recent[str] = Recent(limits.HOST_MEMORY_ENTRIES)
        """By conversation, why the core never got its latest delegation, until the user has been told."""
        self._ctx = ctx
        self._loading = Lock()

    @property
    def verifier(self) -> Verifier:
        """The verifier, which is created on first use because loading the core is slow."""
        with self._loading:
            if self.loaded_verifier is None:
                api.read_judge_key_with(runtime.secret)
                self.loaded_verifier = delegate_verify.Verifier(
                    runtime.settings,
                    host="hermes",
                    ask=partial(ask_the_default_model, self._ctx.llm),
                    can_steer=False,
                    house_rules=_HOUSE_RULES,
                    unchecked=runtime.UNCHECKED,
                )
            return self.loaded_verifier

    def verifier_for(self, conversation: str) -> Verifier:
        """Returns the verifier, after giving it all that the user has said so far in this conversation."""
        self.held_messages.hand_over(conversation, self.verifier)
        return self.verifier

    def is_enforcing(self, parent: str) -> bool:
        """True unless the settings say `mode: observe` or the user has turned verification off in this conversation.

        This is asked on every request to a model, so the core is loaded for it only where the answer could be no.
        """
        try:
            if self.loaded_verifier is None and not settings_mention("observe"):
                return True
            return self.verifier.is_enforcing(parent)
        except Exception:
            log.exception("delegate-verify cannot read its mode")
            return as_object(runtime.settings()).get("mode") != "observe"

    def note_parent_model(self, delegation: Delegation, task_id: str) -> None:
        """Tells a delegation which model its parent, the agent with this task id, runs on. The judge asks that one."""
        if model := self.models.get(task_id):
            delegation.note_model("parent", model.for_the_core())

    def open_workspace(self, task_id: str, cwd: str) -> Workspace | None:
        """Returns the workspace in which this agent's commands run, or None if its sandbox does not answer."""
        # This module subclasses the core's workspace, which a turn that never delegates should not load.
        from . import backend

        if not cwd and runtime.is_local():
            cwd = versions.starting_directory(self._ctx)
        return backend.open_workspace(backend.Terminal(self._ctx.dispatch_tool, task_id), cwd)


def settings_mention(word: str) -> bool:
    """True if the word occurs anywhere in Hermes's block of settings or in our own config file.

    This is a cheap first test: if the word is absent, no setting has that value, and the core need not be loaded.
    """
    if word in str(runtime.settings()):
        return True
    own_files = [api.home_folder() / name for name in ("config.yaml", "config.yml")]
    return any(word in api.read_text(path) for path in own_files if path.is_file())
