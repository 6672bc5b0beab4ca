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

Redact = Callable[[Any], Any]
"""Returns a text, or any JSON value, with its secrets replaced."""


def as_stored(event: Event, redact: Redact) -> Event:
    """Returns a tool call without its secrets or a file tool's text, and with long parts cut.

    `redact` should know all of the delegation's secrets, since one call alone may not show that a value is one.
    """
    safe = safe_call(event)
    texts = {"command": safe.command, "url": safe.url, "path": safe.path, "output": safe.output}
    args = safe.args
    if event.kind in ("read", "write"):
        args = {}
        # The output of a file tool that worked is the file's text. That of one which failed is an error message.
        if event.took_effect:
            texts["output"] = ""
    was_withheld = event.kind == "command" and safe.output != event.output
    is_too_long = any(len(text) > CALL_CHARS for text in (*texts.values(), json.dumps(args)))
    changes: dict[str, Any] = {name: cleaned(text, redact, CALL_CHARS) for name, text in texts.items()}
    changes["args"] = bounded(redact(args), CALL_CHARS, _ARGUMENT_VALUES) if args else {}
    changes["cut"] = event.cut or was_withheld or is_too_long
    return event.model_copy(update=changes | {"id": "", "old_text": "", "new_text": ""})


def cleaned(text: str, redact: Redact, limit: int) -> str:
    """Returns the text redacted and then cut to `limit`. Cutting first could leave half of a secret unrecognised."""
    if not text:
        return text
    # Huge text is slow to redact, so it is first cut well outside the part that will be kept.
    roughly_cut = cut_middle(text, 2 * limit + 8_000)
    return cut_middle(well_formed(redact(roughly_cut)), limit)
