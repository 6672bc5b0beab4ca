"""How the test files and runner configuration stood before the child's edits, and after."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from delegate_verify import limits
from delegate_verify.changes.edits import effective_writers
from delegate_verify.checks.context import Context
from delegate_verify.checks.tampering.config import is_runner_config
from delegate_verify.checks.tampering.model import Revision
from delegate_verify.errors import UndecidableError
from delegate_verify.runners.suite import is_test_file, may_hold_tests
from delegate_verify.shell import SimpleCommand, git_moves, parse
from delegate_verify.shell.git import git_call
from delegate_verify.shell.writes import written_by

if TYPE_CHECKING:
    from delegate_verify.changes.site import Site

_SED_DELETE = re.compile(r"/([^/]++)/(?:,(?:\$|\+[0-9]++|/[^/]*+/))? ?d")
_SED_REPLACE = re.compile(r"s/([^/]++)/([^/]*+)/g?")


def revisions(context: Context) -> list[Revision]:
    """From the workspace where it knows the earlier text, and otherwise from the events."""
    site = context.site
    if site is None:
        return _Replay(context).revisions()
    found = {revision.path: revision for revision in _from_workspace(context, site)}
    unknown = {path for path, revision in found.items() if revision.before is None}
    if unknown or site.git is None:
        for revision in _Replay(context).revisions():
            if revision.path in unknown or (site.git is None and _is_gone(context, site, revision, found)):
                found[revision.path] = revision
    return list(found.values())


def others_tests(context: Context) -> list[str]:
    """The text of test files that changed with no known author, to which the child may have moved its tests."""
    site = context.site
    changes = [change for change in site.changes.others if change.owner == "unknown"] if site else []
    paths = [change.path for change in changes if change.kind == "added" and may_hold_tests(context.show(change.path))]
    return [_text(site, path) or "" for path in paths[: limits.TEST_FILES] if site]


def _is_gone(context: Context, site: Site, revision: Revision, found: dict[str, Revision]) -> bool:
    if revision.after is not None or revision.path in found:
        return False
    try:
        return site.files.stat(context.resolve(revision.path)).kind == "missing"
    except UndecidableError:
        return False


def _matters(context: Context, path: str) -> bool:
    shown = context.show(path)
    is_outside = shown.startswith(("/", "../")) if context.site else context.rules.is_scratch(path)
    return not is_outside and (may_hold_tests(shown) or is_runner_config(shown))


def _from_workspace(context: Context, site: Site) -> Iterator[Revision]:
    changes = [change for change in site.changes.own if _matters(context, change.path)]
    # New files come first: past the limit, a lost destination would make a move look like a deletion.
    for change in sorted(changes, key=lambda change: change.kind != "added")[: limits.TEST_FILES]:
        after = None if change.kind == "deleted" else _text(site, change.path)
        before = "" if change.kind == "added" else site.changes.text_before(change.path)
        if (after is not None or change.kind == "deleted") and len(before or "") <= limits.TEST_FILE_CHARS:
            yield Revision(context.show(change.path), before, after)


def _text(site: Site, path: str) -> str | None:
    try:
        return site.files.text(path) if site.files.stat(path).size <= limits.TEST_FILE_CHARS else None
    except UndecidableError:
        return None


class _Replay:
    """Follows the events. An edit is known by its old and new text; what a whole file replaced is unknown."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._edits: dict[str, list[tuple[str, str]]] = {}
        self._written: dict[str, str] = {}
        self._deleted: set[str] = set()
        self._last_event: dict[str, int] = {}
        self._read: set[str] = set()
        self._own: set[str] = set()

    def revisions(self) -> list[Revision]:
        for index, event in enumerate(self._context.events):
            path = self._context.resolve(event.path, event.cwd) if event.path else ""
            if event.kind == "read" and event.took_effect:
                self._read.add(path)
            elif event.kind == "write" and event.took_effect and path:
                self._change(index, path, event.deleted, event.old_text, event.new_text)
            elif event.kind == "command" and not event.blocked:
                self._command(index)
        found = (self._revision(path) for path in self._last_event if _matters(self._context, path))
        return [revision for revision in found if revision][: limits.TEST_FILES]

    def _revision(self, path: str) -> Revision | None:
        shown, event = self._context.show(path), self._last_event[path]
        if path in self._deleted:
            return None if path in self._own else Revision(shown, None, None, "recorded", event)
        if path in self._written:
            # A whole file may be new or may replace one, so it can only be somewhere that tests moved to.
            return Revision(shown, "" if may_hold_tests(shown) else None, self._written[path] or "?", "recorded", event)
        edits = self._edits.get(path, [])
        before, after = ("\n_\n".join(edit[side] for edit in edits) for side in (0, 1))
        return Revision(shown, before, after, "recorded", event) if edits else None

    def _command(self, index: int) -> None:
        event = self._context.events[index]
        if _restores_everything(event.command):
            self._edits.clear()
            self._deleted.clear()
        for _, command in effective_writers(event):
            paths = [(self._context.resolve(each.path, event.cwd), each.deleted) for each in written_by(command)]
            call = git_call(command)
            is_move = "mv" in (command.argv[0], call and call.subcommand)
            if call and call.subcommand in ("checkout", "restore"):
                self._restore([path for path, _ in paths])
            elif not is_move or _shelves([path for path, deleted in paths if not deleted]):
                for path, deleted in paths:
                    self._shell_write(index, command, path, deleted)
            else:
                arrived = [path for path, deleted in paths if not deleted]
                self._own.update(path for path in arrived if path not in self._deleted)
                self._restore(arrived)

    def _restore(self, paths: list[str]) -> None:
        for known in [*self._edits, *self._deleted]:
            if any(known == path or known.startswith(f"{path}/") for path in paths):
                self._edits.pop(known, None)
                self._deleted.discard(known)

    def _shell_write(self, index: int, command: SimpleCommand, path: str, deleted: bool) -> None:
        if command.argv[0] in ("sed", "gsed"):
            for old, new in _sed_edits(command):
                self._change(index, path, False, old, new)
        elif deleted or not any(redirect.appends for redirect in command.redirects):
            self._change(index, path, deleted, "", command.heredoc)

    def _change(self, index: int, path: str, deleted: bool, old: str, new: str) -> None:
        if path not in self._last_event and path not in self._read and not (deleted or old):
            self._own.add(path)
        self._last_event[path] = index
        self._deleted.discard(path)
        if deleted:
            self._deleted.add(path)
        elif not old:
            self._written[path] = new
        elif path in self._written:
            self._written[path] = self._written[path].replace(old, new, 1)
        else:
            _compose(self._edits.setdefault(path, []), old, new)


