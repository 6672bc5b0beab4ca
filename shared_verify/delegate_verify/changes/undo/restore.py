"""Taking steps back, one atomic change for each path.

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
    """Each step goes from its `after` to its `before`."""

    steps: list[Step] = field(default_factory=list)
    left: list[Left] = field(default_factory=list)
    done_already: int = 0


def plan(record: Record, store: Store, *, redo: bool = False) -> Plan:
    """Returns what a restore would do now. Nothing is changed."""
    if not os.path.isdir(record.root) or os.path.realpath(record.root) != record.root:
        raise InputError(f"{record.root} is gone, or is now behind a link, so nothing was changed")
    steps = {step.path: step.reversed() if redo else step for step in record.steps}
    obstacles: dict[str, str] = {}
    pending: dict[str, Step] = {}
    for path, step in sorted(steps.items()):
        try:
            now = _state_at(record.root, path)
            if now != step.before:
                _check(step, now, store)
                _check_the_way(record.root, step, pending)
                pending[path] = step
        except OSError as error:
            obstacles[path] = reason_of(error)
    stranded = {steps[path].before.content for path in obstacles if steps[path].before.kind == "file"}
    restored = {step.before.content for step in pending.values()}
    for path, step in sorted(pending.items(), reverse=True):
        if step.after.kind == "file" and step.after.size and step.after.content in stranded - restored:
            obstacles[path] = "it holds the content of a file that cannot go back to its place"
        elif _removes_a_folder(step) and not _will_be_empty(record.root, path, pending, obstacles):
            obstacles[path] = _NOT_EMPTY
    doable = [step for path, step in pending.items() if path not in obstacles]
    left = [Left(path, reason) for path, reason in sorted(obstacles.items())]
    return Plan(doable, left, len(steps) - len(doable) - len(left))


def restore(record: Record, store: Store, *, redo: bool = False) -> Plan:
    """Carries the plan out, and returns what was done."""
    with store.restoring(), store.adding():
        planned = plan(record, store, redo=redo)
        Records(store).renew(record.id)
        failures: dict[str, str] = {}
        for action, steps in ((_put_back, _in_order(planned.steps)), (_set_folder_mode, planned.steps[::-1])):
            for step in steps:
                try:
                    if step.path not in failures:
                        action(record.root, step, store)
                except OSError as error:
                    failures[step.path] = _NOT_EMPTY if error.errno == errno.ENOTEMPTY else reason_of(error)
    done = [step for step in planned.steps if step.path not in failures]
    return Plan(done, sorted([*planned.left, *map(Left._make, failures.items())]), planned.done_already)


def _in_order(steps: Sequence[Step]) -> list[Step]:
    """Content comes back before any is removed, except where a folder must first be emptied to make way."""
    removals = [step for step in steps if step.before == MISSING or _removes_a_folder(step)]
    removed = {step.path for step in removals}
    return [*(step for step in steps if step.path not in removed), *reversed(removals)]


def _removes_a_folder(step: Step) -> bool:
    return step.after.kind == "folder" and step.before.kind != "folder"


def _check(step: Step, now: State, store: Store | None = None) -> None:
    """Raises `OSError` unless the path is as the step left it, or as an undo that was cut off left it."""
    swaps_a_folder = (step.before.kind == "folder") != (step.after.kind == "folder")
    is_half_made = step.before.kind == "folder" and now == step.before._replace(
        mode=step.before.mode | _OWNER_MAY_WRITE
    )
    if now != step.after and not is_half_made and not (swaps_a_folder and now == MISSING):
        raise OSError(_CHANGED_SINCE)
    if store and step.before.kind == "file" and not store.has(step.before.content):
        raise OSError("its copy is gone")


def _check_the_way(root: str, step: Step, pending: dict[str, Step]) -> None:
    """Raises `OSError` if what is now in the place of one of the path's folders will still be there."""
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
    try:
        with _opened_folder(root, path) as folder:
            inside = [f"{path}/{name}" for name in os.listdir(folder)]
    except OSError as error:
        return error.errno == errno.ENOENT
    return all(entry in pending and entry not in obstacles for entry in inside)


@contextlib.contextmanager
def _opened_folder(root: str, path: str, *, create: bool = False) -> Iterator[int]:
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
    """A path behind a link is missing."""
    above, name = posixpath.split(path)
    try:
        with _opened_folder(root, above) as folder:
            return read_state(name, read_stamp(name, folder), folder)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            return MISSING
        raise


def _put_back(root: str, step: Step, store: Store) -> None:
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
    with contextlib.suppress(FileNotFoundError):
        os.unlink(_DRAFT, dir_fd=folder)


def _save_what_is_there(folder: int, name: str, step: Step, store: Store) -> State:
    """Returns the state, once it is sure to be the expected one and to have a copy."""
    stamp = read_stamp(name, folder)
    now = read_state(name, stamp, folder)
    _check(step, now)
    if now.kind == "file" and not store.has(now.content):
        with open_file(name, folder) as file:
            store.add(chunks_of(file))
    if read_stamp(name, folder) != stamp:
        raise OSError(_CHANGED_SINCE)
    return now


def _make_folder(folder: int, name: str, now: State, mode: int) -> None:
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


def _set_folder_mode(root: str, step: Step, _: Store) -> None:
    """A folder that is closed to writing gets its mode last."""
    if step.before.kind == "folder" and step.before.mode & _OWNER_MAY_WRITE != _OWNER_MAY_WRITE:
        with _opened_folder(root, step.path) as folder:
            os.fchmod(folder, step.before.mode)


def _chmod(folder: int, name: str, mode: int) -> None:
    descriptor = os.open(name, _FOLDER_FLAGS, dir_fd=folder)
    try:
        os.fchmod(descriptor, mode)
    finally:
        os.close(descriptor)
