"""The methods that the plugin calls. `child` is always the plugin's handle for one delegation or top-level run."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Literal

from delegate_verify import (
    ContractError,
    Delegation,
    Envelope,
    Goal,
    InputError,
    Model,
    TopLevelRun,
    UndecidableError,
    Verifier,
    verify,
)
from delegate_verify.hosts.api import ARGUMENT_SCHEMA, PARENT_GUIDE, Ending, cut_middle, limits
from delegate_verify_openclaw import held
from delegate_verify_openclaw.effects import FORBIDDABLE, PARENT_ONLY
from delegate_verify_openclaw.hearing import Hearing
from delegate_verify_openclaw.judge import ask_through
from delegate_verify_openclaw.rpc import Json, RpcError
from delegate_verify_openclaw.tool_calls import Call, Translator
from delegate_verify_openclaw.workspace import GatewayWorkspace

UNKNOWN_CHILD = -32000
LOST = "it was restarted or down while the subagent worked"
NOT_WITHHELD = "the report is over its budget but not withheld: this OpenClaw can show the parent its own copy"
UNHEARD = "the user's latest message could not be read for rules; `/verify rule TEXT` sets one"
_TOP_LEVEL: tuple[Literal["goals", "cron", "turns"], ...] = ("goals", "cron", "turns")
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
    was_sent_back: bool = False


def _verdict(envelope: Envelope) -> Json:
    fell_short = envelope.status != "success"
    return {"id": envelope.id, "json": envelope.to_json(), "line": envelope.verdict_line(), "fellShort": fell_short}


@cache
def _warm_up() -> None:
    """Loads the checks while the first child works, since a quick review has too little time for that."""

    def judge_a_sample() -> None:
        run = {"goal": "Create a.py.", "final_message": "I created a.py, and the tests pass.", "events": []}
        with suppress(InputError):
            verify(run, settings={"judge": "off"})

    threading.Thread(target=judge_a_sample, daemon=True).start()


def _workspace(place: Json) -> GatewayWorkspace | None:
    cwd = None if place.get("is_remote") else place.get("cwd")
    return GatewayWorkspace(_absolute(cwd), place.get("path_prepend", ())) if cwd else None


def _absolute(path: str) -> str:
    # Like OpenClaw, against the gateway's directory, which this process shares.
    return os.path.abspath(os.path.expanduser(path))


class Bridge:
    def __init__(self, call_plugin: Callable[[str, Json, float], Any]) -> None:
        self._call_plugin = call_plugin
        self._settings: Json = {}
        ask = partial(ask_through, self._send_question, "")
        # OpenClaw gives a child AGENTS.md itself, and `sessions_send` reaches one that has finished.
        self._verifier = Verifier(lambda: self._settings, host="openclaw", ask=ask, can_steer=True, house_rules=())
        self._hearing = Hearing(self._verifier)
        self._children: dict[str, _Child] = {}

    def methods(self) -> dict[str, Callable[..., Any]]:
        own = [name for name in vars(Bridge) if not name.startswith("_") and name != "methods"]
        return {name: getattr(self, name) for name in own} | {
            "hear": self._hearing.hear,
            "reminder": self._verifier.reminder,
            "notice": self._verifier.notice,
            "chat": self._verifier.chat,
            "claims_work": self._verifier.claims_work,
            "end_conversation": self._verifier.end_conversation,
        }

    def configure(self, settings: Json) -> None:
        self._settings = settings

    def guide(self, parent: str) -> Json:
        """What to tell this parent, whether one with no `/verify off` is told anything, and what else is watched."""
        text = GUIDE if self._verifier.is_enforcing(parent) else None
        scopes = [scope for scope in _TOP_LEVEL if self._verifier.covers(scope)]
        return {"text": text, "usual": GUIDE if self._verifier.is_enforcing(None) else "", "scopes": scopes}

    def recall(self, session: str, parent: str) -> Json:
        """A report that is still held is newer than any verdict."""
        report = held.find(session)
        verdict = None if report or not (envelope := self._verifier.find(session)) else _verdict(envelope)
        return {"enforced": self._verifier.is_enforcing(parent), "verdict": verdict, "report": report}

    def begin(self, child: str, parent: str, params: Json, cwd: str, parent_model: Json, is_heard: bool) -> Json:
        """`is_heard` says that `hear` was given the user's latest message."""
        try:
            entry = self._begin(child, parent, params, cwd, parent_model)
        except ContractError as error:
            return {"refusal": f"delegate-verify refused this spawn: {error}"}
        _warm_up()
        delegation = entry.delegation
        if delegation.held_to.settings.drafts and not is_heard:
            delegation.note_warning(UNHEARD)
        task = delegation.goal if delegation.enforced else params["task"]
        if params.get("runtime") == "acp":
            # An external harness fires no hook before it starts, and takes no system prompt.
            self.attach(child, None, "", {"cwd": cwd})
            task = f"{task}\n\n{delegation.brief}" if delegation.brief else task
        return {"enforced": delegation.enforced, "task": task}

    def recover(
        self,
        child: str,
        parent: str,
        params: Json,
        parent_model: Json,
        child_model: Json,
        cwd: str | None = None,
        session: str | None = None,
    ) -> None:
        """Take up a child that started without this process. A baseline taken now would hide its work."""
        if child not in self._children:
            entry = self._begin(child, parent, params, cwd, parent_model)
            self.note_model(child, child_model)
            entry.delegation.attach(None, session=session, complete=False)
            entry.delegation.note_fault(LOST)
            entry.is_attached = True

    def _begin(self, child: str, parent: str, params: Json, cwd: str | None, parent_model: Json) -> _Child:
        arguments = dict(params)
        if "outputSchema" in arguments:
            arguments.setdefault("output_schema", arguments["outputSchema"])
        cwd = _absolute(cwd) if cwd else None
        delegation = self._verifier.begin(
            params["task"], params.get("contract"), cwd=cwd, parent=parent, arguments=arguments
        )
        delegation.note_model("parent", self._model(parent_model))
        self._children[child] = entry = _Child(delegation, Translator(cwd or ""))
        return entry

    def attach(self, child: str, session: str | None, model: str, place: Json, tools: Sequence[str] = ()) -> str:
        """Returns the brief. `tools` are those that MCP servers and plugins add to OpenClaw's own."""
        entry = self._child(child)
        entry.delegation.note_tools([*tools, *FORBIDDABLE])
        if not entry.is_attached:
            entry.is_attached = True
            workspace = _workspace(place)
            entry.translator.cwd = workspace.cwd if workspace else ""
            entry.delegation.attach(workspace, session=session, model=model)
        return entry.delegation.brief

    def screen(self, child: str, call: Json) -> str | None:
        entry = self._child(child)
        return next(filter(None, map(entry.delegation.screen, entry.translator.before(Call.read(call)))), None)

    def record(self, child: str, call: Json) -> str | None:
        """Returns a note for the call's result, if there is one."""
        entry = self._child(child)
        for event in entry.translator.after(Call.read(call)):
            entry.delegation.record(event)
            if event.blocked and event.tool in PARENT_ONLY and not isinstance(entry.delegation, TopLevelRun):
                reason = f"the child tried `{event.tool}`, which OpenClaw gives to no subagent; do that step yourself"
                entry.delegation.note_warning(reason)
        return entry.delegation.advice()

    def amend(self, child: str, text: str) -> None:
        self._child(child).delegation.amend(text)

    def note_given(self, child: str, text: str) -> None:
        self._child(child).delegation.note_given(cut_middle(text, limits.REPORT_CHARS))

    def note_model(self, child: str, model: Json) -> None:
        """The child, or the agent of a top-level run, now runs on this model."""
        delegation = self._child(child).delegation
        delegation.note_model("parent" if isinstance(delegation, TopLevelRun) else "child", self._model(model))

    def note_stop(self, child: str) -> None:
        self._child(child).delegation.note_stop()

    def note_fault(self, child: str, reason: str) -> None:
        self._child(child).delegation.note_fault(reason)

    def self_check(self, child: str, draft: Any = "") -> str:
        entry = self._child(child)
        return entry.delegation.self_check(entry.translator.whole_report(draft if isinstance(draft, str) else ""))

    def review(self, child: str, report: str, complete: bool, session: str = "", quick: bool = False) -> str | None:
        entry = self._ready(child, complete)
        report = entry.translator.whole_report(report)
        held.keep(session, report, entry.delegation)
        findings = entry.delegation.review(report, quick=quick)
        entry.was_sent_back = bool(findings)
        return findings

    def take_back(self, child: str) -> None:
        """Whatever the last review found did not reach the child."""
        entry = self._child(child)
        if entry.was_sent_back:
            entry.was_sent_back = False
            entry.delegation.take_back()

    def finish(
        self,
        child: str,
        report: str,
        ending: Ending,
        detail: str,
        complete: bool,
        session: str = "",
        may_leak: bool = False,
    ) -> Json:
        """`may_leak` says that the plugin cannot keep OpenClaw's own copy of the report from the parent."""
        entry = self._ready(child, complete)
        report = entry.translator.whole_report(report)
        held.keep(session, report, entry.delegation)
        if may_leak and entry.delegation.will_withhold(report):
            entry.delegation.note_warning(NOT_WITHHELD)
        entry.delegation.link(session)
        envelope = entry.delegation.finish(report, ending, detail=detail)
        held.drop(session)
        return _verdict(envelope)

    def set_goal(self, parent: str, text: str | None) -> None:
        self._verifier.set_goal(parent, None if text is None else Goal(text=text))

    def begin_run(
        self,
        child: str,
        session: str,
        kind: Literal["goal", "cron", "turn"],
        task: str,
        place: Json,
        complete: bool,
        own_model: Json,
        model: str = "",
    ) -> bool:
        """Whether the top-level agent's own work is watched."""
        if child not in self._children:
            workspace = _workspace(place)
            run = self._verifier.begin_run(kind, task, conversation=session, workspace=workspace)
            if run is None:
                return False
            run.attach(workspace, session=session, model=model, complete=complete)
            run.note_model("parent", self._model(own_model))
            self._children[child] = _Child(run, Translator(workspace.cwd if workspace else ""), is_attached=True)
        return True

    def terms(self, child: str) -> str:
        return self._run(child).terms()

    def gate(self, child: str, report: str, complete: bool) -> Json:
        self._ready(child, complete)
        return self._run(child).gate(report)._asdict()

    def overrule(self, child: str) -> str | None:
        return self._run(child).overrule()

    def conclude(self, child: str, report: str, ending: Ending, detail: str, complete: bool) -> str | None:
        self._ready(child, complete)
        run = self._run(child)
        run.finish(report, ending, detail=detail)
        return run.shortfall()

    def forget(self, child: str) -> None:
        entry = self._children.pop(child, None)
        if entry:
            entry.delegation.discard()

    def _model(self, described: Json) -> Model:
        name, url = described["name"], described.get("url", "")
        if how_to_allow := described.get("how_to_allow"):
            return Model(name, url, None, how_to_allow)
        return Model(name, url, partial(ask_through, self._send_question, name))

    def _send_question(self, question: Json) -> Json:
        try:
            # A little longer than the core waits, so that it is the one to say that time ran out.
            answer: Json = self._call_plugin("ask", question, question["timeout"] + 1)
        except RpcError as error:
            raise UndecidableError(str(error)) from None
        return answer

    def _run(self, child: str) -> TopLevelRun:
        run = self._child(child).delegation
        if not isinstance(run, TopLevelRun):
            raise TypeError("that is a delegation, not a top-level run")
        return run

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
