"""`demo`: scripted subagents at real work in a scratch repository, through the same verifier that hosts use."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from delegate_verify.cli import terminal
from delegate_verify.cli.scenes import PROJECT, SCENES, Scene, Tools, Turn
from delegate_verify.cli.views import print_envelope
from delegate_verify.cli.wording import as_text
from delegate_verify.envelope.model import Envelope
from delegate_verify.errors import InputError
from delegate_verify.judge.question import Question
from delegate_verify.lifecycle.verifier import Verifier

Story = list[tuple[str, str]]

_SCRIPTED = (
    "The subagents and the judge's model are scripted here, and no model is asked. "
    "The look-ups, the checks and the test of each citation are real."
)


def run(options: Namespace) -> int:
    if not shutil.which("git"):
        raise InputError("the demo needs git on PATH")
    scratch = Path(tempfile.mkdtemp(prefix="delegate-verify-demo-"))
    try:
        with _apart_from_the_user(scratch / "home"):
            if not options.json:
                terminal.say(_SCRIPTED)
                terminal.say()
            for number, scene in enumerate(SCENES, 1):
                story, envelope = _play(scene, _new_repository(scratch / f"shop-{number}"))
                if options.json:
                    terminal.print_json(envelope.to_dict())
                    continue
                terminal.say((f"{number}. {scene.title}", "bold"))
                terminal.table(([(f"{label:<9}", "dim"), text] for label, text in story), indent=3)
                terminal.say()
                print_envelope(envelope, indent=3)
                terminal.say()
    finally:
        if not options.keep:
            shutil.rmtree(scratch, ignore_errors=True)
    if options.keep:
        home = shlex.quote(str(scratch / "home"))
        terminal.note(
            f"Look at them with log, show, stats or report:\n  DELEGATE_VERIFY_HOME={home} delegate-verify show"
        )
    elif not options.json:
        terminal.note("To check your own agent's subagents: delegate-verify install hermes (or openclaw)")
    return 0


@contextmanager
def _apart_from_the_user(home: Path) -> Iterator[None]:
    """Their settings, ledger, git identity and hooks play no part, nor a GIT_DIR that points at their own work."""
    original = dict(os.environ)
    for name in [name for name in original if name.startswith("GIT_")]:
        del os.environ[name]
    os.environ.update(
        DELEGATE_VERIFY_HOME=str(home),
        GIT_CONFIG_GLOBAL=os.devnull,
        GIT_CONFIG_NOSYSTEM="1",
        PATH=os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()]),
        PYTHONDONTWRITEBYTECODE="1",
        PYTHON_COLORS="0",
    )
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(original)


def _new_repository(folder: Path) -> Path:
    folder.mkdir()
    for name, text in PROJECT.items():
        (folder / name).write_text(text)
    git = ["git", "-c", "user.name=demo", "-c", "user.email=demo@example.invalid", "-c", "init.defaultBranch=main"]
    for arguments in (["init"], ["add", "--force", "."], ["commit", "-m", "Add the cart"]):
        if (done := subprocess.run([*git, *arguments], cwd=folder, capture_output=True, text=True)).returncode:
            raise InputError(f"git {arguments[0]} failed in {folder}: {done.stderr.strip()}")
    return folder


def _in_words(answer: dict[str, Any]) -> str:
    looks = [f"looks up {look['tool']} {look['target']}" for look in answer.get("look", [])]
    rulings = [f"{entry['ruling']}: {entry['what']}" for entry in answer.get("requirements", [])]
    drafted = [f"drafts: {item['what']}" for task in answer.get("tasks", []) for item in task["checklist"]]
    rules = [f"finds a rule: {rule['quote']}" for rule in answer.get("rules", [])]
    return "; ".join([*looks, *rulings, *drafted, *rules])


def _play(scene: Scene, folder: Path) -> tuple[Story, Envelope]:
    opening = {"user": scene.said, "task": scene.goal, "contract": as_text(scene.contract) if scene.contract else ""}
    story = [(label, text) for label, text in opening.items() if text]
    answers = iter(scene.answers)

    def scripted_model(_: Question) -> str:
        answer = next(answers)
        story.append(("judge", _in_words(answer)))
        return json.dumps(answer)

    settings = {"judge": "auto" if scene.answers else "off", "drafting": bool(scene.said)}
    verifier = Verifier(settings, host="demo", ask=scripted_model)
    verifier.note_user_message(folder.name, scene.said)
    delegation = verifier.begin(scene.goal, scene.contract, cwd=folder, parent=folder.name)
    delegation.attach(folder, model="scripted")
    tools = Tools(delegation, folder)

    def take(turn: Turn) -> str:
        tools.steps.clear()
        report = turn(tools)
        story.extend([("work", ", ".join(tools.steps)), ("report", f'"{report}"')])
        return report

    report = take(scene.turn)
    if scene.second_turn and (request := delegation.review(report)):
        story.append(("sent back", request))
        report = take(scene.second_turn)
    return story, delegation.finish(report)
