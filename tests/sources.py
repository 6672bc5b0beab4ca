"""The project as a user gets it: from a git repository outside this checkout."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
RELEASED = "22d8f66"


def output_of(*command, **options):
    done = subprocess.run([*map(str, command)], stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def commit_all(repository):
    output_of("git", "add", "--all", cwd=repository)
    output_of("git", "commit", "--quiet", "--message", "A version", cwd=repository)


def published(folder):
    """A repository of the working tree, with its uncommitted changes."""
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".*", "node_modules", "__pycache__", "tests", "dist"))
    shutil.copy(ROOT / ".gitignore", folder)
    output_of("git", "init", "--quiet", folder)
    commit_all(folder)
    return folder


def released(folder):
    """The source of the first release."""
    archive = subprocess.run(["git", "archive", RELEASED], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("this checkout lacks the history")
    folder.mkdir()
    subprocess.run(["tar", "-xf", "-"], input=archive.stdout, cwd=folder, check=True)
    return folder
