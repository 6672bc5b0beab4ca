"""Where a path that a task or a report names may be. Both shorten paths freely."""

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
from delegate_verify.facts.steps import UNDOING
from delegate_verify.support.cached import cached_property
from delegate_verify.support.filenames import base_name, same_file

_MOST_PLACES = 20
_REMOTE_PROGRAMS = frozenset({"ssh", "scp", "rsync", "docker", "podman", "kubectl", "aws", "gsutil", "rclone", "gh"})


class NamedFile(NamedTuple):
    """What became of a file that the task or the report names."""

    created: Observation
    changed: Observation
    is_missing: bool = False
    """True if it is not there, or with no workspace, if nothing can have written it."""
    is_empty: bool = False
    was_scratch: bool = False
    """True if the child wrote it and then removed it."""


def look_at(path: str, record: Record, calls: Sequence[ClassifiedCall], site: Site | None) -> NamedFile:
    place = _Place(path, record, calls, site)
    try:
        changed = place.changed()
        is_missing = place.is_missing if site else changed.holds is False
        return NamedFile(place.created(changed), changed, is_missing, place.is_empty, place.was_scratch)
    except UndecidableError as error:
        return NamedFile(Observation(None, str(error)), Observation(None, str(error)))


class _Place:
    """One path as it was written, and the files that it may stand for."""

    def __init__(self, path: str, record: Record, calls: Sequence[ClassifiedCall], site: Site | None) -> None:
        self.path, self.name = path, base_name(path)
        self._record, self._site = record, site
        self._tools = [call for call in calls if call.is_tool and call.effect != "reads" and not call.failure]
        """The tools that may have written files."""

    @cached_property
    def edits(self) -> list[Edit]:
        """The edits of this file, of what is in this folder, or of a folder that holds it."""
        inside = f"/{self.path.removeprefix('./').strip('/')}/"
        return [
            edit
            for edit in self._record.edits
            if same_file(edit.path, self.path)
            or inside in f"/{edit.path}"
            or f"/{edit.path.strip('/')}/" in inside
            or _ends_unsplit(edit.path, self.path)
        ]

    def candidates(self, site: Site) -> list[str]:
        """Returns absolute paths. One that the task gives in full, and that is there, is taken at its word."""
        record, path = self._record, self.path
        first = record.resolve(path)
        is_there = site.files.stat(first).kind != "missing"
        if path.startswith(("/", "~")):
            return [first] if is_there or path[0] == "~" else [first, site.root + path]
        if is_there and "/" in path.rstrip("/") and path in record.told:
            return [first]
        known = (*record.changed_paths, *(edit.path for edit in self.edits), *record.read_paths)
        folders = (site.root, *self._directories)
        places = [first, *(record.resolve(one) for one in known if same_file(one, path) or _ends_unsplit(one, path))]
        places += [posixpath.normpath(posixpath.join(folder, path)) for folder in folders]
        places += [] if is_there else site.files.find(path.removeprefix("./"))
        return list(dict.fromkeys(places))[:_MOST_PLACES]

    def existing(self, site: Site) -> list[str]:
        return [place for place in self.candidates(site) if site.files.stat(place).kind != "missing"]

    @cached_property
    def was_scratch(self) -> bool:
        """The child wrote it and then removed it."""
        own, record = self.edits, self._record
        if any(edit.deleted for edit in own):
            return any(not edit.deleted for edit in own) or bool(record.programs)
        # A pattern, as in `rm *.tmp`, names no file.
        return (
            bool(own) and self.is_missing and any(one.index > own[-1].event and not one.git for one in record.writers)
        )

    @cached_property
    def was_met(self) -> bool:
        """A call that worked names this file, or showed it."""
        worked = (event for _, event in self._record.ran if event.took_effect and not event.exit_code)
        return any(self.name in text for event in worked for text in (event.path, event.command, event.output))

    @property
    def is_missing(self) -> bool:
        site = self._site
        return site is not None and not self.existing(site) and not self.may_be_elsewhere(site)

    @property
    def is_empty(self) -> bool:
        site = self._site
        infos = [site.files.stat(path) for path in self.existing(site)] if site else []
        return bool(infos) and all(info.kind == "file" and not info.size for info in infos)

    def created(self, changed: Observation) -> Observation:
        """Whether the child wrote it. One that was there before and is as it was confirms nothing."""
        site = self._site
        if site is None or not self.existing(site):
            return self._by_events() if site is None else self._refuted(site, "there is no such file")
        # A generator may write the same bytes again.
        ran_a_generator = any(not step.exit_code for step in self._record.programs)
        is_remade = changed.holds is False and (self.edits or ran_a_generator)
        return Observation(None, "it is as it was before") if is_remade else changed

    def changed(self) -> Observation:
        record, site = self._record, self._site
        if site is None:
            return self._by_events()
        places = self.candidates(site)
        differences = [site.changes.differs(place) for place in places]
        if any(differences):
            is_siblings = any(one.owner == "sibling" and one.path in places for one in site.changes.others)
            is_own = not is_siblings or bool(self.edits) or not record.changed_paths.isdisjoint(places)
            return Observation(is_own, "it was another child that changed it", "workspace")
        existing = self.existing(site)
        if not existing:
            return (
                self._by_events()
                if self.edits and None in differences
                else self._refuted(site, "there is no such file")
            )
        if any(site.changes.differs(place) is None for place in existing):
            return self._by_events()
        if self.edits and record.resolve(self.edits[-1].path) in places and self._was_rewritten:
            return Observation(None, "it was written again with the same content", "workspace")
        why = ": the edit changed nothing, or was undone" * bool(self.edits)
        return self._refuted(site, f"it is the same as before the child started{why}")

    @property
    def _was_rewritten(self) -> bool:
        """Its last edit put a whole text in it, and git took nothing back."""
        record, last = self._record, self.edits[-1]
        if record.events[last.event].old_text:
            return False
        later = (step for step in record.steps if step.moment >= (last.event, last.position))
        return not any(step.program in ("sed", "perl") or step.git in UNDOING for step in later)

    def _refuted(self, site: Site, seen: str) -> Observation:
        if self.may_be_elsewhere(site):
            return Observation(None, "it may be in a place that cannot be seen from here")
        return Observation(False, seen, "workspace")

    def _by_events(self) -> Observation:
        record = self._record
        if self.edits:
            return Observation(True, event=self.edits[-1].event)
        refused = [at for at, one in enumerate(record.events) if one.kind == "write" and same_file(one.path, self.path)]
        committed = any(step.git == "commit" for step in record.steps)
        if record.writers or self._tools or committed or (self.was_met and not refused):
            return Observation(None, "the workspace cannot be seen, and no event shows it")
        return absent(record, "the write failed" if refused else "no call wrote it", max(refused, default=None))

    def may_be_elsewhere(self, site: Site) -> bool:
        """Whether it may be on another machine, behind a tool, or in a folder that is not searched."""
        record = self._record
        tools = (record.events[call.event] for call in self._tools)
        if any(self.name in f"{event.output} {event.path} {event.args}" for event in tools):
            return True
        for step in record.steps:
            is_away = step.command.remote or step.command.directory is None or step.program in _REMOTE_PROGRAMS
            is_named = (is_away or step.git == "worktree") and self.name in step.event.command + step.event.output
            if is_named and not step.exit_code:
                return True
        if self.path.startswith(("/", "~")) or site.files.stat(record.resolve(self.path)).kind != "missing":
            return False
        # Ignored trees are never walked, so a generated file's folder is known only from what was printed.
        printed = any(f"/{self.path}" in step.event.output + step.event.command for step in record.programs)
        return printed or ("/" not in self.path and any(run.kind == "build" for run in record.tool_runs))

    @cached_property
    def _directories(self) -> list[str]:
        places = {(step.command.directory or ".", step.event.cwd): None for step in self._record.steps}
        return [self._record.resolve(*place) for place in places]


def _ends_unsplit(written: str, path: str) -> bool:
    """Prose gives only the tail of a name that holds a space or a letter beyond ASCII."""
    before = written.removesuffix(path)[-1:]
    return written.endswith(path) and (before == " " or not before.isascii())
