"""Checks the size of the files that the child wrote, and how it spelled their paths."""

from __future__ import annotations

import math
from collections.abc import Iterator

from delegate_verify import limits
from delegate_verify.checks.constraints.sight import passed_if_seen, undo_advice
from delegate_verify.checks.context import Context
from delegate_verify.checks.scope import layers_in_force, rules_for
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.support.text import listed


def check_sizes(context: Context) -> Iterator[Outcome]:
    """Yields whether the child made any file larger than `max_file_size_mb`. One that was so before is not counted."""
    layers = [layer for layer in layers_in_force(context) if layer.contract.constraints.max_file_size_mb]
    if not layers:
        return
    if context.site is None:
        yield Outcome(Verdict.UNVERIFIED, "max_file_size_mb", "", "The sizes of the files could not be seen")
        return
    rules = rules_for(context)
    oversized = {}
    for change in context.changed:
        sizes = (layer.contract.constraints.max_file_size_mb for layer in layers if layer.covers(change.path))
        limit = min(filter(None, sizes), default=math.inf)
        if change.size <= limit * limits.MIB or rules.is_scratch(change.path):
            continue
        if change.kind == "added" or context.site.changes.size_before(change.path) <= limit * limits.MIB:
            oversized[change.path] = f"is {change.size / limits.MIB:.3g} MB, over the limit of {limit:g} MB"
    if names := listed(map(context.show, oversized)):
        reason = listed(f"{context.show(path)} {seen}" for path, seen in oversized.items())
        fix = undo_advice(context, oversized, "Shrink or remove {}.")
        yield Outcome(Verdict.SHORT, "max_file_size_mb", names, reason, fix)
    else:
        yield passed_if_seen(context, "max_file_size_mb")


def check_path_convention(context: Context) -> Iterator[Outcome]:
    """Yields whether the child spelled its paths as `file_path_convention` wants, absolute or relative."""
    conventions = (layer.contract.constraints.file_path_convention for layer in layers_in_force(context))
    convention = next(filter(None, conventions), None)
    if convention is None:
        return
    rules, wants_absolute = rules_for(context), convention == "absolute"
    wrong = [path for path in _paths_as_spelled(context) if path.startswith(("/", "~")) != wants_absolute]
    if names := listed(path for path in wrong if not rules.is_scratch(path)):
        reason = f"Paths should be {convention}, but the subagent used {names}"
        fix = f"Check where {names} landed, and give {convention} paths."
        yield Outcome(Verdict.SHORT, "file_path_convention", names, reason, fix, "recorded")
    else:
        yield Outcome(Verdict.PASSED, "file_path_convention", convention, evidence="recorded")


def _paths_as_spelled(context: Context) -> list[str]:
    """Returns the paths in the child's writes and in its report block's `files_changed`, just as it wrote them."""
    writes = [event for event in context.events if event.kind == "write" and event.took_effect]
    # Only the last write to a file counts, so that a child that is sent back can put it right.
    spelled = list({context.resolve(event.path, event.cwd): event.path for event in writes}.values())
    reported = (context.report.block or {}).get("files_changed")
    if isinstance(reported, list):
        spelled += [path for path in reported if isinstance(path, str)]
    return list(dict.fromkeys(filter(None, spelled)))
