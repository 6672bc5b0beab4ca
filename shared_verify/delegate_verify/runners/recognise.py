"""Which job a command was meant to do: a known runner, a task named for it, or a script that may turn out to be one."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Literal

from delegate_verify.runners.model import Runner, ToolKind
from delegate_verify.runners.registry import known_runners
from delegate_verify.shell import SimpleCommand
from delegate_verify.shell.read_only import only_reads
from delegate_verify.shell.words import is_literal, names, split_arguments
from delegate_verify.shell.wrappers import PYTHON, SHELLS, program_name

TASK_FILTERS = names("-k -t -run --grep --filter --deselect --testNamePattern --testPathIgnorePatterns")
_NO_RUN = names("--version --help -h --dry-run")
_INTERPRETERS = SHELLS | names("node ruby php perl tsx ts-node lua Rscript")
_TASK_RUNNERS = names(
    "make gmake just task mise rake npm pnpm yarn bun composer tox nox hatch pdm poe invoke inv turbo nx lerna pixi "
    "deno rails ninja"
)
_TASK_VALUED = names(
    "-C -f --file --directory --dir --prefix --cwd -w --workspace --filter -F -e -s --session -t --target"
)
_NOT_TASKS = names(
    "install i ci add remove rm uninstall update upgrade init create new view info show list ls why outdated audit "
    "config link pack publish require use trust which tasks help generate g search explain"
)
# These show text that was made elsewhere, or take `test` and `build` as mere names.
_NEVER_RUNNERS = names(
    "git gh glab curl wget docker podman kubectl journalctl awk sed xargs find tee sort bat zcat tar unzip pip pip3 uv "
    "poetry pipenv apt apt-get brew gem conda mkdir rmdir rm cp mv touch chmod ln tree man kill pkill source . open "
    "code vim nano du zip rsync scp sqlite3 psql mysql createdb dropdb patch go cargo dotnet tmux screen"
)
_KIND_WORDS: dict[ToolKind, frozenset[str]] = {
    "types": names("typecheck typechecks types type typing tsc mypy pyright"),
    "lint": names("lint lints linter linting eslint ruff flake8 pylint clippy vet rubocop style"),
    "tests": names(
        "test tests spec specs unit unittest unittests e2e integration pytest jest vitest rspec phpunit coverage "
        "cov runtests testing selftest smoke"
    ),
    "build": names("build compile bundle dist"),
}
_ANY_KIND_WORDS = names("check checks ci verify validate qa precommit preflight")
_CHORE_WORDS = names("clean setup install gen generate seed prepare list create server deps data")
_TEST_FILE = re.compile(r"(?:test(?:[_-].*|s)?|.*[_.-](?:test|spec)s?|.*Tests?)\.(?:py|[cm]?[jt]s|rb|php|lua)")
_SOURCE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".php")
_RUNS_PROGRAMS = names("go cargo dotnet docker docker-compose swift")
_HAVE_TEST_COMMAND = names(
    "artisan bazel bazelisk buck2 cabal dart dune flutter forge julia lein meson mix ng pants sbt stack swift zig"
)
_UNKNOWN_RUNNERS = names("pest ava jasmine karma behave cucumber prove busted trial ward robot ginkgo doctest cypress")


@dataclass(frozen=True, slots=True, eq=False)
class Job:
    command: SimpleCommand
    role: Literal["runner", "task", "test file", "script"]
    kinds: tuple[ToolKind, ...] = ()
    """What its name promises."""
    runners: tuple[Runner, ...] = ()
    catch_all: bool = False
    """Its name, such as `check`, promises some checking but not which."""


def recognise(command: SimpleCommand) -> Job | None:
    argv = _without_interpreter(command.argv)
    if argv[0] in SHELLS and "-n" in argv:
        return None
    if not _NO_RUN.isdisjoint(argv) or (only_reads(command) and argv[0] not in _by_program()):
        return None
    known = _by_program().get(argv[0], ())
    candidates = [runner for runner, words in known if not words or _selects(words, argv[1:])]
    if candidates:
        chosen = {runner.kind: runner for runner in reversed(candidates) if not has_any(argv, runner.unless)}
        runners = tuple(chosen[kind] for kind in sorted(chosen))
        return Job(command, "runner", tuple(sorted(chosen)), runners) if chosen else None
    return _task(command, argv) if argv[0] in _TASK_RUNNERS else _other_program(command, argv)


def _other_program(command: SimpleCommand, argv: tuple[str, ...]) -> Job | None:
    name = argv[0]
    if name in _RUNS_PROGRAMS and {"run", "up"} & set(argv[1:3]):
        return Job(command, "script")
    if name in _UNKNOWN_RUNNERS or (name in _HAVE_TEST_COMMAND and "test" in argv[1:3]):
        return Job(command, "task", ("tests",))
    if name in _NEVER_RUNNERS or (name in _by_program() and name not in _INTERPRETERS):
        return None
    if _TEST_FILE.fullmatch(name):
        return Job(command, "test file", ("tests",))
    if name.endswith(_SOURCE_SUFFIXES) and not name.startswith(("runtests", "run-tests", "run_tests", "setup.")):
        return Job(command, "script")
    # `/tmp/app-test serve` is a scratch build of a program, where `./unit_tests` is a suite.
    is_program = "." not in name and not name.isalpha() and any(not word.startswith("-") for word in argv[1:])
    if is_program or not is_literal(name):
        return Job(command, "script")
    dispatches = name in ("run", "dev", "do", "x") or name.endswith((".sh", "setup.py"))
    return _named(command, [name, *argv[1:2]] if dispatches and argv[1:2] and argv[1].isalpha() else [name], "script")


def has_any(argv: Sequence[str], options: Collection[str]) -> bool:
    """An option counts with `=VALUE` too, and may be two words, as `-x test` is."""
    if len(argv) == 1 or not options:
        return False
    text = f" {' '.join(word for word in argv[1:] if ' ' not in word)} "
    return any(
        f" {option} " in text or (f" {option}=" in text and f" {option}=false" not in text) for option in options
    )


@cache
def _by_program() -> dict[str, list[tuple[Runner, list[str]]]]:
    index: dict[str, list[tuple[Runner, list[str]]]] = {}
    for runner in known_runners():
        for program, *words in filter(None, map(str.split, runner.commands)):
            index.setdefault(program, []).append((runner, words))
    return index


def _selects(wanted: list[str], words: Sequence[str]) -> bool:
    """Subcommands come first and in order. An option, or a `*suffix`, may stand anywhere."""
    operands = [word for before, word in pairwise(["", *words]) if word[:1] not in "-+" and before not in ("-C", "-x")]
    subcommands = [word for word in wanted if word[0] not in "-*"]
    return (
        operands[: len(subcommands)] == subcommands
        and all(word in words for word in wanted if word[0] == "-")
        and all(any(found.endswith(word[1:]) for found in operands) for word in wanted if word[0] == "*")
    )


def _without_interpreter(argv: tuple[str, ...]) -> tuple[str, ...]:
    """`python manage.py test` is `manage.py test`."""
    if not (argv[0] in _INTERPRETERS or PYTHON.fullmatch(argv[0])):
        return argv
    arguments = split_arguments(argv[1:], ("-W", "-X", "-I", "-r", "-d", "--require", "--import"), in_order=True)
    if not arguments.operands or arguments.has("-c", "-e", "--eval", "-p", "--test", "-l", "-n", "--check"):
        return argv
    return (program_name(arguments.operands[0]), *arguments.operands[1:])


def _task(command: SimpleCommand, argv: tuple[str, ...]) -> Job | None:
    name = argv[0]
    is_make = name in ("make", "gmake")
    valued = _TASK_VALUED - {"-e", "-s", "-t", "-w"} if is_make or name in ("npm", "pnpm", "yarn") else _TASK_VALUED
    arguments = split_arguments(argv[1:], valued | {"-w"} if name == "npm" else valued)
    tasks = [word for word in arguments.operands[: arguments.before_dashes] if "=" not in word and not word.isdigit()]
    if arguments.has("--list", "-l", "-T", "-v" if name != "tox" else "") or (is_make and arguments.has("-n")):
        return None
    if name in ("tox", "nox"):
        sessions = (arguments.value("-e", "-s", "--session") or "").split(",")
        job = _named(command, sessions, "task")
        return job if job.kinds else Job(command, "task", ("tests",))
    if is_make and tasks in ([], ["all"], ["clean", "all"]):
        return Job(command, "task", ("build",))
    if name in ("npm", "pnpm", "yarn", "bun", "composer", "mise") and (not tasks or tasks[0] in _NOT_TASKS):
        return None
    if tasks[:1] == ["workspace"]:
        tasks = tasks[2:]
    tasks = [task for task in tasks if task not in ("run", "run-script", "task", "r")]
    takes_several = is_make or name in ("just", "task", "rake", "turbo") or ":::" in tasks
    return _named(command, ["test"] if tasks == ["t"] else tasks if takes_several else tasks[:1], "task")


def _named(command: SimpleCommand, tasks: Sequence[str], otherwise: Literal["task", "script"]) -> Job:
    kinds: list[ToolKind] = []
    catch_all = False
    for task in tasks:
        words = re.findall(r"[a-z0-9]++", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", task).lower())
        if not _CHORE_WORDS.isdisjoint(words):
            continue
        # The first word that names a job counts: `build-tests` builds them, and `lint:test` lints them.
        named = [kind for word in words for kind, known in _KIND_WORDS.items() if word in known]
        kinds += named if "and" in words else ["types"] if "types" in named else named[:1]
        catch_all |= not named and not _ANY_KIND_WORDS.isdisjoint(words)
    is_task = otherwise == "task" or bool(kinds)
    return Job(command, "task" if is_task else "script", tuple(dict.fromkeys(kinds)), catch_all=catch_all and is_task)
