"""Look-ups in the child's workspace as it is now, on this machine or another."""

from __future__ import annotations

import contextlib
import difflib
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice

from delegate_verify import limits
from delegate_verify.changes.changes import Change
from delegate_verify.changes.site import Site
from delegate_verify.errors import InputError, UndecidableError
from delegate_verify.events import Event
from delegate_verify.judge.case import Case
from delegate_verify.judge.excerpts import Excerpts
from delegate_verify.judge.lookups.bounds import Bounds
from delegate_verify.privacy.withholding import safe_call, shown_files, without_files
from delegate_verify.shell import parse
from delegate_verify.support import office, paths
from delegate_verify.support.credentials import holds_credentials, is_credential_file
from delegate_verify.support.formats import is_binary
from delegate_verify.support.text import shared_start
from delegate_verify.workspace.git import Git

_MOST_FILES = 50
_MOST_LINES_COMPARED = 1_500
_REVISION = re.compile(r"\w[\w./^~-]{0,200}")


class WorkspaceLookups:
    """Each method returns text, or raises `UndecidableError` or `InputError` with what the judge is told instead."""

    def __init__(self, case: Case, site: Site, excerpts: Excerpts) -> None:
        self._facts, self._site, self._excerpts = case.facts, site, excerpts
        self._bounds = Bounds(case, site)

    def data(self, written: str) -> tuple[bytes, str]:
        """Returns the bytes and real path of the file that the judge named, or raises if it may not be opened."""
        path = self._bounds.locate(written)
        return self._site.files.data(path), path

    def file(self, written: str) -> str:
        """Returns a file's text as it is now. A document is read as text, and a file with credentials is refused."""
        data, path = self.data(written)
        suffix = office.suffix_of(path)
        if suffix in office.SUFFIXES:
            return _document_text(data, suffix)
        text = office.text_of(data, path)
        if holds_credentials(text):
            raise UndecidableError(f"{written} may not be opened: it holds credentials")
        if is_binary(text):
            return f"(a binary file of {len(data)} bytes)"
        return text or "(an empty file)"

    def folder(self, written: str) -> str:
        """Returns a listing of the folder that the judge named, or raises if it is outside the workspace or private."""
        site = self._site
        info = site.files.stat(self._facts.resolve(written or "."))
        if info.kind != "directory":
            raise UndecidableError(f"{written} is not a folder")
        is_inside = any(paths.is_within(info.real_path, top) for top in (site.root, site.workspace.cwd))
        if not is_inside or is_credential_file(f"{info.real_path}/any"):
            raise UndecidableError(f"{written} may not be listed")
        done = site.workspace.run(
            ["ls", "-Ap"], cwd=info.real_path, timeout=limits.LISTING_SECONDS + limits.GIT_SECONDS
        )
        if done.exit_code != 0:
            raise UndecidableError(f"{written} could not be listed")
        names = sorted(done.text.splitlines())
        return "\n".join([f"{len(names)} entries", *names])

    def diff(self, written: str) -> str:
        """Returns the child's changes beneath a path, or all of them if the path is empty."""
        changes = self._facts.changed
        if written:
            changes = [change for change in changes if paths.is_within(change.path, self._facts.resolve(written))]
        parts = [self._diff_of(change) for change in changes[:_MOST_FILES]]
        if changes[_MOST_FILES:]:
            parts.append(f"({len(changes) - _MOST_FILES} more files changed)")
        return "\n".join(parts) or "The agent changed nothing here."

    def git(self, query: str) -> str:
        """Returns the output of "status", "log" or "show REVISION", the only git queries that the judge may make."""
        git = self._site.git
        if git is None:
            raise UndecidableError("there is no git repository")
        verb, _, revision = query.removeprefix("git ").strip().partition(" ")
        if verb == "status":
            return git.run("status", "--short", "--branch") or ""
        if verb == "log":
            return git.run("log", "-n30", "--branches", "--remotes", "HEAD", "--format=%h%d %an: %s") or "no commits"
        if verb == "show":
            return _commit(git, revision.strip() or "HEAD", self._is_withheld)
        raise UndecidableError('the query must be "status", "log" or "show REVISION"')

    def run(self, command: str) -> Event:
        """Runs a command that the user has approved, and returns its result without the text of any private file."""
        if not self._site.is_approved(command):
            raise UndecidableError("the user has not approved that command")
        for path in (path for part in parse(command).commands for path in shown_files(part)):
            if self._is_withheld(path):
                raise UndecidableError(f"{path} may not be opened")
        rerun = self._site.rerun(command)
        if rerun is None:
            raise UndecidableError("the command could not be started")
        event = safe_call(rerun.event)
        return event.model_copy(update={"output": without_files(event.output, self._is_withheld)})

    def withheld_among(self, text: str) -> list[str]:
        """Returns the changed files that a text names and the judge may not see, so that no lead quotes them."""
        names = (self._facts.show(change.path) for change in self._facts.changed)
        return [name for name in names if name in text and self._is_withheld(name)]

    def texts_holding(self, words: list[str]) -> Iterator[tuple[str, str]]:
        """Yields the name and text of each file that the judge's search for these words should look through."""
        candidates = [change.path for change in self._facts.changed if change.kind != "deleted"]
        if git := self._site.git:
            options = [part for word in words for part in ("-e", word)]
            names = (git.run("grep", "-lzIiF", *options, "--", ":/") or "").split("\0")
            candidates = [*(paths.join(git.root, name) for name in names if name), *candidates]
        candidates += map(self._facts.resolve, [*self._facts.named_files, *self._facts.read_paths])
        for path in islice(dict.fromkeys(candidates), _MOST_FILES):
            with contextlib.suppress(UndecidableError, InputError):
                yield self._facts.show(path), self.file(path)

    def _is_withheld(self, name: str) -> bool:
        """True if the judge may not see a file, since it may hold credentials or somebody else's changes."""
        return bool(self._bounds.why_private(paths.join(self._site.root, name)))

    def _diff_of(self, change: Change) -> str:
        """Returns a title and the changed lines for one file, or why they are not shown."""
        changes, path = self._site.changes, change.path
        title = f"{self._facts.show(path)}: {change.kind}"
        if changes.dirty_before(path):
            title += "; before the agent started, it held somebody else's uncommitted work"
        try:
            if refusal := self._bounds.refusal(path):
                return f"{title}; not shown, since {refusal}"
            before = "" if change.kind == "added" else changes.text_before(path)
            after = "" if change.kind == "deleted" else self.file(path)
        except (UndecidableError, InputError) as error:
            return f"{title}; not shown: {error}"
        if before is None or is_binary(before) or holds_credentials(before):
            return f"{title}; its earlier text is not known\n{after}".strip()
        self._excerpts.learn_secrets_in(f"{before}\n{after}")
        return "\n".join([title, *_differences(before.splitlines(), after.splitlines())])


