"""Puts envelopes where Hermes put the children's words: in a tool's result, or in a later message."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence

from delegate_verify.hosts.api import shorten

from .child import Child
from .shapes import Json, as_list, as_object, as_text
from .verdict import ChildVerdict

COMPLETION_MARK = "[ASYNC DELEGATION "
_HEADER = re.compile(r"\[ASYNC DELEGATION (?:BATCH )?COMPLETE — ([\w-]{1,80})\]")
_TASK = re.compile(r"^--- \S TASK (\d{1,4}/\d{1,4}:? [^\n]*)", re.MULTILINE)
_TRANSCRIPT = re.compile(r"^Full live transcript[^:\n]{0,80}: [^\n]*", re.MULTILINE)
_PROCESS_NOTES = re.compile(r"\n(?:Handed off to you: |Child left \d|Child's process )[^\n]*(?:\n[^\n]+)*")
_STALE_FILES = re.compile(r"^\[NOTE: subagent modified files the parent previously read[^\n]*", re.MULTILINE)
_INTRO = "Background work that you delegated has finished. Each task's envelope follows."
_NOT_ALL_VERIFIED = "Not every task here is being verified. Check any result that comes without an envelope yourself."
_VERDICTS_OPENING = "\n\n[Verdict on "

# Hermes's own view of a task: its words, a status that the envelope corrects, and statistics.
_REPLACED_FIELDS = ("summary", "status", "error", "exit_reason", "truncated", "schema_", "tool_trace", "tokens")
_FIELDS_WITHOUT_PROSE = ("task_index", "subagent_id", "live_transcript", "stale_paths", "diagnostic_path")


def inline_result(result: Json, children: Sequence[Child]) -> str:
    entries = {as_object(entry).get("task_index"): entry for entry in as_list(result.get("results"))}
    results = []
    for index, child in enumerate(children):
        entry = entries.get(index) or {"task_index": index}
        results.append(_with_envelope(entry, child, child.verdict) if child.verdict else entry)
    return json.dumps(result | {"results": results}, ensure_ascii=False, separators=(",", ":"))


def dispatch_result(result: Json, children: Sequence[Child]) -> str | None:
    """None if Hermes's own answer can stand. Tasks that it could not put in the background come back beside it."""
    changes: Json = {}
    verdicts = {
        index: (child, child.verdict) for index, child in enumerate(children) if child.enforced and child.verdict
    }
    if verdicts and (entries := as_list(result.get("inline_results"))):
        changes["inline_results"] = [
            _with_envelope(entry, *verdicts[index])
            if (index := as_object(entry).get("task_index")) in verdicts
            else entry
            for entry in entries
        ]
    if any(child.enforced and not child.task_id for child in children):
        changes["delegate_verify"] = _NOT_ALL_VERIFIED
    return json.dumps(result | changes, ensure_ascii=False, separators=(",", ":")) if changes else None


def _with_envelope(entry: Json, child: Child, verdict: ChildVerdict) -> Json:
    if verdict.holds_text_back:
        # A field that a newer Hermes adds might repeat the text.
        kept = {name: value for name, value in entry.items() if name in _FIELDS_WITHOUT_PROSE}
    else:
        kept = {name: value for name, value in entry.items() if not name.startswith(_REPLACED_FIELDS)}
    notes = _STALE_FILES.findall(as_text(entry.get("summary")))[-1:]
    if child.signals.reply and child.signals.reply.failed_writes:
        notes.append(child.signals.reply.failed_writes)
    return (
        verdict.envelope
        | {name: value for name, value in kept.items() if name not in verdict.envelope}
        | ({"notes": notes} if notes else {})
    )


def completed_units(text: str) -> list[str]:
    """The ids of the background results in a message."""
    return list(dict.fromkeys(_HEADER.findall(text))) if COMPLETION_MARK in text else []


def verdict_note(unit: str, verdicts: Sequence[ChildVerdict]) -> str:
    """Stored with the message, so that the verdict outlasts the ledger and the plugin."""
    return f"{_VERDICTS_OPENING.lstrip()}{unit}: {'; '.join(verdict.line for verdict in verdicts)}]"


def unverified_note(unit: str) -> str:
    return f"[delegate-verify did not see {unit} start, so its result was not verified. Check the work yourself.]"


def rewrite_completions(text: str, verdicts_of: Callable[[str], Sequence[ChildVerdict]]) -> str:
    """Replaces the body under each header that has verdicts, and keeps the text around it."""
    if COMPLETION_MARK not in text:
        return text
    # A header with no verdicts divides nothing, or a child could end its own section by quoting one.
    known = {unit: verdicts for unit in completed_units(text) if (verdicts := verdicts_of(unit))}
    headers: dict[str, re.Match[str]] = {}
    for header in _HEADER.finditer(text):
        if header[1] in known:
            headers.setdefault(header[1], header)
    starts = [header.start() for header in headers.values()] + [len(text)]
    parts = [text[: starts[0]]]
    for (unit, header), end in zip(headers.items(), starts[1:], strict=True):
        body, rest = _split_body(text[header.end() : end], unit)
        parts += [header[0], _new_body(body, unit, known[unit]), rest]
    return "".join(parts)


def _transcripts(body: str, unit: str) -> list[re.Match[str]]:
    # The units of one call (deleg_x-1, deleg_x-2) share the call's folder.
    return [line for line in _TRANSCRIPT.finditer(body) if unit.partition("-")[0] in line[0]]


def _split_body(text: str, unit: str) -> tuple[str, str]:
    """Hermes marks no end, and other plugins' context or the user's next words may follow."""
    if transcripts := _transcripts(text, unit):
        end = transcripts[-1].end()
    else:
        end = text.rfind(f"{_VERDICTS_OPENING}{unit}:")
    return (text, "\n\n") if end < 0 else (text[:end], text[end:])


def _new_body(body: str, unit: str, verdicts: Sequence[ChildVerdict]) -> str:
    titles = [shorten(title.partition("  (status=")[0]) for title in _TASK.findall(body)]
    if len(titles) != len(verdicts):
        titles = [str(number) for number in range(1, len(verdicts) + 1)]
    lines = ["", _INTRO]
    for title, verdict in zip(titles, verdicts, strict=True):
        lines += ["", f"--- TASK {title} ---", json.dumps(verdict.envelope, ensure_ascii=False, separators=(",", ":"))]
    kept = list(dict.fromkeys(_STALE_FILES.findall(body)))
    for line in _transcripts(body, unit):
        notes = _PROCESS_NOTES.match(body, line.end())
        kept.append(line[0] + (notes[0] if notes else ""))
    return "\n".join([*lines, "", *kept] if kept else lines)


def unverified_result(result: object, children: Sequence[Child], reason: str) -> object:
    """The last resort, when envelopes cannot be put into a result."""
    if not any(child.enforced for child in children):
        return result
    return f"delegate-verify failed ({reason}), so nothing below was verified. Check the work yourself.\n\n{result}"


def as_code(text: str) -> str:
    """For a chat, where markup in a model's text would render and a bare path would be sent as a file."""
    text = text.replace("`", "'")
    return f"```\n{text}\n```" if "\n" in text else f"`{text}`"
