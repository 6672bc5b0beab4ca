"""Finds the project that a folder belongs to, as a delegation started there would see it."""

from __future__ import annotations

import os

from delegate_verify.contract.project import PROJECT_FILE_NAMES, Project, find_project, folders_of, read_files
from delegate_verify.errors import InputError
from delegate_verify.workspace.local import LocalWorkspace


def open_workspace(folder: str) -> LocalWorkspace:
    """Returns the workspace for a folder given on the command line. Raises `InputError` if it is no folder."""
    if not os.path.isdir(os.path.expanduser(folder)):
        raise InputError(f"{folder} is not a directory")
    return LocalWorkspace(folder)


def project_at(folder: str) -> Project:
    """Returns the project that holds a folder, with all its project files read."""
    workspace = open_workspace(folder)
    return with_untracked_files(find_project(workspace), workspace)


def with_untracked_files(project: Project, workspace: LocalWorkspace) -> Project:
    """Returns the project with the `.delegate-verify` project files that git does not track read in too.

    `find_project` leaves those out, since a delegation finds them later, when it takes its baseline.
    """
    if project.git is None:
        return project
    patterns = [f"*/{name}" for name in PROJECT_FILE_NAMES]
    listing = project.git.run("ls-files", "-z", "--others", "--exclude-standard", "--", *patterns)
    return read_files(project, workspace, folders_of(listing, project.root))
