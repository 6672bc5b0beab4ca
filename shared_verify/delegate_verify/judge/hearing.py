"""The rounds of one ruling: the judge reads, looks things up, and rules, within its budget."""

from __future__ import annotations

import json
import time
from collections.abc import Callable

from delegate_verify import limits
from delegate_verify.errors import UndecidableError
from delegate_verify.judge.answer import read_answer
from delegate_verify.judge.calls import Calls
from delegate_verify.judge.case import Case
from delegate_verify.judge.excerpts import Excerpts
from delegate_verify.judge.instructions import INSTRUCTIONS, ON_THE_CHECKLIST, ON_THE_USER, SCHEMA, SCHEMA_WITH_THE_USER
from delegate_verify.judge.lookups.desk import Desk
from delegate_verify.judge.prompt import first_text
from delegate_verify.judge.question import Question
from delegate_verify.judge.rulings import Rulings
from delegate_verify.outcome import Outcome
from delegate_verify.privacy.secrets import secrets_in
from delegate_verify.support.text import count_tokens

_ROUND_TOKENS = 5_000
"""For all the look-ups of one round."""
_ANSWER_TOKENS = 1_000
_BYTES_IN_A_TOKEN = 4
_FEWEST_TOKENS = 300
"""Less room than this is not worth a round."""
_RULE_NOW = "\n\n# There are no more look-ups. Rule now."

Put = Callable[[Question], tuple[str, int]]
"""Asks the model, and returns its answer and the tokens that this took."""


def hear(case: Case, put: Put) -> list[Outcome]:
    """Asks the judge, serving its look-ups until it rules, and returns its findings or raises `UndecidableError`.

    Each round's text extends the last, so that the provider's prompt cache holds.
    """
    settings, excerpts = case.terms.settings, Excerpts(secrets_in(case.told, case.facts.events))
    instructions, schema = _instructions_for(case), SCHEMA_WITH_THE_USER if case.request else SCHEMA
    overhead = count_tokens(instructions + json.dumps(schema)) + _ANSWER_TOKENS
    calls = Calls(case.facts, excerpts)
    desk = Desk(case, calls, excerpts)  # Serves the look-ups.
    tokens_left, deadline = settings.judge_max_tokens, time.monotonic() + limits.JUDGE_SECONDS
    scale = min((tokens_left - overhead) / limits.JUDGE_ROOMY_TOKENS, 1)
    text = "\n\n".join(filter(None, [first_text(case, calls, excerpts, desk, scale), desk.opening_diff()]))
    for rounds_left in reversed(range(limits.JUDGE_ROUNDS)):
        cost = overhead + count_tokens(text)
        # A further round sends all of this text again.
        can_afford_another = tokens_left - 2 * cost >= _FEWEST_TOKENS
        is_last = rounds_left == 0 or not can_afford_another
        if is_last:
            text += _RULE_NOW
        timeout = min(settings.judge_timeout_seconds, deadline - time.monotonic())
        if timeout <= 0:
            raise UndecidableError(f"it did not rule within {limits.JUDGE_SECONDS:g} s")
        reply, tokens = put(Question(instructions, text, schema, settings.judge_model, timeout))
        answer = read_answer(reply, text)
        tokens_left -= max(tokens, cost - _ANSWER_TOKENS)
        room = min(tokens_left - cost, _ROUND_TOKENS)
        may_look = not is_last and room > 0
        if answer.has_rulings and not (answer.look and may_look):
            return Rulings(answer, case, desk.sources, excerpts).outcomes()
        if not may_look:
            break
        text += f"\n\n{desk.answer(answer.look, room * _BYTES_IN_A_TOKEN)}"
    raise UndecidableError("it still asked for look-ups when its rounds or judge_max_tokens were used up")


def _instructions_for(case: Case) -> str:
    """Returns the judge's instructions, with the parts on the checklist and the user's words only if there are any."""
    parts = [INSTRUCTIONS]
    if case.terms.task.checklist:
        parts.append(ON_THE_CHECKLIST)
    if case.request:
        parts.append(ON_THE_USER)
    return "".join(parts)
