"""Finds the command inside `sudo`, `timeout`, `uv run`, `npx`, `docker exec` and the like."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from delegate_verify import limits
from delegate_verify.shell.words import Arguments, Expanded, inherit_expanded, locate, split_arguments, word_set

SHELLS = word_set("sh bash zsh dash ksh")
PYTHON = re.compile(r"(?:python|pypy)[0-9.]*|py")


class Wrapper(NamedTuple):
    """How to read the arguments of a program that runs another command. Options are separated by spaces."""

    valued: str = ""
    """The options that take a value."""
    chdir: str = ""
    """The options that name the directory to run in."""
    skips: int = 0
    """How many operands of its own, such as a duration or a container, come before the command."""
    remote: bool = False
    """It runs the command in a container or on another host."""
    detaches: str = ""
    """The options that run the command in the background."""


_UV = Wrapper(
    "--with -w --with-editable --with-requirements --python -p --extra --group --only-group --no-group --package "
    "--project --env-file --from --index --index-url --cache-dir",
    "--directory",
)
_NPX = Wrapper("-p --package -w --workspace --filter -F")
_CONDA = Wrapper("-n --name -p --prefix", "--cwd")
_CONTAINER = Wrapper(
    "-e --env --env-file -u --user -w --workdir -v --volume -p --publish --name --network --net --mount --platform "
    "--entrypoint -m --memory --cpus -l --label -h --hostname --add-host --cap-add --gpus --pull --shm-size",
    skips=1,
    remote=True,
    detaches="-d --detach",
)
_WRAPPERS = {
    **dict.fromkeys(("command", "builtin", "nohup", "chronic", "unbuffer", "cross-env", "busybox"), Wrapper()),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "rye run", "bundle exec", "composer exec"), Wrapper()),
    **dict.fromkeys(("uv run", "uvx", "uv tool run"), _UV),
    **dict.fromkeys(("npx", "bunx", "pnpx", "npm exec", "bun x", "pnpm exec", "pnpm dlx"), _NPX),
    **dict.fromkeys(("yarn exec", "yarn dlx", "c8", "nyc"), _NPX),
    **dict.fromkeys(("conda run", "mamba run", "micromamba run"), _CONDA),
    **dict.fromkeys(("docker exec", "docker run", "podman exec", "podman run"), _CONTAINER),
    **dict.fromkeys(("docker compose exec", "docker compose run"), _CONTAINER),
    **dict.fromkeys(("timeout", "gtimeout"), Wrapper("-k --kill-after -s --signal", skips=1)),
    **dict.fromkeys(("mise exec", "mise x"), Wrapper("-j --jobs", "-C --cd")),
    "exec": Wrapper("-a"),
    "env": Wrapper("-u --unset", "-C --chdir"),
    "sudo": Wrapper("-u --user -g --group -p --prompt", "-D --chdir", detaches="-b --background"),
    "time": Wrapper("-f --format -o --output"),
    "nice": Wrapper("-n --adjustment"),
    "ionice": Wrapper("-c --class -n --classdata"),
    "stdbuf": Wrapper("-i -o -e"),
    "setsid": Wrapper(detaches="-f --fork"),
    "flock": Wrapper("-w --timeout -E", skips=1),
    "xvfb-run": Wrapper("-s --server-args -n --server-num"),
    "xargs": Wrapper("-I -n --max-args -P --max-procs -L -d --delimiter -a --arg-file -s -E"),
    "pipx run": Wrapper("--spec --python"),
    "direnv exec": Wrapper(skips=1),
    "coverage run": Wrapper("--source --rcfile --include --omit --data-file --context"),
    "kubectl exec": Wrapper("-n --namespace -c --container", skips=1, remote=True),
    "ssh": Wrapper("-p -i -o -l -F -J -L -R -D -S -b -c -E", skips=1, remote=True, detaches="-f"),
}
_FIRST_WORDS = frozenset(name.split()[0] for name in _WRAPPERS) | {"docker-compose"}
# `yarn jest` runs the package's program, where `yarn test` runs a script of the project's.
_PACKAGE_PROGRAMS = word_set("jest vitest mocha tsc vue-tsc eslint prettier biome playwright vite next")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*+=")


@dataclass(slots=True)
class Unwrapped:
    """A command without its wrappers, and what those wrappers change about where and how it runs."""

    words: Sequence[str]
    directory: str | None
    remote: bool = False
    background: bool = False
    script: str | None = None
    """Shell text that runs in place of the words, as for `bash -c`."""


def program_name(word: str) -> str:
    """Returns a program's name without its folder: `pytest` for `.venv/bin/pytest`."""
    return inherit_expanded(word, word.rpartition("/")[2] or word)


def is_wrapper(word: str) -> bool:
    """True if the word names a program that can run another, such as `uv`. A `stop_when` pattern may start there."""
    name = program_name(word)
    return name in _FIRST_WORDS or PYTHON.fullmatch(name) is not None


def unwrap(words: Sequence[str], directory: str | None, heredoc: str = "") -> Unwrapped:
    """Strips every wrapper from a command, so that `timeout 5 python -m pytest` becomes `pytest`.

    The result also says where and how the command runs, and holds the text that `bash -c` or the like is given.
    """
    command = Unwrapped(words, directory)
    for _ in range(limits.SHELL_NESTING):
        inner = _strip_outer_wrapper(command, heredoc)
        if not inner:
            break
        command.words = inner
    return command


