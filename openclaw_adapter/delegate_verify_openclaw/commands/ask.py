"""Asks the user's own model a question, through the command that the plugin adds to OpenClaw's command line."""

from __future__ import annotations

import json
import subprocess

from delegate_verify import InputError, Question, Response, UndecidableError
from delegate_verify_openclaw.commands.package import active_folder
from delegate_verify_openclaw.commands.places import Places, find_program
from delegate_verify_openclaw.commands.program import plugin_answer_in
from delegate_verify_openclaw.judge import ask_through
from delegate_verify_openclaw.rpc import Json

_HOW_TO_GET_IT = "run `delegate-verify install openclaw`, or set judge_url"


def ask(places: Places, question: Question) -> Response | str:
    """Returns the answer of OpenClaw's default model, or of `judge_model`. The plugin must be installed."""
    if not active_folder(places).is_dir():
        raise InputError(f"OpenClaw's model is asked through the plugin, which is not installed: {_HOW_TO_GET_IT}")
    return ask_through(_send, agent_model="", question=question)


def _send(question: Json) -> Json:
    """Runs `openclaw delegate-verify-ask` with the question on its standard input, and returns the plugin's answer."""
    program = find_program()
    if program is None:
        raise InputError("there is no `openclaw` on PATH")
    try:
        done = subprocess.run(
            [program, "delegate-verify-ask"],
            input=json.dumps(question),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=question["timeout"],
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise UndecidableError(f"OpenClaw did not answer within {question['timeout']:.3g} s") from None
    answer = plugin_answer_in(done.stdout)
    if answer is None:
        complaint = done.stderr.strip().rpartition("\n")[2]
        raise InputError(f"the plugin gave no answer, so {_HOW_TO_GET_IT}. OpenClaw said: {complaint}")
    if "error" in answer:
        raise UndecidableError(answer["error"])
    return answer
