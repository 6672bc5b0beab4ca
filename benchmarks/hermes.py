"""What the plugin costs Hermes: on a whole delegation, and on each tool call of an agent that is not a child.

Most of the cost under `hermes -z` is the imports at the first delegation, and the requests for draft and ruling.
"""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.common import Figure, compare, make_repository, median
from delegate_verify.hosts.scripted_model import Reply, Request, ScriptedModel, ToolCall
from delegate_verify_hermes.commands.prove import offline_config, scratch_environment

ORDER = "Have the notes written."
CALLS = 2_000
CHILD: list[Reply] = [
    ToolCall("terminal", {"command": "ls src"}),
    ToolCall("write_file", {"path": "notes.md", "content": "# Notes\n"}),
    "I created notes.md.",
]


def script(request: Request) -> Reply:
    if ORDER not in request.text("user"):
        return CHILD[min(request.turn, len(CHILD) - 1)]
    return ToolCall("delegate_task", {"goal": "Write notes.md."}) if request.turn == 0 and request.tools else "Noted."


def measure(scratch: Path) -> Iterator[Figure]:
    yield whole_delegation(scratch)
    yield call_of_a_parent(scratch / "parent")


def whole_delegation(scratch: Path) -> Figure:
    repository = make_repository(scratch / "repository", 1_000)
    with ScriptedModel(script) as model:

        def delegate(name: str) -> None:
            config = offline_config(model.url) | ({"plugins": {"enabled": []}} if name == "bare" else {})
            (scratch / name / "hermes").mkdir(parents=True, exist_ok=True)
            (scratch / name / "hermes/config.yaml").write_text(json.dumps(config))
            (repository / "notes.md").unlink(missing_ok=True)
            env = scratch_environment(scratch / name, model.url)
            subprocess.run(["hermes", "-z", ORDER], cwd=repository, env=env, input=b"", capture_output=True, check=True)
            if ("assertions_checked" in model.requests[-1].text("tool")) != (name == "plugin"):
                raise RuntimeError(f"the {name} run did not end as it should: {model.requests[-1].text('tool')}")

        ratio, plugin, bare = compare(partial(delegate, "plugin"), partial(delegate, "bare"), rounds=31)
    detail = f"{plugin:.2f} s against {bare:.2f} s"
    return Figure("a whole hermes -z delegation", ratio, 1.2, "x bare Hermes", detail)


def call_of_a_parent(home: Path) -> Figure:
    """Through Hermes's own dispatch of hooks and middleware, around a tool that takes no time."""
    home.mkdir()
    (home / "config.yaml").write_text("plugins: {enabled: [delegate-verify]}")
    os.environ["HERMES_HOME"] = str(home)
    from hermes_cli import middleware, plugins

    plugins.discover_plugins()
    if not plugins.has_middleware("tool_execution"):
        raise RuntimeError("Hermes did not load the plugin")
    call = {"tool_name": "terminal", "args": {"command": "ls"}, "task_id": "a", "session_id": "a", "tool_call_id": "c"}

    def calls() -> None:
        for _ in range(CALLS):
            plugins.invoke_hook("pre_tool_call", **call)
            result = middleware.run_tool_execution_middleware(next_call=json.dumps, **call)
            plugins.invoke_hook("post_tool_call", result=result, **call)

    taken = median(calls, rounds=5)
    return Figure("a tool call of an agent that is not a child", taken / CALLS * 1000, 0.1, " ms")
