"""The size of what the child wrote, and how it spelled the paths."""

from __future__ import annotations

from collections.abc import Iterator

from delegate_verify import limits
from delegate_verify.checks.constraints.sight import passed_if_seen, undo_advice
from delegate_verify.checks.context import Context
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.support.text import listed


def check_sizes(context: Context) -> Iterator[Outcome]:
    layers = [
        (layer, size) for layer in context.layers_in_force if (size := layer.contract.constraints.max_file_size_mb)
    ]
    if not layers:
        return
    if context.site is None:
        yield Outcome(Verdict.UNVERIFIED, "max_file_size_mb", "", "file sizes are not in the record")
        return
    oversized = {}
    for change in context.changed:
        limit = min((size for layer, size in layers if layer.covers(change.path)), default=None)
        if not limit or change.size <= limit * limits.MIB or context.rules.is_scratch(change.path):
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
    conventions = (layer.contract.constraints.file_path_convention for layer in context.layers_in_force)
    if not (convention := next(filter(None, conventions), None)):
        return
    listed_in_block = (context.report.block or {}).get("files_changed")
    # The last write to a file counts, so that a child that is sent back can put it right.
    writes = [event for event in context.events if event.kind == "write" and event.took_effect]
    written = list({context.resolve(event.path, event.cwd): event.path for event in writes}.values())
    written += [path for path in listed_in_block if isinstance(path, str)] if isinstance(listed_in_block, list) else []
    wrong = (path for path in written if path and path.startswith(("/", "~")) != (convention == "absolute"))
    if names := listed(dict.fromkeys(path for path in wrong if not context.rules.is_scratch(path))):
        reason = f"paths should be {convention}, but the child used {names}"
        fix = f"Check where {names} landed, and give {convention} paths."
        yield Outcome(Verdict.SHORT, "file_path_convention", names, reason, fix, "recorded")
    else:
        yield Outcome(Verdict.PASSED, "file_path_convention", convention, evidence="recorded")
