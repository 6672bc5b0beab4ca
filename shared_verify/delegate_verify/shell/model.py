"""The parsed form of a command line: a flat list of commands. `parse` caches these, so treat them as read-only."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple


class Redirect(NamedTuple):
    """A file that the shell opens for writing."""

    target: str
    streams: str
    """The descriptors sent there: "1", "2" or "12"."""


class Exit(NamedTuple):
    """What the exit status of a piece of a script says about the commands in it."""

    proves: tuple[SimpleCommand, ...] = ()
    """If the status is zero, these commands ran and exited 0."""
    suspects: tuple[SimpleCommand, ...] = ()
    """If the status is not zero, one of these commands failed."""

    @property
    def culprit(self) -> SimpleCommand | None:
        """The command to blame for a non-zero status, or None if several are equally likely."""
        likely = [command for command in self.suspects if not command.rarely_fails] or self.suspects
        return likely[0] if len(likely) == 1 else None


_RARELY_FAILS = frozenset(
    {":", "true", "echo", "printf", "cd", "pushd", "popd", "pwd", "export", "unset", "set", "source", ".", "sleep"}
    | {"mkdir", "tee", "tail", "head", "date"}
)


@dataclass(eq=False, slots=True)
class SimpleCommand:
    """One program with its arguments, and how it is tied to the other commands in its line."""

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
    """The files that the shell opens for the command's output."""
    shell_directory: str | None = "."
    """Where the shell opens the redirects. It differs from `directory` under a wrapper such as `env -C`."""
    heredoc: str = ""
    """The text that a heredoc or here-string feeds to the command."""
    launchers: tuple[SimpleCommand, ...] = field(default=(), repr=False)
    """The commands that were given it as text to run, such as `ssh host` and `sudo bash -c`."""
    piped_to: tuple[SimpleCommand, ...] = field(default=(), repr=False)
    """The later commands of its pipeline, through which its output passes."""
    captured: bool = False
    """Its output becomes the value of a substitution, or goes to the redirect of an enclosing group."""
    requires: tuple[SimpleCommand, ...] = field(default=(), repr=False)
    """It runs only if these commands exited 0, as after `&&`."""
    runs_if_failed: SimpleCommand | None = field(default=None, repr=False)
    """It runs only if this command failed, as after `||`."""
    reports: tuple[tuple[str, Exit], ...] = field(default=(), repr=False)
    """Each variable in its words that holds an exit status, such as `$?`, with the status that it holds."""

    @property
    def rarely_fails(self) -> bool:
        """True for commands such as `cd` and `echo`, which seldom fail, and so are blamed last for a failure."""
        return self.argv[0] in _RARELY_FAILS

    @property
    def text(self) -> str:
        """The command as one string for display, with quotes round words that are empty or hold a space."""
        return " ".join(word if word and " " not in word else f"'{word}'" for word in self.words)


@dataclass(frozen=True, slots=True, weakref_slot=True)
class Script:
    """A parsed command line."""

    commands: tuple[SimpleCommand, ...] = ()
    """In order, including those in subshells, substitutions, loops and `bash -c` strings."""
    understood: bool = True
    """False if the line is broken or past a limit, so that it may run more than is listed."""
