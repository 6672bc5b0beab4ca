"""Finding the project that a delegation works in, and reading its `.delegate-verify.yaml` files."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache

from delegate_verify import limits
from delegate_verify.contract.load import load_contract
from delegate_verify.contract.model import ProjectFile
from delegate_verify.contract.remarks import note_guessed_encoding, note_unknown_codes, note_void_patterns
from delegate_verify.errors import ContractError, UndecidableError
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.support import paths
from delegate_verify.support.documents import decode
from delegate_verify.workspace.base import FileInfo, Workspace
from delegate_verify.workspace.git import BRANCHES, Git, current_and_default

PROJECT_FILE = ".delegate-verify.yaml"
PROJECT_FILE_NAMES = (PROJECT_FILE, ".delegate-verify.yml")
_NAMED_PATH = re.compile(r"(?<![\w:/.~-])(?:~|\.{1,2}|[\w-]++)?/[\w.@+-][\w./@+-]*+", re.ASCII)
_MOST_NAMED = 8
# Untracked project files are found with the baseline, since looking for them costs a whole `git status`.
_SURVEY = (("ls-files", "-z", "--full-name", "--", *(f":(top)*/{name}" for name in PROJECT_FILE_NAMES)), BRANCHES)


@dataclass(frozen=True)
class Project:
    root: str = ""
    start: str = ""
    """Where the work starts: the parent's directory, or the project that it named."""
    git: Git | None = None
    branch: str | None = None
    """The branch that the parent is on, if it sits inside the repository."""
    files: dict[str, ProjectFile] = field(default_factory=dict)
    """By folder, the shallowest first."""
    unreadable: dict[str, str] = field(default_factory=dict)
    """Why the file in a folder could not be read."""
    names: dict[str, str] = field(default_factory=dict)
    """Which of the two names the file in a folder has."""
    remarks: tuple[Outcome, ...] = ()
    """Warnings about the files."""
    default_branch: str | None = None

    @property
    def identity(self) -> str:
        """What trust is bound to: one path for a repository and all its worktrees."""
        main = self.git.common_dir.removesuffix("/.git") if self.git else self.root
        if self.git is None or main == self.root:
            return self.root
        # Any folder can point its .git at a repository, so the repository must own it in return.
        worktrees = (self.git.run("worktree", "list", "--porcelain") or "").split("\n")
        return main if f"worktree {self.root}" in worktrees else self.root

    def with_files_of(self, other: Project) -> Project:
        """A new worktree lacks the project files that are not committed in the one that it was made from."""
        if not (self.git and other.git and self.git.common_dir == other.git.common_dir) or self.root == other.root:
            return self
        moved = {self.root + folder.removeprefix(other.root): file for folder, file in other.files.items()}
        return replace(self, files=dict(sorted((self.files | moved).items())))

    def file_name(self, folder: str) -> str:
        path = posixpath.join(folder, self.names.get(folder, PROJECT_FILE))
        return paths.relative(path, self.root) or path


def find_project(workspace: Workspace, working_directory: str = "", texts: Iterable[str] = ()) -> Project:
    """`texts` may name the project by path, for a parent that sits outside any repository."""
    start = workspace.cwd
    git = None
    if working_directory:
        wanted = paths.join(start, paths.expand_home(working_directory, workspace.home))
        git = Git.discover(workspace, _nearest_folder(workspace, wanted))
        if git and not paths.is_within(start, git.root):
            start = git.root
    git, survey = (git, []) if git else Git.discover_and_run(workspace, start, _SURVEY)
    if git is None and (git := _named_repository(workspace, texts)):
        start = git.root
    root = git.root if git else start
    folders = set(paths.folders_down_to(start, root))
    if working_directory:
        folders.update(paths.folders_down_to(wanted, root))
    branch = default = None
    if git:
        tracked, refs = survey or git.run_all(_SURVEY)
        folders.update(posixpath.dirname(paths.join(root, name)) for name in (tracked or "").split("\0") if name)
        branch, default = current_and_default(refs if paths.is_within(workspace.cwd, root) else None)
    return read_files(Project(root, start, git, branch, default_branch=default), workspace, folders)


def read_files(project: Project, workspace: Workspace, folders: Iterable[str]) -> Project:
    ordered = sorted({*folders} - project.files.keys() - project.unreadable.keys())
    if len(ordered) > limits.PROJECT_FILES:
        raise ContractError(f"the project has more than {limits.PROJECT_FILES} {PROJECT_FILE} files")
    wanted = [(folder, name) for folder in ordered for name in PROJECT_FILE_NAMES]
    infos = workspace.stat([posixpath.join(folder, name) for folder, name in wanted])
    files, unreadable, names = dict(project.files), dict(project.unreadable), dict(project.names)
    project, remarks = replace(project, names=names), list(project.remarks)
    for (folder, name), info in zip(wanted, infos, strict=True):
        if info.kind == "missing":
            continue
        if names.setdefault(folder, name) != name:
            reason = f"{name} is not read, because {project.file_name(folder)} lies beside it"
            remarks.append(Outcome(Verdict.WARNING, "rule.void", name, reason, "Merge the two files."))
            continue
        try:
            files[folder], found = _read(workspace, info, project.root, project.file_name(folder))
            remarks += found
        except (ContractError, UndecidableError) as error:
            unreadable[folder] = str(error)
    return replace(project, files=dict(sorted(files.items())), unreadable=unreadable, remarks=tuple(remarks))


def _read(workspace: Workspace, info: FileInfo, root: str, name: str) -> tuple[ProjectFile, tuple[Outcome, ...]]:
    if info.kind != "file" or not paths.is_within(info.real_path, root):
        raise ContractError(f"{name} is not a regular file inside the project")
    if info.size > limits.DOCUMENT_BYTES:
        raise ContractError(f"{name} is over the limit of {limits.DOCUMENT_BYTES // limits.MIB} MiB")
    return _parse(workspace.read(info.real_path, limits.DOCUMENT_BYTES), name)


@lru_cache(maxsize=64)
def _parse(data: bytes, name: str) -> tuple[ProjectFile, tuple[Outcome, ...]]:
    file = load_contract(decode(data), name, ProjectFile)
    return file, (
        *note_guessed_encoding(data, name),
        *note_unknown_codes(file.checks, name),
        *note_void_patterns(file, name),
    )


def _nearest_folder(workspace: Workspace, path: str) -> str:
    infos = workspace.stat(list(paths.folders_down_to(path, "/"))[:64])
    return next((info.real_path for info in reversed(infos) if info.kind == "directory"), "/")


def _named_repository(workspace: Workspace, texts: Iterable[str]) -> Git | None:
    named = dict.fromkeys(name.rstrip(".") for text in texts for name in _NAMED_PATH.findall(text[:100_000]))
    absolute_first = sorted(named, key=lambda name: not name.startswith(("/", "~")))
    tried = {workspace.cwd, "/"}
    for name in absolute_first[:_MOST_NAMED]:
        folder = _nearest_folder(workspace, paths.join(workspace.cwd, paths.expand_home(name, workspace.home)))
        if folder not in tried and (git := Git.discover(workspace, folder)):
            return git
        tried.add(folder)
    return None
