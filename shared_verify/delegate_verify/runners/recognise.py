"""Recognises what a command is meant to do: call a known runner, start a named task, or run some other script."""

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
from delegate_verify.shell.words import Arguments, is_literal, split_arguments, word_set
from delegate_verify.shell.wrappers import PYTHON, SHELLS, program_name

TASK_FILTERS = word_set("-k -t -run --grep --filter --deselect --testNamePattern --testPathIgnorePatterns")
_NO_RUN = word_set("--version --help -h --dry-run")
_INTERPRETERS = SHELLS | word_set("node ruby php perl tsx ts-node lua Rscript")
_TASK_RUNNERS = word_set(
    "make gmake just task mise rake npm pnpm yarn bun composer tox nox hatch pdm poe invoke inv turbo nx lerna pixi "
    "deno rails ninja"
)
# The options of task runners that take a value.
_TASK_VALUED = word_set(
    "-C -f --file --directory --dir --prefix --cwd -w --workspace --filter -F -e -s --session -t --target"
)
# A package manager's own subcommands, which are no tasks of the project's.
_NOT_TASKS = word_set(
    "install i ci add remove rm uninstall update upgrade init create new view info show list ls why outdated audit "
    "config link pack publish require use trust which tasks help generate g search explain"
)
# These show text that was made elsewhere, or take `test` and `build` as mere names.
_NEVER_RUNNERS = word_set(
    "git gh glab curl wget docker podman kubectl journalctl awk sed xargs find tee sort bat zcat tar unzip pip pip3 uv "
    "poetry pipenv apt apt-get brew gem conda mkdir rmdir rm cp mv touch chmod ln tree man kill pkill source . open "
    "code vim nano du zip rsync scp sqlite3 psql mysql createdb dropdb patch go cargo dotnet tmux screen"
)
_KIND_WORDS: dict[ToolKind, frozenset[str]] = {
    "types": word_set("typecheck typechecks types type typing tsc mypy pyright"),
    "lint": word_set("lint lints linter linting eslint ruff flake8 pylint clippy vet rubocop style"),
    "tests": word_set(
        "test tests spec specs unit unittest unittests e2e integration pytest jest vitest rspec phpunit coverage "
        "cov runtests testing selftest smoke"
    ),
    "build": word_set("build compile bundle dist"),
}
# A task with such a word in its name checks something, and one with a chore word does not.
_ANY_KIND_WORDS = word_set("check checks ci verify validate qa precommit preflight")
_CHORE_WORDS = word_set("clean setup install gen generate seed prepare list create server deps data")
# Matches `test_cart.py`, `tests.py`, `cart.spec.ts` or `CartTest.php`.
_TEST_FILE = re.compile(r"(?:test(?:[_-].*|s)?|.*[_.-](?:test|spec)s?|.*Tests?)\.(?:py|[cm]?[jt]s|rb|php|lua)")
_SOURCE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".php")
_RUNS_PROGRAMS = word_set("go cargo dotnet docker docker-compose swift")
_HAVE_TEST_COMMAND = word_set(
    "artisan bazel bazelisk buck2 cabal dart dune flutter forge julia lein meson mix ng pants sbt stack swift zig"
)
_UNKNOWN_RUNNERS = word_set(
    "pest ava jasmine karma behave cucumber prove busted trial ward robot ginkgo doctest cypress"
)


@dataclass(frozen=True, slots=True, eq=False)
class Job:
    """A command that runs, or may run, tests, a linter, a type checker or a build."""

    command: SimpleCommand
    role: Literal["runner", "task", "test file", "script"]
    """A known tool such as `pytest`, a task such as `make test`, a test file run directly, or any other program."""
    kinds: tuple[ToolKind, ...] = ()
    """The kinds of work that its name promises."""
    runners: tuple[Runner, ...] = ()
    catch_all: bool = False
    """Its name, such as `check`, promises some checking but not which."""


