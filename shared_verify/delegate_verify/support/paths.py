"""Paths as text, so that the same rules hold on a remote machine."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from typing import TYPE_CHECKING

from delegate_verify import limits

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_LONGEST_NAME = 255
_DEEPEST = 64
# As in `[user-id]` and `[[...slug]]`, which are not even valid as sets.
_PLAINLY_A_NAME = re.compile(r"(?:^|/)(?:\[\[?\.\.\.[\w-]+\]|\[\[\w+\]\]|\[[a-z]{2,}+(?:-[a-z]{2,}+)++\])")


def join(*parts: str) -> str:
    return posixpath.normpath(posixpath.join(*parts))


def expand_home(path: str, home: str) -> str:
    return home + path[1:] if home and (path == "~" or path.startswith("~/")) else path


def is_within(path: str, folder: str) -> bool:
    return bool(folder) and (path == folder or path.startswith(folder.rstrip("/") + "/"))


def relative(path: str, folder: str) -> str | None:
    """None when the path lies outside the folder. With no folder, only a relative path can be placed."""
    if not folder:
        return None if path.startswith(("/", "../", "~")) else path
    return (path[len(folder.rstrip("/")) + 1 :] or ".") if is_within(path, folder) else None


def folders_down_to(folder: str, root: str) -> Iterator[str]:
    yield root
    inside = relative(folder, root)
    for name in inside.split("/") if inside and inside != "." else []:
        root = posixpath.join(root, name)
        yield root


def expand_braces(patterns: tuple[str, ...]) -> list[str]:
    """gitignore syntax has no `*.{ts,tsx}`, but people and models write it. Raises `ValueError` past the limit."""
    expanded: list[str] = []
    pending = list(reversed(patterns))
    while pending:
        pattern = pending.pop()
        if braces := "{" in pattern and re.search(r"(?<!\\)\{([^{},]*+,[^{}]*+)\}", pattern):
            choices = braces[1].split(",")
            if len(expanded) + len(pending) + len(choices) > len(patterns) + limits.PATTERN_ALTERNATIVES:
                raise ValueError(f"its braces add more than {limits.PATTERN_ALTERNATIVES} patterns")
            pending += (pattern[: braces.start()] + one.strip() + pattern[braces.end() :] for one in reversed(choices))
        else:
            expanded.append(pattern)
    return expanded


@lru_cache(maxsize=256)
def compile_patterns(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    # git itself matches nothing for `./src`, but whoever writes it means `/src`.
    tidied = (re.sub(r"^(!?)\./", r"\1/", one) for one in expand_braces(patterns))
    return GitIgnoreSpec.from_lines(reading for one in tidied for reading in _readings_of_brackets(one))


def compile_gitignore(text: str) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(text.splitlines())


def _readings_of_brackets(pattern: str) -> list[str]:
    """`[id]` is a set of letters to git, and the name of a folder in many web projects. Both readings hold."""
    if "[" not in pattern:
        return [pattern]
    literal = re.sub(r"(?<!\\)[\[\]]", r"\\\g<0>", pattern)
    return [literal] if _PLAINLY_A_NAME.search(pattern) else [pattern, literal]


def fixed_part(pattern: str) -> str:
    """The names at the start of a pattern that hold no wildcard."""
    return "/".join(takewhile(lambda name: not any(mark in name for mark in "*?{"), pattern.split("/")))


def matches(patterns: tuple[str, ...], path: str, *folders: str) -> bool:
    """Whether gitignore patterns, read from any of the folders, match the path."""
    if len(path) > _LONGEST_NAME:
        path = "/".join(name[:_LONGEST_NAME] for name in path.split("/")[:_DEEPEST])
    for folder in dict.fromkeys(folders):
        inside = relative(path, folder)
        if inside is not None and compile_patterns(_anchored(patterns, folder)).match_file(inside):
            return True
    # A pattern may also be an absolute path outside the project.
    absolute = tuple(pattern for pattern in patterns if pattern.startswith(("/", "!/")) and "/" in pattern.strip("!/*"))
    outside = path.startswith("/") and not any(is_within(path, folder) for folder in folders)
    return bool(absolute) and outside and compile_patterns(absolute).match_file(path[1:])


@lru_cache(maxsize=256)
def _anchored(patterns: tuple[str, ...], folder: str) -> tuple[str, ...]:
    """Models give absolute paths and `.`, which gitignore syntax would never match."""
    prefix = folder.rstrip("/")
    whole = (".", "./", folder, f"{prefix}/")
    return tuple(
        sign + ("**" if body in whole else body.removeprefix(prefix) if is_within(body, folder) else body)
        for sign, body in map(split_sign, patterns)
    )


def split_sign(pattern: str) -> tuple[str, str]:
    """The `!` that makes a pattern an exception, if it has one, and the rest."""
    return ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)


def is_glob(path: str) -> bool:
    return any(mark in path for mark in "*?[")
