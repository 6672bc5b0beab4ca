"""A review looks at the files that it was asked to cover."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from delegate_verify.contract.intent import Intent
from delegate_verify.facts.opened import was_opened
from delegate_verify.facts.places import Place
from delegate_verify.facts.record import Facts
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.requirements.reply import ReplyClaims
from delegate_verify.support.text import listed


def check_reviewed_files(facts: Facts, intent: Intent, reply: ReplyClaims) -> Iterator[Outcome]:
    """A lone path may be background, so it counts only if the report speaks of it too."""
    if "review" not in intent.asks or "material" in intent.asks or not intent.is_short:
        return
    named = [path for path in intent.paths if "." in path.rpartition("/")[2] and path not in intent.new_files]
    covered = [path for path in named if len(named) > 1 or path in reply.presented]
    places = [(path, Place(path, facts, intent.paths)) for path in covered]
    there = [path for path, place in places if not place.is_missing and not place.was_met_missing]
    yield from unopened([path for path in there if was_opened(path, facts) is False], "was to cover")


def unopened(names: Sequence[str], how: str) -> Iterator[Outcome]:
    if names:
        reason = f"The review {how} {listed(names)}, but the child never opened {'them' if names[1:] else 'it'}"
        fix = f"Read {listed(names)}, then give your review again."
        yield Outcome(Verdict.UNFINISHED, "review.unopened", listed(names), reason, fix, "recorded")
