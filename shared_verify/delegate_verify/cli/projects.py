"""The project that a folder belongs to, as a delegation started there would see it."""

from __future__ import annotations

import os
import posixpath

from delegate_verify.contract.project import PROJECT_FILE_NAMES, Project, find_project, read_files
from delegate_verify.errors import InputError
from delegate_verify.support import paths
from delegate_verify.workspace.local import LocalWorkspace


def open_workspace(folder: str) -> LocalWorkspace:
    if not os.path.isdir(os.path.expanduser(folder)):
        raise InputError(f"{folder} is not a directory")
    return LocalWorkspace(folder)


def project_at(folder: str) -> Project:
    workspace = open_workspace(folder)
    return with_untracked_files(find_project(workspace), workspace)


def with_untracked_files(project: Project, workspace: LocalWorkspace) -> Project:
    """A delegation finds these with its baseline."""
    if project.git is None:
        return project
    patterns = [f"*/{name}" for name in PROJECT_FILE_NAMES]
    names = project.git.run("ls-files", "-z", "--others", "--exclude-standard", "--", *patterns) or ""
    folders = [posixpath.dirname(paths.join(project.root, name)) for name in names.split("\0") if name]
    return read_files(project, workspace, folders)
