"""The methods that the plugin calls. `child` is always the plugin's handle for one delegation or top-level run."""

from __future__ import annotations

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
from delegate_verify.hosts.api import Ending, cut_middle, limits
from delegate_verify_openclaw import held
from delegate_verify_openclaw.effects import FORBIDDABLE, PARENT_ONLY
from delegate_verify_openclaw.guide import GUIDE, UNCHECKED
from delegate_verify_openclaw.hearing import Hearing
from delegate_verify_openclaw.judge import ask_through
from delegate_verify_openclaw.rpc import Json, RpcError
from delegate_verify_openclaw.tool_calls import Call, Translator
from delegate_verify_openclaw.workspace import absolute_path, workspace_at

UNKNOWN_CHILD = -32000
LOST = "it was restarted or down while the subagent worked"
NOT_WITHHELD = "the report is over its budget but not withheld: this OpenClaw can show the parent its own copy"
LACKS_TOOL = "the subagent tried `{tool}`, which OpenClaw gives to no subagent; do that step yourself"
UNHEARD = "the user's latest message could not be read for rules; `/verify rule TEXT` sets one"
_TOP_LEVEL_SCOPES: tuple[Literal["goals", "cron", "turns"], ...] = ("goals", "cron", "turns")


@dataclass
class _Worker:
    """A delegation or a top-level run, with what the bridge keeps about it between calls."""

    delegation: Delegation
    translator: Translator
    is_attached: bool = False
    was_sent_back: bool = False


def _verdict_of(envelope: Envelope, *, is_due_back: bool = False) -> Json:
    """Returns an envelope in the shape of the plugin's `Verdict`."""
    return {"id": envelope.id, "json": envelope.to_json(), "line": envelope.verdict_line(), "isDueBack": is_due_back}


@cache
def _load_checks_in_background() -> None:
    """Verifies a sample run once, to import the checks while the first child works. A quick review has no time to."""

    def verify_a_sample() -> None:
        """Verifies a made-up run only to warm up the imports. The verdict is thrown away."""
        run = {"goal": "Create a.py.", "final_message": "I created a.py, and the tests pass.", "events": []}
        with suppress(InputError):
            verify(run, settings={"judge": "off"})

    threading.Thread(target=verify_a_sample, daemon=True).start()


