"""Each subagent's diff for the page. A page may be shared, so the diffs are redacted."""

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
_BYTES_READ_PER_CHARACTER = 8
"""Reading and redacting a file take time even if little of it is shown, so they count against the budget too."""


class Diffs:
    """The diffs of one page, which share one budget so that a large ledger cannot make the page huge or slow."""

    def __init__(self) -> None:
        """Opens the store of saved file copies, and starts the HTML page's budget of characters for diffs."""
        self._store, self._redact = Store(), redactor()
        self._characters_left = limits.PAGE_DIFF_CHARS

    def lines_of(self, delegation_id: str) -> list[str]:
        """Returns a delegation's redacted diff, as far as the budget goes. Empty if it has no saved copies."""
        try:
            record = Records(self._store).load(delegation_id)
        except (InputError, OSError):
            return []
        if record is None:
            return []
        lines: list[str] = []
        for files_shown, step in enumerate(record.steps):
            if files_shown >= _MOST_FILES or self._characters_left <= 0:
                return [*lines, f"[{len(record.steps) - files_shown:,} more paths]"]
            file_lines = list(bounded_lines(diff_of(step, self._store, self._redact), _MOST_LINES_OF_A_FILE))
            bytes_read = min(max(step.before.size, step.after.size), limits.DIFF_FILE_BYTES)
            self._characters_left -= sum(map(len, file_lines)) + bytes_read // _BYTES_READ_PER_CHARACTER
            lines += file_lines
        return lines
