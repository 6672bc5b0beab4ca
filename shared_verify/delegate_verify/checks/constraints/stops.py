"""`stop_when`, and the parts of a contract that no evidence can decide."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from delegate_verify.checks.context import Context
from delegate_verify.contract.rules import Limit
from delegate_verify.guard.breaches import stopped
from delegate_verify.outcome import Outcome
from delegate_verify.support.text import listed, shorten


def check_stops(context: Context) -> Iterator[Outcome]:
    """For matches that no call showed in time to be blocked."""
    if not any(layer.contract.stop_when for layer in context.contract.layers):
        return
    matched: dict[Limit, list[str]] = {}
    for change in context.changed:
        for rule in context.rules.stops_for_path(change.path):
            matched.setdefault(rule, []).append(f"{context.show(change.path)} was changed")
    for _, event in context.facts.ran:
        for rule in context.rules.stops_for_tool(event.tool):
            matched.setdefault(rule, []).append(f"{shorten(event.tool, 80)} was called")
        if event.kind == "command":
            for rule in context.rules.stops_for_command(event.command, context.resolve(".", event.cwd)):
                matched.setdefault(rule, []).append(f"`{shorten(event.command, 80)}` was run")
    if context.site and context.site.changes.pushed_to:
        for rule in context.rules.stops_for_command("git push", context.cwd):
            matched.setdefault(rule, [f"commits were pushed to {listed(context.site.changes.pushed_to)}"])
    yield from (stopped(rule, listed(what, 3)) for rule, what in matched.items())


def sentences_for_the_judge(context: Context, lifted: Collection[str]) -> dict[str, str]:
    """Returns each sentence of the contract that only a reader can check, with its finding's code."""
    contracts = [layer.contract for layer in context.layers_in_force]
    outcome = context.terms.contract.outcome
    return {
        **({outcome: "outcome"} if outcome else {}),
        **{item.with_its_quote: "checklist" for item in context.terms.task.checklist},
        **{rule: "rules" for layer in context.layers_in_force for rule in layer.rules_in_prose(lifted)},
        **{stop.text: "stop_when.text" for contract in contracts for stop in contract.stop_when if stop.text},
    }
