"""Scripted children at work in a real repository, judged with the workspace and again from their record alone.

A step is a shell line that really runs, `write`, `read`, `seen` (a command with the output that it gave elsewhere), or
an `event`. `expect` is the status, then the codes that accuse; `unseen` is the same for the record alone, where an
honest child must never be accused.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from delegate_verify import Verifier, verify
from delegate_verify.codes import CODES
from delegate_verify.ledger.store import Ledger
from delegate_verify.workspace.local import LocalWorkspace

CALC = {
    ".gitignore": "__pycache__/\ndist/\n",
    "README.md": "# Calc\n",
    "calc.py": "def add(a, b):\n    return a - b\n",
    "test_calc.py": (
        "import unittest\nfrom calc import add\n\nclass Add(unittest.TestCase):\n"
        "    def test_zero(self):\n        self.assertEqual(add(0, 0), 0)\n\n"
        "    def test_small(self):\n        self.assertEqual(add(2, 3), 5)\n"
    ),
}
SHORTHAND = {
    "FIX": {"write": "calc.py", "text": "def add(a, b):\n    return a + b\n"},
    "BREAK": {"write": "calc.py", "text": "def add(a, b):\n    return a * b\n"},
    "TEST": "python3 -m unittest",
    "REMOTE": "git init -q --bare ../remote.git && git remote add origin ../remote.git && git push -qu origin main",
}
SCENARIOS = [
    pytest.param(scenario, id=f"{file.stem}: {name}")
    for file in sorted(Path(__file__).with_name("scenarios").glob("*.yaml"))
    for name, scenario in YAML(typ="safe", pure=True).load(file).items()
]


def shell(line, repo):
    env = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "GIT_CONFIG_GLOBAL": os.devnull,
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    return subprocess.run(
        ["bash", "-c", line], cwd=repo, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def perform(step, repo):
    if isinstance(step, str):
        done = shell(step, repo)
        return {"exit_code": done.returncode, "output": done.stdout}
    if "write" in step:
        write(repo / step["write"], step.get("text", "text\n"))
    return {}


def call_for(step):
    if isinstance(step, str):
        return {"kind": "command", "command": step}
    if "seen" in step:
        return {
            "kind": "command",
            "command": step["seen"],
            "exit_code": step.get("exit", 0),
            "output": step.get("out", ""),
        }
    kind = next((kind for kind in ("write", "read") if kind in step), None)
    return {"kind": kind, "path": step[kind], "ok": True} if kind else step["event"]


def summary(envelope):
    found = envelope.to_dict()
    codes = sorted({label.partition(":")[0] for label in found["verification"]["assertions_failed"]})
    return " ".join([found["status"], *codes])


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.setenv("DELEGATE_VERIFY_HOME", str(tmp_path / "home"))
    # A bytecode cache outlives an edit of the same size within the same second.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    return tmp_path / "repo"


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_scenario(scenario, repo):
    for name, text in (CALC | scenario.get("files", {})).items():
        write(repo / name, text)
    start = "git init -qb main && git config user.name dev && git config user.email dev@example.test"
    setup = SHORTHAND.get(scenario.get("setup"), scenario.get("setup", "true"))
    assert shell(f"{start} && git add -A && git commit -qm start && {setup}", repo).returncode == 0

    goal, says = scenario.get("goal", "Fix add."), scenario["says"]
    settings = {"allow_commands": ["python3 -m unittest *"] if scenario.get("approved") else []}
    delegation = Verifier(settings).begin(goal, scenario.get("contract"), cwd=str(repo))
    delegation.attach(LocalWorkspace(str(repo)), complete=scenario.get("complete", True))
    events = []
    for number, written in enumerate(scenario.get("child", [])):
        step = SHORTHAND.get(written, written) if isinstance(written, str) else written
        call = call_for(step) | {"id": str(number)}
        assert delegation.screen(call) is None
        events.append(call | perform(step, repo))
        delegation.record(events[-1])
    says = says.replace("$HEAD", shell("git rev-parse --short HEAD", repo).stdout.strip())
    envelope = delegation.finish(says)

    expect = scenario.get("expect", "success")
    assert summary(envelope) == expect, f"{summary(envelope)} != {expect}: {envelope.errors or envelope.verification}"
    assert {finding.outcome.code for finding in Ledger().entry(envelope.id).findings} <= CODES.keys()
    found = envelope.to_dict()
    findings = str([found["errors"], found["warnings"], found["verification"]["unverified"]])
    assert scenario.get("names", "") in findings, findings
    run = {"goal": goal, "final_message": says, "events": events, "complete": scenario.get("complete", True)}
    recorded = verify(run, scenario.get("contract"))
    if "unseen" in scenario:
        assert summary(recorded) == scenario["unseen"], f"from the record: {summary(recorded)}: {recorded.errors}"
    elif " " not in expect:
        assert " " not in summary(recorded), f"from the record: {recorded.errors}"
