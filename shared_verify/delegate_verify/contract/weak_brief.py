"""Signs that a parent's brief will not be enough. They are warnings, never refusals."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from delegate_verify.contract.intent import read_intent
from delegate_verify.contract.task import Task
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.support.text import count_tokens, listed

_BLOATED_TOKENS = 8_000
_ENOUGH_CONTEXT_TOKENS = 50
_UNSEEN_CONVERSATION = (
    r"\bas (?:we |I |you )?(?:just |previously |already )?(?:discussed|agreed|talked about)\b(?! (?:in|below|on|at)\b)"
    r"|\b(?:we|I) (?:just )?(?:discussed|talked about|spoke about|mentioned earlier)\b"
    r"|\bas (?:mentioned|described|said) (?:earlier|before|previously)\b"
    r"|\b(?:our|the) (?:earlier|previous|last) (?:conversation|discussion)\b|\b(?:like|same as) last time\b"
    r"|(?:之前|刚才|先前|上次)(?:我们)?(?:讨论|说|提到|商量)|如前所述|我们讨论过"
)


def weak_points(calls: Sequence[Task]) -> list[list[Outcome]]:
    """The warnings for each task of one call."""
    files = [_files_to_change(call) if len(calls) > 1 else set() for call in calls]
    uses = Counter(path for named in files for path in named)
    return [
        _warnings(call, sorted(path for path in named if uses[path] > 1))
        for call, named in zip(calls, files, strict=True)
    ]


def _files_to_change(call: Task) -> set[str]:
    goal = read_intent(call.goal)
    checks = [check for _, contract in call.contracts for check in contract.verify]
    allowed = {pattern for _, contract in call.contracts for pattern in contract.boundaries.allow}
    return (
        allowed | {path for check in checks for path in check.named_paths()} | set(filter(goal.lets_change, goal.paths))
    )


def _warnings(call: Task, shared: list[str]) -> list[Outcome]:
    found: dict[str, str] = {}
    tokens = count_tokens(call.context)
    if tokens < _ENOUGH_CONTEXT_TOKENS and (
        reference := re.search(_UNSEEN_CONVERSATION, f"{call.goal[:20_000]}\n{call.context}", re.IGNORECASE)
    ):
        found["brief.reference"] = f'the brief says "{reference[0]}", but a child cannot see your conversation'
    if tokens > _BLOATED_TOKENS:
        found["brief.bloated"] = f"the context is about {tokens:,} tokens; pass paths and the facts that matter"
    if shared:
        found["brief.shared_files"] = f"another task in this batch also changes {listed(shared)}"
    return [Outcome(Verdict.WARNING, code, "", reason) for code, reason in found.items()]
