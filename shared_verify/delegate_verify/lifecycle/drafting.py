"""Proposing a goal's five fields, from the project and a few words."""

from __future__ import annotations

import json
from pathlib import Path

from delegate_verify.contract.goal import FIELDS, Goal
from delegate_verify.contract.intent import read_intent
from delegate_verify.contract.settings import Settings
from delegate_verify.contract.toolchains import find_toolchains
from delegate_verify.judge.asking import describe_trouble
from delegate_verify.judge.consult import Judge
from delegate_verify.judge.models import Models
from delegate_verify.judge.question import Ask, Question
from delegate_verify.support.redaction import redactor

_INSTRUCTIONS = """\
Draft what "done" means for the user's goal. Answer with this JSON alone, each value a short string, empty if the goal \
gives no ground for it: {"outcome":"","verification":"","constraints":"","boundaries":"","stop_when":""}
outcome: the end state. verification: how to prove it; put each command in backticks, use only the project's commands, \
write "PATH exists" for a file, and part entries with semicolons. constraints: what must not change. boundaries: the \
paths that may change. stop_when: when to stop and ask the user."""
_SCHEMA = {
    "type": "object",
    "properties": {name: {"type": "string"} for name in FIELDS},
    "required": list(FIELDS),
    "additionalProperties": False,
}


def draft_goal(text: str, cwd: str | None, settings: Settings, ask: Ask | None) -> tuple[Goal, str]:
    """Returns the draft, and why the judge's model did not write it if it should have."""
    toolchains = find_toolchains(Path(cwd)) if cwd else ()
    commands = {kind: command for one in reversed(list(toolchains)) for kind, command in one.commands.items()}
    if settings.judge == "off":
        return _from_the_project(text, commands), ""
    asked = redactor()(f"Goal: {text}\nThe project's commands: {json.dumps(commands)}")
    question = Question(_INSTRUCTIONS, asked, _SCHEMA, settings.judge_model, settings.judge_timeout_seconds)
    try:
        answer, _ = Judge(settings, Models(ask)).put(question)
        fields = json.loads(answer[answer.index("{") : answer.rindex("}") + 1])
        return Goal(text=text, **{name: fields[name] for name in FIELDS}), ""
    except Exception as error:
        return _from_the_project(text, commands), describe_trouble(error)


def _from_the_project(text: str, commands: dict[str, str]) -> Goal:
    intent = read_intent(text)
    checks = [f"{path} exists" for path in intent.new_files]
    # An errand or a question leaves the project's tests as they were.
    if not (intent.is_inquiry or "act" in intent.asks):
        checks += [f"`{command}` passes" for command in commands.values()]
    constraints = "Do not weaken or remove tests" if "tests" in commands else ""
    return Goal(text=text, outcome=text, verification="; ".join(checks), constraints=constraints)
