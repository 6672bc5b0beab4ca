"""Where a path that a task or a report names may be. Both shorten paths freely."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from typing import TYPE_CHECKING

from delegate_verify.changes.edits import Edit
from delegate_verify.facts.observation import Observation, absent
from delegate_verify.facts.steps import UNDOING
from delegate_verify.support.cached import cached_property
from delegate_verify.support.filenames import base_name, same_file

if TYPE_CHECKING:
    from delegate_verify.changes.site import Site
    from delegate_verify.facts.record import Facts

_MOST_PLACES = 20
_REMOTE_PROGRAMS = frozenset({"ssh", "scp", "rsync", "docker", "podman", "kubectl", "aws", "gsutil", "rclone", "gh"})


class Place:
    """One path as it was written, with what the facts say of it. `hints` are other paths from the same task."""

    def __init__(self, path: str, facts: Facts, hints: Sequence[str] = ()) -> None:
        self.path, self.name = path, base_name(path)
        self._facts, self._hints = facts, hints

    @cached_property
    def edits(self) -> list[Edit]:
        """The edits of this file, of what is in this folder, or of a folder that holds it."""
        inside = f"/{self.path.removeprefix('./').strip('/')}/"
        return [
            edit
            for edit in self._facts.edits
            if same_file(edit.path, self.path)
            or inside in f"/{edit.path}"
            or f"/{edit.path.strip('/')}/" in inside
            or _ends_unsplit(edit.path, self.path)
        ]

    def candidates(self, site: Site) -> list[str]:
        """Returns absolute paths. One that the task gives in full, and that is there, is taken at its word."""
        facts, path = self._facts, self.path
        first = facts.resolve(path)
        is_there = site.files.stat(first).kind != "missing"
        if path.startswith(("/", "~")):
            return [first] if is_there or path[0] == "~" else [first, site.root + path]
        if is_there and "/" in path.rstrip("/") and path in self._hints:
            return [first]
        known = (*facts.changed_paths, *(edit.path for edit in self.edits), *facts.read_paths, *self._hints)
        folders = (site.root, *self._directories, *(facts.resolve(one) for one in self._hints if one.endswith("/")))
        places = [first, *(facts.resolve(one) for one in known if same_file(one, path) or _ends_unsplit(one, path))]
        places += [posixpath.normpath(posixpath.join(folder, path)) for folder in folders]
        places += [] if is_there else site.files.find(path.removeprefix("./"))
        return list(dict.fromkeys(places))[:_MOST_PLACES]

    def existing(self, site: Site) -> list[str]:
        return [place for place in self.candidates(site) if site.files.stat(place).kind != "missing"]

    @cached_property
    def was_scratch(self) -> bool:
        """The child wrote it and then removed it."""
        own, facts = self.edits, self._facts
        if any(edit.deleted for edit in own):
            return any(not edit.deleted for edit in own) or bool(facts.programs)
        # A pattern, as in `rm *.tmp`, names no file.
        return bool(own) and self.is_missing and any(one.index > own[-1].event and not one.git for one in facts.writers)

    @cached_property
    def was_met(self) -> bool:
        """A call that worked names this file, or showed it."""
        worked = (event for _, event in self._facts.ran if event.took_effect and not event.exit_code)
        return any(self.name in text for event in worked for text in (event.path, event.command, event.output))

    @cached_property
    def was_met_missing(self) -> bool:
        """The child looked for it and did not find it, which may be its answer."""
        failed = (one for _, one in self._facts.ran if one.kind != "write" and (one.exit_code or not one.took_effect))
        return any(self.name in event.path + event.command for event in failed)

    @property
    def is_missing(self) -> bool:
        site = self._facts.site
        return site is not None and not self.existing(site) and not self.may_be_elsewhere(site)

    @property
    def is_empty(self) -> bool:
        site = self._facts.site
        infos = [site.files.stat(path) for path in self.existing(site)] if site else []
        return bool(infos) and all(info.kind == "file" and not info.size for info in infos)

    @property
    def text(self) -> str | None:
        site = self._facts.site
        return next(map(site.files.text, self.existing(site)), None) if site else None

    def created(self) -> Observation:
        """Whether the child wrote it. One that was there before and is as it was confirms nothing."""
        site = self._facts.site
        if site is None or not self.existing(site):
            return self._by_events() if site is None else self._refuted(site, "there is no such file")
        changed = self.changed()
        # A generator may write the same bytes again.
        is_remade = changed.holds is False and (self.edits or self._facts.programs)
        return Observation(None, "it is as it was before") if is_remade else changed

    def changed(self) -> Observation:
        facts, site = self._facts, self._facts.site
        if site is None:
            return self._by_events()
        places = self.candidates(site)
        differences = [site.changes.differs(place) for place in places]
        if any(differences):
            is_siblings = any(one.owner == "sibling" and one.path in places for one in site.changes.others)
            is_own = not is_siblings or bool(self.edits) or not facts.changed_paths.isdisjoint(places)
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
        if self.edits and facts.resolve(self.edits[-1].path) in places and self._was_rewritten:
            return Observation(None, "it was written again with the same content", "workspace")
        why = ": the edit changed nothing, or was undone" * bool(self.edits)
        return self._refuted(site, f"it is the same as before the child started{why}")

    def deleted(self) -> Observation:
        site = self._facts.site
        if site is None:
            return self._by_events()
        existing, was_removed = self.existing(site), any(edit.deleted for edit in self.edits)
        if not existing or was_removed:
            return Observation(True if was_removed else None, "nothing shows that it was there", "workspace")
        is_untracked = any(step.git == "rm" and "--cached" in step.command.argv for step in self._facts.steps)
        return Observation(None, "it is only untracked") if is_untracked else self._refuted(site, "it is still there")

    def renamed(self, new_path: str) -> Observation:
        site = self._facts.site
        if site and Place(new_path, self._facts, [posixpath.dirname(self.path) + "/"]).is_missing:
            return self._refuted(site, f"there is no {new_path}")
        return self.deleted()

    @property
    def _was_rewritten(self) -> bool:
        """Its last edit put a whole text in it, and git took nothing back."""
        facts, last = self._facts, self.edits[-1]
        if facts.events[last.event].old_text:
            return False
        later = (step for step in facts.steps if step.moment >= (last.event, last.position))
        return not any(step.program in ("sed", "perl") or step.git in UNDOING for step in later)

    def _refuted(self, site: Site, seen: str) -> Observation:
        if self.may_be_elsewhere(site):
            return Observation(None, "it may be in a place that cannot be seen from here")
        return Observation(False, seen, "workspace")

    def _by_events(self) -> Observation:
        facts = self._facts
        if self.edits:
            return Observation(True, event=self.edits[-1].event)
        refused = [at for at, one in enumerate(facts.events) if one.kind == "write" and same_file(one.path, self.path)]
        committed = any(step.git == "commit" for step in facts.steps)
        if facts.writers or facts.opaque_calls or committed or (self.was_met and not refused):
            return Observation(None, "the workspace cannot be seen, and no event shows it")
        return absent(facts, "the write failed" if refused else "no call wrote it", max(refused, default=None))

    def may_be_elsewhere(self, site: Site) -> bool:
        """Whether it may be on another machine, behind a tool, or in a folder that is not searched."""
        facts = self._facts
        tools = (facts.events[call.event] for call in facts.opaque_calls)
        if any(self.name in f"{event.output} {event.path} {event.args}" for event in tools):
            return True
        for step in facts.steps:
            is_away = step.command.remote or step.command.directory is None or step.program in _REMOTE_PROGRAMS
            is_named = (is_away or step.git == "worktree") and self.name in step.event.command + step.event.output
            if is_named and not step.exit_code:
                return True
        if self.path.startswith(("/", "~")) or site.files.stat(facts.resolve(self.path)).kind != "missing":
            return False
        # Ignored trees are never walked, so a generated file's folder is known only from what was printed.
        printed = any(f"/{self.path}" in step.event.output + step.event.command for step in facts.programs)
        return printed or ("/" not in self.path and any(run.kind == "build" for run in facts.tool_runs))

    @cached_property
    def _directories(self) -> list[str]:
        places = {(step.command.directory or ".", step.event.cwd): None for step in self._facts.steps}
        return [self._facts.resolve(*place) for place in places]


def _ends_unsplit(written: str, path: str) -> bool:
    """Prose gives only the tail of a name that holds a space or Chinese."""
    before = written.removesuffix(path)[-1:]
    return written.endswith(path) and (before == " " or not before.isascii())
