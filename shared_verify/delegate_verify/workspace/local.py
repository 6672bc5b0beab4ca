"""The machine that this process runs on."""

from __future__ import annotations

import hashlib
import os
import stat
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from io import BufferedReader

from delegate_verify import limits
from delegate_verify.errors import UndecidableError
from delegate_verify.workspace.base import Completed, FileInfo, Workspace
from delegate_verify.workspace.processes import collect

_NOT_FOUND = 127


class LocalWorkspace(Workspace):
    """A folder on this machine. Programs run with `env`, or with this process's environment if that is None."""

    is_local = True

    def __init__(self, cwd: str | os.PathLike[str], env: Mapping[str, str] | None = None) -> None:
        self.cwd = os.path.realpath(os.path.expanduser(cwd))
        self.env = env
        self.home = os.path.realpath((env or {}).get("HOME") or os.path.expanduser("~"))
        self.temp_folders = (*Workspace.temp_folders, os.path.realpath(tempfile.gettempdir()))

    def run(
        self, argv: Sequence[str], *, cwd: str, timeout: float, output_limit: int = limits.COMMAND_OUTPUT_BYTES
    ) -> Completed:
        """Runs a program in a session of its own. One that cannot be started gets exit code 127, as in a shell."""
        try:
            process = subprocess.Popen(
                argv,
                cwd=cwd,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return Completed(_NOT_FOUND, stderr=str(error).encode("utf-8", "replace"))
        return collect([process], timeout, output_limit)[0]

    def run_git(self, calls: Sequence[Sequence[str]], *, cwd: str, env: Mapping[str, str]) -> list[Completed]:
        """Runs the git calls at the same time. Each gets exit code 127 if git cannot be started."""
        missing = [Completed(_NOT_FOUND, stderr=b"git could not be started") for _ in calls]
        try:
            # GitPython is slow to load, and raises ImportError when it finds no git.
            import git
        except ImportError:
            return missing
        program = git.Git.GIT_PYTHON_GIT_EXECUTABLE or "git"
        try:
            # With -C, because GitPython falls back to the current directory for one that is gone.
            started = [
                git.Git("/").execute(
                    [program, "-C", cwd, *arguments], as_process=True, env=dict(env), start_new_session=True
                )
                for arguments in calls
            ]
        except (git.GitCommandNotFound, OSError, ValueError):
            return missing
        return collect([handle.proc for handle in started if handle.proc], limits.GIT_SECONDS, limits.GIT_OUTPUT_BYTES)

    def stat(self, paths: Sequence[str]) -> list[FileInfo]:
        return [_stat(path) for path in paths]

    def read(self, path: str, limit: int) -> bytes:
        """Returns the first `limit` bytes of a regular file. Raises `UndecidableError` if it cannot be read."""
        try:
            with _open_regular(path) as file:
                return file.read(min(limit, os.fstat(file.fileno()).st_size + 1))
        except OSError as error:
            raise UndecidableError(f"{path} cannot be read: {error.strerror or error}") from None

    def digests(self, paths: Sequence[str]) -> list[str | None]:
        return [_digest(path) for path in paths]

    def now(self) -> float:
        """Returns this process's time, which is also the clock that stamps local files."""
        return time.time()


def _stat(path: str) -> FileInfo:
    """Returns what is at a local path, following symlinks. A path that we may not look at has the kind `other`."""
    real_path = path
    try:
        real_path = os.path.realpath(path)
        status = os.stat(real_path)
    except PermissionError:
        return FileInfo(real_path, "other")
    except (OSError, ValueError):
        return FileInfo(real_path, "missing")
    mode = stat.S_IMODE(status.st_mode)
    if stat.S_ISREG(status.st_mode):
        return FileInfo(real_path, "file", status.st_size, status.st_ctime, mode)
    return FileInfo(real_path, "directory" if stat.S_ISDIR(status.st_mode) else "other", 0, status.st_ctime, mode)


def _open_regular(path: str) -> BufferedReader:
    """Opens a regular file for reading. Raises `OSError` for anything else, such as a pipe or a device."""
    # Without O_NONBLOCK, opening a named pipe waits for a writer.
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError("it is not a regular file")
    return open(descriptor, "rb")


def _digest(path: str) -> str | None:
    """Returns the SHA-256 of a regular file, or None if it cannot be read."""
    try:
        with _open_regular(path) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, ValueError):
        return None
