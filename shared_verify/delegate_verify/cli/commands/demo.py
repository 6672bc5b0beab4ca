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
"""What happened in a scene, as labelled lines such as ("report", "The tests pass.")."""

_INTRODUCTION = """\
The subagents and the judge's model are scripted here, so no model is asked. The checks are real.

In each example a subagent gets a task, works on it and reports. The judge is a model that compares the work \
with the task. Then comes the verdict that your agent would get (success, partial or failure), and what it is \
told to do next.
"""
_RULINGS_IN_WORDS = {"met": "done", "unmet": "not done", "unknown": "cannot tell"}


def run(options: Namespace) -> int:
    """Plays every scene in a scratch folder and prints each with its verdict. `--keep` leaves that folder in place."""
    if not shutil.which("git"):
        raise InputError("the demo needs git on PATH")
    if not options.json:
        terminal.say(_INTRODUCTION)
    scratch = Path(tempfile.mkdtemp(prefix="delegate-verify-demo-"))
    try:
        with _isolated_environment(scratch / "home"):
            for number, scene in enumerate(SCENES, 1):
                story, envelope = _play(scene, _new_repository(scratch / f"shop-{number}"))
                if options.json:
                    terminal.print_json(envelope.to_dict())
                else:
                    _print_scene(f"{number}. {scene.title}", story, envelope)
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


def _print_scene(title: str, story: Story, envelope: Envelope) -> None:
    """Prints one example of the demo: its title, what happened, and the verdict."""
    terminal.say((title, "bold"))
    terminal.table(([(f"{label:<9}", "dim"), text] for label, text in story), indent=3)
    terminal.say()
    print_envelope(envelope, indent=3)
    terminal.say()


@contextmanager
def _isolated_environment(home: Path) -> Iterator[None]:
    """Sets the environment, for a `with` block, so that the demo neither reads nor changes anything of the user's.

    That covers their settings and ledger, their git identity and hooks, and a GIT_DIR that points at their own work.
    """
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
    """Creates the demo's small project in a new git repository, commits it, and returns its folder."""
    folder.mkdir()
    for name, text in PROJECT.items():
        (folder / name).write_text(text)
    git = ["git", "-c", "user.name=demo", "-c", "user.email=demo@example.invalid", "-c", "init.defaultBranch=main"]
    for arguments in (["init"], ["add", "--force", "."], ["commit", "-m", "Add the cart"]):
        done = subprocess.run([*git, *arguments], cwd=folder, capture_output=True, text=True)
        if done.returncode != 0:
            raise InputError(f"git {arguments[0]} failed in {folder}: {done.stderr.strip()}")
    return folder


def _in_words(answer: dict[str, Any]) -> list[str]:
    """Returns a line of plain words for each look-up, ruling, checklist item and rule in a scripted judge's answer."""
    lines = [f"looks up {look['tool']} {look['target']}" for look in answer.get("look", [])]
    lines += [f"{_RULINGS_IN_WORDS[entry['ruling']]}: {entry['what']}" for entry in answer.get("requirements", [])]
    for task in answer.get("tasks", []):
        lines += [f"notes what must be true at the end: {item['what']}" for item in task["checklist"]]
    lines += [f"notes the user's rule: {rule['quote']}" for rule in answer.get("rules", [])]
    return lines


def _play(scene: Scene, folder: Path) -> tuple[Story, Envelope]:
    """Takes a scene's subagent through a real verifier in `folder`. Returns what happened, and the verdict."""
    story: Story = []
    if scene.said:
        story.append(("user", scene.said))
    story.append(("task", scene.goal))
    if scene.contract:
        story.append(("contract", as_text(scene.contract)))
    answers = iter(scene.answers)

    def scripted_model(_: Question) -> str:
        """Stands in for the judge's model: returns the scene's next answer, and adds it to the printed story."""
        answer = next(answers)
        story.extend(("judge", line) for line in _in_words(answer))
        return json.dumps(answer)

    settings = {"judge": "auto" if scene.answers else "off", "drafting": bool(scene.said)}
    verifier = Verifier(settings, host="demo", ask=scripted_model)
    verifier.note_user_message(conversation=folder.name, text=scene.said)
    delegation = verifier.begin(scene.goal, scene.contract, cwd=folder, parent=folder.name)
    delegation.attach(folder, model="scripted")
    tools = Tools(delegation, folder)
    report = _take_turn(scene.turn, tools, story)
    if scene.second_turn:
        request = delegation.review(report)
        if request:
            story.append(("sent back", request))
            report = _take_turn(scene.second_turn, tools, story)
    return story, delegation.finish(report)


def _take_turn(turn: Turn, tools: Tools, story: Story) -> str:
    """Plays one turn of a scripted subagent, adds its calls and its report to the story, and returns the report."""
    tools.steps.clear()
    report = turn(tools)
    story.append(("work", ", ".join(tools.steps)))
    story.append(("report", f'"{report}"'))
    return report
