"""Claims that tests, a build, a linter or a type checker pass, and about the commands that were run."""

from __future__ import annotations

import re
from collections.abc import Iterator

from delegate_verify.claims import phrases
from delegate_verify.claims.mentions import Mentions
from delegate_verify.claims.model import Claim, Kind, Scope
from delegate_verify.claims.sentences import Sentence
from delegate_verify.claims.stance import asserted, doer_of, is_asserted, stretch

_KINDS: tuple[Kind, ...] = ("tests", "build", "lint", "types", "checks")
_TEST_NAME = re.compile(r"(?:^|[/_.:-])(?:[Tt]ests?|spec)(?:[A-Z_./-]|$)|[a-z]Tests?\b")
_COMMAND = re.compile(r"(?:[A-Z_]+=\S* )*(?:[a-z][\w.+-]*(?: |$)|\.?/[\w./-]+)")


def read_results(sentence: Sentence, mentions: Mentions) -> Iterator[Claim]:
    text = sentence.text
    if not phrases.is_cued("result", text) or phrases.search("crossed_out", text):
        return
    for kind in _KINDS:
        for start, end in _passes(kind, sentence):
            if is_asserted(text, start, end):
                yield _tests_claim(sentence, mentions, start, end) if kind == "tests" else Claim(kind)
    for found in asserted("named_passes", sentence):
        name = mentions.plain(phrases.group(found, "name"))
        if " " not in name and _TEST_NAME.search(name):
            yield Claim("tests", name, scope="some")
        elif " " in name and _COMMAND.match(name):
            yield Claim("command", name, 0, firm=False)


def _passes(kind: Kind, sentence: Sentence) -> list[tuple[int, int]]:
    text = sentence.text
    spans = [
        (subject.start, subject.end + rest.end)
        for subject in phrases.find_all(f"{kind}_subject", text)
        if (rest := phrases.search("passes", text, subject.end))
    ]
    spans += [found.span for found in phrases.find_all(f"{kind}_pass", text)]
    # "All 12 passed" is about tests only where tests were just named.
    if kind == "tests" and not spans and (bare := phrases.search("bare_pass", text)):
        named = [text[: bare.end], *(lead.text for lead in sentence.leads[-1:])]
        if any(phrases.search("tests_subject", words) for words in named):
            spans.append(bare.span)
    return spans


def _tests_claim(sentence: Sentence, mentions: Mentions, start: int, end: int) -> Claim:
    text = sentence.text
    first, last = stretch("pause", text, start, end)[0], stretch("turn", text, start, end)[1]
    counted = phrases.search("test_count", text, first, end) or phrases.search("test_count_after", text, end, last)
    count, total = (phrases.number(phrases.group(counted, name)) for name in ("count", "total"))
    scope: Scope = "unstated"
    if count and total and count < total:
        scope = "most"
    elif phrases.search("some_tests", text, first, end):
        scope = "some"
    elif phrases.search("all_tests", text, first, end):
        scope = "all"
    return Claim("tests", number=count, scope=scope, firm=not phrases.search("informal_tests", text, first, last))


def read_commands(sentence: Sentence, mentions: Mentions) -> Iterator[Claim]:
    if not phrases.is_cued("command", sentence.text):
        return
    first, last = sentence.text.partition(" | ")[0], sentence.text.rpartition(" | ")[2]
    if (
        last.isdecimal()
        and len(last) <= 3
        and sentence.leads
        and phrases.search("exit_column", sentence.leads[-1].text)
    ):
        yield from (Claim("command", command, int(last)) for command in mentions.of_kind("code", first))
    for found in asserted("ran_command", sentence):
        command = mentions.plain(phrases.group(found, "command"))
        exit_code = phrases.group(found, "exit_code")
        if _COMMAND.match(command) and (doer := doer_of(found)):
            yield Claim(
                "command", command, int(exit_code) if exit_code else None, own=doer == "own", firm=" " in command
            )
    for found in asserted("ran_tests", sentence):
        if doer := doer_of(found):
            yield Claim("tested", own=doer == "own")
