"""A kanban worker's card, kept open while a check fails."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .own_work import OwnWork, Turn
from .recorder import ToolUse
from .shapes import Json, as_object, as_text, dig

if TYPE_CHECKING:
    from .batches import Batches

COMPLETE = "kanban_complete"
_LEFT_FOR_THE_USER = "The card is left for a person to decide. Do no more work on it."


def card_id() -> str:
    """Empty unless this process is a kanban worker."""
    return os.environ.get("HERMES_KANBAN_TASK", "").strip()


class Card(OwnWork):
    """The call that completes it is the worker's report, and so is no part of the evidence."""

    kind = "kanban"

    def __init__(self, batches: Batches, turn: Turn, dispatch_tool: Callable[..., Any]) -> None:
        self._dispatch_tool = dispatch_tool
        card = dig(as_object(dispatch_tool("kanban_show", {})), "task")
        task = "\n\n".join(filter(None, (as_text(dig(card, part)) for part in ("title", "body"))))
        super().__init__(batches, turn, task or turn.text)
        self._is_blocked = False
        if not task:
            self.note_fault("Hermes did not show the card")

    def goes_on(self, turn: Turn) -> bool:
        return True

    def screen(self, use: ToolUse) -> str | None:
        return None if use.tool == COMPLETE else super().screen(use)

    def record(self, use: ToolUse, result: Any, *, blocked: bool) -> None:
        if use.tool != COMPLETE:
            super().record(use, result, blocked=blocked)

    def refuse_completion(self, args: Json) -> str | None:
        """The tool's result if the card must stay open. Nobody reads a worker's reply, so notices go on the card."""
        if args.get("task_id") not in (None, "", card_id()) or not (run := self.begun()):
            return None
        gate = run.gate("\n\n".join(filter(None, (as_text(args.get(part)) for part in ("summary", "result")))))
        if gate.needs_the_user:
            if not self._is_blocked:
                self._is_blocked = True
                self._dispatch_tool("kanban_block", {"reason": gate.notice, "kind": "needs_input"})
            return json.dumps({"error": f"{gate.notice}\n{_LEFT_FOR_THE_USER}"}, ensure_ascii=False)
        news = self._batches.verifier.notice(self.conversation)
        if notices := [*self.notices, *filter(None, [gate.notice, news])]:
            self.notices.clear()
            self._dispatch_tool("kanban_comment", {"task_id": card_id(), "body": "\n".join(notices)})
        if gate.refusal:
            return json.dumps({"error": gate.refusal}, ensure_ascii=False)
        # In goal mode, Hermes has its own judge read the summary.
        summary = as_text(args.get("summary")) or as_text(args.get("result"))
        if summary and gate.evidence and os.environ.get("HERMES_KANBAN_GOAL_MODE"):
            args["summary"] = f"{gate.evidence}\n\n{summary}"
        return None
