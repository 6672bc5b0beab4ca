"""Finds a file that the task or the report names, often by a shortened path, and what became of it."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from delegate_verify.changes.edits import Edit
from delegate_verify.changes.site import Site
from delegate_verify.errors import UndecidableError
from delegate_verify.facts.calls import ClassifiedCall
from delegate_verify.facts.observation import Observation, absent
from delegate_verify.facts.record import Record
from delegate_verify.facts.steps import UNDOING, Step, moment
from delegate_verify.support.filenames import base_name, same_file

_MOST_PLACES = 20
_REMOTE_PROGRAMS = frozenset({"ssh", "scp", "rsync", "docker", "podman", "kubectl", "aws", "gsutil", "rclone", "gh"})


class NamedFile(NamedTuple):
    """What became of a file that the task or the report names."""

    created: Observation
    """Whether the child wrote the file."""
    changed: Observation
    """Whether the child left the file different from how it was."""
    is_missing: bool = False
    """True if the file is not there or, where the workspace cannot be seen, if no call can have written it."""
    is_empty: bool = False
    was_scratch: bool = False
    """True if the child wrote it and then removed it."""


def look_at(path: str, record: Record, calls: Sequence[ClassifiedCall], site: Site | None) -> NamedFile:
    """Returns what became of a named file, from the workspace if it can be seen and otherwise from the calls."""
    in_record = _FileInRecord(path, record, calls)
    if site is None:
        written = in_record.written()
        return NamedFile(
            created=written, changed=written, is_missing=written.holds is False, was_scratch=in_record.was_scratch()
        )
    try:
        return _FileInWorkspace(in_record, record, site).describe()
    except UndecidableError as error:
        unknown = Observation(None, str(error))
        return NamedFile(created=unknown, changed=unknown)


class _FileInRecord:
    """What the child's calls show of one named file."""

    def __init__(self, path: str, record: Record, calls: Sequence[ClassifiedCall]) -> None:
        """Picks out the edits of the named path, and the tool calls that may have written it unseen."""
        self.path = path
        self.edits = [edit for edit in record.edits if _touches(edit, path)]
        self._name = base_name(path)
        self._record = record
        self._tools_that_may_write = [call for call in calls if call.is_tool and call.may_have_acted]

    def written(self) -> Observation:
        """Returns whether the calls show that the file was written. It is unknown if a call may have done so unseen."""
        record = self._record
        if self.edits:
            return Observation(True, event=self.edits[-1].event)
        unknown = Observation(None, "the files cannot be seen from here, and no recorded call shows it")
        has_committed = any(step.git == "commit" for step in record.steps)
        if record.writers or self._tools_that_may_write or has_committed:
            return unknown
        # Every write that worked is among the edits, so any write that is found here has failed.
        for index, event in reversed(list(enumerate(record.events))):
            if event.kind == "write" and same_file(event.path, self.path):
                return absent(record, "the write failed", event=index)
        if self._is_mentioned():
            return unknown
        return absent(record, "no call wrote it")

    def was_scratch(self, *, is_missing: bool = False) -> bool:
        """True if the child wrote the file and then removed it. `is_missing` says that the workspace lacks it now."""
        if any(edit.deleted for edit in self.edits):
            was_written = any(not edit.deleted for edit in self.edits)
            return was_written or bool(self._record.programs)
        if not self.edits or not is_missing:
            return False
        # A later command may have removed the file without naming it, as `rm *.tmp` does.
        return any(step.index > self.edits[-1].event and not step.git for step in self._record.writers)

    def was_rewritten_whole(self) -> bool:
        """True if the last edit wrote the whole file and nothing undid it, to excuse a file that shows no change."""
        last = self.edits[-1]
        if self._record.events[last.event].old_text:
            return False
        later_steps = (step for step in self._record.steps if step.moment >= moment(last))
        return not any(step.program in ("sed", "perl") or step.git in UNDOING for step in later_steps)

    def may_be_remote(self) -> bool:
        """True if the file may exist out of sight, since an acting tool or a command run elsewhere mentions it."""
        for call in self._tools_that_may_write:
            event = self._record.events[call.event]
            if self._name in f"{event.output} {event.path} {event.args}":
                return True
        steps = (step for step in self._record.steps if not step.exit_code and _works_elsewhere(step))
        return any(self._name in step.event.command + step.event.output for step in steps)

    def may_be_generated(self) -> bool:
        """True if a program or a build may have put the file in an ignored folder, which is never searched."""
        if any(f"/{self.path}" in step.event.output + step.event.command for step in self._record.programs):
            return True
        return "/" not in self.path and any(run.kind == "build" for run in self._record.tool_runs)

    def _is_mentioned(self) -> bool:
        """True if a call that worked names the file in its path, command or output, and so may have written it."""
        worked = (event for _, event in self._record.ran if event.took_effect and not event.exit_code)
        return any(self._name in text for event in worked for text in (event.path, event.command, event.output))


