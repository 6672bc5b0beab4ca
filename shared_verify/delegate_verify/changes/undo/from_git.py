"""Copies files out of the baseline's commit into the undo store, as they were on disk. No filter is run."""

from __future__ import annotations

import io
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from delegate_verify import limits
from delegate_verify.changes.git_state import is_marked_unwatched
from delegate_verify.changes.undo.copier import CREDENTIALS, TOO_LARGE, TOO_LATE
from delegate_verify.changes.undo.scope import UNWATCHED
from delegate_verify.changes.undo.states import MISSING, UNSEEN_IN_GIT, Stamp, State, unsaved
from delegate_verify.changes.undo.store import Store
from delegate_verify.errors import UndecidableError
from delegate_verify.support import paths
from delegate_verify.support.credentials import is_credential_file
from delegate_verify.workspace.git import Git

_FILTERED = unsaved("it has no copy, and git stores it through a filter such as Git LFS")
_NOT_AS_IN_GIT = unsaved("it has no copy, and git's version may differ from what was on disk")
_PATHS_IN_A_CALL = 200
_CONVERSIONS_AT_ONCE = 8
_LARGEST_OUTPUT = limits.GIT_OUTPUT_BYTES // 2
_ATTRIBUTES = ("filter", "eol", "ident", "working-tree-encoding")
_LINK, _FOLDER, _PROGRAM = "120000", "040000", "100755"


class _Entry(NamedTuple):
    """One line of `git ls-tree -l`. The size is -1 for a folder or a submodule."""

    name: str
    mode: str
    blob: str
    size: int


def copy_from_git(
    git: Git, head: str | None, store: Store, before: Mapping[str, State], now: Mapping[str, Stamp]
) -> dict[str, State]:
    """Stores the content that the commit `head` has for each path in `before`, and returns their restorable states.

    The stamps in `now` supply a mode where the earlier one was never seen. Paths past the time limit stay unsaved.
    """
    states = dict.fromkeys(before, TOO_LATE)
    deadline = time.monotonic() + limits.GIT_SECONDS
    for batch in _batches(list(before), _PATHS_IN_A_CALL):
        if time.monotonic() < deadline:
            states |= _Batch(git, head, store, {path: before[path] for path in batch}, now).copy()
    return states


