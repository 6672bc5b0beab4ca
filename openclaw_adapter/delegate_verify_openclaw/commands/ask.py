"""One question to the user's own model, through OpenClaw's command line."""

from __future__ import annotations

import json
import subprocess

from delegate_verify import InputError, Question
from delegate_verify_openclaw.commands.config import ENTRY, Config
from delegate_verify_openclaw.commands.places import Places, find_program

_GRANT = (*ENTRY, "llm", "allowModelOverride")


def ask(places: Places, question: Question) -> str:
    program = find_program()
    if program is None:
        raise InputError("there is no `openclaw` on PATH")
    # The command line needs no grant, so it would prove what the plugin may not do.
    if question.model and Config.load(places.config).get(*_GRANT) is not True:
        raise InputError(f"judge_model needs {'.'.join(_GRANT)} to be true")
    prompt = f"{question.instructions}\n\n{question.text}"
    argv = [program, "infer", "model", "run", "--local", "--json", "--prompt", prompt]
    argv += ["--model", question.model] if question.model else []
    try:
        done = subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=question.timeout, check=False
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"`openclaw infer` did not answer within {question.timeout:g} s") from None
    try:
        answer = json.JSONDecoder().raw_decode(done.stdout, max(done.stdout.find("{"), 0))[0]
        return "\n".join(output["text"] for output in answer["outputs"])
    except (ValueError, LookupError, TypeError):
        complaint = done.stderr.strip().rpartition("\n")[2] or " ".join(done.stdout.split())
        raise InputError(f"`openclaw infer` gave no answer: {complaint}") from None
