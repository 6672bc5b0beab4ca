"""Works with paths and gitignore patterns purely as text, so that the same rules hold on a remote machine."""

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
# Brackets that can only be a folder's name, as in `[user-id]` and `[[...slug]]`, which are not valid sets of letters.
_PLAINLY_A_NAME = re.compile(r"(?:^|/)(?:\[\[?\.\.\.[\w-]+\]|\[\[\w+\]\]|\[[a-z]{2,}+(?:-[a-z]{2,}+)++\])")
# The innermost list of choices in a pattern, such as `{ts,tsx}`.
_BRACES = re.compile(r"(?<!\\)\{([^{},]*+,[^{}]*+)\}")


def join(*parts: str) -> str:
    """Joins POSIX paths and resolves `.` and `..` as text. An absolute part replaces what came before it."""
    return posixpath.normpath(posixpath.join(*parts))


def expand_home(path: str, home: str) -> str:
    """Replaces a leading `~` with the home folder, if that is known."""
    if home and is_within(path, "~"):
        return home + path[1:]
    return path


def is_within(path: str, folder: str) -> bool:
    """True if the path is the folder or lies under it. Nothing lies within the folder "", which stands for unknown."""
    if not folder:
        return False
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def relative(path: str, folder: str) -> str | None:
    """Returns the path relative to the folder, or None if it lies outside. With no folder, a relative path is kept."""
    if not folder:
        return None if path.startswith(("/", "../", "~")) else path
    if not is_within(path, folder):
        return None
    return path[len(folder.rstrip("/")) + 1 :] or "."


def folders_down_to(folder: str, root: str) -> Iterator[str]:
    """Yields `root`, and then each folder on the way from it down to `folder`, if that lies under it."""
    yield root
    inside = relative(folder, root)
    if not inside or inside == ".":
        return
    current = root
    for name in inside.split("/"):
        current = posixpath.join(current, name)
        yield current


def expand_braces(patterns: tuple[str, ...]) -> list[str]:
    """Expands `*.{ts,tsx}` into `*.ts` and `*.tsx`, since gitignore has no braces. Raises `ValueError` past a limit."""
    expanded: list[str] = []
    pending = list(reversed(patterns))
    while pending:
        pattern = pending.pop()
        braces = _BRACES.search(pattern)
        if braces is None:
            expanded.append(pattern)
            continue
        choices = braces[1].split(",")
        if len(expanded) + len(pending) + len(choices) > len(patterns) + limits.PATTERN_ALTERNATIVES:
            raise ValueError(f"its braces add more than {limits.PATTERN_ALTERNATIVES} patterns")
        before, after = pattern[: braces.start()], pattern[braces.end() :]
        pending += (before + choice.strip() + after for choice in reversed(choices))
    return expanded


@lru_cache(maxsize=256)  # The same patterns are matched against every changed file.
def compile_patterns(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    """Compiles path patterns as people write them: gitignore's syntax, plus braces, `./` and folders like `[id]`."""
    from pathspec import GitIgnoreSpec  # Third-party, and not needed without patterns.

    lines = []
    for pattern in expand_braces(patterns):
        # git itself matches nothing for `./src`, but whoever writes it means `/src`.
        lines += _readings_of_brackets(re.sub(r"^(!?)\./", r"\1/", pattern))
    return GitIgnoreSpec.from_lines(lines)


def compile_gitignore(text: str) -> GitIgnoreSpec:
    """Compiles the text of a `.gitignore` file, exactly as git reads it."""
    from pathspec import GitIgnoreSpec  # Third-party, and not needed without patterns.

    return GitIgnoreSpec.from_lines(text.splitlines())


def _readings_of_brackets(pattern: str) -> list[str]:
    """Returns a pattern both as it is and with its brackets escaped, so that it matches either way.

    `[id]` is a set of letters to git, but the name of a folder in many web projects.
    """
    if "[" not in pattern:
        return [pattern]
    literal = re.sub(r"(?<!\\)[\[\]]", r"\\\g<0>", pattern)
    return [literal] if _PLAINLY_A_NAME.search(pattern) else [pattern, literal]


def fixed_part(pattern: str) -> str:
    """Returns the start of a pattern, up to the first name with a wildcard: `src/app` for `src/app/*.py`."""
    return "/".join(takewhile(lambda name: not any(mark in name for mark in "*?{"), pattern.split("/")))


def matches(patterns: tuple[str, ...], path: str, *folders: str) -> bool:
    """True if gitignore patterns, taken as relative to any of the folders, match the path."""
    if len(path) > _LONGEST_NAME:
        # An absurdly long name or deep path would make matching slow.
        path = "/".join(name[:_LONGEST_NAME] for name in path.split("/")[:_DEEPEST])
    for folder in dict.fromkeys(folders):
        inside = relative(path, folder)
        if inside is not None and compile_patterns(_anchored(patterns, folder)).match_file(inside):
            return True
    if not path.startswith("/") or any(is_within(path, folder) for folder in folders):
        return False
    # A path outside the project can match only an absolute pattern of several names, such as `/etc/nginx/*`.
    absolute = tuple(pattern for pattern in patterns if pattern.startswith(("/", "!/")) and "/" in pattern.strip("!/*"))
    return bool(absolute) and compile_patterns(absolute).match_file(path[1:])


@lru_cache(maxsize=256)  # The same patterns are matched against every changed file.
def _anchored(patterns: tuple[str, ...], folder: str) -> tuple[str, ...]:
    """Rewrites `.` and absolute paths under the folder, which models write, into patterns that gitignore can match."""
    prefix = folder.rstrip("/")
    anchored = []
    for sign, body in map(split_sign, patterns):
        if body in (".", "./", folder, f"{prefix}/"):
            body = "**"
        elif is_within(body, folder):
            body = body.removeprefix(prefix)
        anchored.append(sign + body)
    return tuple(anchored)


def split_sign(pattern: str) -> tuple[str, str]:
    """Splits a pattern into the `!` that makes it an exception, or "", and the rest."""
    return ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)


def is_glob(path: str) -> bool:
    """True if the path holds a wildcard, and so may be a pattern rather than one file's name."""
    return any(mark in path for mark in "*?[")