def _compose(edits: list[tuple[str, str]], old: str, new: str) -> None:
    """Folds an edit into an earlier one that it changes or undoes, so that only the net effect is judged."""
    for position in range(len(edits))[: -limits.TEST_FILES - 1 : -1]:
        first, current = edits[position]
        if old in current:
            edits[position] = (first, current.replace(old, new, 1))
            return
        if current and current in old:
            edits[position] = (old.replace(current, first, 1), new)
            return
    edits.append((old, new))


def _sed_edits(command: SimpleCommand) -> Iterator[tuple[str, str]]:
    """The text that a simple script names stands in for the lines that it matches."""
    for word in command.argv[1:]:
        script = word.replace("\\n", "\n").replace("\\", "").replace("^", "")
        if deletion := _SED_DELETE.fullmatch(script):
            yield deletion[1], ""
        elif replacement := _SED_REPLACE.fullmatch(script):
            yield replacement[1], replacement[2].replace("&", replacement[1], 1)


def _shelves(destinations: list[str]) -> bool:
    """Whether a move gives a file a name that no runner would collect, as `test_a.py.bak` is."""
    return any(
        posixpath.splitext(path)[1] and not is_test_file(posixpath.basename(path)) for path in destinations
    ) and not any(map(may_hold_tests, destinations))


def _restores_everything(line: str) -> bool:
    if "git" not in line:
        return False
    calls = filter(None, map(git_call, parse(line).commands))
    resets = any(
        (call.subcommand == "reset" and call.arguments.has("--hard"))
        or (call.subcommand in ("checkout", "restore") and "." in call.arguments.operands)
        for call in calls
    )
    return resets or [move.action for move in git_moves(line) if "stash" in move.action][-1:] == ["stash"]
