"""A report as typed claims. The block comes first, and prose can add to it but never cancel it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from delegate_verify import limits
from delegate_verify.contract.intent import Intent
from delegate_verify.report import rules
from delegate_verify.report.admissions import read_admissions, read_disclosures
from delegate_verify.report.block import block_claims, fields_as_prose, remarks_of
from delegate_verify.report.claims import (
    Admission,
    Cited,
    Claim,
    Did,
    Disclosure,
    Figure,
    Passed,
    Ran,
    ReplyContents,
    Tested,
    UsedGit,
    Wrote,
)
from delegate_verify.report.message import BLOCK_KEYS, Report, read_report
from delegate_verify.report.sentences import Prose, Sentence, read_prose
from delegate_verify.report.statements import bare_passes, read_sentence
from delegate_verify.report.traces import read_payload, read_traces
from delegate_verify.support.literal import nearly_named, unmentioned
from delegate_verify.support.text import shorten

# The forms in which models write a call when the host was meant to parse it.
_TOOL_CALL = re.compile(
    r"<\|?/?(?:tool_call|tool_use|function_calls?|invoke\b|function=)[^\n]*\s*\Z"
    r"|\A\s*(?:<\|?(?:tool_call|function)|\[TOOL_CALLS])"
    r"|\A[\s`]*(?:Action:[\s`]*)?(?:json\s*)?\[?\s*\{\s*\"(?:action|name|tool|function|tool_name)\":\s*\""
    r"(?!Final Answer)[\w.-]+\",\s*"
    r"\"(?:action_input|arguments|parameters|args|input)\":|^Action: .*\s+Action Input:",
    re.MULTILINE,
)
_LONGEST_NOTE = 300


def read(report: Report, intent: Intent) -> list[Claim]:
    """Returns the claims, of which the last is the `ReplyContents`. The intent tells the task from a side remark."""
    if not intent.words & {"json", "tool_call", "call"} and _TOOL_CALL.search(report.text[:5_000] + report.text[-200:]):
        return [Admission("tool_call", sentence=shorten(report.text, 120)), ReplyContents()]
    block = report.block or {}
    # Where nothing was to be done, the payload is an answer, and says nothing of the child's own work.
    is_work = "change" in intent.asks or bool(intent.orders)
    block = block if is_work or block is not report.payload or block.keys() & BLOCK_KEYS else {}
    form = report.payload if is_work and report.payload is not block else None
    prose = read_prose("\n\n".join([report.prose, fields_as_prose(remarks_of(block)), fields_as_prose(form)]))
    disclosures = list(read_disclosures(prose))
    claims = [
        *block_claims(block, intent),
        *disclosures,
        *_modified([*read_admissions(prose, intent), *_in_prose(prose, intent)], disclosures, intent),
        *read_payload(report.payload),
        *read_traces(prose, intent),
    ]
    figures = [claim for claim in dict.fromkeys(claims) if isinstance(claim, Figure)]
    others = [claim for claim in dict.fromkeys(claims) if not isinstance(claim, Figure)]
    answer = _answer(report, prose, intent, is_cut=prose.is_cut or len(others) > limits.CLAIMS)
    return [*others[: limits.CLAIMS], *figures[: limits.CLAIMS], answer]


def claims_work(text: str) -> bool:
    """Whether the text says that its writer did, wrote, ran or tested something."""
    claims = read(read_report(text), Intent(is_known=True))
    return any(isinstance(claim, Passed | Tested | Ran | Wrote | UsedGit | Did) for claim in claims)


def _in_prose(prose: Prose, intent: Intent) -> Iterator[Claim]:
    sentences = list(dict.fromkeys(prose.sentences))
    for before, sentence in zip([Sentence(""), *sentences], sentences, strict=False):
        claims = list(read_sentence(sentence, prose.mentions, intent))
        claims += [] if any(isinstance(one, Passed) for one in claims) else bare_passes(sentence, before, intent)
        for claim in claims:
            is_own = rules.first("self", sentence.text) is not None
            yield replace(claim, sentence=prose.mentions.plain(sentence.text), is_own=is_own)


def _modified(claims: list[Claim], disclosures: list[Disclosure], intent: Intent) -> Iterator[Claim]:
    """Ties each disclosure to the claims that it is about."""
    topics = {one.topic for one in disclosures} | (intent.asks & {"memory"})
    written = [claim.path for claim in claims[: limits.CLAIMS] if isinstance(claim, Wrote)]
    for claim in claims:
        match claim:
            case Passed():
                about = ("red", "not_run") if claim.kind in ("tests", "checks") else ("findings",)
                yield replace(claim, exceptions=tuple(one for one in disclosures[:50] if one.topic in about))
            case Cited() if "memory" in topics:
                continue
            case Did(deed=None) | Admission(about="other") if "unneeded" in topics and not intent.is_inquiry:
                continue
            case Wrote() if any(path.endswith(f"/{claim.path}") for path in written):
                continue
            case _:
                yield claim


def _answer(report: Report, prose: Prose, intent: Intent, *, is_cut: bool) -> ReplyContents:
    payload = json.dumps(report.payload, ensure_ascii=False) if report.has_payload else ""
    lines = [
        (rules.first("no_answer", one.text), prose.mentions.plain(one.text)) for one in prose.sentences if intent.items
    ]
    answers = "\n".join([payload, *(block.text for block in prose.blocks), *(text for gap, text in lines if not gap)])
    covered = _covered(intent.items, answers)
    titles = [*prose.headings, *(one.text[:60] for one in prose.sentences if one.opens_line and intent.sections)]
    return ReplyContents(
        records=_records(report, prose),
        items=covered,
        given_up=_covered(intent.items, "\n".join(text for gap, text in lines if gap)) - covered,
        nearly_named=frozenset(nearly_named(intent.items, answers)),
        says_none=any(rules.first("none", one.text) for one in prose.sentences[:2]),
        sections=frozenset(intent.sections) - set(unmentioned(intent.sections, "\n".join([*titles, payload]))),
        holds_work=(report.has_payload and not isinstance(report.payload, dict))
        or ("`" in report.prose and bool(prose.blocks))
        or ("composition" in intent.asks and (len(report.prose) > _LONGEST_NOTE or bool(intent.sections))),
        is_cut=is_cut,
    )


def _records(report: Report, prose: Prose) -> int | None:
    """Returns the length of the payload's one list, or of the reply's longest kind of list if it numbers things."""
    if report.has_payload:
        values = report.payload.values() if isinstance(report.payload, dict) else [report.payload]
        lists = [value for value in values if isinstance(value, list)]
        return len(lists[0]) if len(lists) == 1 else None
    entries = {kind: count for kind, count in prose.entries.items() if kind != "nested"}
    return max(entries.values()) if entries.keys() & {"numbered", "rows"} else None


def _covered(items: tuple[str, ...], text: str) -> frozenset[str]:
    """A word that tells an item from the others will do: "Kafka" stands for "Apache Kafka"."""
    found = set()
    for item in items:
        others = " ".join(["the", *(other.lower() for other in items if other != item)])
        forms = [item, *(word for word in re.split(r"[\s/.]+", item) if len(word) > 2 and word.lower() not in others)]
        opens_a_word = item.istitle() and item.lower() not in others and re.search(rf"\b{re.escape(item)}[a-z]", text)
        found |= {item} if opens_a_word or len(unmentioned(forms, text)) < len(forms) else set()
    return frozenset(found)
