"""The answer gate: a final answer is refused by adding a tool call to it, and blocking that call with the reason."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from delegate_verify.hosts.api import Recent, limits

from . import model_requests, versions
from .shapes import Json, dig

if TYPE_CHECKING:
    from .model_responses import Answer

# Nine letters and digits, which is the only kind of id that Mistral takes.
_CARRIER_ID = re.compile(r"dvg[0-9a-f]{6}")
# Each of these only reads, should the block ever be lost.
_CARRIERS = (*versions.names_of("todo"), "skills_list", "read_file", "search_files")
_AFTER_A_CUT = ("[System: Your previous response was truncated", "[System: The previous response was cut off")


def is_carrier(call_id: str) -> bool:
    """Whether the gate made this call, and not the model."""
    return _CARRIER_ID.fullmatch(call_id) is not None


def choose_carrier(request: Json) -> str | None:
    """A tool of this request that does nothing when it is given no arguments."""
    tools = {tool["name"]: tool for tool in model_requests.tools_of(request)}
    harmless = (wire_name for name in _CARRIERS for wire_name in model_requests.wire_names(name) if wire_name in tools)
    needing_arguments = (name for name, tool in tools.items() if dig(model_requests.schema_of(tool), "required"))
    return next(harmless, None) or next(needing_arguments, None)


def asks_for_the_rest(request: Json) -> bool:
    """Whether the answer to it will be only the end of one that was cut off."""
    return model_requests.last_user_text(request).startswith(_AFTER_A_CUT)


class AnswerGate:
    """Also remembers, for `pre_verify`, what became of each session's latest answer."""

    def __init__(self) -> None:
        self._reasons: Recent[str] = Recent(limits.HOST_MEMORY_ENTRIES)
        self._latest: Recent[str] = Recent(limits.HOST_MEMORY_ENTRIES)

    def forget(self, session_id: str) -> None:
        self._latest.drop(session_id)

    def let_through(self, session_id: str) -> None:
        self._latest.put(session_id, "")

    def refuse(self, session_id: str, answer: Answer, carrier: str, reason: str) -> None:
        call_id = f"dvg{os.urandom(3).hex()}"
        self._reasons.put(call_id, reason)
        self._latest.put(session_id, reason)
        answer.add_call(call_id, carrier)

    def reason_for(self, call_id: str) -> str | None:
        return self._reasons.get(call_id)

    def ruling(self, session_id: str) -> str | None:
        """The reason if the latest answer was refused, empty if it was let through, and None if it was not judged."""
        return self._latest.get(session_id)
