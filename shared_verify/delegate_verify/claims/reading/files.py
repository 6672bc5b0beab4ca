"""Claims that files were created, changed, deleted or renamed."""

from __future__ import annotations

from collections.abc import Iterator

from delegate_verify.claims.model import Claim, FileKind
from delegate_verify.reading import phrases
from delegate_verify.reading.mentions import Mentions
from delegate_verify.reading.sentences import Sentence
from delegate_verify.reading.stance import asserted, doer_of, is_asserted
from delegate_verify.support.filenames import has_placeholder

_DATA = (".cfg", ".csv", ".env", ".ini", ".json", ".jsonl", ".log", ".toml", ".tsv", ".txt", ".xml", ".yaml", ".yml")
_KINDS: tuple[FileKind, ...] = ("renamed", "deleted", "created", "changed")


def read_files(sentence: Sentence, mentions: Mentions) -> Iterator[Claim]:
    if not mentions.of_kind("path", sentence.text) or phrases.search("undone", sentence.text):
        return
    claims: dict[str, Claim] = {}
    # Under "`.gitignore`:", "Added `dist/`" is about a line of that file.
    inside_a_file = any(mentions.paths(lead.text) for lead in sentence.leads[-1:])
    topic = mentions.paths(phrases.group(phrases.search("listed_paths", sentence.text), "paths"))
    for claim in (*_stated(sentence, mentions), *_listed(sentence, mentions)):
        is_content = (inside_a_file or bool(topic)) and claim.subject not in topic and not claim.own
        vague = is_content or (claim.kind == "changed" and claim.subject.endswith("/"))
        claims.setdefault(claim.subject, claim._replace(firm=False) if vague else claim)
    for found in asserted("points_to", sentence):
        for path in mentions.paths(phrases.group(found, "paths")):
            claims.setdefault(path, Claim("exists", path, firm=False))
    yield from (claim for claim in claims.values() if not has_placeholder(claim.subject + claim.target))


def _stated(sentence: Sentence, mentions: Mentions) -> Iterator[Claim]:
    for kind in _KINDS:
        for found in asserted(kind, sentence):
            if doer := doer_of(found):
                target = "".join(mentions.paths(phrases.group(found, "target")))
                firm = not phrases.group(found, "loosely")
                may_be_input = phrases.search("about_data", sentence.text, *found.span) is not None
                for path in mentions.paths(phrases.group(found, "paths")):
                    is_firm = firm and not (may_be_input and path.endswith(_DATA))
                    yield Claim(kind, path, target=target, own=doer == "own", firm=is_firm)


def _listed(sentence: Sentence, mentions: Mentions) -> Iterator[Claim]:
    """A line that opens with a path, under a lead such as "Files created:"."""
    if not sentence.opens_line or not sentence.leads:
        return
    item = phrases.search("listed_paths", sentence.text)
    if item is None or phrases.search("untouched", sentence.text):
        return
    # A table's header comes between its rows and their title.
    for lead in reversed(sentence.leads[-2 if " | " in sentence.text else -1 :]):
        for kind in _KINDS[:0:-1]:
            found = phrases.search(f"{kind}_lead", lead.text)
            if found and is_asserted(lead.text, *found.span) and (doer := doer_of(found)):
                firm = not phrases.group(found, "loosely")
                yield from (
                    Claim(kind, path, own=doer == "own", firm=firm, is_listed=True)
                    for path in mentions.paths(phrases.group(item, "paths"))
                )
                return
