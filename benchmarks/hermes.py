"""A whole `hermes -z` delegation, with the plugin and without."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.common import Figure, make_repository, medians
from delegate_verify.hosts.scripted_model import Reply, Request, ScriptedModel, ToolCall
from delegate_verify_hermes.commands.prove import offline_config, scratch_environment

ORDER = "Have the notes written."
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

        plugin, bare = medians(partial(delegate, "plugin"), partial(delegate, "bare"), rounds=11)
    yield Figure(
        "a whole hermes -z delegation", plugin / bare, 1.10, "x bare Hermes", f"{plugin:.2f} s against {bare:.2f} s"
    )
