"""Reads the files that a model named, but only inside the workspace, a temp folder or the child's own changes."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable

from delegate_verify import limits
from delegate_verify.errors import UndecidableError
from delegate_verify.support import paths
from delegate_verify.support.documents import decode
from delegate_verify.workspace.base import FileInfo, Workspace
from delegate_verify.workspace.git import Git


class Files:
    """Reads files by absolute path. One that may not or cannot be read raises `UndecidableError`.

    `folders` and `written` are what may be read. `listed` are the files that `find` searches beside the repository's.
    """

    def __init__(
        self,
        workspace: Workspace,
        git: Git | None,
        folders: Iterable[str],
        written: Iterable[str],
        listed: Iterable[str] = (),
    ) -> None:
        self._workspace, self._git, self._listed = workspace, git, list(listed)
        self._folders = [*folders, *workspace.temp_folders]
        self._written = set(written)
        self._infos: dict[str, FileInfo] = {}
        self._names_in_git: list[str] | None = None

    def stat(self, path: str) -> FileInfo:
        """Returns what is at the path, cached. Raises `UndecidableError` if it exists and may not be read."""
        if path not in self._infos:
            self._infos[path] = self._workspace.stat([path])[0]
        info = self._infos[path]
        if info.kind != "missing" and not self._may_read(info.real_path):
            raise UndecidableError(f"{path} lies outside the workspace, so it was not read")
        return info

    def data(self, path: str) -> bytes:
        """Returns a file's bytes. Raises `UndecidableError` if it is missing, too large or not a regular file."""
        info = self.stat(path)
        if info.kind != "file":
            raise UndecidableError(f"{path} is {'missing' if info.kind == 'missing' else 'not a regular file'}")
        if info.size > limits.FILE_BYTES:
            raise UndecidableError(f"{path} is over the limit of {limits.FILE_BYTES // limits.MIB} MiB for reading")
        return self._workspace.read(info.real_path, limits.FILE_BYTES)

    def text(self, path: str) -> str:
        return decode(self.data(path))

    def find(self, suffix: str) -> list[str]:
        """Returns the known files whose path ends with `suffix`, to locate a file named without its folders."""
        ending = "/" + suffix.removeprefix("./")
        listed = [path for path in self._listed if path.endswith(ending)]
        if self._git is None:
            return listed
        if self._names_in_git is None:
            untracked = () if self._git.root == self._workspace.home else ("--others", "--exclude-standard")
            names = self._git.output("ls-files", "-z", "--cached", *untracked).split("\0")
            self._names_in_git = [name for name in names if name]
        in_git = [paths.join(self._git.root, name) for name in self._names_in_git if f"/{name}".endswith(ending)]
        return list(dict.fromkeys([*in_git, *listed]))

    def glob(self, pattern: str) -> list[str]:
        """Returns the files that match an absolute glob pattern."""
        parts = pattern.split("/")
        fixed = self._count_fixed_folders(parts)
        folder = self.stat("/".join(parts[:fixed]) or "/")
        if folder.kind != "directory":
            return []
        rest = parts[fixed:]
        depth = () if "**" in pattern else ("-maxdepth", str(len(rest)))
        argv = ["find", folder.real_path, *depth, "-name", ".git", "-prune", "-o", "-type", "f", "-print0"]
        found = self._workspace.run(argv, cwd="/", timeout=limits.GIT_SECONDS, output_limit=limits.GIT_OUTPUT_BYTES)
        if found.exit_code != 0 or found.cut:
            raise UndecidableError(f"the files under {folder.real_path} could not be listed")
        files = [path for path in found.stdout.decode("utf-8", "replace").split("\0") if path]
        if not rest[-1].startswith("."):
            # As in a shell, a wildcard passes over hidden files such as .gitkeep.
            files = [path for path in files if not posixpath.basename(path).startswith(".")]
        spec = paths.compile_patterns(("/" + "/".join(rest),))
        return [path for path in files if spec.match_file(paths.relative(path, folder.real_path) or "")]

    def _count_fixed_folders(self, parts: list[str]) -> int:
        """Returns how many leading parts of a glob make the folder to search. A real folder may be named `[id]`."""
        for index, part in enumerate(parts):
            if "*" in part:
                return index
            may_be_a_pattern = paths.is_glob(part) or "{" in part
            if may_be_a_pattern and self._workspace.stat(["/".join(parts[: index + 1])])[0].kind != "directory":
                return index
        return len(parts) - 1

    def _may_read(self, real_path: str) -> bool:
        """True if checks may read the path: the child changed it, or it is in the project or a temp folder."""
        return real_path in self._written or any(paths.is_within(real_path, folder) for folder in self._folders)