def recognise(command: SimpleCommand) -> Job | None:
    """Returns the job that a command does, or None if it cannot be a run of tests, a checker or a build."""
    argv = _without_interpreter(command.argv)
    program = argv[0]
    if program in SHELLS and "-n" in argv:
        return None  # It only checks the syntax.
    if not _NO_RUN.isdisjoint(argv):
        return None
    known = _by_program().get(program, [])
    if not known and only_reads(command):
        return None
    candidates = [runner for runner, required in known if _has_required_words(required, argv[1:])]
    if candidates:
        return _runner_job(command, argv, candidates)
    if program in _TASK_RUNNERS:
        return _task_job(command, argv)
    return _other_job(command, argv)


def _runner_job(command: SimpleCommand, argv: tuple[str, ...], candidates: list[Runner]) -> Job | None:
    """Returns a job with the first candidate runner of each kind, or None if options such as `--list` rule out all."""
    by_kind: dict[ToolKind, Runner] = {}
    for runner in candidates:
        if not has_option(argv, runner.unless):
            by_kind.setdefault(runner.kind, runner)
    if not by_kind:
        return None
    kinds = tuple(sorted(by_kind))
    return Job(command, "runner", kinds, tuple(by_kind[kind] for kind in kinds))


def _other_job(command: SimpleCommand, argv: tuple[str, ...]) -> Job | None:
    """Returns the job of a program that is neither a known runner nor a task runner, judged by the program's name."""
    name, *words = argv
    if name in _RUNS_PROGRAMS and {"run", "up"} & set(words[:2]):
        return Job(command, "script")
    is_test_subcommand = name in _HAVE_TEST_COMMAND and "test" in words[:2]
    if is_test_subcommand or name in _UNKNOWN_RUNNERS:
        return Job(command, "task", ("tests",))
    is_runner_doing_something_else = name in _by_program() and name not in _INTERPRETERS
    if is_runner_doing_something_else or name in _NEVER_RUNNERS:
        return None
    if _TEST_FILE.fullmatch(name):
        return Job(command, "test file", ("tests",))
    if _name_promises_nothing(name, words):
        return Job(command, "script")
    task_names = [name]
    takes_a_task = name in ("run", "dev", "do", "x") or name.endswith((".sh", "setup.py"))  # As in `./run test`.
    if takes_a_task:
        task_names += [word for word in words[:1] if word.isalpha()]
    job = _job_from_task_names(command, task_names)
    return job if job.kinds else Job(command, "script")


def _name_promises_nothing(name: str, words: list[str]) -> bool:
    """True if a word such as `test` or `build` in this program's name would not show what the program does."""
    if not is_literal(name):
        return True
    if name.endswith(_SOURCE_SUFFIXES):
        return not name.startswith(("runtests", "run-tests", "run_tests", "setup."))
    if "." in name or name.isalpha():
        return False
    # `/tmp/app-test serve` is a scratch build of a program, where `./unit_tests` is a suite.
    return any(not word.startswith("-") for word in words)


def has_option(argv: Sequence[str], options: Collection[str]) -> bool:
    """True if the command has one of the options, bare or with `=VALUE`. An option may be two words: `-x test`."""
    text = f" {' '.join(word for word in argv[1:] if ' ' not in word)} "
    for option in options:
        if f" {option} " in text:
            return True
        if f" {option}=" in text and f" {option}=false" not in text:
            return True
    return False


@cache
def _by_program() -> dict[str, list[tuple[Runner, list[str]]]]:
    """Returns the known runners by program name, each with the words that must follow, such as `test` after `go`."""
    index: dict[str, list[tuple[Runner, list[str]]]] = {}
    for runner in known_runners():
        for program, *words in filter(None, map(str.split, runner.commands)):
            index.setdefault(program, []).append((runner, words))
    return index


def _has_required_words(required: list[str], words: Sequence[str]) -> bool:
    """True if a command's arguments hold the words that select a runner, such as `test` or `--check`.

    Subcommands must come first and in order. An option, or an operand that matches `*suffix`, may stand anywhere.
    """
    operands = [
        word for previous, word in pairwise(["", *words]) if word[:1] not in "-+" and previous not in ("-C", "-x")
    ]
    subcommands = []
    for wanted in required:
        if wanted.startswith("-"):
            if wanted not in words:
                return False
        elif wanted.startswith("*"):
            if not any(operand.endswith(wanted[1:]) for operand in operands):
                return False
        else:
            subcommands.append(wanted)
    return operands[: len(subcommands)] == subcommands


