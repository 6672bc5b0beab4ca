"""Scans the workspace around each call that could write, and leaves a record for undo at the verdict."""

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
_FREE_SCAN_SECONDS = 1.0
_SHARE_FOR_SCANS = 0.05
_STATUS_IS_FRESH_SECONDS = 1.0


class Keeper:
    """Keeps the undo copies of one delegation.

    Give it only calls that could write. It does nothing until the first, and never raises.
    """

    def __init__(self, delegation_id: str, days: int, setup: SiteSetup, baseline: Baseline) -> None:
        self._id, self._days, self._setup, self._baseline = delegation_id, days, setup, baseline
        self._store = Store()
        self._open: dict[str, Window] = {}
        self._has_begun = False
        self._faults: list[str] = []
        self._last_end = self._last_status_at = time.time()
        self._seconds_scanning = 0.0
        self._lock = threading.Lock()

    def before(self, call: Event) -> None:
        """Copies what a call could overwrite, just before it runs, and opens the call's window."""
        with self._locked_never_raising():
            window = self._window(call, start=time.time())
            try:
                self._close(call_key(call), never_ran=True)
                window.follows_a_full_scan = self._copy_on_first_call()
                if not window.follows_a_full_scan and self._needs_a_full_scan(call, window):
                    window.follows_a_full_scan = self._scan_within_budget()
                self._scan_targets(window, is_about_to_write=True)
                window.targets_just_scanned = True
            finally:
                window.start = time.time()
                self._open_window(call, window)

    def after(self, call: Event) -> None:
        """Notes what a finished call changed, and closes its window."""
        with self._locked_never_raising():
            # A write that failed changed nothing, so whatever happened to its file meanwhile is somebody else's.
            is_a_failed_write = call.kind == "write" and call.ok is False
            if call.blocked or is_a_failed_write:
                self._close(call_key(call), never_ran=True)
            elif call_key(call) in self._open:
                self._close(call_key(call))
            elif call.kind == "command":
                # The host did not announce the call, so it is taken to have begun when the last one ended.
                self._open_window(call, self._window(call, start=self._last_end))
                self._close(call_key(call))
            else:
                # A file that was not scanned before its write may have held somebody else's edit, so it gets no window.
                self._copy_on_first_call()

    def seal(self) -> None:
        """At the verdict, scans once more and writes the undo record, replacing that of an earlier verdict."""
        if not self._has_begun:
            return
        with self._locked_never_raising():
            for key in list(self._open):
                self._close(key)
            self._scan_a_last_time()
        with self._locked_never_raising(), self._store.adding():
            records = Records(self._store)
            sealing = Sealing(self._scope, self._tracker, self._copier, self._store, self._setup)
            records.note_copies(self._id, self._days, copies={})  # Restarts the time for which the copies are kept.
            records.save(sealing.record(self._id, self._faults))

    @cached_property
    def _scope(self) -> Scope:
        """The paths that undo covers. It is built on first use, so a child that only reads pays nothing for it."""
        return Scope(self._setup.workspace, self._setup.git, self._baseline)

    @cached_property
    def _copier(self) -> Copier:
        """What copies this delegation's files into the undo store."""
        return Copier(self._store, self._id, self._days, self._scope.root)

    @cached_property
    def _tracker(self) -> Tracker:
        """What compares the scans, and remembers how each path was before the child changed it."""
        return Tracker(self._scope, self._copier)

    def _window(self, call: Event, start: float) -> Window:
        """Returns a record of when the call began and which paths it could write, to match changes against."""
        workspace = self._setup.workspace
        return window_of(call, workspace.cwd, workspace.home, start)

    def _open_window(self, call: Event, window: Window) -> None:
        """Registers a call as under way, so that the changes which later scans find can be put down to it."""
        self._open[call_key(call)] = window
        self._tracker.open(window)

    def _needs_a_full_scan(self, call: Event, window: Window) -> bool:
        """True if the call is a script or a command that names a path to write, or a script's changes are unscanned."""
        if window.is_script or self._has_unsettled_scripts():
            return True
        return call.kind == "command" and bool(window.targets)

    def _copy_on_first_call(self) -> bool:
        """On the first call, copies whatever git could not restore. True if that took a scan of everything."""
        if self._has_begun:
            return False
        self._has_begun = True
        with self._store.adding():
            Records(self._store).note_copies(self._id, self._days, copies={})  # Creates the journal.
        if self._scope.git:
            self._scan_paths(self._scope.dirty_at_first())
            return False
        self._scan_everything()
        return True

    def _close(self, key: str, *, never_ran: bool = False) -> None:
        """Ends the window of the call with this key, if it is open, and scans for what the call changed.

        A script's window stays unsettled until the whole workspace has been scanned.
        """
        window = self._open.pop(key, None)
        if window is None:
            return
        window.end = self._last_end = time.time()
        is_settled = never_ran or not window.is_script
        try:
            if not never_ran:
                self._copier.credentials.update(window.copies_of_credentials())
                self._copy_on_first_call()
                if window.is_script:
                    is_settled = self._scan_within_budget(is_after_a_call=True)
                self._scan_targets(window)
        finally:
            window.targets_just_scanned = False
            if is_settled and window in self._tracker.unsettled:
                self._tracker.unsettled.remove(window)

    def _has_unsettled_scripts(self) -> bool:
        """True if a command that could write anywhere is running, or has ended with no full scan since."""
        return any(window.is_script for window in self._tracker.unsettled)

    def _scan_targets(self, window: Window, *, is_about_to_write: bool = False) -> None:
        """Has the tracker look for changes to the paths that a call names, and inside the folders among them.

        With `is_about_to_write`, the tracker also copies those that have no copy yet.
        """
        scope, tracker = self._scope, self._tracker
        targets = [path for path in window.targets if scope.covers(path)]
        if not targets and scope.root not in window.targets:
            return
        stamps = read_stamps(scope.with_folders(targets))
        folders = [path for path in window.targets if path == scope.root or _is_a_folder(stamps.get(path))]
        folders = [folder for folder in folders if not scope.is_a_cache(folder)]
        inside = scope.survey_of(folders, are_named=True)
        if folders or any(_is_a_folder(tracker.seen.get(path)) for path in targets):
            # What a named folder held at an earlier scan may be gone now.
            stamps |= read_stamps(path for path in tracker.seen if path not in inside.stamps and window.names(path))
        stamps |= inside.stamps
        survey = Survey(stamps, inside.whole)
        if is_about_to_write:
            new = {path: stamp for path, stamp in stamps.items() if not tracker.has_seen_a_file(path)}
            scope.learn_whether_ignored(new)
            tracker.update(survey, about_to_change=stamps)
        else:
            tracker.update(survey)

    def _scan_within_budget(self, *, is_after_a_call: bool = False) -> bool:
        """Scans for changes that no call names, unless scans have used up their share of the child's time.

        Returns True if the whole workspace was scanned. A large repository gets only a partial scan, before a call.
        """
        start = time.time()
        budget = _FREE_SCAN_SECONDS + _SHARE_FOR_SCANS * (start - self._baseline.started_at)
        if self._seconds_scanning > budget:
            return False
        if not self._scope.is_large:
            self._scan_everything()
        elif not is_after_a_call:
            self._scan_paths(list(self._tracker.seen))
            self._scan_dirty_files_in_background()
        self._seconds_scanning += time.time() - start
        return not self._scope.is_large

    def _scan_a_last_time(self) -> None:
        """Before the record is written, scans what the child changed and every path that the verdict found changed."""
        scope, tracker, changes = self._scope, self._tracker, self._setup.latest_changes
        if self._has_unsettled_scripts() and not scope.is_large:
            self._scan_everything()
        found = list(tracker.seen if self._has_unsettled_scripts() else tracker.changed)
        if changes:
            listed = [change.path for change in (*changes.own, *changes.others) if scope.covers(change.path)]
            scope.learn_what_is_ignored([path for path in listed if path not in changes.now.dirty])
            found += [*listed, *scope.dirty_since(changes.now)]
        tracker.expect_changes(found)
        self._scan_paths(found)

    def _scan_everything(self) -> None:
        """Has the tracker look for changes and deletions everywhere, after which no finished call awaits a scan."""
        tracker, survey = self._tracker, self._scope.survey()
        gone = read_stamps(path for path in tracker.seen if path not in survey.stamps)
        tracker.update(Survey(survey.stamps | gone, survey.whole))
        tracker.unsettled = list(self._open.values())

    def _scan_paths(self, wanted: list[str]) -> None:
        """Has the tracker note who changed these paths and the folders above them, and take any copies it needs."""
        self._tracker.update(Survey(read_stamps(self._scope.with_folders(wanted)), whole=set()))

    def _scan_dirty_files_in_background(self) -> None:
        """Starts a thread that copies the files which have become dirty, at most about once a second.

        In a large repository, `git status` takes too long for the child to wait.
        """

        def scan_dirty_files() -> None:
            """Runs `git status` outside the lock, then scans the newly dirty files for undo. Never raises."""
            with contextlib.suppress(Exception):
                dirty = self._scope.dirty_since()
                with self._locked_never_raising():
                    self._tracker.expect_changes(dirty)
                    self._scan_paths(dirty)

        if time.time() - self._last_status_at > _STATUS_IS_FRESH_SECONDS:
            self._last_status_at = time.time()
            threading.Thread(target=scan_dirty_files, name="delegate-verify-undo", daemon=True).start()

    @contextlib.contextmanager
    def _locked_never_raising(self) -> Iterator[None]:
        """Holds the lock, and logs and remembers any exception in place of raising it: undo must never stop a child."""
        with self._lock:
            try:
                yield
            except Exception as error:
                _log.warning("saving copies for undo failed", exc_info=True)
                if reason_of(error) not in self._faults:
                    self._faults.append(reason_of(error))


def _is_a_folder(stamp: Stamp | None) -> bool:
    return stamp is not None and stamp.kind == "folder"
