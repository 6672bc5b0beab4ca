"""Looks at the workspace around each call that could write, and leaves a record for undo at the verdict."""

from __future__ import annotations

import contextlib
import logging
import threading
import time
from collections.abc import Iterator
from functools import cached_property

from delegate_verify.changes.baseline import Baseline
from delegate_verify.changes.call_log import call_key
from delegate_verify.changes.site import SiteSetup
from delegate_verify.changes.undo.copier import Copier
from delegate_verify.changes.undo.records import Records
from delegate_verify.changes.undo.scope import Scope, Survey
from delegate_verify.changes.undo.sealing import Sealing
from delegate_verify.changes.undo.states import Stamp, read_stamps, reason_of
from delegate_verify.changes.undo.store import Store
from delegate_verify.changes.undo.tracker import Tracker
from delegate_verify.changes.undo.windows import Window, window_of
from delegate_verify.events import Event

_log = logging.getLogger("delegate_verify")
_FREE_LOOKING_SECONDS = 1.0
_SHARE_FOR_LOOKING = 0.05
_STATUS_IS_FRESH_SECONDS = 1.0


class Keeper:
    """Give it only calls that could write. It does nothing until the first, and never raises."""

    def __init__(self, delegation_id: str, days: int, setup: SiteSetup, baseline: Baseline) -> None:
        self._id, self._days, self._setup, self._baseline = delegation_id, days, setup, baseline
        self._store = Store()
        self._open: dict[str, Window] = {}
        self._has_begun = False
        self._faults: list[str] = []
        self._last_end = self._last_status_at = time.time()
        self._seconds_looking = 0.0
        self._lock = threading.Lock()

    def before(self, call: Event) -> None:
        with self._guarded():
            window = self._window(call, time.time())
            try:
                self._close(call_key(call), never_ran=True)
                window.is_watched = self._begin()
                is_wide = window.is_script or (bool(window.targets) and call.kind == "command")
                if not window.is_watched and (is_wide or self._has_unsettled_scripts()):
                    window.is_watched = self._look_around()
                self._look_at(window, is_about_to_write=True)
                window.is_screened = True
            finally:
                window.start = time.time()
                self._open[call_key(call)] = window
                self._tracker.open(window)

    def after(self, call: Event) -> None:
        with self._guarded():
            # A write that failed changed nothing, so whatever happened to its file meanwhile is somebody else's.
            never_ran = call.blocked or (call.kind == "write" and call.ok is False)
            # A file that was not looked at before its write may have held somebody else's edit.
            if call_key(call) not in self._open and not never_ran and call.kind != "command":
                self._begin()
            elif call_key(call) not in self._open and not never_ran:
                self._open[call_key(call)] = window = self._window(call, self._last_end)
                self._tracker.open(window)
            self._close(call_key(call), never_ran=never_ran)

    def seal(self) -> None:
        """Writes the record. A later verdict writes it anew."""
        if not self._has_begun:
            return
        with self._guarded():
            for key in list(self._open):
                self._close(key)
            self._look_a_last_time()
        with self._guarded(), self._store.adding():
            records = Records(self._store)
            sealing = Sealing(self._scope, self._tracker, self._copier, self._store, self._setup)
            records.note_copies(self._id, self._days, {})
            records.save(sealing.record(self._id, self._faults))

    @cached_property
    def _scope(self) -> Scope:
        return Scope(self._setup.workspace, self._setup.git, self._baseline)

    @cached_property
    def _copier(self) -> Copier:
        return Copier(self._store, self._id, self._days, self._scope.root)

    @cached_property
    def _tracker(self) -> Tracker:
        return Tracker(self._scope, self._copier)

    def _window(self, call: Event, start: float) -> Window:
        workspace = self._setup.workspace
        return window_of(call, workspace.cwd, workspace.home, start)

    def _begin(self) -> bool:
        """Saves whatever git could not restore, once. True if that took a look at the whole workspace."""
        if self._has_begun:
            return False
        self._has_begun = True
        with self._store.adding():
            Records(self._store).note_copies(self._id, self._days, {})
        if self._scope.git:
            self._look_again(self._scope.dirty_at_first())
            return False
        self._survey()
        return True

    def _close(self, key: str, *, never_ran: bool = False) -> None:
        window = self._open.pop(key, None)
        if window is None:
            return
        window.end = self._last_end = time.time()
        is_settled = not window.is_script
        try:
            if not never_ran:
                self._copier.credentials.update(window.copies_of_credentials())
                self._begin()
                is_settled = is_settled or self._look_around(is_after=True)
                self._look_at(window)
        finally:
            window.is_screened = False
            if (is_settled or never_ran) and window in self._tracker.unsettled:
                self._tracker.unsettled.remove(window)

    def _has_unsettled_scripts(self) -> bool:
        return any(window.is_script for window in self._tracker.unsettled)

    def _look_at(self, window: Window, *, is_about_to_write: bool = False) -> None:
        """Looks at the paths that a call names, and at all that is in a folder among them."""
        scope, tracker = self._scope, self._tracker
        targets = [path for path in window.targets if scope.holds(path)]
        if not targets and scope.root not in window.targets:
            return
        stamps = read_stamps(scope.with_folders(targets))
        folders = [path for path in window.targets if path == scope.root or _is_a_folder(stamps.get(path))]
        folders = [folder for folder in folders if not scope.is_a_cache(folder)]
        inside = scope.survey_of(folders, are_named=True)
        if folders or any(_is_a_folder(tracker.seen.get(path)) for path in targets):
            stamps |= read_stamps(path for path in tracker.seen if path not in inside.stamps and window.names(path))
        stamps |= inside.stamps
        if is_about_to_write:
            scope.learn_about({path: stamp for path, stamp in stamps.items() if not tracker.has_seen_a_file(path)})
        tracker.notice(Survey(stamps, inside.whole), stamps if is_about_to_write else ())

    def _look_around(self, *, is_after: bool = False) -> bool:
        """Looks for changes that no call names, within a share of the child's time. True if all was seen."""
        start = time.time()
        if self._seconds_looking > _FREE_LOOKING_SECONDS + _SHARE_FOR_LOOKING * (start - self._baseline.started_at):
            return False
        if not self._scope.is_large:
            self._survey()
        elif not is_after:
            self._look_again(list(self._tracker.seen))
            self._read_the_status_meanwhile()
        self._seconds_looking += time.time() - start
        return not self._scope.is_large

    def _look_a_last_time(self) -> None:
        scope, tracker, changes = self._scope, self._tracker, self._setup.latest_changes
        if self._has_unsettled_scripts() and not scope.is_large:
            self._survey()
        found = list(tracker.seen if self._has_unsettled_scripts() else tracker.changed)
        if changes:
            listed = [change.path for change in (*changes.own, *changes.others) if scope.holds(change.path)]
            scope.learn_what_is_ignored([path for path in listed if path not in changes.now.dirty])
            found += [*listed, *scope.dirty_since(changes.now)]
        tracker.suspect(found)
        self._look_again(found)

    def _survey(self) -> None:
        tracker, survey = self._tracker, self._scope.survey()
        gone = read_stamps(path for path in tracker.seen if path not in survey.stamps)
        tracker.notice(Survey(survey.stamps | gone, survey.whole))
        tracker.unsettled = list(self._open.values())

    def _look_again(self, wanted: list[str]) -> None:
        self._tracker.notice(Survey(read_stamps(self._scope.with_folders(wanted)), set()))

    def _read_the_status_meanwhile(self) -> None:
        """Saves what somebody else has edited in a large repository. That takes too long for the child to wait."""

        def read() -> None:
            with contextlib.suppress(Exception):
                dirty = self._scope.dirty_since()
                with self._guarded():
                    self._tracker.suspect(dirty)
                    self._look_again(dirty)

        if time.time() - self._last_status_at > _STATUS_IS_FRESH_SECONDS:
            self._last_status_at = time.time()
            threading.Thread(target=read, name="delegate-verify-undo", daemon=True).start()

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except Exception as error:
                _log.warning("saving copies for undo failed", exc_info=True)
                if reason_of(error) not in self._faults:
                    self._faults.append(reason_of(error))


def _is_a_folder(stamp: Stamp | None) -> bool:
    return stamp is not None and stamp.kind == "folder"