def _without_interpreter(argv: tuple[str, ...]) -> tuple[str, ...]:
    """Drops the interpreter from a command that runs a file: `python manage.py test` becomes `manage.py test`."""
    if argv[0] not in _INTERPRETERS and not PYTHON.fullmatch(argv[0]):
        return argv
    arguments = split_arguments(argv[1:], valued=("-W", "-X", "-I", "-r", "-d", "--require", "--import"), in_order=True)
    if not arguments.operands or arguments.has("-c", "-e", "--eval", "-p", "--test", "-l", "-n", "--check"):
        return argv
    return (program_name(arguments.operands[0]), *arguments.operands[1:])


def _task_job(command: SimpleCommand, argv: tuple[str, ...]) -> Job | None:
    """Returns the job that a task runner such as make, npm or tox is given, or None if it runs no task."""
    program = "make" if argv[0] == "gmake" else argv[0]
    arguments = split_arguments(argv[1:], _valued_options(program))
    if _only_shows_tasks(program, arguments):
        return None
    if program in ("tox", "nox"):
        sessions = arguments.value("-e", "-s", "--session") or ""
        job = _job_from_task_names(command, sessions.split(","))
        return job if job.kinds else Job(command, "task", ("tests",))
    operands = arguments.operands[: arguments.before_dashes]
    words = [word for word in operands if "=" not in word and not word.isdigit()]
    if program == "make" and words in ([], ["all"], ["clean", "all"]):
        return Job(command, "task", ("build",))
    is_package_manager = program in ("npm", "pnpm", "yarn", "bun", "composer", "mise")
    if is_package_manager and (not words or words[0] in _NOT_TASKS):
        return None
    return _job_from_task_names(command, _task_names(program, words))


def _valued_options(program: str) -> frozenset[str]:
    """Returns the options of a task runner that take a value, so that the value is not taken for a task's name."""
    if program == "npm":
        return _TASK_VALUED - {"-e", "-s", "-t"}
    if program in ("make", "pnpm", "yarn"):
        return _TASK_VALUED - {"-e", "-s", "-t", "-w"}
    return _TASK_VALUED


def _only_shows_tasks(program: str, arguments: Arguments) -> bool:
    """True if a task runner is told to list its tasks, print its version or do a dry run."""
    if arguments.has("--list", "-l", "-T"):
        return True
    if arguments.has("-v") and program != "tox":
        return True
    return arguments.has("-n") and program == "make"


def _task_names(program: str, words: list[str]) -> list[str]:
    """Returns the names of the tasks among a task runner's operands: `["lint"]` for `npm run lint src`."""
    if words[:1] == ["workspace"]:
        words = words[2:]
    tasks = [word for word in words if word not in ("run", "run-script", "task", "r")]
    if tasks == ["t"]:
        return ["test"]
    takes_several = program in ("make", "just", "task", "rake", "turbo") or ":::" in tasks
    return tasks if takes_several else tasks[:1]


def _job_from_task_names(command: SimpleCommand, tasks: Sequence[str]) -> Job:
    """Returns a task job with the kinds of work that the names promise, such as tests for `test:unit`."""
    kinds: list[ToolKind] = []
    catch_all = False
    for task in tasks:
        camel_case_split = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", task)
        words = re.findall(r"[a-z0-9]++", camel_case_split.lower())
        if not _CHORE_WORDS.isdisjoint(words):
            continue
        named = [kind for word in words for kind, known in _KIND_WORDS.items() if word in known]
        if not named:
            catch_all |= not _ANY_KIND_WORDS.isdisjoint(words)
        elif "and" in words:
            kinds += named
        elif "types" in named:
            kinds.append("types")
        else:
            # The first word that names a job counts: `build-tests` builds them, and `lint:test` lints them.
            kinds.append(named[0])
    return Job(command, "task", tuple(dict.fromkeys(kinds)), catch_all=catch_all)