def _strip_outer_wrapper(command: Unwrapped, heredoc: str) -> Sequence[str]:
    """Returns the words inside the command's outermost wrapper, or no words if there is nothing more to strip.

    A shell or `eval` runs text rather than words, and that text is stored in `command.script`.
    """
    name, rest = program_name(command.words[0]), command.words[1:]
    first_argument = rest[0] if rest else ""
    if name in SHELLS:
        command.script = _shell_script(rest, heredoc)
        return ()
    if name == "eval":
        command.script = " ".join(rest)
        return ()
    if PYTHON.fullmatch(name):
        return _python_module(rest)
    if name in ("yarn", "pnpm", "bun") and first_argument in _PACKAGE_PROGRAMS:
        return rest
    if name not in _FIRST_WORDS:
        return ()
    if name == "docker-compose":
        name, rest = "docker", ["compose", *_after_compose_options(rest)]
    elif (name, first_argument) == ("docker", "compose"):
        rest = ["compose", *_after_compose_options(rest[1:])]
    # A wrapper's name has up to two subcommands, as in `uv tool run`, and the longest name wins.
    for subcommands in (2, 1, 0):
        wrapper = _WRAPPERS.get(" ".join((name, *rest[:subcommands])))
        if wrapper and len(rest) > subcommands:
            return _apply_wrapper(name, wrapper, rest[subcommands:], command)
    return ()


def _after_compose_options(words: Sequence[str]) -> list[str]:
    """Drops the options before `docker compose`'s subcommand, so that `exec` or `run` can be found as a wrapper."""
    valued = word_set("-f --file -p --project-name --profile --env-file --project-directory")
    return split_arguments(words, valued, in_order=True).operands


def _shell_script(words: Sequence[str], heredoc: str) -> str | None:
    """Returns the text that a shell with these arguments runs, from `-c` or its heredoc, or None if there is none."""
    arguments = split_arguments(words, valued=("-o", "-O"), in_order=True)
    if arguments.has("-n"):
        return None  # It only checks the syntax.
    if arguments.has("-c"):
        text = arguments.operands[0] if arguments.operands else ""
    elif arguments.operands:
        return None  # It runs a file.
    else:
        text = heredoc
    if not text:
        return None
    # The shell's own options go into the text, since they change which exit status counts.
    if arguments.value("-o") == "pipefail":
        text = f"set -o pipefail\n{text}"
    if arguments.has("-e"):
        text = f"set -e\n{text}"
    return text


def _python_module(words: Sequence[str]) -> Sequence[str]:
    """Returns the module and its arguments from the arguments of `python -m MODULE ...`, or no words without `-m`."""
    for index, word in enumerate(words):
        if word == "-m":
            return words[index + 1 :]
        if word.startswith("-m"):
            return [inherit_expanded(word, word[2:]), *words[index + 1 :]]
        if word in ("-c", "-"):
            break
        is_option_value = index > 0 and words[index - 1] in ("-W", "-X")
        if not word.startswith("-") and not is_option_value:
            break
    return ()


def _apply_wrapper(name: str, wrapper: Wrapper, words: Sequence[str], command: Unwrapped) -> Sequence[str]:
    """Returns the command among a wrapper's arguments, and notes in `command` where and how the wrapper runs it.

    It returns no words if nothing is run, or for `ssh`, whose shell text is stored in `command.script`.
    """
    arguments = split_arguments(words, f"{wrapper.valued} {wrapper.chdir}".split(), in_order=True)
    inner = _inner_words(name, arguments, arguments.operands[wrapper.skips :])
    if not inner or arguments.has("--help", "--version"):
        return ()
    folder = arguments.value(*wrapper.chdir.split())
    if folder is not None:
        command.directory = locate(command.directory, folder)
    runs_in_another_package = wrapper is _NPX and arguments.has("-w", "--workspace", "--filter", "-F", "-r")
    if wrapper.remote or runs_in_another_package:
        command.directory = None
    command.remote |= wrapper.remote
    command.background |= arguments.has(*wrapper.detaches.split())
    if name == "ssh":
        command.script = " ".join(inner)
        return ()
    if wrapper in (_NPX, _UV) and "@" in inner[0][1:]:
        inner[0] = inherit_expanded(inner[0], inner[0].rpartition("@")[0])  # `ruff@0.5` is `ruff`.
    return inner


def _inner_words(name: str, arguments: Arguments, operands: list[str]) -> list[str]:
    """Returns the words of the command that the wrapper `name` runs, or no words if it runs none."""
    if name == "command" and arguments.has("-v", "-V"):
        return []
    if name in ("mise", "kubectl") and "--" in operands:
        return operands[operands.index("--") + 1 :]
    if name == "xargs" and operands:
        # What xargs adds from its input is unknown, and so is marked as `Expanded`.
        if marker := arguments.value("-I"):
            return [Expanded(word) if marker in word else word for word in operands]
        return [*operands, Expanded("{}")]
    for index, word in enumerate(operands):
        if word == "--" or _ASSIGNMENT.match(word):
            continue
        return [] if word.startswith("-") else operands[index:]
    return []
