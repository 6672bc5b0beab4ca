"""Puts envelopes where Hermes put the children's words: in a tool's result, or in a later message."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from delegate_verify.hosts import api

from .child import Child
from .shapes import Json, as_list, as_object, as_text

if TYPE_CHECKING:
    from delegate_verify import Envelope

# "[ASYNC DELEGATION BATCH COMPLETE — deleg_1a2b]"
_HEADER = re.compile(r"\[ASYNC DELEGATION (?:BATCH )?COMPLETE — ([\w-]{1,80})\]")
# "--- ✓ TASK 1/2: Write the notes.  (status=completed) ---"
_TASK_TITLE = re.compile(r"^--- \S TASK (\d{1,4}/\d{1,4}:? [^\n]*)", re.MULTILINE)
# "Full live transcript (complete tool/assistant trace): /live/deleg_1a2b/task-0.log"
_TRANSCRIPT_LINE = re.compile(r"^Full live transcript[^:\n]{0,80}: [^\n]*", re.MULTILINE)
# A paragraph on processes that a child left running, such as "Handed off to you: proc_1".
_PROCESS_NOTES = re.compile(r"\n(?:Handed off to you: |Child left \d|Child's process )[^\n]*(?:\n[^\n]+)*")
_STALE_FILES = re.compile(r"^\[NOTE: subagent modified files the parent previously read[^\n]*", re.MULTILINE)
_INTRO = "Background work that you delegated has finished. Each task's envelope follows."
_NOT_ALL_VERIFIED = "Not every task here is being verified. Check any result that comes without an envelope yourself."
_VERDICT_NOTE = "[Verdict on "

# Hermes's own view of a task: its words, a status that the envelope corrects, and statistics.
_REPLACED_FIELDS = ("summary", "status", "error", "exit_reason", "truncated", "schema_", "tool_trace", "tokens")
_FIELDS_WITHOUT_PROSE = ("task_index", "subagent_id", "live_transcript", "stale_paths", "diagnostic_path")


def _compact_json(value: Json) -> str:
    """Returns JSON with no spaces or ASCII escapes, so that an envelope costs the parent few tokens."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


# Results that the tool returns


def entries_by_task(entries: Any) -> dict[Any, Json]:
    """Returns Hermes's list of the tasks' results as a mapping from each task's index."""
    return {entry.get("task_index"): entry for entry in map(as_object, as_list(entries))}


def inline_result(result: Json, children: Sequence[Child]) -> str:
    """Returns the JSON result of a call that waited for its children, with an envelope in place of each entry."""
    entries = entries_by_task(result.get("results"))
    results = []
    for index, child in enumerate(children):
        entry = entries.get(index, {"task_index": index})
        results.append(_with_envelope(entry, child))
    return _compact_json(result | {"results": results})


def dispatch_result(result: Json, children: Sequence[Child]) -> str | None:
    """Returns the JSON result of a call that went to the background, or None if Hermes's own can stand.

    Tasks that Hermes had to run inline get their envelopes, and the parent is warned of any task that is not watched.
    """
    enforced = {index: child for index, child in enumerate(children) if child.enforced}
    changes: Json = {}
    ran_inline = entries_by_task(result.get("inline_results"))
    if ran_inline.keys() & enforced.keys():
        changes["inline_results"] = [
            _with_envelope(entry, enforced[index]) if index in enforced else entry
            for index, entry in ran_inline.items()
        ]
    if not all(child.task_id for child in enforced.values()):
        changes["delegate_verify"] = _NOT_ALL_VERIFIED
    return _compact_json(result | changes) if changes else None


def _with_envelope(entry: Json, child: Child) -> Json:
    """Returns a task's result for the parent: the envelope, if any, plus Hermes's other fields and its warnings."""
    if child.envelope is None:
        return entry
    fields = child.envelope.to_dict()
    is_report_withheld = "full_report" in fields["result"]
    for name, value in entry.items():
        # A field that a newer Hermes adds might repeat a withheld report.
        is_kept = name in _FIELDS_WITHOUT_PROSE if is_report_withheld else not name.startswith(_REPLACED_FIELDS)
        if is_kept:
            fields.setdefault(name, value)
    notes = _STALE_FILES.findall(as_text(entry.get("summary")))[-1:]
    reply = child.signals.reply
    if reply and reply.failed_writes:
        notes.append(reply.failed_writes)
    if notes:
        fields["notes"] = notes
    return fields


