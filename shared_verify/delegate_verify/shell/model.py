"""A command line as a flat list of commands. `parse` caches these, so treat them as read-only."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple


class Redirect(NamedTuple):
    """A file that the shell opens for writing."""

    target: str
    streams: str
    """The descriptors sent there: "1", "2" or "12"."""


class Exit(NamedTuple):
    """What the exit status of a piece of a script says about the commands in it."""

    proves: tuple[SimpleCommand, ...] = ()
    """If it is zero, these ran and exited 0."""
    suspects: tuple[SimpleCommand, ...] = ()
    """If it is not, one of these failed."""

    @property
    def culprit(self) -> SimpleCommand | None:
        """The one command that a failure can be put down to."""
        likely = [command for command in self.suspects if not command.rarely_fails] or self.suspects
        return likely[0] if len(likely) == 1 else None


_RARELY_FAILS = frozenset(
    {":", "true", "echo", "printf", "cd", "pushd", "popd", "pwd", "export", "unset", "set", "source", ".", "sleep"}
    | {"mkdir", "tee", "tail", "head", "date"}
)


@dataclass(eq=False, slots=True)
class SimpleCommand:
    words: tuple[str, ...]
    """As written, without quotes."""
    argv: tuple[str, ...]
    """Without wrappers such as `env`, `uv run` and `python -m`. Never empty; the first is a basename."""
    directory: str | None = "."
    """Relative to where the line started, or absolute. None if unknown."""
    program: str = ""
    """The first of `argv` with its folder, as written."""
    decides_exit: bool = False
    """Exit 0 of the line proves that this ran and exited 0."""
    is_last: bool = False
    """A non-zero exit of the line is this command's."""
    background: bool = False
    remote: bool = False
    """It runs in a container or on another host, where paths mean something else."""
    certain: bool = True
    """False after a syntax error and in the body of a function: the text may never run as it was read."""
    function: str = ""
    """The name of the shell function whose body it is in."""
    redirects: tuple[Redirect, ...] = ()
    """The shell opens these from `shell_directory`, whatever a wrapper does."""
    shell_directory: str | None = "."
    heredoc: str = ""
    launchers: tuple[SimpleCommand, ...] = field(default=(), repr=False)
    """The commands that were given it as text to run, such as `ssh host` and `sudo bash -c`."""
    piped_to: tuple[SimpleCommand, ...] = field(default=(), repr=False)
    captured: bool = False
    """Its output becomes the value of a substitution."""
    requires: tuple[SimpleCommand, ...] = field(default=(), repr=False)
    """It runs only if these exited 0."""
    handles: SimpleCommand | None = field(default=None, repr=False)
    """It runs only if this one failed."""
    reports: tuple[tuple[str, Exit], ...] = field(default=(), repr=False)
    """The exit statuses among its words, such as `$?`, each with what it says."""

    @property
    def rarely_fails(self) -> bool:
        return self.argv[0] in _RARELY_FAILS

    @property
    def text(self) -> str:
        return " ".join(word if word and " " not in word else f"'{word}'" for word in self.words)


once_per_command = lru_cache(maxsize=128)
"""For a question that several checks ask of the same `SimpleCommand`. Treat the answer as read-only."""


@dataclass(frozen=True, slots=True, weakref_slot=True)
class Script:
    commands: tuple[SimpleCommand, ...] = ()
    """In order, including those in subshells, substitutions, loops and `bash -c` strings."""
    understood: bool = True
    """False if the line is broken or past a limit, so that it may run more than is listed."""
