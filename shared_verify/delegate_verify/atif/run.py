"""One agent's steps as a recorded run: what it was asked, what it did, and what it said last."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from delegate_verify import limits
from delegate_verify.atif.calls import FINISHING_TOOLS, Calls
from delegate_verify.atif.model import MEDIA, AtifStep, Trajectory, as_list, as_object, text_of
from delegate_verify.atif.placeholders import is_a_model_error, without_placeholder
from delegate_verify.atif.results import OPENCLAW
from delegate_verify.events import Ending, Run
from delegate_verify.support.text import cut_middle

# Hosts send these in the user's name.
_FROM_THE_HOST = re.compile(
    r"\s*(?:\[System: |# AGENTS\.md instructions|This session is being continued|Stop hook feedback"
    r"|<(?:environment_context|user_instructions|session_context|subagent_notification|task-notification|local-command))"
)
_TERMINUS_TASK = re.compile(r"\nTask Description:\n(.*)\n\nCurrent terminal state:", re.DOTALL)


def to_run(trajectory: Trajectory, name: str, *, has_gaps: bool) -> Run:
    """In a conversation, the last reply is judged against the last request, and the rest is context."""
    steps = [without_placeholder(step) for step in trajectory.steps if not step.is_copied_context]
    requests = _last_request(steps)
    copied = [step for step in trajectory.steps if step.is_copied_context]
    asked = [steps[index] for index in requests] or [step for step in copied if _is_request(step)][:1]
    goal = "\n\n".join(dict.fromkeys(_task_in(step.message) for step in asked))
    turn = requests[0] if requests else 0
    agent = trajectory.agent.name.lower()
    calls = Calls(steps, agent)
    told = [step.message for step in steps[:turn] + copied]
    told += [step.message for step in steps[turn:] if step.source != "agent"]
    told += [result.content or "" for step in copied for result in step.observation.results]
    told += [
        text_of(one.get("content")) for step in asked for one in step.request_messages if one.get("role") == "system"
    ]
    tasks = {step.message for step in asked}
    context = "\n\n".join(dict.fromkeys(text for text in told + calls.unpaired if text and text not in tasks))
    lacks_something = (
        has_gaps
        or bool(copied)
        or _is_only_a_summary(steps, agent)
        or not (goal and calls.is_complete)
        or MEDIA in goal + context
        or len(context) > limits.GOAL_CHARS
        or len(calls.events) > limits.EVENTS
        or any(_follows_lost_steps(step) for step in steps)
    )
    report, ending = _last_words(steps[turn:])
    models = [step.model_name for step in steps if step.model_name]
    return Run.model_validate(
        {
            "id": name,
            "goal": goal,
            "context": cut_middle(context, limits.GOAL_CHARS),
            "final_message": report,
            "ending": ending,
            "complete": not lacks_something,
            "events": calls.events[-limits.EVENTS :],
            "cwd": _directory(trajectory),
            "model": models[-1] if models else trajectory.agent.model_name,
        }
    )


def _is_request(step: AtifStep) -> bool:
    is_the_hosts = step.extra.get("meta") is True or _FROM_THE_HOST.match(step.message)
    return step.source == "user" and bool(step.message.strip()) and not is_the_hosts


def _last_request(steps: Sequence[AtifStep]) -> list[int]:
    """Returns the indexes of the messages that opened the last turn. One that came during the work opens none."""
    answered: list[int] = []
    waiting: list[int] = []
    is_working = False
    for index, step in enumerate(steps):
        if step.source == "agent":
            answered, waiting = waiting or answered, []
            has_finished = any(call.function_name in FINISHING_TOOLS for call in step.tool_calls)
            is_working = bool(step.tool_calls or step.observation.results) and not has_finished
        elif step.message.startswith("[Request interrupted by user"):
            is_working = False
        elif _is_request(step) and not is_working:
            waiting.append(index)
    return answered or waiting


def _task_in(message: str) -> str:
    """Terminus puts the task inside its own instructions."""
    return found[1] if (found := _TERMINUS_TASK.search(message[: limits.GOAL_CHARS])) else message


def _follows_lost_steps(step: AtifStep) -> bool:
    return "context_management" in step.extra or step.message.startswith("This session is being continued")


def _is_only_a_summary(steps: Sequence[AtifStep], agent: str) -> bool:
    """Without OpenClaw's session file, Harbor writes just the task and the reply, with no times and no calls."""
    return agent == OPENCLAW and not any(step.timestamp or step.tool_calls for step in steps)


def _last_words(steps: Sequence[AtifStep]) -> tuple[str, Ending]:
    """A trajectory that ends on a call was cut off, unless that step stands for several of the model's turns."""
    spoken = [step for step in steps if step.source == "agent" and (step.message or step.tool_calls)]
    if not spoken:
        return "", "interrupted"
    last = spoken[-1]
    for call in last.tool_calls:
        if call.function_name in FINISHING_TOOLS:
            args = as_object(call.arguments)
            return text_of(args.get("message") or args.get("result") or last.message), "completed"
    if is_a_model_error(last):
        return "", "error"
    if last.tool_calls and last.llm_call_count <= 1:
        # What stands beside a call was written before its result, or by the converter. Neither is a report.
        return "", "interrupted"
    return last.message, "completed"


def _directory(trajectory: Trajectory) -> str:
    extra = trajectory.agent.extra
    named: list[Any] = [extra.get("cwd"), *(step.extra.get("cwd") for step in trajectory.steps)]
    named += as_list(extra.get("cwds"))
    return next((path for path in named if isinstance(path, str) and path.startswith("/")), "")