class Bridge:
    """Turns the plugin's JSON-RPC calls into calls to the core. Every public method but `methods` is one such call."""

    def __init__(self, call_plugin: Callable[[str, Json, float], Any]) -> None:
        self._call_plugin = call_plugin
        self._settings: Json = {}
        self._verifier = Verifier(
            lambda: self._settings,
            host="openclaw",
            ask=partial(ask_through, self._send_question, ""),
            # `sessions_send` reaches a child that has finished.
            can_steer=True,
            # OpenClaw gives a child AGENTS.md itself.
            house_rules=(),
            unchecked=UNCHECKED,
        )
        self._hearing = Hearing(self._verifier)
        self._workers: dict[str, _Worker] = {}

    def methods(self) -> dict[str, Callable[..., Any]]:
        """Returns every method that the plugin may call, by name. Some go straight to the core."""
        public_names = [name for name in vars(Bridge) if not name.startswith("_") and name != "methods"]
        return {name: getattr(self, name) for name in public_names} | {
            "hear": self._hearing.hear,
            "reminder": self._verifier.reminder,
            "notice": self._verifier.notice,
            "chat": self._verifier.chat,
            "claims_work": self._verifier.claims_work,
            "end_conversation": self._verifier.end_conversation,
        }

    def configure(self, settings: Json) -> None:
        """Takes the plugin's settings from OpenClaw's config."""
        self._settings = settings

    def guide(self, parent: str) -> Json:
        """Returns the prompt text on contracts for this parent and for a usual one, and the checked top-level scopes.

        A guide is empty where nothing is enforced, which is how the plugin learns of observe mode and `/verify off`.
        """
        return {
            "text": GUIDE if self._verifier.is_enforcing(parent) else None,
            "usual": GUIDE if self._verifier.is_enforcing(None) else "",
            "scopes": [scope for scope in _TOP_LEVEL_SCOPES if self._verifier.covers(scope)],
        }

    def recall(self, session: str, parent: str) -> Json:
        """Returns what is stored about a child from before a restart: its unchecked report, or else its verdict."""
        report = held.find(session)
        # A report that is still held is newer than any verdict.
        envelope = None if report else self._verifier.find(session)
        verdict = _verdict_of(envelope) if envelope else None
        return {"enforced": self._verifier.is_enforcing(parent), "verdict": verdict, "report": report}

    def begin(self, child: str, parent: str, params: Json, cwd: str, parent_model: Json, is_heard: bool) -> Json:
        """Begins a delegation for a `sessions_spawn` call. Returns the task for the child, or why the spawn is refused.

        `is_heard` is False if the user's latest message could not be passed on to be read for rules.
        """
        try:
            delegation = self._add_delegation(child, parent, params, cwd, parent_model).delegation
        except ContractError as error:
            return {"refusal": f"delegate-verify refused this spawn: {error}"}
        _load_checks_in_background()
        if delegation.held_to.settings.drafts and not is_heard:
            delegation.note_warning(UNHEARD)
        task = delegation.goal if delegation.enforced else params["task"]
        if params.get("runtime") == "acp":
            # An external harness fires no hook before it starts, and takes no system prompt.
            brief = self.attach(child, session=None, place={"cwd": cwd})
            task = f"{task}\n\n{brief}" if brief else task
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
        """Takes up a child that started before this process did. Its result will be unverified.

        It is given no workspace, because a baseline taken now would hide the work that it has done.
        """
        if child in self._workers:
            return
        worker = self._add_delegation(child, parent, params, cwd, parent_model)
        self.note_model(child, child_model)
        worker.delegation.attach(None, session=session, complete=False)
        worker.delegation.note_fault(LOST)
        worker.is_attached = True

    def attach(self, child: str, session: str | None, place: Json, tools: Sequence[str] = ()) -> str:
        """Takes the baseline of a child's workspace, once, and returns its brief.

        `tools` are the names of the tools that MCP servers and plugins add to OpenClaw's own.
        """
        worker = self._worker(child)
        worker.delegation.note_tools([*tools, *FORBIDDABLE])
        if not worker.is_attached:
            worker.is_attached = True
            workspace = workspace_at(place)
            worker.translator.cwd = workspace.cwd if workspace else ""
            worker.delegation.attach(workspace, session=session)
        return worker.delegation.brief

    def screen(self, child: str, call: Json) -> str | None:
        """Returns the reason to block a tool call that is about to run, or None if it may go ahead."""
        worker = self._worker(child)
        for event in worker.translator.before(Call.read(call)):
            if reason := worker.delegation.screen(event):
                return reason
        return None

    def record(self, child: str, call: Json) -> str | None:
        """Records a finished tool call. Returns advice to add to its result, if the core has any."""
        worker = self._worker(child)
        delegation = worker.delegation
        for event in worker.translator.after(Call.read(call)):
            delegation.record(event)
            lacks_the_tool = event.blocked and event.tool in PARENT_ONLY
            if lacks_the_tool and not isinstance(delegation, TopLevelRun):
                delegation.note_warning(LACKS_TOOL.format(tool=event.tool))
        return delegation.advice()

    def amend(self, child: str, text: str) -> None:
        """Adds the text with which the parent steered a child to its task."""
        self._worker(child).delegation.amend(text)

    def note_given(self, child: str, text: str) -> None:
        """Notes an earlier conversation that the agent was shown, and so may cite."""
        self._worker(child).delegation.note_given(cut_middle(text, limits.REPORT_CHARS))

    def note_model(self, child: str, model: Json) -> None:
        """Notes the model that a child, or the agent of a top-level run, now runs on."""
        delegation = self._worker(child).delegation
        if isinstance(delegation, TopLevelRun):
            delegation.note_model("parent", self._parent_model(model))
        else:
            delegation.note_model("child", self._model(model))

    def note_turn(self, child: str) -> None:
        """Notes that the agent is calling its model again, and so has read why any earlier call was challenged."""
        self._worker(child).delegation.note_turn()

    def note_usage(self, child: str, tokens: int, cost: float | None) -> None:
        """Adds one request's tokens and cost to a child's totals. The cost is None for a model with no price."""
        self._worker(child).delegation.note_usage(tokens, cost)

    def note_stop(self, child: str) -> None:
        """Notes that somebody stopped the child on purpose."""
        self._worker(child).delegation.note_stop()

    def note_fault(self, child: str, reason: str) -> None:
        """Notes an error in the plugin, after which this child's verdict cannot be success."""
        self._worker(child).delegation.note_fault(reason)

    def self_check(self, child: str, draft: Any = "") -> str:
        """Returns what the checks say now, for `verify_my_work`. A model may pass anything as the draft."""
        worker = self._worker(child)
        text = draft if isinstance(draft, str) else ""
        return worker.delegation.self_check(worker.translator.whole_report(text))

    def review(self, child: str, report: str, complete: bool, session: str = "", quick: bool = False) -> str | None:
        """Checks a child's report, and returns the text that sends the child back to mend its work, or None.

        `complete` is True if every call was seen. With `quick` the host cannot wait, so no command is run.
        """
        worker = self._worker_to_judge(child, complete)
        report = worker.translator.whole_report(report)
        held.keep(session, report, worker.delegation)
        findings = worker.delegation.review(report, quick=quick)
        worker.was_sent_back = bool(findings)
        return findings

    def take_back(self, child: str) -> None:
        """Notes that the last review's findings never reached the child, so that they use up no repair attempt."""
        worker = self._worker(child)
        if worker.was_sent_back:
            worker.was_sent_back = False
            worker.delegation.take_back()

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
        """Returns the verdict on a child, and stores it under the child's session.

        `complete` is True if every call was seen, and `may_leak` if the parent may get OpenClaw's copy of the report.
        """
        worker = self._worker_to_judge(child, complete)
        delegation = worker.delegation
        report = worker.translator.whole_report(report)
        held.keep(session, report, delegation)
        if may_leak and delegation.will_withhold(report):
            delegation.note_warning(NOT_WITHHELD)
        delegation.link(session)  # So that `recall` finds the verdict by the session.
        envelope = delegation.finish(report, ending, detail=detail)
        held.drop(session)
        return _verdict_of(envelope, is_due_back=delegation.is_due_back)

    def set_goal(self, parent: str, text: str | None) -> None:
        """Sets a session's open goal. None means that it has no open goal."""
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
    ) -> bool:
        """Begins to watch a top-level agent's own work. Returns False if the settings leave that work unchecked."""
        if child in self._workers:
            return True
        workspace = workspace_at(place)
        run = self._verifier.begin_run(kind, task, conversation=session, workspace=workspace)
        if run is None:
            return False
        run.attach(workspace, session=session, model=own_model["name"], complete=complete)
        run.note_model("parent", self._parent_model(own_model))
        self._workers[child] = _Worker(run, Translator(workspace.cwd if workspace else ""), is_attached=True)
        return True

    def terms(self, child: str) -> str:
        """Returns the text that tells a top-level agent what its run must meet, for its system prompt."""
        return self._top_level_run(child).terms()

    def gate(self, child: str, report: str, complete: bool) -> Json:
        """Checks a goal that the model wants to complete. Returns any refusal, and any line for the user."""
        self._worker_to_judge(child, complete)  # Only to note any calls that went unseen.
        return self._top_level_run(child).gate(report)._asdict()

    def overrule(self, child: str) -> str | None:
        """Stores the verdict on a goal that a person marked complete, and returns what still fails, or None."""
        return self._top_level_run(child).overrule()

    def conclude(self, child: str, report: str, ending: Ending, detail: str, complete: bool) -> str | None:
        """Gives the verdict on a cron run or a turn. Returns the user's lines if it or a child of its fell short."""
        self._worker_to_judge(child, complete)  # Only to note any calls that went unseen.
        run = self._top_level_run(child)
        run.finish(report, ending, detail=detail)
        return run.shortfall()

    def note_alarm(self, child: str, address: str) -> None:
        """Notes that a cron run's lines go to the chat at `address`, so that `/verify` there can show the run."""
        self._verifier.note_alarm(self._top_level_run(child).id, address)

    def forget(self, child: str) -> None:
        """Drops a child or a top-level run that the plugin no longer remembers."""
        if worker := self._workers.pop(child, None):
            worker.delegation.discard()

    def _add_delegation(self, child: str, parent: str, params: Json, cwd: str | None, parent_model: Json) -> _Worker:
        """Begins a delegation from the arguments of `sessions_spawn`, and keeps it under the plugin's handle."""
        arguments = dict(params)
        if "outputSchema" in arguments:
            arguments.setdefault("output_schema", arguments["outputSchema"])
        cwd = absolute_path(cwd) if cwd else None
        delegation = self._verifier.begin(
            params["task"], params.get("contract"), cwd=cwd, parent=parent, arguments=arguments
        )
        delegation.note_model("parent", self._parent_model(parent_model))
        self._workers[child] = _Worker(delegation, Translator(cwd or ""))
        return self._workers[child]

    def _model(self, described: Json) -> Model:
        """Returns the core's `Model` for the plugin's description. It can be asked only if OpenClaw allows that."""
        name, url = described["name"], described.get("url", "")
        if how_to_allow := described.get("how_to_allow"):
            return Model(name, url, None, how_to_allow)
        return Model(name, url, partial(ask_through, self._send_question, name))

    def _parent_model(self, described: Json) -> Model:
        """Returns the core's `Model` for a parent. Messages to the user name it, so an unknown model gets a name."""
        return self._model(described | {"name": described["name"] or "the agent's model"})

    def _send_question(self, question: Json) -> Json:
        """Has the plugin put a question to a model, and returns the answer. Raises `UndecidableError` on a failure."""
        try:
            # A little longer than the core waits, so that the core reports the timeout.
            answer: Json = self._call_plugin("ask", question, question["timeout"] + 1)
        except RpcError as error:
            raise UndecidableError(str(error)) from None
        return answer

    def _worker(self, child: str) -> _Worker:
        """Returns the delegation or run with this handle. If unknown, the error makes the plugin call `recover`."""
        try:
            return self._workers[child]
        except KeyError:
            raise RpcError(UNKNOWN_CHILD, "this process has not seen that child") from None

    def _worker_to_judge(self, child: str, complete: bool) -> _Worker:
        """Returns a worker, after telling the core if it was never attached or some of its calls went unseen."""
        worker = self._worker(child)
        if not worker.is_attached:
            worker.is_attached = True
            worker.delegation.attach(None, complete=False)
        elif not complete:
            worker.delegation.note_gap()
        return worker

    def _top_level_run(self, child: str) -> TopLevelRun:
        """Returns the goal, cron run or turn with this handle. Raises `TypeError` if the handle is a delegation's."""
        run = self._worker(child).delegation
        if not isinstance(run, TopLevelRun):
            raise TypeError("that is a delegation, not a top-level run")
        return run
