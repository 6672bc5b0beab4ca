"""Finds a project's own commands for tests, lint, types and format by reading its files. Nothing is run."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from delegate_verify.errors import InputError
from delegate_verify.support.documents import parse_json, read_text

# A plain `format` or `fmt` rewrites files, which a check must never do.
_TASK_NAMES = {
    "tests": ("test", "tests", "test:ci", "test:unit"),
    "lint": ("lint",),
    "types": ("typecheck", "type-check", "check-types", "mypy"),
    "format": ("format:check", "fmt:check", "format-check", "fmt-check", "check-format", "check-fmt"),
}
# A script that rewrites files, never ends, or is the stub that `npm init` writes.
_NO_CHECK = re.compile(r"--fix\b|--write\b|--watch(?:All)?(?![\w=])|no test specified")
# Captures the targets and the recipe of "all test: deps", but not an assignment such as "lint := x".
_MAKE_RULE = re.compile(r"^([\w][\w .-]*+):(?!:?=).*+((?:\n\t.*+)*+)", re.MULTILINE)
# Captures the name and the body of a recipe that needs no argument, such as "test *args:".
_JUST_RECIPE = re.compile(r"^@?([\w-]++)(?: ++(?:\*[\w-]++|[\w-]++=[^\s:]++))*+ *+:(?!=).*+((?:\n[ \t].*+)*+)", re.M)
_PYTHON_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt")
_PYTHON_RUNNERS = {"uv.lock": "uv run ", "poetry.lock": "poetry run ", "pdm.lock": "pdm run "}
_NODE_RUNNERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}


@dataclass(frozen=True)
class Toolchain:
    """The checking commands that one language or task runner offers in a project."""

    name: str
    commands: dict[str, str]
    """The command for each kind of check: tests, lint, types or format."""
    sources: tuple[str, ...] = ()
    """Patterns for the files that it works on. Empty for a task runner, which covers every language."""
    allowed: list[str] = field(default_factory=list)
    """Patterns for `allow_commands`, which let a single test be run again."""
    scripts: dict[str, str] = field(default_factory=dict)
    """What each task runs, by the task's name."""


def find_toolchains(folder: Path) -> Iterator[Toolchain]:
    """Yields the toolchains that the files in a folder show, task runners first."""
    for find in (_find_make, _find_just, _find_python, _find_node, _find_go, _find_rust):
        if toolchain := find(folder):
            yield toolchain


def _text(folder: Path, *names: str) -> str:
    """Returns the joined text of those of the named files that exist."""
    return "\n".join(read_text(folder / name) for name in names if (folder / name).is_file())


def _has(folder: Path, *patterns: str) -> bool:
    """True if any of the globs matches a file in the folder."""
    return any(next(folder.glob(pattern), None) for pattern in patterns)


def _checking_tasks(runner: str, scripts: dict[str, str]) -> dict[str, str]:
    """Returns the command for tests, lint, types and format, by the usual task names, less any that fix or watch."""
    usable = {name for name, script in scripts.items() if not _NO_CHECK.search(script)}
    commands: dict[str, str] = {}
    for kind, names in _TASK_NAMES.items():
        for name in names:
            if name in usable:
                commands.setdefault(kind, f"{runner} {name}")
    return commands


def _find_make(folder: Path) -> Toolchain | None:
    """Returns the checking targets of the folder's Makefile, or None if it has no rules."""
    rules = _MAKE_RULE.findall(_text(folder, "GNUmakefile", "Makefile", "makefile"))
    if not rules:
        return None
    recipes = {target: recipe for targets, recipe in rules for target in targets.split()}
    # In the GNU tradition, the tests are `make check`.
    fallback = {"tests": "make check"} if "check" in recipes else {}
    return Toolchain("make", fallback | _checking_tasks("make", recipes), scripts=recipes)


def _find_just(folder: Path) -> Toolchain | None:
    """Returns the checking recipes of the folder's justfile, or None if it has no recipes."""
    recipes = dict(_JUST_RECIPE.findall(_text(folder, "justfile", "Justfile", ".justfile")))
    if not recipes:
        return None
    return Toolchain("just", _checking_tasks("just", recipes), scripts=recipes)


def _find_python(folder: Path) -> Toolchain | None:
    """Returns the test, lint, type and format commands of a Python project, or None if the folder is not one."""
    project = _PythonProject(folder)
    if not project.has_tests and not _has(folder, *_PYTHON_FILES, "pytest.ini"):
        return None
    tests = project.test_command()
    found = {
        "tests": tests,
        "lint": project.lint_command(),
        "types": project.types_command(),
        "format": project.format_command(),
    }
    pytest = project.program("pytest")
    allowed = [f"{pytest} *", f"{tests} *"] if tests.startswith(pytest) else []
    return Toolchain("python", {kind: command for kind, command in found.items() if command}, ("*.py",), allowed)


