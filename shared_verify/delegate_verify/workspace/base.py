"""The interface between checks and the machine on which a child works."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from delegate_verify import limits
from delegate_verify.errors import UndecidableError


@dataclass(frozen=True)
class Completed:
    """The result of running a program. `cut` is True if its output was longer than the limit."""

    exit_code: int | None
    """None after a timeout; 127 when the program is not there."""
    stdout: bytes = b""
    stderr: bytes = b""
    cut: bool = False

    @property
    def text(self) -> str:
        """The standard output followed by the standard error, decoded."""
        return (self.stdout + self.stderr).decode("utf-8", "replace")


@dataclass(frozen=True)
class FileInfo:
    """What `stat` says about a path, after following symlinks."""

    real_path: str
    """With every symlink resolved, as far as the path exists."""
    kind: Literal["file", "directory", "other", "missing"]
    size: int = 0
    changed_at: float = 0.0
    """The inode's change time, which `touch`, `mv` and `cp -p` cannot set back."""
    mode: int = 0
    """The permission bits."""


class Workspace(ABC):
    """The files and programs of the machine on which a child works, whether local or remote.

    Paths are absolute and POSIX. A machine that cannot be reached raises `UndecidableError`. Methods that take several
    items let a remote workspace answer in one round trip.
    """

    cwd: str
    home: str = ""
    temp_folders: Sequence[str] = ("/tmp", "/var/tmp", "/private/tmp")
    is_local: bool = False

    @abstractmethod
    def run(
        self, argv: Sequence[str], *, cwd: str, timeout: float, output_limit: int = limits.COMMAND_OUTPUT_BYTES
    ) -> Completed:
        """Runs a program with no shell and no input. At the timeout, kills it and everything that it started."""

    @abstractmethod
    def stat(self, paths: Sequence[str]) -> list[FileInfo]:
        """Returns what is at each path, in the same order."""

    @abstractmethod
    def read(self, path: str, limit: int) -> bytes:
        """Returns the first `limit` bytes of a regular file."""

    @abstractmethod
    def digests(self, paths: Sequence[str]) -> list[str | None]:
        """Returns a hash of each regular file's content, and None for any other path."""

    @abstractmethod
    def now(self) -> float:
        """Returns the time on the clock that stamps this machine's files."""

    def stat_by_path(self, paths: Sequence[str]) -> dict[str, FileInfo]:
        """Returns `stat` as a mapping from each path. An empty list costs no round trip."""
        if not paths:
            return {}
        return dict(zip(paths, self.stat(paths), strict=True))

    def digests_by_path(self, paths: Sequence[str]) -> dict[str, str | None]:
        """Returns `digests` as a mapping from each path. An empty list costs no round trip."""
        if not paths:
            return {}
        return dict(zip(paths, self.digests(paths), strict=True))

    def run_all(
        self, programs: Sequence[Sequence[str]], *, cwd: str, timeout: float, output_limit: int
    ) -> list[Completed]:
        """Runs programs that do not depend on each other, and returns their results in the same order."""
        return [self.run(argv, cwd=cwd, timeout=timeout, output_limit=output_limit) for argv in programs]

    def run_git(self, calls: Sequence[Sequence[str]], *, cwd: str, env: Mapping[str, str]) -> list[Completed]:
        """Runs git once for each list of arguments. Call it only through `workspace.git`, which makes git safe."""
        git = ["env", *(f"{name}={value}" for name, value in env.items()), "git"]
        programs = [[*git, *arguments] for arguments in calls]
        return self.run_all(programs, cwd=cwd, timeout=limits.GIT_SECONDS, output_limit=limits.GIT_OUTPUT_BYTES)

    def run_approved(self, argv: Sequence[str], *, cwd: str, timeout: float) -> Completed:
        """Runs a command that a person approved, in the child's own environment."""
        return self.run(argv, cwd=cwd, timeout=timeout)

    def store(self, name: str, text: str) -> str:
        """Saves a full report where the parent's tools can open it, and returns the path. Raises unless overridden."""
        raise UndecidableError("this workspace cannot store files")
