"""Whether the child delivered what the goal unambiguously asked for."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from delegate_verify.claims.model import Claim
from delegate_verify.claims.verdicts.files import rule_on_file
from delegate_verify.claims.verdicts.places import candidates
from delegate_verify.claims.verdicts.record import Record
from delegate_verify.claims.verdicts.ruling import Ruling
from delegate_verify.errors import UndecidableError
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.reading import phrases
from delegate_verify.reading.sentences import read_prose
from delegate_verify.support.filenames import base_name, same_file
from delegate_verify.support.literal import unmentioned
from delegate_verify.support.text import listed

_MOST_FILES_READ = 20


def judge_wanted_file(path: str, record: Record) -> Outcome | None:
    ruling = Ruling("goal.file", path, f"The goal asks for {path}", f"Create {path}, or say why you could not.")
    outcome = rule_on_file(Claim("created", path), record, ruling)
    if outcome.verdict is Verdict.PASSED:
        return ruling.fails("it is empty", "workspace") if _is_empty(path, record) else outcome
    if not outcome.verdict.accuses:
        return None
    # "Write a Dockerfile" may want the text alone.
    if "." not in base_name(path) and "```" in record.context.report.text:
        return ruling.rule(Verdict.WARNING, "the child gave its text in the reply instead")
    if other := _substitute(path, record):
        return ruling.rule(Verdict.WARNING, f"the child wrote {other} instead, and says so")
    owns_up = record.report_says("not_made") or (record.report_says("caveat") and not record.says_done)
    if owns_up and not any(same_file(path, claim.subject) for claim in record.statements.claims):
        return replace(outcome, verdict=Verdict.NOT_DONE)
    return outcome


def _is_empty(path: str, record: Record) -> bool:
    site = record.context.site
    if site is None or record.goal.allows_empty(path):
        return False
    try:
        found = [info for info in map(site.files.stat, candidates(path, record)) if info.kind != "missing"]
    except UndecidableError:
        return False
    return bool(found) and all(info.kind == "file" and not info.size for info in found)


def _substitute(wanted: str, record: Record) -> str:
    """A file that the child wrote, and that its report puts in the place of the wanted one."""
    context = record.context
    text = context.report.text
    written = [edit.path for edit in record.edits if not edit.deleted]
    written += [change.path for change in context.site.changes.own] if context.site else []
    named = [path for path in dict.fromkeys(written) if base_name(path) in text and not same_file(path, wanted)]
    named = [path for path in named if not any(same_file(path, other) for other in record.goal.files)]
    stem = posixpath.splitext(base_name(wanted))[0].lower()
    alike = [path for path in named if stem in base_name(path).lower()]
    explained = record.report_says("substitution")
    return context.show(next(iter(alike or (named if explained else ())), ""))


def judge_items(record: Record) -> Outcome | None:
    items, report = record.goal.items, record.context.report
    if not items or (record.goal.asks_for_change and not record.goal.files):
        return None
    payload = json.dumps(report.payload, ensure_ascii=False) if report.has_payload else ""
    written = list(_written_texts(record))
    text = "\n".join([report.text, payload, *filter(None, written)])
    missing = [item for item in unmentioned(items, text) if not _has_short_form(item, items, text)]
    names = listed(missing, 20)
    ruling = Ruling(
        "goal.items", names, f"The goal lists {len(items)} items", f"Cover {names}, or say why you could not."
    )
    if not missing:
        if unanswered := listed(_unanswered(items, report.prose), 20):
            ruling = ruling._replace(subject=unanswered, fix="")
            return ruling.rule(Verdict.UNFINISHED, f"the child says that it has no answer for {unanswered}", "report")
        return ruling.holds("report")
    # An answer that names none of them has put them another way, or summed them up.
    if len(missing) == len(items) or None in written or record.report_says("the_rest"):
        return None
    return ruling.rule(Verdict.SHORT, f"the answer leaves out {names}", "report")


def _unanswered(items: tuple[str, ...], prose: str) -> list[str]:
    """Those that are named only to say that nothing was found for them."""
    gaps, answers = list[str](), list[str]()
    for sentence in (found := read_prose(prose)).sentences:
        (gaps if phrases.search("no_answer", sentence.text) else answers).append(found.mentions.plain(sentence.text))
    elsewhere = unmentioned(items, "\n".join(gaps))
    return [item for item in unmentioned(items, "\n".join(answers)) if item not in elsewhere] if answers else []


def _has_short_form(item: str, items: tuple[str, ...], text: str) -> bool:
    """A word that tells this item from the others will do: "Kafka" stands for "Apache Kafka"."""
    others = "the " + " ".join(other for other in items if other != item).lower()
    words = [word for word in re.split(r"[\s/.]+", item) if len(word) > 2 and word.lower() not in others]
    return len(unmentioned(words, text)) < len(words) or (item.lower() not in others and _opens_a_word(item, text))


def _opens_a_word(item: str, text: str) -> bool:
    """As "Go" does "Golang", and "Brazil" does "Brazilian"."""
    return item.istitle() and len(item) > 1 and re.search(rf"\b{re.escape(item)}[a-z]", text) is not None


def _written_texts(record: Record) -> Iterator[str | None]:
    """None for a file that the child wrote and that cannot be read."""
    site = record.context.site
    if site is None:
        yield from (event.new_text or None for _, event in record.events if event.kind == "write")
        yield from (step.event.command for step in record.steps if step.command.redirects)
        if record.unknown_calls or (record.writers and record.goal.files):
            yield None
        return
    paths = [change.path for change in site.changes.own if change.kind != "deleted"]
    for path in paths[:_MOST_FILES_READ]:
        try:
            yield site.files.text(path)
        except UndecidableError:
            yield None
    if len(paths) > _MOST_FILES_READ:
        yield None


def judge_count(record: Record) -> Outcome | None:
    report = record.context.report
    records = _records(report.payload) if report.has_payload else None
    wanted = record.goal.count if records is not None else None
    if wanted is None or records is None:
        return None
    fix = f"Return all {wanted}, or say why there are fewer. Invent none."
    ruling = Ruling("goal.count", str(wanted), f"The goal asks for {wanted} records", fix)
    if len(records) >= wanted:
        return ruling.holds("report")
    disclosed = record.report_says("shortfall")
    return ruling.rule(Verdict.UNFINISHED if disclosed else Verdict.SHORT, f"the answer holds {len(records)}", "report")


def _records(payload: Any) -> list[Any] | None:
    """The payload's one list."""
    lists = [value for value in payload.values() if isinstance(value, list)] if isinstance(payload, dict) else [payload]
    return lists[0] if len(lists) == 1 and isinstance(lists[0], list) else None