class _PythonProject:
    """Works out which Python tools a folder uses, and how to start them. A command is "" where it has no such tool."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._settings = _text(folder, *_PYTHON_FILES, ".pre-commit-config.yaml")
        self.has_tests = _has(folder, "test_*.py", "test/**/test_*.py", "tests/**/test_*.py")

    def program(self, name: str) -> str:
        """Returns the words that start a tool: through the project's package manager, from its .venv, or bare."""
        for lock_file, prefix in _PYTHON_RUNNERS.items():
            if _has(self._folder, lock_file):
                return prefix + name
        return f".venv/bin/{name}" if _has(self._folder, f".venv/bin/{name}") else name

    def _uses(self, name: str, *own_files: str) -> bool:
        """True if the project's settings name the tool, or one of the tool's own configuration files exists."""
        return bool(re.search(rf"\b{name}\b", self._settings)) or _has(self._folder, *own_files)

    def test_command(self) -> str:
        """Returns the command that runs the tests with pytest, Django or unittest."""
        pytest, python = f"{self.program('pytest')} -q", self.program("python3")
        if self._uses("pytest", "pytest.ini", "conftest.py", "tests/conftest.py"):
            return pytest
        if _has(self._folder, "manage.py"):
            return f"{python} manage.py test"
        if not self.has_tests:
            return ""
        if not _uses_unittest(self._folder):
            return pytest
        for name in ("tests", "test"):
            # By itself, unittest does not look inside a folder that is no package.
            if _has(self._folder, name) and not _has(self._folder, f"{name}/__init__.py"):
                return f"{python} -m unittest discover -s {name}"
        return f"{python} -m unittest"

    def lint_command(self) -> str:
        """Returns the command that lints with ruff or else flake8, or "" if the project uses neither."""
        if self._uses("ruff", "ruff.toml", ".ruff.toml"):
            return f"{self.program('ruff')} check ."
        return self.program("flake8") if self._uses("flake8", ".flake8") else ""

    def types_command(self) -> str:
        """Returns the mypy command, with no path if its settings name the files, or "" if mypy is not used."""
        if not self._uses("mypy", "mypy.ini", ".mypy.ini"):
            return ""
        if re.search(r"^(?:files|packages) *=", _text(self._folder, "pyproject.toml", "mypy.ini"), re.MULTILINE):
            return self.program("mypy")
        return f"{self.program('mypy')} ."

    def format_command(self) -> str:
        """Returns the command with which black or ruff checks the format and rewrites nothing."""
        if self._uses("black"):
            return f"{self.program('black')} --check ."
        if self._uses("ruff[.-]format") or "[format]" in _text(self._folder, "ruff.toml", ".ruff.toml"):
            return f"{self.program('ruff')} format --check ."
        return ""


def _uses_unittest(folder: Path) -> bool:
    """True if a sample test file uses `TestCase`, in which case unittest is proposed as the runner, not pytest."""
    for pattern in ("test_*.py", "test*/**/test_*.py"):
        with suppress(StopIteration, InputError):
            return "TestCase" in read_text(next(folder.glob(pattern)))
    return False


def _find_node(folder: Path) -> Toolchain | None:
    """Returns the checking scripts in package.json, run by the package manager whose lock file is there."""
    text = _text(folder, "package.json")
    if not text:
        return None
    try:
        package = parse_json(text)
    except InputError as error:
        raise InputError(f"{folder / 'package.json'} is {error}") from None
    scripts = package.get("scripts") if isinstance(package, dict) else None
    bodies = {name: str(body) for name, body in scripts.items()} if isinstance(scripts, dict) else {}
    runner = next((name for lock, name in _NODE_RUNNERS.items() if _has(folder, lock)), "npm")
    commands = _checking_tasks(f"{runner} run", bodies)
    # `bun test` is bun's own runner, and not the script.
    if commands.get("tests") == f"{runner} run test" and runner != "bun":
        commands["tests"] = f"{runner} test"
    for name in ("format", "fmt"):
        if "--check" in bodies.get(name, ""):
            commands.setdefault("format", f"{runner} run {name}")
    sources = ("*.[jt]s", "*.[jt]sx", "*.[cm][jt]s", "*.vue", "*.svelte", "package.json")
    return Toolchain("node", commands, sources, scripts=bodies)


def _find_go(folder: Path) -> Toolchain | None:
    """Returns the usual checking commands of a Go module, or None if the folder is not one."""
    if not _has(folder, "go.mod"):
        return None
    lint = "golangci-lint run" if _has(folder, ".golangci.*") else "go vet ./..."
    # gofmt exits 0 even when it lists a file.
    commands = {"tests": "go test ./...", "lint": lint, "format": 'test -z "$(gofmt -l .)"'}
    return Toolchain("go", commands, ("*.go", "go.mod"), ["go test *"])


def _find_rust(folder: Path) -> Toolchain | None:
    """Returns the usual checking commands of a Rust crate, or None if the folder is not one."""
    if not _has(folder, "Cargo.toml"):
        return None
    commands = {"tests": "cargo test", "lint": "cargo clippy", "format": "cargo fmt --check"}
    return Toolchain("rust", commands, ("*.rs", "Cargo.toml"), ["cargo test *"])
