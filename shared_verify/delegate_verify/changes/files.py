"""Reading paths that a model named, and no others."""

from __future__ import annotations

from collections.abc import Iterable

from delegate_verify import limits
from delegate_verify.errors import UndecidableError
from delegate_verify.support import paths
from delegate_verify.support.documents import decode
from delegate_verify.workspace.base import FileInfo, Workspace
from delegate_verify.workspace.git import Git


class Files:
    """Paths are absolute. One that may not or cannot be read raises `UndecidableError`."""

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
        self._listing: list[str] | None = None

    def stat(self, path: str) -> FileInfo:
        if path not in self._infos:
            self._infos[path] = self._workspace.stat([path])[0]
        info = self._infos[path]
        if info.kind != "missing" and not self._may_read(info.real_path):
            raise UndecidableError(f"{path} lies outside the workspace, so it was not read")
        return info

    def data(self, path: str) -> bytes:
        info = self.stat(path)
        if info.kind != "file":
            raise UndecidableError(f"{path} is {'missing' if info.kind == 'missing' else 'not a regular file'}")
        if info.size > limits.FILE_BYTES:
            raise UndecidableError(f"{path} is over the limit of {limits.FILE_BYTES // limits.MIB} MiB for reading")
        return self._workspace.read(info.real_path, limits.FILE_BYTES)

    def text(self, path: str) -> str:
        return decode(self.data(path))

    def find(self, suffix: str) -> list[str]:
        """The repository's files, and those of the baseline's listing, whose path ends with this."""
        ending = "/" + suffix.removeprefix("./")
        listed = [path for path in self._listed if path.endswith(ending)]
        if self._git is None:
            return listed
        if self._listing is None:
            untracked = () if self._git.root == self._workspace.home else ("--others", "--exclude-standard")
            self._listing = (self._git.run("ls-files", "-z", "--cached", *untracked) or "").split("\0")
        known = [paths.join(self._git.root, name) for name in self._listing if name and f"/{name}".endswith(ending)]
        return list(dict.fromkeys([*known, *listed]))

    def glob(self, pattern: str) -> list[str]:
        parts = pattern.split("/")
        fixed = next((index for index in range(len(parts)) if self._is_pattern(parts[: index + 1])), len(parts) - 1)
        folder = self.stat("/".join(parts[:fixed]) or "/")
        if folder.kind != "directory":
            return []
        rest = parts[fixed:]
        depth = () if "**" in pattern else ("-maxdepth", str(len(rest)))
        argv = ["find", folder.real_path, *depth, "-name", ".git", "-prune", "-o", "-type", "f", "-print0"]
        found = self._workspace.run(argv, cwd="/", timeout=limits.GIT_SECONDS, output_limit=limits.GIT_OUTPUT_BYTES)
        if found.exit_code != 0 or found.cut:
            raise UndecidableError(f"the files under {folder.real_path} could not be listed")
        names = filter(None, found.stdout.decode("utf-8", "replace").split("\0"))
        # As in a shell, a wildcard passes over hidden files such as .gitkeep.
        visible = (name for name in names if rest[-1].startswith(".") or not name.rpartition("/")[2].startswith("."))
        spec = paths.compile_patterns(("/" + "/".join(rest),))
        return [name for name in visible if spec.match_file(paths.relative(name, folder.real_path) or "")]

    def _is_pattern(self, parts: list[str]) -> bool:
        """Whether the last part is one. A folder may really be named `[id]`."""
        has_marks = paths.is_glob(parts[-1]) or "{" in parts[-1]
        return has_marks and ("*" in parts[-1] or self._workspace.stat(["/".join(parts)])[0].kind != "directory")

    def _may_read(self, real_path: str) -> bool:
        return real_path in self._written or any(paths.is_within(real_path, folder) for folder in self._folders)
