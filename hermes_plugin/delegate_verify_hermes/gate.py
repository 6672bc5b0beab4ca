"""The answer gate, which refuses a final answer although Hermes has no hook for that.

A harmless tool call, the carrier, is added to the answer so that the turn goes on. That call is then blocked, and the
agent reads the reason for the refusal as the tool's result.
"""

from __future__ import annotations

import os
import re

from delegate_verify.hosts.api import Recent, limits

from . import model_requests, versions
from .model_responses import Answer
from .shapes import Json, dig

# Such as "dvg01af3c". Nine letters and digits is the only kind of id that Mistral takes.
_CARRIER_ID = re.compile(r"dvg[0-9a-f]{6}")
# Each of these only reads, should the block ever be lost.
_HARMLESS_TOOLS = (*versions.names_of("todo"), "skills_list", "read_file", "search_files")
_AFTER_A_CUT = ("[System: Your previous response was truncated", "[System: The previous response was cut off")


def is_carrier(call_id: str) -> bool:
    """True if this is the id of a dummy tool call that we added to refuse an answer, and not one of the model's."""
    return _CARRIER_ID.fullmatch(call_id) is not None


def choose_carrier(request: Json) -> str | None:
    """Returns an offered tool that does nothing without arguments, whose call can carry a refusal, or None."""
    tools = {tool["name"]: tool for tool in model_requests.tools_of(request)}
    for harmless in _HARMLESS_TOOLS:
        for name in model_requests.wire_names(harmless):
            if name in tools:
                return name
    # Failing those, a tool with required arguments would only reject the empty call.
    for name, tool in tools.items():
        if dig(model_requests.schema_of(tool), "required"):
            return str(name)
    return None


def asks_for_the_rest(request: Json) -> bool:
    """True if Hermes is asking for the rest of a cut-off answer. Such a fragment is not reviewed as an answer."""
    return model_requests.last_user_text(request).startswith(_AFTER_A_CUT)


class AnswerGate:
    """Refuses answers, and remembers what became of each session's latest one so that it is not reviewed twice."""

    def __init__(self) -> None:
        self._reason_by_call: Recent[str] = Recent(limits.HOST_MEMORY_ENTRIES)
        self._ruling_by_session: Recent[str] = Recent(limits.HOST_MEMORY_ENTRIES)

    def forget(self, session_id: str) -> None:
        """Drops the ruling on the session's earlier answer, now that there is a new response."""
        self._ruling_by_session.drop(session_id)

    def let_through(self, session_id: str) -> None:
        """Notes that the session's latest answer may stand, so that `pre_verify` does not review it again."""
        self._ruling_by_session.put(session_id, "")

    def refuse(self, session_id: str, answer: Answer, carrier: str, reason: str) -> None:
        """Refuses a final answer by adding a call of the harmless `carrier` tool, to be blocked with this reason."""
        call_id = f"dvg{os.urandom(3).hex()}"
        self._reason_by_call.put(call_id, reason)
        self._ruling_by_session.put(session_id, reason)
        answer.add_call(call_id, carrier)

    def reason_for(self, call_id: str) -> str | None:
        """Returns the reason for the refusal that this tool call carries, or None for a call that the model made."""
        return self._reason_by_call.get(call_id)

    def ruling(self, session_id: str) -> str | None:
        """Returns why the session's latest answer was refused: empty if it may stand, None if it was not reviewed."""
        return self._ruling_by_session.get(session_id)
