"""Carries out an undo, with one atomic change for each path.

Each folder on the way is opened without following links, and a file is replaced, never written into. What to do is
read from the workspace alone, so running it again finishes an undo that was cut off.
"""

from __future__ import annotations

import contextlib
import errno
import os
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from delegate_verify.changes.undo.records import Left, Record, Records, Step
from delegate_verify.changes.undo.states import MISSING, State, open_file, read_stamp, read_state, reason_of
from delegate_verify.changes.undo.store import Store, chunks_of
from delegate_verify.errors import InputError

_DRAFT = ".delegate-verify-undo.part"
_CHANGED_SINCE = "it has changed since"
_NOT_EMPTY = "it holds other files"
_OWNER_MAY_WRITE = 0o700
_FOLDER_FLAGS = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


@dataclass
class Plan:
    """What a restore will do or has done. Each step takes its path from `after` back to `before`."""

    steps: list[Step] = field(default_factory=list)
    left: list[Left] = field(default_factory=list)
    done_already: int = 0


def plan(record: Record, store: Store, *, redo: bool = False) -> Plan:
    """Returns which steps a restore would carry out now, and which it would leave and why. Changes nothing.

    With `redo`, the steps are reversed, which takes back an earlier undo.
    """
    if not os.path.isdir(record.root) or os.path.realpath(record.root) != record.root:
        raise InputError(f"{record.root} is gone, or is now behind a link, so nothing was changed")
    steps = {step.path: step.reversed() if redo else step for step in record.steps}
    obstacles: dict[str, str] = {}
    pending: dict[str, Step] = {}
    for path, step in sorted(steps.items()):
        try:
            now = _state_at(record.root, path)
            if now != step.before:
                _require_unchanged(step, now)
                _require_a_copy(step.before, store)
                _require_parent_folders(record.root, step, pending)
                pending[path] = step
        except OSError as error:
            obstacles[path] = reason_of(error)
    # If a moved file cannot go back to its old path, removing it from the new one would lose it.
    stranded = {steps[path].before.content for path in obstacles if steps[path].before.kind == "file"}
    stranded -= {step.before.content for step in pending.values()}
    for path, step in sorted(pending.items(), reverse=True):
        has_content = step.after.kind == "file" and step.after.size != 0
        if has_content and step.after.content in stranded:
            obstacles[path] = "it was moved or copied from a file that cannot be put back"
        elif _removes_a_folder(step) and not _will_be_empty(record.root, path, pending, obstacles):
            obstacles[path] = _NOT_EMPTY
    doable = [step for path, step in pending.items() if path not in obstacles]
    left = [Left(path, reason) for path, reason in sorted(obstacles.items())]
    return Plan(doable, left, done_already=len(steps) - len(doable) - len(left))


def restore(record: Record, store: Store, *, redo: bool = False) -> Plan:
    """Puts the record's paths back as they were, and returns what was done and what was left."""
    failures: dict[str, str] = {}

    @contextlib.contextmanager
    def noting_failure(step: Step) -> Iterator[None]:
        """Records an `OSError` as the step's failure in place of raising it, so that the other steps go on."""
        try:
            yield
        except OSError as error:
            failures[step.path] = _NOT_EMPTY if error.errno == errno.ENOTEMPTY else reason_of(error)

    with store.restoring(), store.adding():
        planned = plan(record, store, redo=redo)
        Records(store).renew(record.id)
        for step in _in_safe_order(planned.steps):
            with noting_failure(step):
                _put_back(record.root, step, store)
        for step in reversed(planned.steps):
            if step.path not in failures:
                with noting_failure(step):
                    _set_final_folder_mode(record.root, step)
    done = [step for step in planned.steps if step.path not in failures]
    failed = [Left(path, reason) for path, reason in failures.items()]
    return Plan(done, sorted([*planned.left, *failed]), planned.done_already)


def _in_safe_order(steps: Sequence[Step]) -> list[Step]:
    """Returns the steps that restore content first and those that remove something last, deepest first.

    An undo that is cut off then never leaves a moved file at neither of its paths.
    """
    removals = [step for step in steps if step.before == MISSING or _removes_a_folder(step)]
    removed = {step.path for step in removals}
    return [*(step for step in steps if step.path not in removed), *reversed(removals)]


def _removes_a_folder(step: Step) -> bool:
    """True if undoing the step removes a folder, since the path is one now and was not before."""
    return step.after.kind == "folder" and step.before.kind != "folder"


def _require_unchanged(step: Step, now: State) -> None:
    """Raises `OSError` unless the path is as the child left it, or as an interrupted undo left it."""
    if now == step.after:
        return
    wanted = step.before
    if wanted.kind == "folder" and now == wanted._replace(mode=wanted.mode | _OWNER_MAY_WRITE):
        return  # The folder is back, but does not have its final mode yet.
    swaps_a_folder = (wanted.kind == "folder") != (step.after.kind == "folder")
    if swaps_a_folder and now == MISSING:
        return  # The old entry is removed, and the new one is not there yet.
    raise OSError(_CHANGED_SINCE)


def _require_a_copy(wanted: State, store: Store) -> None:
    """Raises `OSError` if the state to restore is a file whose saved content is no longer in the store."""
    if wanted.kind == "file" and not store.has(wanted.content):
        raise OSError("its copy is gone")


