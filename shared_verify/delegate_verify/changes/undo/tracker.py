"""Tracks how each path was before the child first changed it, and whether anybody else has changed it since."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from delegate_verify.changes.call_log import Timeline
from delegate_verify.changes.undo.copier import TOO_LARGE, TOO_LATE, Copier
from delegate_verify.changes.undo.scope import IGNORED, UNWATCHED, Scope, Survey
from delegate_verify.changes.undo.states import MISSING, NO_STAMP, Stamp, State, fingerprint, read_stamp
from delegate_verify.changes.undo.windows import Window

_NEVER_SCANNED = Stamp("in git")
"""The stamp of a path that is known to have changed before its first scan. It differs from every real stamp."""


class Arrival(NamedTuple):
    """An old file as it was when it appeared at a new path, as after a move."""

    stamp: Stamp
    state: State | None
    """None if the file was too large to hash."""


class Tracker:
    """Compares each scan with the last, and assigns each difference to the child or to somebody else.

    A path that the child has not changed is copied again whenever it changes, so that `before` stays current.
    """

    def __init__(self, scope: Scope, copier: Copier) -> None:
        self._scope, self._copier = scope, copier
        self.seen: dict[str, Stamp] = {}
        """The latest stamp of each path that was scanned."""
        self.before: dict[str, State] = {}
        """Each path's state before the child changed it. For a path that it has not changed, the present state."""
        self.changed: dict[str, bool] = {}
        """The paths that the child changed, each with whether that is known only by timing."""
        self.shared: set[str] = set()
        """The paths that somebody else changed after the child did."""
        self.others: set[str] = set()
        """The paths that only somebody else changed."""
        self.arrivals: dict[str, Arrival] = {}
        """The paths at which the child put a file that is older than its work, as a move does."""
        self.sources: defaultdict[str, set[str]] = defaultdict(set)
        """For each changed path, the operands of the commands that changed it."""
        self.windows: list[Window] = []
        self.unsettled: list[Window] = []
        """The windows of the calls whose effects have not all been scanned."""
        self.whole: set[str] = set()
        """The folders of which some scan saw every entry."""
        self._originals: defaultdict[tuple[int, float], set[str]] = defaultdict(set)
        """The files that were there before the child changed them, by their size and modification time."""
        self._fingerprints: dict[str, State] = {}
        self._too_fresh: set[str] = set()
        self._timeline: Timeline | None = None

    def open(self, window: Window) -> None:
        """Registers a call that has begun, as a possible cause of the changes that the next scans find."""
        self.windows.append(window)
        self.unsettled.append(window)

    def has_seen_a_file(self, path: str) -> bool:
        """True if the path was a regular file at its latest scan."""
        return self.seen.get(path, NO_STAMP).kind == "file"

    def is_known_only_by_timing(self, path: str) -> bool:
        """True if the child changed the path during a script that does not name it."""
        return self.changed[path]

    def origins_of(self, stamp: Stamp) -> set[str]:
        """Returns the paths from which a file may have been moved, since a move keeps its size and its time."""
        return self._originals.get((stamp.size, stamp.modified_at), set())

    def expect_changes(self, changed: Iterable[str]) -> None:
        """Makes the next scan see a change in those of these paths that have no earlier stamp to compare with."""
        for path in changed:
            if path not in self.seen and not self._was_absent(path):
                self.seen[path] = _NEVER_SCANNED
                self.before[path] = self._scope.state_if_unseen(path)

    def update(self, survey: Survey, about_to_change: Collection[str] = ()) -> None:
        """Takes in a scan: notes who changed each path that differs, and copies those that the child did not change.

        The paths in `about_to_change`, which the next call names, are copied too if they have no copy yet.
        """
        self._timeline = None
        differing = {path: stamp for path, stamp in survey.stamps.items() if self._differs(path, stamp)}
        # A path is new if its folder lacked it, so that is asked before any folder's stamp is replaced.
        is_the_first_scan = not self.seen and not self.whole
        last_stamps = {} if is_the_first_scan else {path: self._last_stamp(path) for path in differing}
        to_copy = {}
        for path, stamp in differing.items():
            last = last_stamps.get(path)
            if last == stamp == NO_STAMP:
                self.before[path] = MISSING
            elif window := self._call_that_changed(path, stamp, last):
                self._note_own_change(path, stamp, last, by_timing=not window.surely_changes(path))
                self.sources[path] |= window.sources_of(path)
            elif path in self.changed and fingerprint(path, stamp) != self.before[path]:
                self.shared.add(path)
            else:
                self._start_afresh(path, stamp, was_seen=last is not None)
                to_copy[path] = stamp
        self.seen |= survey.stamps
        # A script that was not watched may have removed what a folder lacks now.
        if all(window.follows_a_full_scan for window in self.unsettled if window.is_script):
            self.whole |= survey.whole
        self._take_fingerprints(differing)
        named = {path: self.seen[path] for path in about_to_change if path in to_copy or self._lacks_a_copy(path)}
        self._copy(to_copy, named)

    def _differs(self, path: str, stamp: Stamp) -> bool:
        """True if a path has changed since its last scan, or is scanned for the first time.

        Content decides where there is a fingerprint, since two writes in one clock tick leave the same stamp.
        """
        last = self.seen.get(path)
        if last == stamp and path not in self._too_fresh:
            return False
        if last is None or (last.kind, last.mode) != (stamp.kind, stamp.mode):
            return True
        if not stamp.is_too_fresh():
            self._too_fresh.discard(path)
        if path in self._fingerprints:
            return fingerprint(path, stamp) != self._fingerprints[path]
        return stamp.kind != "folder" and last != stamp

    def _last_stamp(self, path: str) -> Stamp | None:
        """Returns the path's stamp from earlier scans: `NO_STAMP` if it was absent, and None if they do not show."""
        if path in self.seen:
            return self.seen[path]
        return NO_STAMP if self._was_absent(path) else None

    def _was_absent(self, path: str) -> bool:
        """True if earlier scans of the folders above a path, which has no stamp, show that nothing was there."""
        folder = posixpath.dirname(path)
        if folder in self.whole:
            return True
        if folder in self.before:
            return self.before[folder].kind in ("missing", "file", "link")
        return len(folder) > len(self._scope.root) and self._was_absent(folder)

    def _call_that_changed(self, path: str, stamp: Stamp, last: Stamp | None) -> Window | None:
        """Returns the window of the child's call that changed a path. None if somebody else did, or in doubt.

        `stamp` is how the path is now, and `last` how it was at the scan before, if there was one.
        """
        windows = [window for window in self.unsettled if window.reaches(path)]
        if not windows:
            return None
        if last is not None and last is not _NEVER_SCANNED:
            for window in windows:
                if window.was_scanned_just_before(path):
                    return window
        is_recent = stamp.changed_at >= self._scope.since
        if is_recent and stamp.kind != "folder":
            return next((window for window in windows if window.span.holds(stamp.changed_at, slack=0.0)), None)
        if last is None and stamp != NO_STAMP and not is_recent:
            return None  # It has been there all along.
        # What is gone, or came with a moved folder, has no time of its own, so its folder's time stands in. Any later
        # write moves that time on, so it may fall in any of the child's calls.
        moment = self._last_change_around(path if stamp.kind == "folder" else posixpath.dirname(path))
        if self._timeline is None:
            self._timeline = Timeline(window.span for window in self.windows)
        return windows[0] if self._timeline.at(moment, slack=0.0) else None

    def _last_change_around(self, folder: str) -> float:
        """Returns a stand-in time for a deletion or move: that of the nearest changed folder, from this one up."""
        while True:
            changed_at = read_stamp(folder).changed_at
            if changed_at >= self._scope.since or folder == "/":
                return changed_at
            folder = posixpath.dirname(folder)

    def _note_own_change(self, path: str, stamp: Stamp, last: Stamp | None, *, by_timing: bool) -> None:
        """Records that the child changed a path, and whether it put an old file there, as a move does."""
        if path not in self.before:
            self.before[path] = MISSING if last else self._scope.state_if_unseen(path)
        if stamp.kind != "file":
            self.arrivals.pop(path, None)
        elif stamp.modified_at < self._scope.since:
            self.arrivals[path] = Arrival(stamp, fingerprint(path, stamp))
        self.changed[path] = by_timing or self.changed.get(path, False)
        self.others.discard(path)

    def _start_afresh(self, path: str, stamp: Stamp, *, was_seen: bool) -> None:
        """Forgets any change of the child's to a path, so that its present state becomes the one to restore.

        That is right if the path is scanned for the first time, or somebody else changed it first or put it back.
        """
        if was_seen and path not in self.changed:
            self.others.add(path)
        self.changed.pop(path, None)
        self.shared.discard(path)
        self.arrivals.pop(path, None)
        self._originals[stamp.size, stamp.modified_at].add(path)

    def _take_fingerprints(self, stamps: Mapping[str, Stamp]) -> None:
        """Hashes the files that the child changed or whose stamp is too fresh to trust, for the next scan's use."""
        for path, stamp in stamps.items():
            self._fingerprints.pop(path, None)
            if stamp.kind not in ("file", "link"):
                continue
            if stamp.is_too_fresh():
                self._too_fresh.add(path)
            elif path not in self.changed:
                continue
            if state := fingerprint(path, stamp):
                self._fingerprints[path] = state

    def _lacks_a_copy(self, path: str) -> bool:
        """True if the child has not changed the path yet, and only git holds it or an earlier copy was skipped."""
        if path in self.changed:
            return False
        return self.before[path].kind == "in git" or self.before[path] in (TOO_LARGE, TOO_LATE, UNWATCHED)

    def _copy(self, stamps: dict[str, Stamp], named: dict[str, Stamp]) -> None:
        """Sets `before` to the present state of these paths, and copies them unless they are ignored.

        Of `stamps`, a file that git can restore is not copied. The `named` ones, which a call is about to change, are.
        """
        # If what follows fails, an older copy must not pass for the present state.
        self.before |= dict.fromkeys(stamps, UNWATCHED)
        files = [path for path, stamp in (stamps | named).items() if stamp.kind == "file"]
        ignored = self._scope.ignored_among(files)
        self.before |= dict.fromkeys(ignored, IGNORED)
        to_copy = {}
        for path, stamp in stamps.items():
            if path in ignored or path in named:
                continue
            if path not in self.others and self._scope.is_as_in_git(path, stamp):
                self.before[path] = _in_git(stamp)
            elif stamp.kind == "file" and self._scope.is_housekeeping(path):
                self.before[path] = UNWATCHED
            else:
                to_copy[path] = stamp
        self.before |= self._copier.copy(to_copy)
        named = {path: stamp for path, stamp in named.items() if path not in ignored}
        for path, state in self._copier.copy(named, are_named=True).items():
            if state in (TOO_LARGE, TOO_LATE) and self._scope.is_as_in_git(path, named[path]):
                self.before[path] = _in_git(named[path])
            else:
                self.before[path] = state


def _in_git(stamp: Stamp) -> State:
    """Returns the state of a file whose content is left for git to supply at the verdict."""
    return State("in git", mode=stamp.mode, size=stamp.size)
