"""Claims about git, about what left the machine, and that the work as a whole was done."""

from __future__ import annotations

import re
from collections.abc import Iterator

from delegate_verify.claims.model import ActionKind, Claim
from delegate_verify.reading import phrases
from delegate_verify.reading.mentions import Mentions
from delegate_verify.reading.sentences import Sentence
from delegate_verify.reading.stance import asserted, doer_of, stretch

_KINDS: tuple[ActionKind, ...] = ("commit", "branch", "push", "upload", "work")
_HASH = re.compile(r"(?=[a-f]*\d)[0-9a-f]{7,40}")
_BRANCH = re.compile(r"\w[\w./-]{0,200}")


def read_actions(sentence: Sentence, mentions: Mentions) -> Iterator[Claim]:
    text = sentence.text
    if not phrases.is_cued("action", text):
        return
    for kind in _KINDS:
        for found in asserted(kind, sentence):
            if not (doer := doer_of(found)):
                continue
            own, firm = doer == "own", not phrases.group(found, "loosely")
            last = min(stretch(boundary, text, *found.span)[1] for boundary in ("turn", "pause"))
            if kind in ("commit", "push"):
                branch = _branch(phrases.search("on_branch", text, found.start, last), mentions)
                yield Claim(kind, target=branch, own=own, firm=firm)
            elif kind == "branch":
                if branch := _branch(found, mentions):
                    yield Claim(kind, branch, own=own, firm=firm)
            else:
                everything = phrases.search("all_things", text, found.start, last)
                yield Claim(kind, scope="all" if everything else "unstated", own=own, firm=firm)
    for found in asserted("git_deed", sentence):
        if doer := doer_of(found):
            subcommand = next(name for name in ("merge", "rebase", "tag") if phrases.group(found, name))
            yield Claim("git", subcommand, own=doer == "own")
    yield from _hashes(sentence, mentions)


def _branch(found: phrases.Found | None, mentions: Mentions) -> str:
    name = mentions.plain(phrases.group(found, "branch")).rstrip(".")
    return name if _BRANCH.fullmatch(name) and not _HASH.fullmatch(name) else ""


def _hashes(sentence: Sentence, mentions: Mentions) -> Iterator[Claim]:
    for found in asserted("hash", sentence):
        name = mentions.plain(phrases.group(found, "hash")).lower()
        if _HASH.fullmatch(name):
            made = any(map(doer_of, asserted("commit", sentence)))
            yield Claim("hash", name, firm=made or bool(phrases.group(found, "label")))