def _document_text(data: bytes, suffix: str) -> str:
    """Returns the text of an office document or a PDF. Damage raises `InputError`, and our own limits do not."""
    try:
        reading = office.read(data, suffix)
    except UndecidableError as error:
        raise UndecidableError(f"its {len(data)} bytes cannot be read here, and may open elsewhere: {error}") from None
    return reading.document.text + (f"\n(not read: {reading.unread})" if reading.unread else "")


def _differences(before: list[str], after: list[str]) -> list[str]:
    """Returns the lines of a diff. Over many lines that takes too long, so they are only sorted into lost and new."""
    start = max(shared_start(before, after) - 2, 0)
    shared_end = max(shared_start(before[start:][::-1], after[start:][::-1]) - 2, 0)
    before, after = before[start : len(before) - shared_end], after[start : len(after) - shared_end]
    if before and max(len(before), len(after)) > _MOST_LINES_COMPARED:
        lost, new = Counter(before) - Counter(after), Counter(after) - Counter(before)
        return [*(f"- {line}" for line in lost.elements()), *(f"+ {line}" for line in new.elements())]
    lines = islice(difflib.unified_diff(before, after, lineterm="", n=2), 3, None)
    # The space keeps the mark from reading as part of a key, which would then escape redaction.
    return ["..." if line.startswith("@@") else f"{line[0]} {line[1:]}" for line in lines]


def _commit(git: Git, revision: str, is_withheld: Callable[[str], bool]) -> str:
    """Returns a commit's message and patch. It must be on a branch or beneath HEAD, since a stash is private."""
    commit = ""
    if _REVISION.fullmatch(revision):
        commit = (git.run("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}") or "").strip()
    if not commit or not _is_in_history(git, commit):
        raise UndecidableError(f"no branch has the commit {revision}")
    summary = git.run("show", "--no-renames", "--name-status", "--format=%h%d %an: %B", commit) or ""
    names = (git.run("show", "-z", "--no-renames", "--name-only", "--format=", commit) or "").split("\0")
    shown = [f":(literal){name}" for name in names if name and not is_withheld(name)][:_MOST_FILES]
    patch = git.run("show", "--no-renames", "--format=", commit, "--", *shown) if shown else ""
    return f"{summary}\n{patch or ''}"


def _is_in_history(git: Git, commit: str) -> bool:
    """True if a branch holds the commit or HEAD descends from it. The judge may see no other, such as a stash."""
    if git.run("for-each-ref", f"--contains={commit}", "refs/heads", "refs/remotes"):
        return True
    return git.run("merge-base", "--is-ancestor", commit, "HEAD") is not None
