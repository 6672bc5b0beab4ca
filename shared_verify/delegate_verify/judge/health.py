"""How the judge has fared in one conversation, and what the user has yet to be told about it."""

from __future__ import annotations

import contextlib
import threading
import time

from delegate_verify import limits
from delegate_verify.home import home_folder, write_private

ANNOUNCED, ASKED_FOR_A_GRANT = "judge-was-announced", "judge-grant-was-asked-for"
"""Files in the home folder, each of which says that the user has been told."""


class Health:
    """Counts the judge's failures in a row, and makes it rest after too many."""

    def __init__(self) -> None:
        self._failures = 0
        self._rests_until = 0.0
        self._notices: dict[str, str] = {}
        """By the file that marks one as told for good, or by its own text."""
        self._lock = threading.Lock()

    @property
    def is_resting(self) -> bool:
        """True while the model is not to be asked, after too many failures in a row."""
        return time.monotonic() < self._rests_until

    def note_success(self) -> None:
        """Notes that the model answered, which ends the run of failures that leads to a rest."""
        with self._lock:
            self._failures = 0

    def note_failure(self, cause: str) -> None:
        """Counts a failure. Each third in a row starts a rest, and the user is told of the first rest."""
        with self._lock:
            self._failures += 1
            if self._failures % limits.JUDGE_FAILURES == 0:
                self._rests_until = time.monotonic() + limits.JUDGE_REST_SECONDS
            if self._failures == limits.JUDGE_FAILURES:
                minutes = limits.JUDGE_REST_SECONDS / 60
                notice = (
                    f"the judge failed {self._failures} times in a row ({cause}), and rests here for {minutes:g} "
                    "minutes. Until then only plain faults are caught. `delegate-verify doctor` says more."
                )
                self._notices[notice] = notice

    def tell_once(self, marker: str, notice: str) -> None:
        """Queues a notice for the user, unless the file `marker` in the home folder shows that they have had it."""
        if not (home_folder() / marker).exists():
            with self._lock:
                self._notices[marker] = notice

    def take_notices(self) -> list[str]:
        """Returns the waiting notices as lines for the user, and marks those that are told only once as told."""
        with self._lock:
            notices, self._notices = self._notices, {}
        for marker in notices.keys() & {ANNOUNCED, ASKED_FOR_A_GRANT}:
            if (home_folder() / marker).exists():
                del notices[marker]
            with contextlib.suppress(OSError):
                write_private(home_folder() / marker, "")
        return [f"delegate-verify: {notice}" for notice in notices.values()]
