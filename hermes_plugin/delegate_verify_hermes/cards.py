"""A kanban worker's card, kept open while a check fails."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from typing import Any

from .background import Background
from .core import Core
from .own_work import OwnWork, Turn
from .recorder import ToolUse
from .shapes import Json, as_object, first_text, joined_texts

COMPLETE_TOOL = "kanban_complete"
_LEFT_FOR_THE_USER = "The card is left for a person to decide. Do no more work on it."


def card_id() -> str:
    """Returns the id of the card that this process works on, or nothing if it is no kanban worker."""
    return os.environ.get("HERMES_KANBAN_TASK", "").strip()


class Card(OwnWork):
    """The work on one card. The call that completes it is the worker's report, and so is no part of the evidence."""

    kind = "kanban"

    def __init__(self, core: Core, background: Background, turn: Turn, dispatch_tool: Callable[..., Any]) -> None:
        """Starts to watch the worker's kanban card. Its title and body are the task, and a missing card is a fault."""
        card = as_object(dispatch_tool("kanban_show", {})).get("task")
        task = joined_texts(card, "title", "body")
        super().__init__(core, background, turn, task or turn.text)
        self._dispatch_tool = dispatch_tool
        self._is_blocked = False
        if not task:
            self.note_fault("Hermes did not show the card")

    def continues_in(self, turn: Turn) -> bool:
        """Always true, since a worker's process serves one card."""
        return True

    def screen(self, use: ToolUse) -> str | None:
        """Screens every tool call but the one that completes the card, which `refuse_completion` decides."""
        return None if use.tool == COMPLETE_TOOL else super().screen(use)

    def record(self, use: ToolUse, result: Any, *, blocked: bool) -> None:
        """Records every tool call as evidence but the one that completes the card, which is the report."""
        if use.tool != COMPLETE_TOOL:
            super().record(use, result, blocked=blocked)

    def refuse_completion(self, args: Json) -> str | None:
        """Judges a `kanban_complete` call. Returns an error as its result if the card must stay open, or else None."""
        if args.get("task_id") not in (None, "", card_id()):
            return None
        run = self.ensure_run()
        if run is None:
            return None
        gate = run.gate(joined_texts(args, "summary", "result"))
        if gate.needs_the_user:
            self._block(gate.notice)
            return json.dumps({"error": f"{gate.notice}\n{_LEFT_FOR_THE_USER}"}, ensure_ascii=False)
        self._post_notices(gate.notice)
        if gate.refusal:
            return json.dumps({"error": gate.refusal}, ensure_ascii=False)
        _show_evidence_to_hermes(args, gate.evidence)
        return None

    def _block(self, reason: str) -> None:
        """Blocks the kanban card in Hermes, once, so that it waits for a person's decision."""
        if not self._is_blocked:
            self._is_blocked = True
            self._dispatch_tool("kanban_block", {"reason": reason, "kind": "needs_input"})

    def _post_notices(self, gate_notice: str) -> None:
        """Posts the lines for the user as a comment on the card, since nobody reads a worker's reply."""
        lines = [*self.notices, gate_notice, self._core.verifier.notice(self.conversation)]
        self.notices.clear()
        if body := "\n".join(filter(None, lines)):
            self._dispatch_tool("kanban_comment", {"task_id": card_id(), "body": body})


def _show_evidence_to_hermes(args: Json, evidence: str) -> None:
    """Puts the evidence before the summary of a card in goal mode, where Hermes has its own judge read that summary."""
    if not evidence or not os.environ.get("HERMES_KANBAN_GOAL_MODE"):
        return
    if summary := first_text(args, "summary", "result"):
        args["summary"] = f"{evidence}\n\n{summary}"
