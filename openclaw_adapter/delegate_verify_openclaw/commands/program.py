"""Runs a program, such as the user's `openclaw`, and reads its answer."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Mapping, Sequence
from typing import Any

from delegate_verify_openclaw.tool_calls import as_object

_ANSWER_SECONDS = 120
_PLUGIN_ANSWER_OPENING = '{"delegate_verify":'


def run(argv: Sequence[str], text: str = "", env: Mapping[str, str] | None = None) -> tuple[str, str]:
    """Runs a program with `text` as its input. Returns its output, and why it failed or "" if it did not."""
    try:
        done = subprocess.run(
            argv, input=text, capture_output=True, errors="replace", timeout=_ANSWER_SECONDS, env=env, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return "", str(error)
    complaint = done.stderr.strip().rpartition("\n")[2] or f"exit code {done.returncode}"
    return done.stdout.strip(), complaint if done.returncode else ""


def object_in(output: str) -> dict[str, Any]:
    """Returns the JSON object that OpenClaw printed after any remarks, or an empty one if there is none."""
    try:
        return as_object(json.JSONDecoder().raw_decode(output, max(output.find("{"), 0))[0])
    except ValueError:
        return {}


def plugin_answer_in(output: str) -> dict[str, Any] | None:
    """Returns what one of the commands in plugin/cli.js printed among OpenClaw's own lines, if it printed anything."""
    for line in output.split("\n"):
        if line.startswith(_PLUGIN_ANSWER_OPENING):
            return as_object(json.loads(line)["delegate_verify"])
    return None
