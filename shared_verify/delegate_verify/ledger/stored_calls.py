"""The form of one call that is safe to store."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from delegate_verify.events import Event
from delegate_verify.privacy.withholding import safe_call
from delegate_verify.support.text import cut_middle, well_formed
from delegate_verify.support.values import bounded

CALL_CHARS = 2_000
_ARGUMENT_VALUES = 50


def as_stored(event: Event, redact: Callable[[Any], Any]) -> Event:
    """Returns the call without its secrets or a file tool's text, and with long parts cut.

    `redact` should know the delegation's `Secrets`, since one call alone may not show that a value is one.
    """
    safe = safe_call(event)
    is_altered = event.kind == "command" and safe.output != event.output
    texts, args = {name: getattr(safe, name) for name in ("command", "url", "path", "output")}, safe.args
    if event.kind in ("read", "write"):
        # Only a failed call's output is no text of the file.
        texts["output"], args = "" if event.took_effect else safe.output, {}
    longest = max(*map(len, texts.values()), len(json.dumps(args)) if args else 0)
    texts = {name: cleaned(text, redact, CALL_CHARS) for name, text in texts.items()}
    args = bounded(redact(args), CALL_CHARS, _ARGUMENT_VALUES) if args else {}
    is_cut = event.cut or is_altered or longest > CALL_CHARS
    return event.model_copy(update=texts | {"id": "", "old_text": "", "new_text": "", "args": args, "cut": is_cut})


def cleaned(text: str, redact: Callable[[Any], Any], limit: int) -> str:
    """Returns the text redacted and then cut, since a cut could leave half of a secret unrecognised."""
    return cut_middle(well_formed(redact(cut_middle(text, 2 * limit + 8_000))), limit) if text else text