class _Batch:
    """As many paths as fit one git call, with what the baseline's commit holds for each."""

    def __init__(
        self, git: Git, head: str | None, store: Store, before: Mapping[str, State], now: Mapping[str, Stamp]
    ) -> None:
        """Asks git at once what the commit `head` holds for the paths in `before`. `now` has their present stamps."""
        self._git, self._head, self._store, self._before, self._now = git, head, store, before, now
        self._entries: dict[str, _Entry] = {}
        self._attributes: dict[str, set[str]] = {}
        self._hidden_from_git_status: set[str] = set()
        self._converts_line_ends = False
        if head:
            self._ask_git(head)

    def copy(self) -> dict[str, State]:
        """Stores each file's content from git, and returns the state of every path in the batch."""
        states = {}
        plain, converted = [], []
        for path in self._before:
            if state := self._state_without_content(path):
                states[path] = state
            elif self._may_be_converted(path):
                converted.append(path)
            else:
                plain.append(path)
        contents = self._read_plain(plain) | self._read_converted(converted)
        for path, content in contents.items():
            states[path] = self._store_content(path, content)
        return states

    def _ask_git(self, head: str) -> None:
        """Loads the paths' tree entries, attributes and index flags, and whether git converts line endings."""
        names = [paths.relative(path, self._git.root) or path for path in self._before]
        specs = [f":(literal){name}" for name in names]
        tree, attributes, index, settings = self._git.run_all(
            [
                ("ls-tree", "-z", "-l", "-t", head, "--", *specs),
                ("check-attr", "-z", *_ATTRIBUTES, "--", *names),
                ("ls-files", "-z", "-v", "--", *specs),
                ("config", "--get-regexp", r"^core\.(autocrlf|eol)$"),
            ]
        )
        if tree is None or attributes is None or index is None:
            raise UndecidableError(f"git could not read commit {head[:7]}")
        for line in filter(None, tree.split("\0")):
            fields, _, name = line.partition("\t")
            mode, _, blob, size = fields.split()
            self._entries[self._path(name)] = _Entry(name, mode, blob, int(size) if size.isdigit() else -1)
        words = attributes.split("\0")
        for name, attribute, value in zip(words[::3], words[1::3], words[2::3], strict=False):
            if value not in ("unspecified", "unset"):
                self._attributes.setdefault(self._path(name), set()).add(attribute)
        for line in index.split("\0"):
            tag, _, name = line.partition(" ")
            if is_marked_unwatched(tag):
                self._hidden_from_git_status.add(self._path(name))
        self._converts_line_ends = bool(settings)

    def _path(self, name: str) -> str:
        """Returns the absolute path for a name that git printed relative to the repository's root."""
        return paths.join(self._git.root, name)

    def _state_without_content(self, path: str) -> State | None:
        """Returns the state of a path that was missing, was a folder or cannot be copied. None for one to be read."""
        entry, before, now = self._entries.get(path), self._before[path], self._now[path]
        if entry is None:
            return MISSING if before == UNSEEN_IN_GIT else UNWATCHED
        if entry.mode == _FOLDER or entry.size < 0:
            return State("folder", mode=now.mode if now.kind == "folder" else 0o755)
        if is_credential_file(path):
            return CREDENTIALS
        if entry.size > _LARGEST_OUTPUT:
            return TOO_LARGE
        if path in self._hidden_from_git_status:
            return _NOT_AS_IN_GIT
        return _FILTERED if "filter" in self._attributes.get(path, ()) else None

    def _may_be_converted(self, path: str) -> bool:
        """True if the file on disk may have differed from git's blob, as it does when git converts line endings."""
        entry, before = self._entries[path], self._before[path]
        if before != UNSEEN_IN_GIT:
            return before.size != entry.size
        if entry.mode == _LINK:
            return False
        return self._converts_line_ends or path in self._attributes

    def _read_plain(self, wanted: list[str]) -> dict[str, bytes | None]:
        """Returns each path's blob exactly as git stores it, or None where git could not print it."""
        contents: dict[str, bytes | None] = {}
        for group in self._groups_that_fit_one_output(wanted):
            # git shows a blob only once, however often it is asked for.
            sizes = {self._entries[path].blob: self._entries[path].size for path in group}
            output = os.fsencode(self._git.output("show", *sizes))
            blobs = {}
            if len(output) == sum(sizes.values()):
                stream = io.BytesIO(output)
                blobs = {blob: stream.read(size) for blob, size in sizes.items()}
            contents |= {path: blobs.get(self._entries[path].blob) for path in group}
        return contents

    def _groups_that_fit_one_output(self, wanted: list[str]) -> Iterator[list[str]]:
        """Yields the paths in groups whose blobs together are small enough for one git call to print."""
        group: list[str] = []
        total = 0
        for path in wanted:
            size = self._entries[path].size
            if total + size > _LARGEST_OUTPUT:
                yield group
                group, total = [], 0
            group.append(path)
            total += size
        if group:
            yield group

    def _read_converted(self, wanted: list[str]) -> dict[str, bytes | None]:
        """Returns each path's content as a checkout would write it, or None where git could not print it."""
        contents = {}
        for batch in _batches(wanted, _CONVERSIONS_AT_ONCE):
            calls = [("cat-file", "--filters", f"{self._head}:{self._entries[path].name}") for path in batch]
            for path, output in zip(batch, self._git.run_all(calls), strict=True):
                contents[path] = None if output is None else os.fsencode(output)
        return contents

    def _store_content(self, path: str, content: bytes | None) -> State:
        """Stores content from git and returns the path's state. It is `unsaved` if the size is not as seen on disk."""
        entry, before = self._entries[path], self._before[path]
        if content is None or before.size not in (UNSEEN_IN_GIT.size, len(content)):
            return _NOT_AS_IN_GIT
        if entry.mode == _LINK and before == UNSEEN_IN_GIT:
            return State("link", os.fsdecode(content))
        mode = _likely_mode(entry, self._now[path]) if before == UNSEEN_IN_GIT else before.mode
        return State("file", self._store.add([content]), mode, len(content))


def _likely_mode(entry: _Entry, now: Stamp) -> int:
    """Returns a guess at a file's earlier mode, since git records only whether it is executable.

    That is its present mode if this agrees with git, and otherwise the usual default.
    """
    is_program = entry.mode == _PROGRAM
    if now.kind == "file" and bool(now.mode & 0o100) == is_program:
        return now.mode
    return 0o755 if is_program else 0o644


def _batches(items: Sequence[str], size: int) -> Iterator[Sequence[str]]:
    return (items[start : start + size] for start in range(0, len(items), size))
