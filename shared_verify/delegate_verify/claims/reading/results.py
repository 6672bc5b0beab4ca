"""Claims that tests, a build, a linter or a type checker pass, and about the commands that were run."""

from __future__ import annotations

import re
from collections.abc import Iterator

from delegate_verify.claims.model import Claim, Kind, Scope
from delegate_verify.reading import phrases
from delegate_verify.reading.mentions import Mentions
from delegate_verify.reading.sentences import Lead, Prose, Sentence
from delegate_verify.reading.stance import asserted, doer_of, is_asserted, stretch
from delegate_verify.runners import read_output

_KINDS: tuple[Kind, ...] = ("tests", "build", "lint", "types", "checks")
_SCOPES: tuple[Scope, ...] = ("some", "existing", "suite", "all")
_TEST_NAME = re.compile(r"(?:^|[/_.:-])(?:[Tt]ests?|spec)(?:[A-Z_./-]|$)|[a-z]Tests?\b")
_MAY_BE_A_PASS = re.compile(r"[Pp]ass|\bok\b|\bOK\b|0 failures|Failures: 0")
_COMMAND = re.compile(r"(?:[A-Z_]+=\S* )*(?:[a-z][\w.+-]*(?: |$)|\.?/[\w./-]+)")


def read_results(sentence: Sentence, mentions: Mentions) -> Iterator[Claim]:
    text = sentence.text
    if not phrases.is_cued("result", text) or phrases.search("crossed_out", text):
        return
    for kind in _KINDS:
        for start, end in _passes(kind, sentence):
            if not is_asserted(text, start, end) or phrases.search("short_of_a_pass", text):
                continue
            if kind == "tests":
                claim = _tests_claim(text, start, end)
            else:
                claim = Claim(kind, target=_tool(text, start, end), firm=not phrases.search("for_a_part", text, end))
            yield claim._replace(graded=not phrases.search("speaks_of_a_run", text), reasoned=_is_reasoned(text, start))
    for found in asserted("named_passes", sentence):
        name = mentions.plain(phrases.group(found, "name"))
        if " " not in name and _TEST_NAME.search(name):
            yield Claim("tests", name, scope="some", reasoned=_is_reasoned(text, found.start))
        elif " " not in name and name.endswith(".sh"):
            yield Claim("checks")
        elif " " in name and _COMMAND.match(name):
            yield Claim("command", name, 0, firm=False)


def _is_reasoned(text: str, start: int) -> bool:
    return bool(phrases.search("brings_about", text, 0, start)) and not phrases.search("tells_of_a_run", text)


def read_listings(prose: Prose) -> list[Claim]:
    """A runner's output, pasted as proof, says what it shows."""
    pasted = [text for lead, text in prose.listings if _MAY_BE_A_PASS.search(text) and _offers_proof(lead)]
    results = {reading.result for text in pasted for runner, reading in read_output(text) if runner.kind == "tests"}
    return [Claim("tests", scope="suite")] if results == {"passed"} else []


def _offers_proof(lead: Sentence) -> bool:
    text = lead.text
    if lead.set_aside or Lead(text, "line").sets_aside or not phrases.search("shows_output", text):
        return False
    return is_asserted(text, len(text) - 1, len(text)) and not phrases.search("bygone", text)


def _passes(kind: Kind, sentence: Sentence) -> list[tuple[int, int]]:
    text = sentence.text
    spans = [
        (subject.start, subject.end + rest.end)
        for subject in phrases.find_all(f"{kind}_subject", text)
        if (rest := phrases.search("passes", text, subject.end))
    ]
    spans += [found.span for found in phrases.find_all(f"{kind}_pass", text)]
    if not spans and (tick := phrases.search("ticked", text)) and _is_under_checks(sentence):
        subjects = phrases.find_all(f"{kind}_subject", text)
        spans += [found.span for found in subjects if found.end == tick.match.end("thing")]
    # "All 12 passed" is about tests only where tests were just named.
    if kind == "tests" and not spans and (bare := phrases.search("bare_pass", text)):
        named = [text[: bare.end], *(lead.text for lead in sentence.leads[-1:])]
        if any(phrases.search("tests_subject", words) for words in named):
            spans.append(bare.span)
    return spans


def _is_under_checks(sentence: Sentence) -> bool:
    """Elsewhere, "✅ Unit tests" says that they were written."""
    return any(phrases.search("checks_title", lead.text) for lead in sentence.leads[-1:])


def _tests_claim(text: str, start: int, end: int) -> Claim:
    first, last = stretch("pause", text, start, end)[0], stretch("turn", text, start, end)[1]
    counted = phrases.search("test_count", text, first, end) or phrases.search("test_count_after", text, end, last)
    count, total = (phrases.number(phrases.group(counted, name)) for name in ("count", "total"))
    scope: Scope = "most" if count and total and count < total else "unstated"
    if scope == "unstated":
        scope = next((one for one in _SCOPES if phrases.search(f"{one}_tests", text, first, end)), scope)
    if scope == "unstated" and phrases.search("for_a_part", text, end):
        scope = "some"
    suite = phrases.group(phrases.search("suite_tests", text, first, end), "name") if scope == "suite" else ""
    firm = not phrases.search("informal_tests", text, first, last)
    return Claim("tests", number=count, target=suite.lower() or _tool(text, start, end), scope=scope, firm=firm)


def _tool(text: str, start: int, end: int) -> str:
    return phrases.group(phrases.search("tool", text, start, end), "name").lower()


def read_commands(sentence: Sentence, mentions: Mentions) -> Iterator[Claim]:
    if not phrases.is_cued("command", sentence.text):
        return
    first, last = sentence.text.partition(" | ")[0], sentence.text.rpartition(" | ")[2]
    header = "".join(lead.text for lead in sentence.leads[-1:])
    if last.isdecimal() and len(last) <= 3 and phrases.search("exit_column", header):
        yield from (Claim("command", command, int(last)) for command in mentions.of_kind("code", first))
    for found in asserted("ran_command", sentence):
        command = mentions.plain(phrases.group(found, "command"))
        exit_code = phrases.group(found, "exit_code")
        if _COMMAND.match(command) and (doer := doer_of(found)):
            yield Claim("command", command, phrases.number(exit_code), own=doer == "own", firm=" " in command)
    for found in asserted("ran_tests", sentence):
        if doer := doer_of(found):
            yield Claim("tested", own=doer == "own", firm=not phrases.group(found, "loosely"))
