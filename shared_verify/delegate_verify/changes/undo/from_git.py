"""Copying files out of the baseline's commit, as they were in the work tree. No filter is run."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from delegate_verify import limits
from delegate_verify.changes.undo.copier import CREDENTIALS, TOO_LARGE, TOO_LATE
from delegate_verify.changes.undo.scope import UNWATCHED
from delegate_verify.changes.undo.states import MISSING, UNSEEN_IN_GIT, Stamp, State, unsaved
from delegate_verify.changes.undo.store import Store
from delegate_verify.errors import UndecidableError
from delegate_verify.support import paths
from delegate_verify.support.credentials import is_credential_file
from delegate_verify.workspace.git import Git

Item = TypeVar("Item")

_FILTERED = unsaved("git holds it only behind a filter, such as Git LFS")
_NOT_AS_IN_GIT = unsaved("git does not hold it as it was on disk")
_PATHS_IN_A_CALL = 200
_CONVERSIONS_AT_ONCE = 8
_LARGEST_OUTPUT = limits.GIT_OUTPUT_BYTES // 2
_ATTRIBUTES = ("filter", "eol", "ident", "working-tree-encoding")
_LINK, _FOLDER, _PROGRAM = "120000", "040000", "100755"


class _Entry(NamedTuple):
    name: str
    mode: str
    blob: str
    size: int


def copy_from_git(
    git: Git, head: str | None, store: Store, before: Mapping[str, State], now: Mapping[str, Stamp]
) -> dict[str, State]:
    """Returns a state of its own for each one `in git`. `now` gives the modes that were never seen."""
    states = dict.fromkeys(before, TOO_LATE)
    deadline = time.monotonic() + limits.GIT_SECONDS
    for batch in _batches(list(before), _PATHS_IN_A_CALL):
        if time.monotonic() < deadline:
            states |= _Batch(git, head, store, {path: before[path] for path in batch}, now).copy()
    return states


class _Batch:
    def __init__(
        self, git: Git, head: str | None, store: Store, before: Mapping[str, State], now: Mapping[str, Stamp]
    ) -> None:
        self._git, self._head, self._store, self._before, self._now = git, head, store, before, now
        self._entries: dict[str, _Entry] = {}
        self._attributes: dict[str, set[str]] = {}
        self._overlooked: set[str] = set()
        self._converts_line_ends = False
        if head:
            self._ask_git(head)

    def copy(self) -> dict[str, State]:
        states = {path: state for path in self._before if (state := self._without_content(path))}
        wanted = [path for path in self._before if path not in states]
        converted = [path for path in wanted if self._may_be_converted(path)]
        plain = [path for path in wanted if path not in converted]
        for path, content in (*self._read_plain(plain), *self._read_converted(converted)):
            states[path] = self._state(path, content)
        return states

    def _ask_git(self, head: str) -> None:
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
        # git does not notice edits to a file that is marked skip-worktree or assume-unchanged.
        self._overlooked = {self._path(line[2:]) for line in index.split("\0") if line[:1] == "S" or line[:1].islower()}
        self._converts_line_ends = bool(settings)

    def _path(self, name: str) -> str:
        return paths.join(self._git.root, name)

    def _without_content(self, path: str) -> State | None:
        """Returns the state, unless it needs the content."""
        entry, before, now = self._entries.get(path), self._before[path], self._now[path]
        if entry is None:
            return MISSING if before == UNSEEN_IN_GIT else UNWATCHED
        if entry.mode == _FOLDER or entry.size < 0:
            return State("folder", mode=now.mode if now.kind == "folder" else 0o755)
        if is_credential_file(path):
            return CREDENTIALS
        if entry.size > _LARGEST_OUTPUT:
            return TOO_LARGE
        if path in self._overlooked:
            return _NOT_AS_IN_GIT
        return _FILTERED if "filter" in self._attributes.get(path, ()) else None

    def _may_be_converted(self, path: str) -> bool:
        entry, before = self._entries[path], self._before[path]
        if before != UNSEEN_IN_GIT:
            return before.size != entry.size
        return entry.mode != _LINK and (self._converts_line_ends or path in self._attributes)

    def _read_plain(self, wanted: list[str]) -> Iterator[tuple[str, bytes | None]]:
        while wanted:
            count, total = 0, 0
            while count < len(wanted) and total + self._entries[wanted[count]].size <= _LARGEST_OUTPUT:
                total += self._entries[wanted[count]].size
                count += 1
            batch, wanted = wanted[:count], wanted[count:]
            # git shows a blob only once, however often it is asked for.
            sizes = {self._entries[path].blob: self._entries[path].size for path in batch}
            output, contents, start = os.fsencode(self._git.run("show", *sizes) or ""), {}, 0
            for blob, size in sizes.items() if len(output) == sum(sizes.values()) else ():
                contents[blob], start = output[start : start + size], start + size
            yield from ((path, contents.get(self._entries[path].blob)) for path in batch)

    def _read_converted(self, wanted: list[str]) -> Iterator[tuple[str, bytes | None]]:
        for batch in _batches(wanted, _CONVERSIONS_AT_ONCE):
            calls = [("cat-file", "--filters", f"{self._head}:{self._entries[path].name}") for path in batch]
            for path, output in zip(batch, self._git.run_all(calls), strict=True):
                yield path, None if output is None else os.fsencode(output)

    def _state(self, path: str, content: bytes | None) -> State:
        entry, before = self._entries[path], self._before[path]
        if content is None or before.size not in (UNSEEN_IN_GIT.size, len(content)):
            return _NOT_AS_IN_GIT
        if entry.mode == _LINK and before == UNSEEN_IN_GIT:
            return State("link", os.fsdecode(content))
        mode = _likely_mode(entry, self._now[path]) if before == UNSEEN_IN_GIT else before.mode
        return State("file", self._store.add([content]), mode, len(content))


def _likely_mode(entry: _Entry, now: Stamp) -> int:
    """git knows only whether a file is a program."""
    is_program = entry.mode == _PROGRAM
    if now.kind == "file" and bool(now.mode & 0o100) == is_program:
        return now.mode
    return 0o755 if is_program else 0o644


def _batches(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))
