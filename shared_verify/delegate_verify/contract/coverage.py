"""Tells the user which work their settings leave unchecked, since silence would pass for approval."""

from __future__ import annotations

from delegate_verify.contract.settings import Scope, Settings

_WORK: dict[Scope, str] = {
    "turns": "your agent's own replies, for work that it does itself",
    "delegations": "subagents",
    "goals": "goals",
    "cron": "scheduled jobs",
    "kanban": "kanban cards",
}


def what_is_not_checked(settings: Settings) -> list[str]:
    """Returns a phrase for each gap, with the setting that closes it."""
    gaps = [
        f"{work} (add {scope} to the scope setting)" for scope, work in _WORK.items() if scope not in settings.scope
    ]
    if settings.judge == "off":
        gaps.append("whether each requirement was met, beyond plain faults (set judge to auto)")
    if not settings.drafts:
        gaps.append("rules that you state in the chat (they need both judge and drafting on)")
    return gaps
