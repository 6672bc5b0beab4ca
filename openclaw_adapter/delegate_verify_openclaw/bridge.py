"""The methods that the plugin calls. `child` is always the plugin's handle for one delegation."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from delegate_verify import ContractError, Delegation, Envelope, Verifier
from delegate_verify.hosts.api import ARGUMENT_SCHEMA, PARENT_GUIDE, Ending, cut_middle, limits
from delegate_verify_openclaw import held
from delegate_verify_openclaw.effects import PARENT_ONLY
from delegate_verify_openclaw.rpc import Json, RpcError
from delegate_verify_openclaw.tool_calls import Call, Translator
from delegate_verify_openclaw.workspace import GatewayWorkspace

UNKNOWN_CHILD = -32000
LOST = "it was restarted or down while the subagent worked"
GUIDE = (
    f"{PARENT_GUIDE} Only children of `sessions_spawn` are verified. They never get `message`, `automations`, "
    "`sessions_send` or `gateway`, so do those steps yourself. "
    "`sessions_spawn` also takes an optional `contract` argument, which its own schema does not list: "
    + json.dumps(ARGUMENT_SCHEMA, separators=(",", ":"))
)


@dataclass
class _Child:
    delegation: Delegation
    translator: Translator
    is_attached: bool = False


def _verdict(envelope: Envelope) -> Json:
    return {"id": envelope.id, "json": envelope.to_json(), "line": envelope.verdict_line()}


def _absolute(path: str) -> str:
    # Like OpenClaw, against the gateway's directory, which this process shares.
    return os.path.abspath(os.path.expanduser(path))


class Bridge:
    def __init__(self) -> None:
        self._settings: Json = {}
        self._verifier = Verifier(lambda: self._settings, host="openclaw")
        self._children: dict[str, _Child] = {}

    def methods(self) -> dict[str, Callable[..., Any]]:
        own = [name for name in vars(Bridge) if not name.startswith("_") and name != "methods"]
        return {name: getattr(self, name) for name in own} | {
            "reminder": self._verifier.reminder,
            "notice": self._verifier.notice,
            "chat": self._verifier.chat,
        }

    def configure(self, settings: Json) -> None:
        self._settings = settings

    def guide(self, parent: str) -> Json:
        """What to tell this parent, and whether a parent with no `/verify off` is told anything."""
        text = GUIDE if self._verifier.is_enforcing(parent) else None
        return {"text": text, "usual": GUIDE if self._verifier.is_enforcing(None) else ""}

    def end_conversation(self, parent: str) -> None:
        for command in ("rules clear", "on"):
            self._verifier.chat(parent, command)

    def recall(self, session: str, parent: str) -> Json:
        """A report that is still held is newer than any verdict."""
        report = held.find(session)
        verdict = None if report or not (envelope := self._verifier.find(session)) else _verdict(envelope)
        return {"enforced": self._verifier.is_enforcing(parent), "verdict": verdict, "report": report}

    def begin(self, child: str, parent: str, params: Json, cwd: str) -> Json:
        try:
            entry = self._begin(child, parent, params, cwd)
        except ContractError as error:
            return {"refusal": f"delegate-verify refused this spawn: {error}"}
        delegation = entry.delegation
        task = delegation.goal if delegation.enforced else params["task"]
        if params.get("runtime") == "acp":
            # An external harness fires no hook before it starts, and takes no system prompt.
            self.attach(child, None, "", {"cwd": cwd})
            task = f"{task}\n\n{delegation.brief}" if delegation.brief else task
        return {"enforced": delegation.enforced, "task": task}

    def recover(
        self, child: str, parent: str, params: Json, cwd: str | None = None, session: str | None = None
    ) -> None:
        """Take up a child that started without this process. A baseline taken now would hide its work."""
        if child not in self._children:
            entry = self._begin(child, parent, params, cwd)
            entry.delegation.attach(None, session=session, complete=False)
            entry.delegation.note_fault(LOST)
            entry.is_attached = True

    def _begin(self, child: str, parent: str, params: Json, cwd: str | None) -> _Child:
        arguments = dict(params)
        if "outputSchema" in arguments:
            arguments.setdefault("output_schema", arguments["outputSchema"])
        cwd = _absolute(cwd) if cwd else None
        delegation = self._verifier.begin(
            params["task"], params.get("contract"), cwd=cwd, parent=parent, arguments=arguments
        )
        self._children[child] = entry = _Child(delegation, Translator(cwd or ""))
        return entry

    def attach(self, child: str, session: str | None, model: str, place: Json) -> str:
        entry = self._child(child)
        if not entry.is_attached:
            entry.is_attached = True
            cwd = None if place.get("is_remote") else place.get("cwd")
            workspace = GatewayWorkspace(_absolute(cwd), place.get("path_prepend", ())) if cwd else None
            entry.translator.cwd = workspace.cwd if workspace else ""
            entry.delegation.attach(workspace, session=session, model=model)
        return entry.delegation.brief

    def screen(self, child: str, call: Json) -> str | None:
        entry = self._child(child)
        return next(filter(None, map(entry.delegation.screen, entry.translator.before(Call.read(call)))), None)

    def record(self, child: str, call: Json) -> None:
        entry = self._child(child)
        for event in entry.translator.after(Call.read(call)):
            entry.delegation.record(event)
            if event.blocked and event.tool in PARENT_ONLY:
                reason = f"the child tried `{event.tool}`, which OpenClaw gives to no subagent; do that step yourself"
                entry.delegation.note_warning(reason)

    def amend(self, child: str, text: str) -> None:
        self._child(child).delegation.amend(text)

    def note_given(self, child: str, text: str) -> None:
        self._child(child).delegation.note_given(cut_middle(text, limits.REPORT_CHARS))

    def note_stop(self, child: str) -> None:
        self._child(child).delegation.note_stop()

    def note_fault(self, child: str, reason: str) -> None:
        self._child(child).delegation.note_fault(reason)

    def self_check(self, child: str, draft: Any = "") -> str:
        entry = self._child(child)
        return entry.delegation.self_check(entry.translator.whole_report(draft if isinstance(draft, str) else ""))

    def review(self, child: str, report: str, complete: bool, session: str = "") -> str | None:
        entry = self._ready(child, complete)
        report = entry.translator.whole_report(report)
        held.keep(session, report, entry.delegation)
        return entry.delegation.review(report)

    def finish(self, child: str, report: str, ending: Ending, detail: str, complete: bool, session: str = "") -> Json:
        entry = self._ready(child, complete)
        report = entry.translator.whole_report(report)
        held.keep(session, report, entry.delegation)
        entry.delegation.link(session)
        envelope = entry.delegation.finish(report, ending, detail=detail)
        held.drop(session)
        return _verdict(envelope)

    def forget(self, child: str) -> None:
        entry = self._children.pop(child, None)
        if entry and entry.delegation.envelope is None:
            entry.delegation.discard()

    def _ready(self, child: str, complete: bool) -> _Child:
        entry = self._child(child)
        if not entry.is_attached:
            entry.is_attached = True
            entry.delegation.attach(None, complete=False)
        elif not complete:
            entry.delegation.note_gap()
        return entry

    def _child(self, child: str) -> _Child:
        try:
            return self._children[child]
        except KeyError:
            raise RpcError(UNKNOWN_CHILD, "this process has not seen that child") from None
