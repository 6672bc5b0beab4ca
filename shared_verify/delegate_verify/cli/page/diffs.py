"""Each child's diff for the page, which is made to be shared: redacted, and within one bound for all."""

from __future__ import annotations

from delegate_verify import limits
from delegate_verify.changes.undo.diff import diff_of
from delegate_verify.changes.undo.records import Records
from delegate_verify.changes.undo.store import Store
from delegate_verify.cli.copies import bounded_lines
from delegate_verify.errors import InputError
from delegate_verify.support.redaction import redactor

_MOST_FILES = 20
_MOST_LINES_OF_A_FILE = 100


class Diffs:
    def __init__(self) -> None:
        self._store, self._redact = Store(), redactor()
        self._characters_left = limits.PAGE_DIFF_CHARS

    def lines_of(self, delegation_id: str) -> list[str]:
        try:
            record = Records(self._store).load(delegation_id)
        except (InputError, OSError):
            return []
        if record is None:
            return []
        lines: list[str] = []
        for number, step in enumerate(record.steps):
            if number >= _MOST_FILES or self._characters_left <= 0:
                return [*lines, f"[{len(record.steps) - number:,} more paths]"]
            shown = list(bounded_lines(diff_of(step, self._store, self._redact), _MOST_LINES_OF_A_FILE))
            # Reading and redacting cost time even where little is shown.
            self._characters_left -= (
                sum(map(len, shown)) + min(max(step.before.size, step.after.size), limits.DIFF_FILE_BYTES) // 8
            )
            lines += shown
        return lines