def unverified_result(result: object, children: Sequence[Child], reason: str) -> object:
    """Returns Hermes's own result when envelopes cannot be put into it, under a warning unless only observing."""
    if not any(child.enforced for child in children):
        return result
    return f"delegate-verify failed ({reason}), so nothing below was verified. Check the work yourself.\n\n{result}"


# Results that come later, as a message


def completed_units(text: str) -> list[str]:
    """Returns the id in each "ASYNC DELEGATION COMPLETE" header: the background results that a message brings."""
    return list(dict.fromkeys(_HEADER.findall(text)))


def verdict_note(unit: str, envelopes: Sequence[Envelope]) -> str:
    """Returns the short verdicts that Hermes stores with a background result, where they outlast the ledger."""
    verdicts = "; ".join(envelope.verdict_line() for envelope in envelopes)
    return f"{_VERDICT_NOTE}{unit}: {verdicts}]"


def unverified_note(unit: str) -> str:
    """Returns the warning for a parent that gets a background result with no envelope."""
    return f"[delegate-verify has no verdict on {unit}, so its result was not verified. Check the work yourself.]"


def rewrite_completions(text: str, envelopes_of: Callable[[str], Sequence[Envelope]]) -> str:
    """Returns a message with the body of each verified background result replaced by its envelopes."""
    envelopes = {unit: envelopes_of(unit) for unit in completed_units(text)}
    # Only the first header of a verified unit starts a section, or a child could end its own by quoting a header.
    headers: dict[str, re.Match[str]] = {}
    for header in _HEADER.finditer(text):
        unit = header[1]
        if envelopes[unit]:
            headers.setdefault(unit, header)
    starts = [header.start() for header in headers.values()] + [len(text)]
    parts = [text[: starts[0]]]
    for (unit, header), end in zip(headers.items(), starts[1:], strict=True):
        body, rest = _split_body(text[header.end() : end], unit)
        parts += [header[0], _new_body(body, unit, envelopes[unit]), rest]
    return "".join(parts)


def _transcript_lines(body: str, unit: str) -> list[re.Match[str]]:
    """Returns Hermes's "Full live transcript" line for each of a result's tasks. The last marks the result's end."""
    # The units of one call (deleg_x-1, deleg_x-2) share the call's folder.
    call_id = unit.partition("-")[0]
    return [line for line in _TRANSCRIPT_LINE.finditer(body) if call_id in line[0]]


def _split_body(text: str, unit: str) -> tuple[str, str]:
    """Splits what follows a header into the result's body and the rest, such as the user's next words.

    Hermes marks no end, so the body ends with its last transcript line, or else before our own note of the verdict.
    """
    if transcripts := _transcript_lines(text, unit):
        end = transcripts[-1].end()
    else:
        end = text.rfind(f"\n\n{_VERDICT_NOTE}{unit}:")
    if end < 0:
        return text, "\n\n"
    return text[:end], text[end:]


def _new_body(body: str, unit: str, envelopes: Sequence[Envelope]) -> str:
    """Returns the text that replaces a background result's body: each task's envelope, then Hermes's useful notes."""
    titles = [api.shorten(title.partition("  (status=")[0]) for title in _TASK_TITLE.findall(body)]
    if len(titles) != len(envelopes):
        titles = [str(number) for number in range(1, len(envelopes) + 1)]
    lines = ["", _INTRO]
    for title, envelope in zip(titles, envelopes, strict=True):
        lines += ["", f"--- TASK {title} ---", _compact_json(envelope.to_dict())]
    kept_notes = list(dict.fromkeys(_STALE_FILES.findall(body)))
    for transcript in _transcript_lines(body, unit):
        processes = _PROCESS_NOTES.match(body, transcript.end())
        kept_notes.append(transcript[0] + (processes[0] if processes else ""))
    if kept_notes:
        lines += ["", *kept_notes]
    return "\n".join(lines)
