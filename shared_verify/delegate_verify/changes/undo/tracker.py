"""How each path was before the child first changed it, and whether anybody else has changed it since."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from delegate_verify.changes.call_log import Timeline
from delegate_verify.changes.undo.copier import TOO_LARGE, TOO_LATE, Copier
from delegate_verify.changes.undo.scope import IGNORED, UNWATCHED, Scope, Survey
from delegate_verify.changes.undo.states import MISSING, NO_STAMP, Stamp, State, fingerprint, read_stamp
from delegate_verify.changes.undo.windows import Window

_NOT_LOOKED_AT = Stamp("in git")


class Tracker:
    """It is shown stamps, and lays each difference at the door of the child or of somebody else."""

    def __init__(self, scope: Scope, copier: Copier) -> None:
        self._scope, self._copier = scope, copier
        self.seen: dict[str, Stamp] = {}
        self.before: dict[str, State] = {}
        """For a path that the child has not changed, how it is now."""
        self.changed: dict[str, bool] = {}
        """The paths that the child changed, each with whether that is known only by timing."""
        self.shared: set[str] = set()
        """Those of them that somebody else changed afterwards."""
        self.others: set[str] = set()
        """The paths that only somebody else changed."""
        self.arrivals: dict[str, tuple[Stamp, State | None]] = {}
        """Where the child put a file that is older than its work, as a move does."""
        self.originals: defaultdict[tuple[int, float], set[str]] = defaultdict(set)
        """The files that were there before the child changed them, by their size and time."""
        self.sources: defaultdict[str, set[str]] = defaultdict(set)
        """For each changed path, what the commands that changed it were given."""
        self.windows: list[Window] = []
        self.unsettled: list[Window] = []
        """The windows whose effects have not all been looked at."""
        self.whole: set[str] = set()
        """The folders that were once seen with every entry."""
        self._fingerprints: dict[str, State] = {}
        self._too_fresh: set[str] = set()
        self._timeline: Timeline | None = None

    def open(self, window: Window) -> None:
        self.windows.append(window)
        self.unsettled.append(window)

    def has_seen_a_file(self, path: str) -> bool:
        return self.seen.get(path, NO_STAMP).kind == "file"

    def suspect(self, changed: Iterable[str]) -> None:
        """These paths are known to have changed, also those that were never looked at."""
        for path in changed:
            if path not in self.seen and not self._was_absent(path):
                self.seen[path], self.before[path] = _NOT_LOOKED_AT, self._scope.state_if_unseen(path)

    def notice(self, survey: Survey, named: Collection[str] = ()) -> None:
        """Takes in how some paths are now. Of those that are `named`, a call is about to change any."""
        self._timeline = None
        doubtful = (
            path for path, stamp in survey.stamps.items() if self.seen.get(path) != stamp or path in self._too_fresh
        )
        differing = {path: survey.stamps[path] for path in doubtful if self._differs(path, survey.stamps[path])}
        # A path is new if its folder lacked it, so that is asked before any folder's stamp is replaced.
        last = {path: self._last_stamp(path) for path in differing} if self.seen or self.whole else {}
        to_copy = {}
        for path, stamp in differing.items():
            if last.get(path) == stamp == NO_STAMP:
                self.before[path] = MISSING
            elif window := self._author(path, stamp, last.get(path)):
                self._note_own_change(path, stamp, last.get(path), by_timing=not window.surely_changes(path))
                self.sources[path] |= window.sources_of(path)
            elif path in self.changed and fingerprint(path, stamp) != self.before[path]:
                self.shared.add(path)
            else:
                self._note_a_new_start(path, stamp, was_seen=last.get(path) is not None)
                to_copy[path] = stamp
        self.seen |= survey.stamps
        # A script that was not watched may have removed what a folder lacks now.
        if all(window.is_watched for window in self.unsettled if window.is_script):
            self.whole |= survey.whole
        self._take_fingerprints(differing)
        self._copy(to_copy, {path: self.seen[path] for path in named if path in to_copy or self._lacks_a_copy(path)})

    def _differs(self, path: str, stamp: Stamp) -> bool:
        last = self.seen.get(path)
        if last is None or (last.kind, last.mode) != (stamp.kind, stamp.mode):
            return True
        if not stamp.is_too_fresh():
            self._too_fresh.discard(path)
        if path in self._fingerprints:
            return fingerprint(path, stamp) != self._fingerprints[path]
        return stamp.kind != "folder" and last != stamp

    def _last_stamp(self, path: str) -> Stamp | None:
        return self.seen.get(path) or (NO_STAMP if self._was_absent(path) else None)

    def _was_absent(self, path: str) -> bool:
        """True if an earlier look shows that nothing was at a path which has no stamp."""
        folder = posixpath.dirname(path)
        if folder in self.whole:
            return True
        if folder in self.before:
            return self.before[folder].kind in ("missing", "file", "link")
        return len(folder) > len(self._scope.root) and self._was_absent(folder)

    def _author(self, path: str, stamp: Stamp, last: Stamp | None) -> Window | None:
        """Returns the child's call that made a change. None if it is somebody else's, or in doubt."""
        if not self.unsettled:
            return None
        windows = [window for window in self.unsettled if window.reaches(path)]
        was_looked_at = last is not None and last is not _NOT_LOOKED_AT
        for window in windows:
            if was_looked_at and (window.is_watched or window.names(path)) and window.is_screened:
                return window
        if stamp.changed_at >= self._scope.since and stamp.kind != "folder":
            return next((window for window in windows if window.span.holds(stamp.changed_at, 0.0)), None)
        has_always_been_there = last is None and stamp != NO_STAMP and stamp.changed_at < self._scope.since
        if not windows or has_always_been_there:
            return None
        # What is gone, or came with a moved folder, has no time of its own. Any later write moves its folder's on.
        moment = self._last_change_around(path if stamp.kind == "folder" else posixpath.dirname(path))
        self._timeline = self._timeline or Timeline(window.span for window in self.windows)
        return windows[0] if self._timeline.at(moment, 0.0) else None

    def _last_change_around(self, folder: str) -> float:
        while (changed_at := read_stamp(folder).changed_at) < self._scope.since and folder != "/":
            folder = posixpath.dirname(folder)
        return changed_at

    def _note_own_change(self, path: str, stamp: Stamp, last: Stamp | None, *, by_timing: bool) -> None:
        if path not in self.before:
            self.before[path] = MISSING if last else self._scope.state_if_unseen(path)
        if stamp.kind != "file":
            self.arrivals.pop(path, None)
        elif stamp.modified_at < self._scope.since:
            self.arrivals[path] = stamp, fingerprint(path, stamp)
        self.changed[path] = by_timing or self.changed.get(path, False)
        self.others.discard(path)

    def _note_a_new_start(self, path: str, stamp: Stamp, *, was_seen: bool) -> None:
        """Somebody else changed a path first, or took the child's change back."""
        if was_seen and path not in self.changed:
            self.others.add(path)
        self.changed.pop(path, None)
        self.shared.discard(path)
        self.arrivals.pop(path, None)
        self.originals[stamp.size, stamp.modified_at].add(path)

    def _take_fingerprints(self, stamps: Mapping[str, Stamp]) -> None:
        for path, stamp in stamps.items():
            self._fingerprints.pop(path, None)
            if stamp.kind not in ("file", "link"):
                continue
            if is_too_fresh := stamp.is_too_fresh():
                self._too_fresh.add(path)
            if (is_too_fresh or path in self.changed) and (state := fingerprint(path, stamp)):
                self._fingerprints[path] = state

    def _lacks_a_copy(self, path: str) -> bool:
        if path in self.changed:
            return False
        return self.before[path].kind == "in git" or self.before[path] in (TOO_LARGE, TOO_LATE, UNWATCHED)

    def _copy(self, stamps: dict[str, Stamp], named: dict[str, Stamp]) -> None:
        scope, wanted = self._scope, stamps | named
        # If what follows fails, an older copy must not pass for the present state.
        self.before |= dict.fromkeys(stamps, UNWATCHED)
        files = [path for path, stamp in wanted.items() if stamp.kind == "file"]
        ignored = scope.ignored_among(files)
        self.before |= dict.fromkeys(ignored, IGNORED)
        rest = {}
        for path, stamp in stamps.items():
            if path in ignored or path in named:
                continue
            if path not in self.others and scope.is_as_in_git(path, stamp):
                self.before[path] = State("in git", mode=stamp.mode, size=stamp.size)
            elif stamp.kind == "file" and scope.is_housekeeping(path):
                self.before[path] = UNWATCHED
            else:
                rest[path] = stamp
        self.before |= self._copier.copy(rest)
        named = {path: stamp for path, stamp in named.items() if path not in ignored}
        for path, state in self._copier.copy(named, are_named=True).items():
            can_wait = state in (TOO_LARGE, TOO_LATE) and scope.is_as_in_git(path, named[path])
            self.before[path] = State("in git", mode=named[path].mode, size=named[path].size) if can_wait else state