def _require_parent_folders(root: str, step: Step, pending: dict[str, Step]) -> None:
    """Raises `OSError` if a file or a link stands where the path needs a folder, and no pending step replaces it."""
    folder = ""
    for name in step.path.split("/")[:-1]:
        folder = posixpath.join(folder, name)
        kind = read_stamp(posixpath.join(root, folder)).kind
        if kind == "folder":
            continue
        if kind == "missing" or folder in pending:
            return
        raise OSError(f"{folder} is no longer a folder")


def _will_be_empty(root: str, path: str, pending: dict[str, Step], obstacles: dict[str, str]) -> bool:
    """True if undo can remove a folder: it is gone, or every entry in it has a pending step that nothing blocks."""
    try:
        with _opened_folder(root, path) as folder:
            inside = [f"{path}/{name}" for name in os.listdir(folder)]
    except OSError as error:
        return error.errno == errno.ENOENT
    return all(entry in pending and entry not in obstacles for entry in inside)


@contextlib.contextmanager
def _opened_folder(root: str, path: str, *, create: bool = False) -> Iterator[int]:
    """Yields a descriptor of the folder `path` under `root`, opened one name at a time so that no link is followed."""
    descriptor = os.open(root, _FOLDER_FLAGS)
    try:
        for name in filter(None, path.split("/")):
            if create and read_stamp(name, descriptor).kind == "missing":
                os.mkdir(name, dir_fd=descriptor)
            above, descriptor = descriptor, os.open(name, _FOLDER_FLAGS, dir_fd=descriptor)
            os.close(above)
        yield descriptor
    finally:
        os.close(descriptor)


def _state_at(root: str, path: str) -> State:
    """Returns the present state of `path` under `root`. A path behind a symlink counts as missing."""
    above, name = posixpath.split(path)
    try:
        with _opened_folder(root, above) as folder:
            return read_state(name, read_stamp(name, folder), folder)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            return MISSING
        raise


def _put_back(root: str, step: Step, store: Store) -> None:
    """Restores one path to its `before` state: renames a finished draft over it, makes it a folder, or removes it."""
    above, name = posixpath.split(step.path)
    wanted = step.before
    with _opened_folder(root, above, create=wanted != MISSING) as folder:
        try:
            _write_draft(folder, wanted, store)
            now = _save_what_is_there(folder, name, step, store)
            if wanted.kind == "folder":
                _make_folder(folder, name, now, wanted.mode | _OWNER_MAY_WRITE)
                return
            if now.kind == "folder":
                os.rmdir(name, dir_fd=folder)
            if wanted != MISSING:
                os.replace(_DRAFT, name, src_dir_fd=folder, dst_dir_fd=folder)
            elif now.kind != "folder":
                os.unlink(name, dir_fd=folder)
        finally:
            _drop_draft(folder)


def _write_draft(folder: int, state: State, store: Store) -> None:
    """Writes a file or a link under a temporary name in the open folder, ready to be renamed into place."""
    _drop_draft(folder)
    if state.kind == "link":
        os.symlink(state.content, _DRAFT, dir_fd=folder)
    elif state.kind == "file":
        with open(os.open(_DRAFT, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder), "wb") as file:
            file.writelines(store.read(state.content))
            file.flush()
            os.fchmod(file.fileno(), state.mode)
            os.fsync(file.fileno())


def _drop_draft(folder: int) -> None:
    """Deletes undo's temporary file from the open folder, if a failed or interrupted restore left one."""
    with contextlib.suppress(FileNotFoundError):
        os.unlink(_DRAFT, dir_fd=folder)


def _save_what_is_there(folder: int, name: str, step: Step, store: Store) -> State:
    """Makes sure that the store has a copy of the entry that is about to be replaced, and returns its state.

    Raises `OSError` if it is not as the step expects, or changes meanwhile.
    """
    stamp = read_stamp(name, folder)
    now = read_state(name, stamp, folder)
    _require_unchanged(step, now)
    if now.kind == "file" and not store.has(now.content):
        with open_file(name, folder) as file:
            store.add(chunks_of(file))
    if read_stamp(name, folder) != stamp:
        raise OSError(_CHANGED_SINCE)
    return now


def _make_folder(folder: int, name: str, now: State, mode: int) -> None:
    """Makes the entry `name` in the open folder a folder with this mode, replacing any file or link there."""
    if now.kind == "folder":
        _chmod(folder, name, mode)
        return
    # A draft, since the umask would leave it with a mode that a second run cannot recognise.
    draft = f"{_DRAFT}.d"
    with contextlib.suppress(FileExistsError):
        os.mkdir(draft, 0o700, dir_fd=folder)
    _chmod(folder, draft, mode)
    if now != MISSING:
        os.unlink(name, dir_fd=folder)
    os.rename(draft, name, src_dir_fd=folder, dst_dir_fd=folder)


def _set_final_folder_mode(root: str, step: Step) -> None:
    """Gives a restored read-only folder its real mode. That comes last, since its files had to be written first."""
    wanted = step.before
    if wanted.kind == "folder" and wanted.mode & _OWNER_MAY_WRITE != _OWNER_MAY_WRITE:
        with _opened_folder(root, step.path) as folder:
            os.fchmod(folder, wanted.mode)


def _chmod(folder: int, name: str, mode: int) -> None:
    """Sets the mode of the subfolder `name` in the open folder, without following a symlink."""
    descriptor = os.open(name, _FOLDER_FLAGS, dir_fd=folder)
    try:
        os.fchmod(descriptor, mode)
    finally:
        os.close(descriptor)
