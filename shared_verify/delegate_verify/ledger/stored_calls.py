"""The form of one call that is safe to store."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from delegate_verify.events import Event
from delegate_verify.support.text import cut_middle, well_formed
from delegate_verify.support.values import bounded

CALL_CHARS = 2_000
_ARGUMENT_VALUES = 50


def as_stored(event: Event, redact: Callable[[Any], Any]) -> Event:
    """Returns the call without its secrets or the text that it wrote, and with long parts cut."""
    texts = {name: cleaned(getattr(event, name), redact, CALL_CHARS) for name in ("command", "url", "path", "output")}
    args = bounded(redact(event.args), CALL_CHARS, _ARGUMENT_VALUES)
    longest = max(len(event.command), len(event.output), len(json.dumps(event.args)))
    is_cut = event.cut or longest > CALL_CHARS
    return event.model_copy(update=texts | {"id": "", "old_text": "", "new_text": "", "args": args, "cut": is_cut})


def cleaned(text: str, redact: Callable[[Any], Any], limit: int) -> str:
    """Returns the text redacted and then cut, since a cut could leave half of a secret unrecognised."""
    return cut_middle(well_formed(redact(cut_middle(text, 2 * limit + 8_000))), limit) if text else text
