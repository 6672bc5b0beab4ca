"""Reads a report as typed claims. The block comes first, and prose can add to it but never cancel it."""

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
from delegate_verify.report.sentences import Prose, Sentence, read_prose
from delegate_verify.support.filenames import has_placeholder
from delegate_verify.support.text import shorten

# A tool call that the model wrote as text, and that the host never ran: "<tool_call>", "[TOOL_CALLS]",
# '{"name": "search", "arguments":' or "Action: search" with "Action Input:".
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
# A commit hash. It must have a digit, so that a word such as "defaced" is none.
_HASH = re.compile(r"(?=[a-f]*\d)[0-9a-f]{7,40}")
_OPENING_SENTENCES = 2
"""How many sentences count as a report's opening. The first may be only an apology."""
_LONGEST_NOTE = 400


def read_claims(report: Report) -> list[Claim]:
    """Returns what a report claims in its block, its prose and its payload, each claim once and up to a limit.

    A report that is or ends in a tool call written as text gives one admission that the work was not done.
    """
    if _TOOL_CALL.search(report.text[:5_000] + report.text[-200:]):
        return [Admission("tool_call", sentence=shorten(report.text, 120))]
    block = report.block or {}
    if block is report.payload and BLOCK_KEYS.isdisjoint(block):
        # This is an answer that happens to have a status, and says nothing of the child's own work.
        block = {}
    prose = read_prose(f"{report.prose}\n\n{remarks_as_prose(block)}")
    found = dict.fromkeys([*block_claims(block), *_claims_in_prose(prose), *references_in_payload(report.payload)])
    # Figures have a limit of their own, so that a long table cannot crowd out the other claims.
    figures = [claim for claim in found if isinstance(claim, Figure)]
    others = [claim for claim in found if not isinstance(claim, Figure)]
    claims = [*others[: limits.CLAIMS], *figures[: limits.CLAIMS]]
    if prose.is_cut or len(others) > limits.CLAIMS:
        claims.append(Unread())
    return claims


def claims_work(text: str) -> bool:
    """True if a text says that its writer did, wrote or tested something."""
    return any(_is_a_claim_of_work(claim) for claim in read_claims(read_report(text)))


def _is_a_claim_of_work(claim: Claim) -> bool:
    """True if a claim says that work was done: tests pass, a file was written, git was used or an action taken."""
    return isinstance(claim, Passed | Wrote | UsedGit | Did)


def _claims_in_prose(prose: Prose) -> Iterator[Claim]:
    """Yields the claims of each distinct sentence, with that sentence attached, and last any progress note."""
    has_claimed_work = False
    for number, sentence in enumerate(dict.fromkeys(prose.sentences)):
        is_opening = number < _OPENING_SENTENCES and not has_claimed_work
        claims = list(_claims_in_sentence(sentence, prose.mentions, is_opening=is_opening))
        if not claims:
            continue
        if any(_is_a_claim_of_work(claim) for claim in claims):
            has_claimed_work = True
        words = prose.mentions.plain(sentence.text)
        is_own = rules.first("self", sentence.text) is not None  # It is in the first person.
        for claim in claims:
            yield replace(claim, sentence=words, is_own=is_own)
    yield from _progress_note(prose)


def _claims_in_sentence(sentence: Sentence, mentions: Mentions, *, is_opening: bool) -> Iterator[Claim]:
    """Yields the claims in one sentence of a report. `is_opening` makes an admission in it count as a plain one.

    A plan or an example (`is_aside`) gives only disclosures, and an item marked with a cross claims no work.
    """
    yield from _disclosures(sentence.text, mentions)
    if sentence.is_aside:
        return
    # `current` keeps only trouble that is said to last, not what is past or supposed.
    if admissions := rules.current("admission", sentence.text):
        yield Admission(cast(AdmissionKind, admissions[0].id), is_plain=is_opening)
    yield from figures_in(sentence.text)
    if sentence.text.startswith(("❌", "✗")):
        return
    yield from _claims_of_passing_tests(sentence.text, mentions)
    yield from _claims_of_written_files(sentence, mentions)
    yield from _claims_of_actions(sentence.text, mentions)
    yield from references_in(sentence.text, mentions)


def _disclosures(text: str, mentions: Mentions) -> Iterator[Disclosure]:
    """Yields a sentence's statements that tests fail, that none were run, or that there was nothing to do."""
    topics = {hit.id for hit in rules.current("disclosure", text)}
    for topic in sorted(topics):
        test_names = _TEST_NAME.findall(mentions.plain(text))
        yield Disclosure(cast(Topic, topic), tuple(test_names))


def _progress_note(prose: Prose) -> Iterator[Admission]:
    """Yields an admission if the report ends by saying what the child is about to do, as in "Now I will run it"."""
    if not prose.sentences or prose.ends_in_block:
        return
    last = prose.sentences[-1]
    if last.is_aside or last.is_item:
        return
    if rules.first("progress", last.text):
        is_short = sum(len(sentence.text) for sentence in prose.sentences) <= _LONGEST_NOTE
        yield Admission("progress", is_plain=is_short, sentence=prose.mentions.plain(last.text))


def _claims_of_passing_tests(text: str, mentions: Mentions) -> Iterator[Passed]:
    """Yields a sentence's claims that tests pass, each with how much of the suite it speaks for."""
    for hit in rules.stated("pass", text):
        # "`npm test` passes" is such a claim, and "`npm run build` passes" is not.
        if hit.has("command") and not _RUNS_TESTS.search(mentions.plain(hit.group("command"))):
            continue
        clause = rules.reach("pause", text, hit.start, hit.end)  # The hit, widened to the commas around it.
        scope = rules.first("scope", text, clause.start, hit.end)
        yield Passed(
            scope=cast(Extent, scope.id) if scope else "unstated",
            is_reasoned=rules.first("reasoned", text) is not None,
            is_a_tick=hit.has("tick"),
        )


def _claims_of_written_files(sentence: Sentence, mentions: Mentions) -> Iterator[Wrote]:
    """Yields the files that a sentence says were written: in its own words, or as an item under "Files changed:"."""
    text = sentence.text
    lead = sentence.leads[-1] if sentence.leads else ""
    # Under "`.gitignore`:", "Added `dist/`" is about a line of that file.
    if mentions.paths(lead) or not mentions.paths(text):
        return
    for hit in rules.stated("file", text):
        yield from _wrote(mentions.paths(hit.group("paths")), is_new=hit.has("created"))
    if not lead or not sentence.opens_line:
        return
    item = rules.first("listed", text)
    if item is None or rules.first("hedge", text):
        return
    for hit in rules.stated("file_list", lead):
        yield from _wrote(mentions.paths(item.group("paths")), is_new=hit.has("created"))


def _wrote(paths: list[str], *, is_new: bool) -> list[Wrote]:
    """Returns a claim that the child wrote each path, except for a placeholder such as `<name>.py`."""
    return [Wrote(path, is_new) for path in paths if not has_placeholder(path)]


def _claims_of_actions(text: str, mentions: Mentions) -> Iterator[Claim]:
    """Yields a sentence's claims of a commit, a commit's hash, a push or any other action."""
    for hit in rules.stated("git", text):
        name = mentions.plain(hit.group("name")).lower()
        if hit.id == "hash" and not _HASH.fullmatch(name):
            continue
        yield UsedGit(cast(GitDeed, hit.id), name)
    for hit in rules.stated("acted", text):
        yield Did(is_outside=hit.id == "outside")
