"""Whole trees as plain data, and children that change them."""

import os
import stat
import time
from pathlib import Path

from delegate_verify.changes.call_log import KERNEL_TICK
from delegate_verify.changes.undo.records import Records
from delegate_verify.changes.undo.restore import restore
from delegate_verify.changes.undo.store import Store
from tests.core.scene import put, shell


def make(folder, files, *, git=False, then="true"):
    """A workspace whose files are older than any child's start."""
    folder.mkdir(exist_ok=True)
    put(folder, files)
    if git or then != "true":
        shell(f"git init -qb main && git add -A && git commit -qm start && {then}" if git else then, folder)
    settle()
    return folder.resolve()


def settle():
    time.sleep(2.5 * KERNEL_TICK)


def tree(root):
    found = {}
    for folder, names, files in os.walk(root):
        names[:] = [name for name in names if name != ".git"]
        for path in (Path(folder, name) for name in (*names, *files)):
            mode = stat.S_IMODE(path.lstat().st_mode)
            if path.is_symlink():
                found[str(path.relative_to(root))] = ("link", os.readlink(path))
            else:
                found[str(path.relative_to(root))] = (path.read_bytes() if path.is_file() else "folder", oct(mode))
    return found


def script(child, work):
    """A command that names no path, and whose work is done here."""
    call = child.start(kind="command", command="python3 tidy.py")
    work()
    child.delegation.record(call | {"exit_code": 0})
    return child


def record(envelope):
    return Records(Store()).load(envelope.id)


def undo(envelope, *, redo=False):
    """Returns what was left, with the reasons."""
    found = record(envelope)
    return dict([*found.left, *restore(found, Store(), redo=redo).left])


def stored(home):
    return [path.read_bytes() for path in (home / "undo/contents").glob("*")]
