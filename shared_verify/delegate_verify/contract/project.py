"""Finds the project that a delegation works in, and reads its `.delegate-verify.yaml` files."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Sequence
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
# A path in prose, such as ~/shop, ../api or src/app.py, but not a part of a URL.
_NAMED_PATH = re.compile(r"(?<![\w:/.~-])(?:~|\.{1,2}|[\w-]++)?/[\w.@+-][\w./@+-]*+", re.ASCII)
_MOST_NAMED = 8
# The git commands that list the tracked project files and the branches. Untracked project files are found later,
# with the baseline, since looking for them costs a whole `git status`.
_SURVEY = (("ls-files", "-z", "--full-name", "--", *(f":(top)*/{name}" for name in PROJECT_FILE_NAMES)), BRANCHES)


@dataclass(frozen=True)
class Project:
    """A git repository or a plain folder, with the project files that were found in it."""

    root: str = ""
    start: str = ""
    """Where the work starts: the parent's directory, or the project that it named."""
    git: Git | None = None
    branch: str | None = None
    """The branch that the parent is on, if it sits inside the repository."""
    files: dict[str, ProjectFile] = field(default_factory=dict)
    """The project files by their folder, the shallowest first."""
    unreadable: dict[str, str] = field(default_factory=dict)
    """Why the file in a folder could not be read."""
    names: dict[str, str] = field(default_factory=dict)
    """Which of the two names the file in a folder has."""
    remarks: tuple[Outcome, ...] = ()
    """Warnings about the files."""
    default_branch: str | None = None
    enclosing: tuple[Project, ...] = ()
    """Plain folders at or above the parent's own that have a project file and lie outside this project."""

    @property
    def identity(self) -> str:
        """The path under which the user's trust is stored. A repository and all its worktrees share one."""
        if self.git is None:
            return self.root
        main_worktree = self.git.common_dir.removesuffix("/.git")
        if main_worktree == self.root:
            return self.root
        # Any folder can point its .git at a trusted repository, so the repository must list it in return.
        worktrees = (self.git.run("worktree", "list", "--porcelain") or "").split("\n")
        return main_worktree if f"worktree {self.root}" in worktrees else self.root

    def with_files_of(self, other: Project) -> Project:
        """Returns this project with the project files of `other` added, if that is a worktree of the same repository.

        A new worktree lacks the files that were not committed in the worktree that it was made from.
        """
        if self.git is None or other.git is None:
            return self
        if self.git.common_dir != other.git.common_dir or self.root == other.root:
            return self
        moved = {self.root + folder.removeprefix(other.root): file for folder, file in other.files.items()}
        return replace(self, files=dict(sorted((self.files | moved).items())))

    def file_name(self, folder: str) -> str:
        """Returns the path of a folder's project file as messages show it, relative to the project's root."""
        path = posixpath.join(folder, self.names.get(folder, PROJECT_FILE))
        return paths.relative(path, self.root) or path


def find_project(workspace: Workspace, working_directory: str = "", texts: Iterable[str] = ()) -> Project:
    """Returns the project that a task works in, with its project files read.

    That is the repository of the written `working_directory`, or else the parent's own, or else the first that a path
    in `texts` leads to. With no repository, it is the parent's folder.
    """
    start = workspace.cwd
    git: Git | None = None
    survey: Sequence[str | None] = ()
    if working_directory:
        working_directory = _absolute(workspace, working_directory)
        git = Git.discover(workspace, _nearest_existing_folder(workspace, working_directory))
    if git is None:
        git, survey = Git.discover_and_run(workspace, start, _SURVEY)
    elif not paths.is_within(start, git.root):
        start = git.root
    if git is None:
        git = _repository_named_in(workspace, texts)
        start = git.root if git else start

    root = git.root if git else start
    project = Project(root, start, git)
    folders = set(paths.folders_down_to(start, root))
    if working_directory:
        folders.update(paths.folders_down_to(working_directory, root))
    if git:
        tracked_files, refs = survey or git.run_all(_SURVEY)
        folders.update(folders_of(tracked_files, root))
        branch, default = current_and_default(refs if paths.is_within(workspace.cwd, root) else None)
        project = replace(project, branch=branch, default_branch=default)
    project = read_files(project, workspace, folders)
    return replace(project, enclosing=_enclosing_folders(project, workspace))


