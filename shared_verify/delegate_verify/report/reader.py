"""A report as typed claims. The block comes first, and prose can add to it but never cancel it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

from delegate_verify import limits
from delegate_verify.report import rules
from delegate_verify.report.block import block_claims, remarks_as_prose
from delegate_verify.report.claims import (
    Admission,
    AdmissionKind,
    Claim,
    Did,
    Disclosure,
    Extent,
    Figure,
    GitDeed,
    Passed,
    Topic,
    Unread,
    UsedGit,
    Wrote,
)
from delegate_verify.report.mentions import Mentions
from delegate_verify.report.message import BLOCK_KEYS, Report, read_report
from delegate_verify.report.references import figures_in, references_in, references_in_payload
from delegate_verify.report.rules import Hit
from delegate_verify.report.sentences import Prose, Sentence, read_prose
from delegate_verify.support.filenames import has_placeholder
from delegate_verify.support.text import shorten

# The forms in which models write a call when the host was meant to parse it.
_TOOL_CALL = re.compile(
    r"""
      <\|?/?(?:tool_call|tool_use|function_calls?|invoke\b|function=)[^\n]*\s*\Z
    | \A\s*(?:<\|?(?:tool_call|function)|\[TOOL_CALLS])
    | \A[\s`]*(?:Action:[\s`]*)?(?:json\s*)?\[?\s*\{\s*
        "(?:action|name|tool|function|tool_name)":\s*"(?!Final\ Answer)[\w.-]+",\s*
        "(?:action_input|arguments|parameters|args|input)":
    | ^Action:(?:\ .*\s+Action\ Input:|[\s`]*(?:json\s*)?\{\s*"action":\s*"(?!Final\ Answer))
    """,
    re.MULTILINE | re.VERBOSE,
)
_TEST_NAME = re.compile(r"\b[Tt]est(?:_\w+|[A-Z]\w+)")
_RUNS_TESTS = re.compile(r"test(?![\w.])")
_HASH = re.compile(r"(?=[a-f]*\d)[0-9a-f]{7,40}")
_OPENING_SENTENCES = 2
"""The first may be only an apology."""
_LONGEST_NOTE = 400


def read_claims(report: Report) -> list[Claim]:
    if _TOOL_CALL.search(report.text[:5_000] + report.text[-200:]):
        return [Admission("tool_call", sentence=shorten(report.text, 120))]
    block = report.block or {}
    if block is report.payload and not block.keys() & BLOCK_KEYS:
        # It is an answer that has a status, and says nothing of the child's own work.
        block = {}
    prose = read_prose(f"{report.prose}\n\n{remarks_as_prose(block)}")
    found = dict.fromkeys([*block_claims(block), *_in_prose(prose), *references_in_payload(report.payload)])
    figures = [claim for claim in found if isinstance(claim, Figure)]
    others = [claim for claim in found if not isinstance(claim, Figure)]
    claims = [*others[: limits.CLAIMS], *figures[: limits.CLAIMS]]
    if prose.is_cut or len(others) > limits.CLAIMS:
        claims.append(Unread())
    return claims


def claims_work(text: str) -> bool:
    """Returns whether a text says that its writer did, wrote or tested something."""
    return any(map(_is_of_work, read_claims(read_report(text))))


def _is_of_work(claim: Claim) -> bool:
    return isinstance(claim, Passed | Wrote | UsedGit | Did)


def _in_prose(prose: Prose) -> Iterator[Claim]:
    has_claimed_work = False
    for number, sentence in enumerate(dict.fromkeys(prose.sentences)):
        words = prose.mentions.plain(sentence.text)
        claims: list[Claim] = [*_disclosures(sentence, words)]
        if not sentence.is_aside:
            claims += _admissions(sentence, is_opening=number < _OPENING_SENTENCES and not has_claimed_work)
            claims += figures_in(sentence.text)
        if not sentence.is_aside and not sentence.text.startswith(("❌", "✗")):
            claims += _passes(sentence.text, prose.mentions)
            claims += _files(sentence, prose.mentions)
            claims += _deeds(sentence.text, prose.mentions)
            claims += references_in(sentence.text, prose.mentions)
        has_claimed_work = has_claimed_work or any(map(_is_of_work, claims))
        is_own = bool(claims) and rules.first("self", sentence.text) is not None
        yield from (replace(claim, sentence=words, is_own=is_own) for claim in claims)
    yield from _progress_note(prose)


def _disclosures(sentence: Sentence, words: str) -> Iterator[Disclosure]:
    topics = {hit.id for hit in rules.find("disclosure", sentence.text) if rules.is_current(hit)}
    for topic in sorted(topics):
        yield Disclosure(cast(Topic, topic), tuple(_TEST_NAME.findall(words)))


def _admissions(sentence: Sentence, *, is_opening: bool) -> list[Admission]:
    hits = [hit for hit in rules.find("admission", sentence.text) if rules.is_current(hit)]
    return [Admission(cast(AdmissionKind, hit.id), is_plain=is_opening) for hit in hits[:1]]


def _progress_note(prose: Prose) -> Iterator[Admission]:
    if not prose.sentences or prose.ends_in_block:
        return
    last = prose.sentences[-1]
    if last.is_aside or last.is_item or not rules.first("progress", last.text):
        return
    is_short = sum(len(sentence.text) for sentence in prose.sentences) <= _LONGEST_NOTE
    yield Admission("progress", is_plain=is_short, sentence=prose.mentions.plain(last.text))


def _passes(text: str, mentions: Mentions) -> Iterator[Passed]:
    for hit in rules.stated("pass", text):
        if not hit.has("command") or _RUNS_TESTS.search(mentions.plain(hit.group("command"))):
            yield _passed(hit)


def _passed(hit: Hit) -> Passed:
    clause_start = rules.reach("pause", hit.text, hit.start, hit.end)[0]
    scope = rules.first("scope", hit.text, clause_start, hit.end)
    is_reasoned = rules.first("reasoned", hit.text) is not None
    return Passed(cast(Extent, scope.id) if scope else "unstated", is_reasoned, hit.has("tick"))


def _files(sentence: Sentence, mentions: Mentions) -> Iterator[Wrote]:
    text = sentence.text
    # Under "`.gitignore`:", "Added `dist/`" is about a line of that file.
    is_inside_a_file = any(mentions.paths(lead) for lead in sentence.leads[-1:])
    if is_inside_a_file or not mentions.paths(text):
        return
    written = [(hit.group("paths"), hit.has("created")) for hit in rules.stated("file", text)]
    item = rules.first("listed", text) if sentence.opens_line and not rules.first("hedge", text) else None
    if item and sentence.leads:
        written += [(item.group("paths"), hit.has("created")) for hit in rules.stated("file_list", sentence.leads[-1])]
    for masked, is_new in written:
        yield from (Wrote(path, is_new) for path in mentions.paths(masked) if not has_placeholder(path))


def _deeds(text: str, mentions: Mentions) -> Iterator[Claim]:
    for hit in rules.stated("git", text):
        name = mentions.plain(hit.group("name")).lower()
        if hit.id != "hash" or _HASH.fullmatch(name):
            yield UsedGit(cast(GitDeed, hit.id), name)
    for hit in rules.stated("acted", text):
        yield Did(is_outside=hit.id == "outside")