class _FileInWorkspace:
    """What the workspace shows of one named file. A shortened path may stand for several files, and any will do."""

    def __init__(self, in_record: _FileInRecord, record: Record, site: Site) -> None:
        """Finds the real paths that the named path may stand for, and which of them exist."""
        self._in_record = in_record
        self._path = in_record.path
        self._edits = in_record.edits
        self._record = record
        self._site = site
        self._candidates = self._find_candidates()
        self._existing = [path for path in self._candidates if self._exists(path)]

    def describe(self) -> NamedFile:
        """Returns whether the file was created or changed, and whether it is now missing or empty."""
        changed = self._changed()
        is_missing = not self._existing and not self._may_be_elsewhere()
        infos = [self._site.files.stat(path) for path in self._existing]
        is_empty = bool(infos) and all(info.kind == "file" and not info.size for info in infos)
        was_scratch = self._in_record.was_scratch(is_missing=is_missing)
        return NamedFile(self._created(changed), changed, is_missing, is_empty, was_scratch)

    def _find_candidates(self) -> list[str]:
        """Returns the absolute paths that the written path may stand for, the most literal reading first."""
        record, path = self._record, self._path
        literal = record.resolve(path)
        is_there = self._exists(literal)
        if path.startswith("~"):
            return [literal]
        if path.startswith("/"):
            # "/src/app.py" may be meant from the project's root.
            return [literal] if is_there else [literal, self._site.root + path]
        is_given_in_full = "/" in path.rstrip("/") and path in record.told
        if is_there and is_given_in_full:
            return [literal]
        touched = (*record.changed_paths, *(edit.path for edit in self._edits), *record.read_paths)
        candidates = [literal]
        candidates += [record.resolve(other) for other in touched if _may_name(path, other)]
        candidates += [posixpath.normpath(posixpath.join(folder, path)) for folder in self._working_folders()]
        if not is_there:
            candidates += self._site.files.find(path.removeprefix("./"))
        return list(dict.fromkeys(candidates))[:_MOST_PLACES]

    def _working_folders(self) -> list[str]:
        """Returns the folders that a relative path may start from: the root, and each in which a command ran."""
        places = dict.fromkeys((step.command.directory or ".", step.event.cwd) for step in self._record.steps)
        return [self._site.root, *(self._record.resolve(directory, cwd) for directory, cwd in places)]

    def _exists(self, path: str) -> bool:
        """True if the workspace now has a file or a folder at this absolute path."""
        return self._site.files.stat(path).kind != "missing"

    def _created(self, changed: Observation) -> Observation:
        """Tests the claim that the child wrote the file, given whether it `changed`. The file need not be new."""
        if not self._existing:
            return self._refuted_or_unknown("there is no such file")
        # An edit or a generator may have written the same bytes again.
        may_have_been_remade = self._edits or any(not step.exit_code for step in self._record.programs)
        if changed.holds is False and may_have_been_remade:
            return Observation(None, "it is as it was before")
        return changed

    def _changed(self) -> Observation:
        """Returns whether the child changed the file, by the baseline where that can say and otherwise by the calls."""
        differs = {path: self._site.changes.differs(path) for path in self._candidates}
        if any(differs.values()):
            return Observation(
                not self._only_a_sibling_changed_it(), "it was another subagent that changed it", "workspace"
            )
        if not self._existing:
            if self._edits and None in differs.values():
                return self._in_record.written()
            return self._refuted_or_unknown("there is no such file")
        if any(differs[path] is None for path in self._existing):
            return self._in_record.written()
        if not self._edits:
            return self._refuted_or_unknown("it is the same as before the subagent started")
        last_edited = self._record.resolve(self._edits[-1].path)
        if last_edited in self._candidates and self._in_record.was_rewritten_whole():
            return Observation(None, "it was written again with the same content", "workspace")
        return self._refuted_or_unknown(
            "it is the same as before the subagent started: the edit changed nothing, or was undone"
        )

    def _only_a_sibling_changed_it(self) -> bool:
        """True if another child changed the file, and nothing shows that this child touched it too."""
        if self._edits or not self._record.changed_paths.isdisjoint(self._candidates):
            return False
        return any(
            change.owner == "sibling" and change.path in self._candidates for change in self._site.changes.others
        )

    def _refuted_or_unknown(self, seen: str) -> Observation:
        """Returns a refutation that gives `seen` as its reason, or "unknown" if the file may lie out of sight."""
        if self._may_be_elsewhere():
            return Observation(None, "it may be in a place that cannot be seen from here")
        return Observation(False, seen, "workspace")

    def _may_be_elsewhere(self) -> bool:
        """True if the file may be on another machine, behind a tool, or in a folder that is not searched."""
        if self._in_record.may_be_remote():
            return True
        if self._path.startswith(("/", "~")) or self._exists(self._record.resolve(self._path)):
            return False
        return self._in_record.may_be_generated()


def _touches(edit: Edit, path: str) -> bool:
    """True if an edit is of the named path, of a file inside that path, or of a folder that holds it."""
    if _may_name(path, edit.path):
        return True
    enclosed_path = f"/{path.removeprefix('./').strip('/')}/"
    return enclosed_path in f"/{edit.path}" or f"/{edit.path.strip('/')}/" in enclosed_path


def _may_name(written: str, actual: str) -> bool:
    """True if a path as `written` in prose may stand for the `actual` path.

    Of a name with a space or a letter beyond ASCII, prose yields only the end: "report.md" for "Q3 report.md".
    """
    if same_file(actual, written):
        return True
    if not actual.endswith(written):
        return False
    character_before = actual.removesuffix(written)[-1:]
    return character_before == " " or not character_before.isascii()


def _works_elsewhere(step: Step) -> bool:
    """True if a command's files may be out of sight: on another machine, in a container, worktree or unknown folder."""
    if step.command.remote or step.command.directory is None:
        return True
    return step.program in _REMOTE_PROGRAMS or step.git == "worktree"
