"""Turns one agent's steps into a recorded run: what it was asked, what it did, and what it said last."""

from __future__ import annotations

import re
from collections.abc import Sequence

from delegate_verify import limits
from delegate_verify.atif.calls import FINISHING_TOOLS, Calls
from delegate_verify.atif.model import MEDIA, AtifStep, Trajectory, as_list, as_object, text_of
from delegate_verify.atif.placeholders import is_a_model_error, without_placeholder
from delegate_verify.atif.results import OPENCLAW
from delegate_verify.events import Ending, Run
from delegate_verify.support.text import cut_middle

# The start of a message that a host sends in the user's name: "[System: " or "<environment_context>".
_FROM_THE_HOST = re.compile(
    r"\s*(?:\[System: |# AGENTS\.md instructions|This session is being continued|Stop hook feedback"
    r"|<(?:environment_context|user_instructions|session_context|subagent_notification|task-notification|local-command))"
)
_TERMINUS_TASK = re.compile(r"\nTask Description:\n(.*)\n\nCurrent terminal state:", re.DOTALL)


def to_run(trajectory: Trajectory, name: str, *, has_gaps: bool) -> Run:
    """Returns a trajectory as a run. Its goal is the last request, its report the last reply, and the rest context.

    `has_gaps` is true if the caller already knows that some of the work is recorded elsewhere.
    """
    steps = [without_placeholder(step) for step in trajectory.steps if not step.is_copied_context]
    copied = [step for step in trajectory.steps if step.is_copied_context]
    request_indexes = _last_request(steps)
    if request_indexes:
        requests = [steps[index] for index in request_indexes]
        turn_start = request_indexes[0]
    else:
        requests = [step for step in copied if _is_request(step)][:1]
        turn_start = 0
    agent = trajectory.agent.name.lower()
    calls = Calls(steps, agent)
    goal = "\n\n".join(dict.fromkeys(_task_in(step.message) for step in requests))
    context = _context(steps[:turn_start], steps[turn_start:], copied, requests, calls.unpaired)
    has_all_steps = not has_gaps and not _has_lost_steps(steps, agent) and not copied
    has_all_calls = calls.is_complete and len(calls.events) <= limits.EVENTS
    report, ending = _report_and_ending(steps[turn_start:])
    models = [step.model_name for step in steps if step.model_name]
    return Run.model_validate(
        {
            "id": name,
            "goal": goal,
            "context": cut_middle(context, limits.GOAL_CHARS),
            "final_message": report,
            "ending": ending,
            "complete": has_all_steps and has_all_calls and _is_whole_brief(goal, context),
            "events": calls.events[-limits.EVENTS :],
            "cwd": _working_directory(trajectory),
            "model": models[-1] if models else trajectory.agent.model_name,
        }
    )


def _context(
    earlier_turns: list[AtifStep],
    last_turn: list[AtifStep],
    copied: list[AtifStep],
    requests: list[AtifStep],
    unpaired_results: list[str],
) -> str:
    """Returns all the text that the agent had beside its `requests` and its own calls' results, each piece once."""
    texts = [step.message for step in earlier_turns + copied]
    texts += [step.message for step in last_turn if step.source != "agent"]
    for step in copied:
        texts += [result.content for result in step.observation.results if result.content]
    for step in requests:
        system_prompts = [message for message in step.request_messages if message.get("role") == "system"]
        texts += [text_of(message.get("content")) for message in system_prompts]
    texts += unpaired_results
    left_out = {"", *(step.message for step in requests)}
    return "\n\n".join(dict.fromkeys(text for text in texts if text not in left_out))


def _is_whole_brief(goal: str, context: str) -> bool:
    """True if the run holds all that the agent was told, as `complete` needs: a goal, no media, and nothing cut."""
    if not goal or MEDIA in goal + context:
        return False
    return len(context) <= limits.GOAL_CHARS


def _is_request(step: AtifStep) -> bool:
    """True if a step is a message from the user, and not one that the host sent in the user's name."""
    if step.source != "user" or not step.message.strip():
        return False
    return step.extra.get("meta") is not True and not _FROM_THE_HOST.match(step.message)


def _last_request(steps: Sequence[AtifStep]) -> list[int]:
    """Returns the indexes of the user's messages that opened the last turn. One sent during the work opens no turn."""
    answered: list[int] = []
    unanswered: list[int] = []
    is_working = False
    for index, step in enumerate(steps):
        if step.source == "agent":
            if unanswered:
                answered, unanswered = unanswered, []
            is_working = _continues_the_work(step)
        elif step.message.startswith("[Request interrupted by user"):
            is_working = False
        elif _is_request(step) and not is_working:
            unanswered.append(index)
    return answered or unanswered


def _continues_the_work(step: AtifStep) -> bool:
    """True if the agent's turn goes on after this step of its own: it used a tool, and not one that ends the task."""
    if any(call.function_name in FINISHING_TOOLS for call in step.tool_calls):
        return False
    return bool(step.tool_calls or step.observation.results)


def _task_in(message: str) -> str:
    """Returns the task in a user's message. That is all of it, unless Terminus has wrapped it in instructions."""
    wrapped = _TERMINUS_TASK.search(message[: limits.GOAL_CHARS])
    return wrapped[1] if wrapped else message


def _has_lost_steps(steps: Sequence[AtifStep], agent: str) -> bool:
    """True if a summary stands in for some of the agent's steps, so that their calls may be missing."""
    for step in steps:
        if step.summarises_the_context or step.message.startswith("This session is being continued"):
            return True
    # Without OpenClaw's session file, Harbor writes just the task and the reply, with no times and no calls.
    return agent == OPENCLAW and not any(step.timestamp or step.tool_calls for step in steps)


def _report_and_ending(steps: Sequence[AtifStep]) -> tuple[str, Ending]:
    """Returns the agent's final message and how its run ended.

    A trajectory that ends on a call was cut off, unless that step stands for several of the model's turns.
    """
    agent_steps = (step for step in reversed(steps) if step.source == "agent")
    last = next((step for step in agent_steps if step.message or step.tool_calls), None)
    if last is None:
        return "", "interrupted"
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


def _working_directory(trajectory: Trajectory) -> str:
    """Returns the first absolute working directory that the converter noted, on the agent or on a step, or ""."""
    extra = trajectory.agent.extra
    noted = [extra.get("cwd"), *(step.cwd for step in trajectory.steps), *as_list(extra.get("cwds"))]
    return next((path for path in noted if isinstance(path, str) and path.startswith("/")), "")
