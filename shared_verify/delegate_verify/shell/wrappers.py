"""Finds the command inside `sudo`, `timeout`, `uv run`, `npx`, `docker exec` and the like."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from delegate_verify import limits
from delegate_verify.shell.words import Arguments, Expanded, locate, names, part_of, split_arguments

SHELLS = names("sh bash zsh dash ksh")
PYTHON = re.compile(r"(?:python|pypy)[0-9.]*|py")


class Wrapper(NamedTuple):
    valued: str = ""
    """Its options that take a value."""
    chdir: str = ""
    """Those that name the directory to run in."""
    skips: int = 0
    """Its own operands, such as a duration or a container."""
    remote: bool = False
    detaches: str = ""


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
_PACKAGE_PROGRAMS = names("jest vitest mocha tsc vue-tsc eslint prettier biome playwright vite next")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*+=")


@dataclass(slots=True)
class Unwrapped:
    words: Sequence[str]
    directory: str | None
    remote: bool = False
    background: bool = False
    script: str | None = None
    """Shell text that runs in place of the words, as for `bash -c`."""


def program_name(word: str) -> str:
    return part_of(word, word.rpartition("/")[2] or word)


def is_wrapper(word: str) -> bool:
    name = program_name(word)
    return name in _FIRST_WORDS or PYTHON.fullmatch(name) is not None


def unwrap(words: Sequence[str], directory: str | None, heredoc: str = "") -> Unwrapped:
    found = Unwrapped(words, directory)
    for _ in range(limits.SHELL_NESTING):
        inner = _peel(found, heredoc)
        if not inner:
            break
        found.words = inner
    return found


def _peel(found: Unwrapped, heredoc: str) -> Sequence[str]:
    name, rest = program_name(found.words[0]), found.words[1:]
    if name in SHELLS:
        found.script = _shell_script(rest, heredoc)
    elif name == "eval":
        found.script = " ".join(rest)
    elif PYTHON.fullmatch(name):
        return _python_module(rest)
    elif name in ("yarn", "pnpm", "bun") and rest and rest[0] in _PACKAGE_PROGRAMS:
        return rest
    elif name in _FIRST_WORDS:
        if name == "docker-compose" or (name == "docker" and rest and rest[0] == "compose"):
            name, rest = "docker", ["compose", *_after_compose_options(rest[name == "docker" :])]
        for length in (2, 1, 0):
            if len(rest) > length and (wrapper := _WRAPPERS.get(" ".join((name, *rest[:length])))):
                return _wrapped(name, wrapper, rest[length:], found)
    return ()


def _after_compose_options(words: Sequence[str]) -> list[str]:
    valued = names("-f --file -p --project-name --profile --env-file --project-directory")
    return split_arguments(words, valued, in_order=True).operands


def _shell_script(words: Sequence[str], heredoc: str) -> str | None:
    arguments = split_arguments(words, ("-o", "-O"), in_order=True)
    text = next(iter(arguments.operands), None) if arguments.has("-c") else None if arguments.operands else heredoc
    if not text or arguments.has("-n"):
        return None
    errexit = "set -e\n" if arguments.has("-e") else ""
    return errexit + ("set -o pipefail\n" if arguments.value("-o") == "pipefail" else "") + text


def _python_module(words: Sequence[str]) -> Sequence[str]:
    for index, word in enumerate(words):
        if word.startswith("-m"):
            return [part_of(word, word[2:]), *words[index + 1 :]] if word[2:] else words[index + 1 :]
        if word in ("-c", "-") or not (word.startswith("-") or (index and words[index - 1] in ("-W", "-X"))):
            break
    return ()


def _wrapped(name: str, wrapper: Wrapper, words: Sequence[str], found: Unwrapped) -> Sequence[str]:
    arguments = split_arguments(words, f"{wrapper.valued} {wrapper.chdir}".split(), in_order=True)
    inner = _inner_words(name, arguments, arguments.operands[wrapper.skips :])
    if not inner or arguments.has("--help", "--version"):
        return ()
    if (folder := arguments.value(*wrapper.chdir.split())) is not None:
        found.directory = locate(found.directory, folder)
    if wrapper.remote or (wrapper is _NPX and arguments.has("-w", "--workspace", "--filter", "-F", "-r")):
        found.directory = None
    found.remote |= wrapper.remote
    found.background |= arguments.has(*wrapper.detaches.split())
    if name == "ssh":
        found.script = " ".join(inner)
        return ()
    if wrapper in (_NPX, _UV) and "@" in inner[0][1:]:
        inner[0] = part_of(inner[0], inner[0].rpartition("@")[0])
    return inner


def _inner_words(name: str, arguments: Arguments, inner: list[str]) -> list[str]:
    if name == "command" and arguments.has("-v", "-V"):
        return []
    if name in ("mise", "kubectl") and "--" in inner:
        return inner[inner.index("--") + 1 :]
    if name == "xargs" and inner:
        if marker := arguments.value("-I"):
            return [Expanded(word) if marker in word else word for word in inner]
        return [*inner, Expanded("{}")]
    start = next((index for index, word in enumerate(inner) if word != "--" and not _ASSIGNMENT.match(word)), None)
    return [] if start is None or inner[start].startswith("-") else inner[start:]
