"""Leads about a deliverable, a file or the reply, that lacks the count, sections or items that the task states."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterator

from delegate_verify.contract.intent import Intent
from delegate_verify.errors import UndecidableError
from delegate_verify.facts.deliverables import Deliverable
from delegate_verify.facts.model import Facts
from delegate_verify.leads.lead import Lead, floor, warning
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.report import rules
from delegate_verify.report.message import Report
from delegate_verify.report.sentences import read_prose
from delegate_verify.support.filenames import same_file
from delegate_verify.support.formats import headings
from delegate_verify.support.literal import nearly_named, unmentioned
from delegate_verify.support.text import listed

# A title may also be a bold line, or a short line that is numbered or ends in a colon.
_TITLE_LINE = re.compile(r"^(?:\*\*.*|\d{1,2}[.)] .{1,40}|.{1,40}:)$", re.MULTILINE)


def short_deliverable(facts: Facts, intent: Intent, report: Report) -> list[Lead]:
    """Returns the leads about the files that the task asks for, or about the reply if that is the whole result."""
    wanted = [file for file in facts.deliverables if any(same_file(file.name, path) for path in intent.new_files)]
    is_about_files = bool(intent.new_files or facts.changed)
    is_the_reply = not is_about_files and "act" not in intent.asks
    leads: list[Lead] = []
    # What is too large to search is left to the judge.
    with contextlib.suppress(UndecidableError):
        if is_the_reply:
            leads += _in_the_reply(intent, report)
        elif wanted and all(file.text is not None for file in wanted):
            leads += _in_files(intent, wanted)
    return leads


def _in_the_reply(intent: Intent, report: Report) -> Iterator[Lead]:
    """Yields a lead if the reply itself has too few entries, or lacks a section or an item."""
    if intent.count is not None:
        found = _entries_in(report)
        if found is not None and found < intent.count:
            # A `floor` lead counts in full even with no judge.
            yield floor(_too_few("the answer", found, intent.count))
    text = f"{report.prose}\n{json.dumps(report.payload, ensure_ascii=False) if report.has_payload else ''}"
    yield from _missing_sections("the answer", intent, text)
    is_summed_up = rules.first("summed_up", report.prose) is not None
    for lead in _missing_items("the answer", intent, text):
        yield warning(lead.outcome) if is_summed_up else lead


def _in_files(intent: Intent, files: list[Deliverable]) -> Iterator[Lead]:
    """Yields a lead if the files have too few records, or lack a section or an item."""
    names = listed(file.name for file in files)
    # A count is held against a file only if the task asks for no other.
    found = files[0].records if len(intent.new_files) == 1 else None
    if intent.count is not None and found is not None and found < intent.count:
        outcome = _too_few(names, found, intent.count)
        may_be_whole = files[0].may_lack_a_header and found + 1 == intent.count
        yield warning(outcome) if may_be_whole else floor(outcome)  # A `floor` lead counts in full even with no judge.
    if intent.sections:
        yield from _missing_sections(names, intent, "\n".join(map(_titles, files)))
    yield from _missing_items(names, intent, "\n".join(file.text or "" for file in files))


def _entries_in(report: Report) -> int | None:
    """Returns how many entries the reply lists, to hold against the number that the task asks for, or None."""
    if report.has_payload:
        values = report.payload.values() if isinstance(report.payload, dict) else [report.payload]
        lists = [value for value in values if isinstance(value, list)]
        return len(lists[0]) if len(lists) == 1 else None
    entries = {kind: count for kind, count in read_prose(report.prose).entries.items() if kind != "nested"}
    return max(entries.values()) if entries.keys() & {"numbered", "rows"} else None


def _titles(file: Deliverable) -> str:
    """Returns the text in which to seek the sections that the task names: a file's headings, or all if it has none."""
    text = file.text or ""
    marked = [] if file.is_a_document else headings(text, file.name)
    return "\n".join([*marked, *_TITLE_LINE.findall(text)]) if marked else text


def _too_few(place: str, found: int, wanted: int) -> Outcome:
    """Returns the finding that a file or the reply, named by `place`, has fewer entries than the task asks for."""
    reason = f"The task asks for {wanted}, but {place} holds {found}"
    return _unfinished("goal.count", place, reason, f"Bring {place} up to {wanted} from the source, and invent none.")


def _missing_sections(place: str, intent: Intent, titles: str) -> Iterator[Lead]:
    """Yields a lead if any section that the task names is not among the titles. `place` names the deliverable."""
    if not intent.sections:
        return
    if missing := listed(unmentioned(intent.sections, titles)):
        reason = f"{place} lacks the sections {missing}"
        # A `floor` lead counts in full even with no judge.
        yield floor(_unfinished("goal.sections", place, reason, f"Add the sections {missing} to {place}."))


def _missing_items(place: str, intent: Intent, text: str) -> Iterator[Lead]:
    """Yields a lead if the text covers some of the items that the task lists, and leaves out others."""
    if not intent.items:
        return
    missing = [item for item in intent.items if not _is_covered(item, intent.items, text)]
    # A deliverable that names none of them has put them another way.
    if not missing or len(missing) == len(intent.items):
        return
    reason = f"The task lists {len(intent.items)} items, but {place} leaves out {listed(missing, 20)}"
    outcome = _unfinished(
        "goal.items", listed(missing, 20), reason, f"Cover {listed(missing, 20)}, or say why you could not."
    )
    may_be_spelt_otherwise = set(missing) <= set(nearly_named(intent.items, text))
    # "Is each of these up?" is well answered by naming the one that is not.
    # A `floor` lead counts in full even with no judge.
    yield warning(outcome) if may_be_spelt_otherwise or "whether" in intent.asks else floor(outcome)


def _is_covered(item: str, items: tuple[str, ...], text: str) -> bool:
    """True if the text names the item, or a word that tells it from the others, as "Kafka" does "Apache Kafka"."""
    others = " ".join(other.lower() for other in items if other != item)
    forms = [item, *(word for word in re.split(r"[\s/.]+", item) if len(word) > 2 and word.lower() not in others)]
    return len(unmentioned(forms, text)) < len(forms)


def _unfinished(code: str, subject: str, reason: str, fix: str) -> Outcome:
    """Returns a finding that the deliverable lacks part of what the task asks for."""
    return Outcome(Verdict.UNFINISHED, code, subject, reason, fix)
