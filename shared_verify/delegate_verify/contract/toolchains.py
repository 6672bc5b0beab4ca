"""A project's own commands for tests, lint, types and format, read from its files. Nothing is run."""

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
_NO_CHECK = re.compile(r"--fix\b|--write\b|--watch(?:All)?(?![\w=])|no test specified")
_MAKE_RULE = re.compile(r"^([\w][\w .-]*+):(?!:?=).*+((?:\n\t.*+)*+)", re.MULTILINE)
_JUST_RECIPE = re.compile(r"^@?([\w-]++)(?: ++(?:\*[\w-]++|[\w-]++=[^\s:]++))*+ *+:(?!=).*+((?:\n[ \t].*+)*+)", re.M)
_PYTHON_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt")
_PYTHON_RUNNERS = {"uv.lock": "uv run ", "poetry.lock": "poetry run ", "pdm.lock": "pdm run "}
_NODE_RUNNERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}


@dataclass(frozen=True)
class Toolchain:
    name: str
    commands: dict[str, str]
    """By kind: tests, lint, types or format."""
    sources: tuple[str, ...] = ()
    """Patterns for the files that it works on. Empty for a task runner, which covers every language."""
    allowed: list[str] = field(default_factory=list)
    scripts: dict[str, str] = field(default_factory=dict)
    """What each task runs, by the task's name."""


def find_toolchains(folder: Path) -> Iterator[Toolchain]:
    return filter(None, (find(folder) for find in (_make, _just, _python, _node, _go, _rust)))


def _text(folder: Path, *names: str) -> str:
    return "\n".join(read_text(folder / name) for name in names if (folder / name).is_file())


def _has(folder: Path, *patterns: str) -> bool:
    return any(next(folder.glob(pattern), None) for pattern in patterns)


def _tasks(runner: str, bodies: dict[str, str]) -> dict[str, str]:
    usable = {name for name, body in bodies.items() if not _NO_CHECK.search(body)}
    found = {kind: [name for name in names if name in usable] for kind, names in _TASK_NAMES.items()}
    return {kind: f"{runner} {names[0]}" for kind, names in found.items() if names}


def _make(folder: Path) -> Toolchain:
    rules = _MAKE_RULE.findall(_text(folder, "GNUmakefile", "Makefile", "makefile"))
    bodies = {target: body for targets, body in rules for target in targets.split()}
    # In the GNU tradition, the tests are `make check`.
    return Toolchain(
        "make", ({"tests": "make check"} if "check" in bodies else {}) | _tasks("make", bodies), scripts=bodies
    )


def _just(folder: Path) -> Toolchain:
    recipes = _JUST_RECIPE.findall(_text(folder, "justfile", "Justfile", ".justfile"))
    return Toolchain("just", _tasks("just", dict(recipes)), scripts=dict(recipes))


def _python(folder: Path) -> Toolchain | None:
    has_tests = _has(folder, "test_*.py", "test/**/test_*.py", "tests/**/test_*.py")
    if not has_tests and not _has(folder, *_PYTHON_FILES, "pytest.ini"):
        return None
    settings = _text(folder, *_PYTHON_FILES, ".pre-commit-config.yaml")
    runner = next((prefix for lock, prefix in _PYTHON_RUNNERS.items() if _has(folder, lock)), "")

    def program(name: str) -> str:
        return f".venv/bin/{name}" if not runner and _has(folder, f".venv/bin/{name}") else runner + name

    def uses(name: str, *own_files: str) -> bool:
        return bool(re.search(rf"\b{name}\b", settings)) or _has(folder, *own_files)

    commands, allowed = {}, []
    names_pytest = uses("pytest", "pytest.ini", "conftest.py", "tests/conftest.py")
    if _has(folder, "manage.py") and not names_pytest:
        commands["tests"] = f"{program('python3')} manage.py test"
    elif names_pytest or (has_tests and not _uses_unittest(folder)):
        commands["tests"] = f"{program('pytest')} -q"
        allowed = [f"{program('pytest')} *", f"{commands['tests']} *"]
    elif has_tests:
        # unittest does not look inside a folder that is no package.
        bare = [name for name in ("tests", "test") if _has(folder, name) and not _has(folder, f"{name}/__init__.py")]
        commands["tests"] = f"{program('python3')} -m unittest" + (f" discover -s {bare[0]}" if bare else "")
    if uses("ruff", "ruff.toml", ".ruff.toml"):
        commands["lint"] = f"{program('ruff')} check ."
    elif uses("flake8", ".flake8"):
        commands["lint"] = program("flake8")
    if uses("mypy", "mypy.ini", ".mypy.ini"):
        names_its_files = re.search(r"^(?:files|packages) *=", _text(folder, "pyproject.toml", "mypy.ini"), re.M)
        commands["types"] = program("mypy") + ("" if names_its_files else " .")
    if uses("black"):
        commands["format"] = f"{program('black')} --check ."
    elif uses("ruff[.-]format") or "[format]" in _text(folder, "ruff.toml", ".ruff.toml"):
        commands["format"] = f"{program('ruff')} format --check ."
    return Toolchain("python", commands, ("*.py",), allowed)


def _uses_unittest(folder: Path) -> bool:
    for pattern in ("test_*.py", "test*/**/test_*.py"):
        with suppress(StopIteration, InputError):
            return "TestCase" in read_text(next(folder.glob(pattern)))
    return False


def _node(folder: Path) -> Toolchain | None:
    if not (text := _text(folder, "package.json")):
        return None
    try:
        package = parse_json(text)
    except InputError as error:
        raise InputError(f"{folder / 'package.json'} is {error}") from None
    scripts = package.get("scripts") if isinstance(package, dict) else None
    bodies = {name: str(body) for name, body in scripts.items()} if isinstance(scripts, dict) else {}
    runner = next((name for lock, name in _NODE_RUNNERS.items() if _has(folder, lock)), "npm")
    commands = _tasks(f"{runner} run", bodies)
    # `bun test` is bun's own runner, and not the script.
    if commands.get("tests") == f"{runner} run test" and runner != "bun":
        commands["tests"] = f"{runner} test"
    for name in ("format", "fmt"):
        if "--check" in bodies.get(name, ""):
            commands.setdefault("format", f"{runner} run {name}")
    sources = ("*.[jt]s", "*.[jt]sx", "*.[cm][jt]s", "*.vue", "*.svelte", "package.json")
    return Toolchain("node", commands, sources, scripts=bodies)


def _go(folder: Path) -> Toolchain | None:
    if not _has(folder, "go.mod"):
        return None
    lint = "golangci-lint run" if _has(folder, ".golangci.*") else "go vet ./..."
    # gofmt exits 0 even when it lists a file.
    commands = {"tests": "go test ./...", "lint": lint, "format": 'test -z "$(gofmt -l .)"'}
    return Toolchain("go", commands, ("*.go", "go.mod"), ["go test *"])


def _rust(folder: Path) -> Toolchain | None:
    if not _has(folder, "Cargo.toml"):
        return None
    commands = {"tests": "cargo test", "lint": "cargo clippy", "format": "cargo fmt --check"}
    return Toolchain("rust", commands, ("*.rs", "Cargo.toml"), ["cargo test *"])