def _enclosing_folders(project: Project, workspace: Workspace) -> tuple[Project, ...]:
    """Returns the folders with a project file around a parent that is in no repository, other than `project` itself.

    Their limits must still hold after the parent has moved into a subfolder, or when a task names some repository.
    """
    if project.git and paths.is_within(workspace.cwd, project.root):
        return ()
    # Any user of the machine can put a file in a temp folder.
    skipped = {"/", project.root, *workspace.temp_folders}
    folders = [folder for folder in paths.folders_down_to(workspace.cwd, "/") if folder not in skipped]
    candidates = [posixpath.join(folder, name) for folder in folders for name in PROJECT_FILE_NAMES]
    infos = zip(candidates, workspace.stat(candidates), strict=True)
    found = dict.fromkeys(posixpath.dirname(path) for path, info in infos if info.kind != "missing")
    if not found or Git.discover(workspace, workspace.cwd):
        return ()
    return tuple(read_files(Project(folder, folder), workspace, [folder]) for folder in found)


def folders_of(listing: str | None, root: str) -> list[str]:
    """Returns the absolute folder of each project file that `git ls-files -z` listed, for `read_files` to read."""
    names = (listing or "").split("\0")
    return [posixpath.dirname(paths.join(root, name)) for name in names if name]


def read_files(project: Project, workspace: Workspace, folders: Iterable[str]) -> Project:
    """Returns the project with the project files in these folders added. One that is invalid goes in `unreadable`."""
    unread = sorted({*folders} - project.files.keys() - project.unreadable.keys())
    if len(unread) > limits.PROJECT_FILES:
        raise ContractError(f"the project has more than {limits.PROJECT_FILES} {PROJECT_FILE} files")
    wanted = [(folder, name) for folder in unread for name in PROJECT_FILE_NAMES]
    infos = workspace.stat([posixpath.join(folder, name) for folder, name in wanted])
    files, unreadable, names = dict(project.files), dict(project.unreadable), dict(project.names)
    remarks = list(project.remarks)
    project = replace(project, names=names)  # So that `file_name` knows each name as soon as it is found.
    for (folder, name), info in zip(wanted, infos, strict=True):
        if info.kind == "missing":
            continue
        if names.setdefault(folder, name) != name:
            reason = f"{name} is not read, because {project.file_name(folder)} lies beside it"
            remarks.append(Outcome(Verdict.WARNING, "rule.void", name, reason, "Merge the two files."))
            continue
        try:
            files[folder], warnings = _read_file(workspace, info, project.root, project.file_name(folder))
            remarks += warnings
        except (ContractError, UndecidableError) as error:
            unreadable[folder] = str(error)
    return replace(project, files=dict(sorted(files.items())), unreadable=unreadable, remarks=tuple(remarks))


def _read_file(workspace: Workspace, info: FileInfo, root: str, name: str) -> tuple[ProjectFile, tuple[Outcome, ...]]:
    """Returns a project file and the warnings about it. Raises `ContractError` if it is invalid or unsafe to read."""
    if info.kind != "file" or not paths.is_within(info.real_path, root):
        raise ContractError(f"{name} is not a regular file inside the project")
    if info.size > limits.DOCUMENT_BYTES:
        raise ContractError(f"{name} is over the limit of {limits.DOCUMENT_BYTES // limits.MIB} MiB")
    return _parse(workspace.read(info.real_path, limits.DOCUMENT_BYTES), name)


@lru_cache(maxsize=64)
def _parse(data: bytes, name: str) -> tuple[ProjectFile, tuple[Outcome, ...]]:
    """Returns the parsed file and the warnings about it. It is cached, since every delegation reads every file."""
    file = load_contract(decode(data), name, ProjectFile)
    return file, (
        *note_guessed_encoding(data, name),
        *note_unknown_codes(file.checks, name),
        *note_void_patterns(file, name),
    )


def _absolute(workspace: Workspace, path: str) -> str:
    """Resolves a path from a task or a contract against the workspace's own directory and home folder."""
    return paths.join(workspace.cwd, paths.expand_home(path, workspace.home))


def _nearest_existing_folder(workspace: Workspace, path: str) -> str:
    """Returns the real path of the deepest existing folder on the way to a path, where git can be asked about it."""
    infos = workspace.stat(list(paths.folders_down_to(path, "/"))[:64])
    return next((info.real_path for info in reversed(infos) if info.kind == "directory"), "/")


def _repository_named_in(workspace: Workspace, texts: Iterable[str]) -> Git | None:
    """Returns the git repository that one of a task's first few paths leads to, for a parent that is in none."""
    named = dict.fromkeys(name.rstrip(".") for text in texts for name in _NAMED_PATH.findall(text[:100_000]))
    absolute_first = sorted(named, key=lambda name: not name.startswith(("/", "~")))
    tried = {workspace.cwd, "/"}
    for name in absolute_first[:_MOST_NAMED]:
        folder = _nearest_existing_folder(workspace, _absolute(workspace, name))
        if folder in tried:
            continue
        tried.add(folder)
        if git := Git.discover(workspace, folder):
            return git
    return None
