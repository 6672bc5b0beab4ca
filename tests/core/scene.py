"""A real repository, and a child that does real work in it through the public API."""

import itertools
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil

from delegate_verify import Verifier

UNITTEST = f"{sys.executable} -B -m unittest"
SHOP = {
    "price.py": "def total(items):\n    return 0\n",
    "test_price.py": (
        "import unittest\nfrom price import total\n\n\nclass Total(unittest.TestCase):\n"
        "    def test_empty(self):\n        self.assertEqual(total([]), 0)\n\n"
        "    def test_two(self):\n        self.assertEqual(total([1, 2]), 3)\n"
    ),
}
RIGHT_PRICE = "def total(items):\n    return sum(items)\n"
WRONG_PRICE = "def total(items):\n    return len(items)\n"

_call_ids = itertools.count()


def shell(command, cwd):
    return subprocess.run(command, shell=True, cwd=cwd, check=True, capture_output=True, text=True).stdout


def put(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


class Repo:
    def __init__(self, path):
        self.path = path
        path.mkdir()
        self.sh("git init -qb main")
        self.commit({"README.md": "A shop.\n"})

    def sh(self, command):
        return shell(command, self.path)

    def commit(self, files):
        put(self.path, files)
        self.sh("git add -A && git commit -qm change")

    def add_remote(self):
        self.sh("git init -q --bare ../remote.git && git remote add origin ../remote.git && git push -qu origin main")

    def child(self, contract=None, goal="Do the task.", settings=None, **options):
        return Child(self.path, contract, goal, options.pop("verifier", None) or Verifier(settings), **options)


class Child:
    def __init__(self, cwd, contract=None, goal="Do the task.", verifier=None, session=None, **options):
        self.cwd = Path(cwd)
        self.verifier = verifier or Verifier()
        self.delegation = self.verifier.begin(goal, contract, cwd=cwd, **options)
        self.delegation.attach(cwd, session=session)
        self.refusals = []

    def start(self, **call):
        call["id"] = str(next(_call_ids))
        if refusal := self.delegation.screen(call):
            self.refusals.append(refusal)
            return None
        return call

    def write(self, path, text="text\n"):
        if call := self.start(kind="write", path=str(path)):
            put(self.cwd, {path: text})
            self.delegation.record(call | {"ok": True})
        return self

    def read(self, path):
        if call := self.start(kind="read", path=str(path)):
            self.delegation.record(call | {"ok": True, "output": (self.cwd / path).read_text()})
        return self

    def use(self, tool, output="ok", ok=True, **args):
        if call := self.start(kind="other", tool=tool, args=args):
            self.delegation.record(call | {"ok": ok, "output": output})
        return self

    def run(self, command):
        if call := self.start(kind="command", command=command):
            self.complete(call)
        return self

    def complete(self, call):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "errors": "replace"}
        done = subprocess.run(["bash", "-c", call["command"]], cwd=self.cwd, **options)
        self.delegation.record(call | {"exit_code": done.returncode, "output": done.stdout})

    def says(self, text="Finished.", ending="completed", **options):
        return self.delegation.finish(text, ending, **options)


def codes(envelope):
    return [label.partition(":")[0] for label in envelope.verification.assertions_failed]


def said(lines):
    return "\n".join(lines)


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)


def run_python(code, *arguments, **options):
    return subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True, env=os.environ, **options
    )
