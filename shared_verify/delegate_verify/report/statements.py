"""The claims in one sentence: results, commands, files, git, actions and references."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import cast

from delegate_verify.contract.intent import Intent, deed_of
from delegate_verify.report import rules
from delegate_verify.report.claims import (
    Checked,
    Cited,
    Claim,
    Did,
    Extent,
    FileDeed,
    GitDeed,
    Passed,
    PointedAt,
    Presented,
    Ran,
    Tested,
    UsedGit,
    Wrote,
)
from delegate_verify.report.mentions import Mentions
from delegate_verify.report.rules import Hit
from delegate_verify.report.sentences import Sentence
from delegate_verify.support.filenames import has_placeholder, split_line_number

_TEST_NAME = re.compile(r"\S*(?:(?<![a-z])[Tt]est|spec|Test)\S*")
_COMMAND = re.compile(r"(?:[A-Z_]+=\S* )*(?:[a-z][\w.+-]* |\.?/[\w./-]+)")
_HASH = re.compile(r"(?=[a-f]*\d)[0-9a-f]{7,40}")
_TOOL = re.compile(r"pytest|jest|vitest|ruff|eslint|clippy|mypy|tsc")


def read_sentence(sentence: Sentence, mentions: Mentions, intent: Intent) -> Iterator[Claim]:
    if not sentence.is_aside and not sentence.text.startswith(("❌", "✗")):
        yield from _results(sentence, mentions, intent)
        yield from _commands(sentence.text, mentions)
        yield from _files(sentence, mentions)
        yield from _presented(sentence.text, mentions, intent)
        yield from _deeds(sentence.text, mentions)
        yield from _references(sentence, mentions)


def _results(sentence: Sentence, mentions: Mentions, intent: Intent) -> Iterator[Claim]:
    text = sentence.text
    # A reviewer's bare tick is a mark, and no result.
    hits = [hit for hit in rules.stated("pass", text) if not (hit.has("tick") and "review" in intent.asks)]
    for hit in hits:
        named = hit.group("what") or hit.group("build")
        for kind in {one.id for one in rules.find("kind", named)} or {"tests"}:
            yield _passed(cast(Checked, kind), hit, "".join(_TOOL.findall(named.lower())[:1]))
    for hit in [] if hits else rules.stated("named_pass", text):
        name = mentions.plain(hit.group("name"))
        if _COMMAND.match(name):
            yield Ran(name, 0, is_loose=True)
        elif _TEST_NAME.fullmatch(name):
            yield Passed("tests", "part", name, is_reasoned=bool(rules.first("reasoned", text)))


def bare_passes(sentence: Sentence, before: Sentence, intent: Intent) -> Iterator[Claim]:
    """Reads "both pass" as being about tests where they were just named, and "2/2 passed" in any task about them."""
    for hit in [] if sentence.is_aside else rules.stated("bare_pass", sentence.text):
        named = (before.text, sentence.text[: hit.start], *sentence.leads[-1:])
        is_a_total = hit.text[hit.start].isdigit() and bool(intent.asks & {"fix", "green"} or "tests" in intent.words)
        if is_a_total or any(kind.id == "tests" for text in named for kind in rules.find("kind", text)):
            yield _passed("tests", hit)


def _passed(kind: Checked, hit: Hit, name: str = "") -> Passed:
    text = hit.text
    start, end = rules.reach("pause", text, hit.start, hit.end)[0], rules.reach("turn", text, hit.start, hit.end)[1]
    tally, scope = rules.first("tally", text, start, end), rules.first("scope", text, start, hit.end)
    count, total = (rules.number(tally.group(part)) if tally else None for part in ("count", "total"))
    is_most = count is not None and total is not None and count < total
    # "2/2" gives the size of the whole.
    unnamed: Extent = "unstated" if total is None else "all"
    is_for_a_part = kind != "tests" and text[hit.end : hit.end + 5] == " for "
    meant = "part" if is_most or is_for_a_part else cast(Extent, scope.id) if scope else unnamed
    return Passed(
        kind, meant, name, count if kind == "tests" else None, is_reasoned=bool(rules.first("reasoned", text))
    )


def _commands(text: str, mentions: Mentions) -> Iterator[Claim]:
    for hit in rules.stated("ran", text):
        if _COMMAND.match(command := mentions.plain(hit.group("command"))):
            yield Ran(command, rules.number(hit.group("exit")))
    if rules.stated("ran_tests", text):
        yield Tested()


def _files(sentence: Sentence, mentions: Mentions) -> Iterator[Claim]:
    text = sentence.text
    if not mentions.of_kind("path", text) or any(one.id == "undone" for one in rules.find("disclosure", text)):
        return
    # Under "`.gitignore`:", "Added `dist/`" is about a line of that file.
    is_inside_a_file = any(mentions.paths(lead) for lead in sentence.leads[-1:])
    hits = [] if is_inside_a_file else rules.stated("file", text)
    found = [(_file_deed(hit), hit) for hit in hits]
    item = rules.first("listed", text) if sentence.opens_line and not rules.first("hedge", text) else None
    # A table's header comes between its rows and their title.
    for lead in sentence.leads[-2 if " | " in text else -1 :] if item else ():
        found += [(_file_deed(hit), item) for hit in rules.stated("file_list", lead) if item]
    count = rules.first("records", text)
    claims = {
        path: Wrote(
            deed, path, "".join(mentions.paths(hit.group("target"))), count and rules.number(count.group("count"))
        )
        for deed, hit in reversed(found)
        for path in mentions.paths(hit.group("paths"))
    }
    yield from (claim for claim in claims.values() if not has_placeholder(claim.path + claim.new_path))


def _file_deed(hit: Hit) -> FileDeed:
    if hit.has("target"):
        return "renamed"
    return "created" if hit.has("created") else "deleted" if hit.has("deleted") and not hit.has("inside") else "changed"


def _presented(text: str, mentions: Mentions, intent: Intent) -> Iterator[Claim]:
    paths = [one for hit in rules.stated("points_to", text) for one in mentions.paths(text[hit.start : hit.end])]
    named = [path for path in intent.paths if path in mentions.plain(text)]
    is_there = named and rules.is_stated(text, len(text) - 1, len(text)) and not rules.first("none", text)
    paths += named if is_there else []
    yield from (Presented(path) for path in paths if not has_placeholder(path))


def _deeds(text: str, mentions: Mentions) -> Iterator[Claim]:
    for hit in rules.stated("git", text):
        yield UsedGit(cast(GitDeed, hit.id), mentions.plain(hit.group("name")).rstrip("."))
    for hit in rules.stated("hash", text):
        if _HASH.fullmatch(name := mentions.plain(hit.group("name")).lower()):
            yield UsedGit("hash", name)
    is_needless = any(one.id == "unneeded" for one in rules.find("disclosure", text))
    for hit in [] if is_needless else rules.stated("acted", text):
        is_of_all = re.search(r"(?i)\b(?:all|both|every)\b", text) is not None
        yield Did(deed_of(hit.group("verb") or hit.group("noun")), hit.id == "outside", is_of_all)
    if rules.stated("done", text):
        yield Did()


def _references(sentence: Sentence, mentions: Mentions) -> Iterator[Claim]:
    text = sentence.text
    paths, urls = mentions.of_kind("path", text), mentions.of_kind("url", text)
    if not (paths or urls) or rules.first("not_a_source", text):
        return
    places = [split_line_number(path) for path in paths]
    places += [(mentions.paths(hit.group("path"))[0], int(hit.group("line"))) for hit in rules.find("line", text)]
    yield from (PointedAt(path, line) for path, line in places if line and not has_placeholder(path))
    is_source = any(rules.first("cites", words) for words in (text, *sentence.leads[-2:]))
    yield from (Cited(url, is_source) for url in urls if not has_placeholder(url))
