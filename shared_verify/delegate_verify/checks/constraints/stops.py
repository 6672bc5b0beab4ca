"""Checks `stop_when` after the fact, and lists the sentences of a contract that only the judge can check."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator

from delegate_verify.checks.context import Context
from delegate_verify.checks.scope import layers_in_force, rules_for
from delegate_verify.contract.rules import Limit
from delegate_verify.guard.breaches import stopped
from delegate_verify.outcome import Outcome
from delegate_verify.support.text import listed, shorten


def check_stops(context: Context) -> Iterator[Outcome]:
    """Yields a finding for each `stop_when` entry that was matched by something that was not blocked in time."""
    if not any(layer.contract.stop_when for layer in context.contract.layers):
        return
    rules = rules_for(context)
    matches: dict[Limit, list[str]] = defaultdict(list)
    for change in context.changed:
        for stop in rules.stops_for_path(change.path):
            matches[stop].append(f"{context.show(change.path)} was changed")
    for _, event in context.facts.ran:
        for stop in rules.stops_for_tool(event.tool):
            matches[stop].append(f"{shorten(event.tool, 80)} was called")
        if event.kind == "command":
            for stop in rules.stops_for_command(event.command, context.resolve(".", event.cwd)):
                matches[stop].append(f"`{shorten(event.command, 80)}` was run")
    # A script may push with no `git push` in the record.
    if context.site and context.site.changes.pushed_to:
        for stop in rules.stops_for_command("git push", context.facts.cwd):
            matches.setdefault(stop, [f"commits were pushed to {listed(context.site.changes.pushed_to)}"])
    for stop, what_happened in matches.items():
        yield stopped(stop, listed(what_happened, 3))


def sentences_for_the_judge(context: Context, lifted: Collection[str]) -> dict[str, str]:
    """Returns each sentence of the contract that only a reader can check, with the code that its finding gets."""
    sentences = {}
    if context.contract.outcome:
        sentences[context.contract.outcome] = "outcome"
    for item in context.contract.task.checklist:
        sentences[item.with_its_quote] = "checklist"
    layers = layers_in_force(context)
    for layer in layers:
        sentences |= dict.fromkeys(layer.rules_in_prose(lifted), "rules")
    for layer in layers:
        sentences |= {stop.text: "stop_when.text" for stop in layer.contract.stop_when if stop.text}
    return sentences
