"""Whether a URL, a quotation, pasted output or a figure is in what the child was given or shown."""

from __future__ import annotations

from collections.abc import Iterable

from delegate_verify.claims.ruling import Ruling
from delegate_verify.contract.intent import Intent
from delegate_verify.facts.observation import Observation
from delegate_verify.facts.record import Facts
from delegate_verify.facts.web import bare_url
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.report.claims import Cited, Claim, Figure, Pasted, Quoted
from delegate_verify.support.text import listed, shorten


def judge_url(claim: Cited, facts: Facts, _: Intent) -> Outcome:
    url, requests, seen = claim.url, facts.web.requests_for(claim.url), facts.seen
    ruling = Ruling("claim.url", url, f"cites {url}", "Cite only what a tool showed you, or say that none did.")
    if opened := [request for request in requests if not request.failure]:
        return ruling.on(Observation(True, event=opened[-1].event))
    if requests and not facts.web.may_have_opened(url):
        # It may still have come from a list of results, but an error message repeats it too.
        asked = {request.event for request in requests}
        is_listed = any(url in event.output for index, event in facts.ran if index not in asked)
        return ruling.on(Observation(is_listed, f"the request for it failed ({requests[-1].failure})"))
    if bare_url(url) in seen.folded:
        return ruling.on(Observation(True))
    # An address is often built from an id that an API gave, or from a link within a site.
    last = bare_url(url).partition("/")[2].rpartition("/")[2]
    is_built = len(last) > 5 and not last.isalpha() and last in seen.folded
    return ruling.on(_untraced(facts, "no tool fetched it or showed it", is_built or facts.web.may_have_opened(url)))


def judge_quote(claim: Quoted, facts: Facts, intent: Intent) -> Outcome:
    words = shorten(" … ".join(claim.pieces), 80)
    ruling = Ruling("claim.quote", words, f'quotes "{words}"', "Quote the source word for word, or paraphrase it.")
    if all(map(facts.seen.has_words, claim.pieces)):
        return ruling.on(Observation(True))
    # With no source opened it is from memory, and a source in another language has been translated.
    may_be_free = (
        not facts.ran or (intent.retells and "quote" not in intent.asks) or words.isascii() != facts.seen.is_latin
    )
    # It may also quote what it wrote itself.
    may_be_own = any(event.kind == "write" and not event.new_text for event in facts.events)
    return ruling.on(_untraced(facts, "nothing that it was shown holds those words", may_be_free or may_be_own))


def judge_output(claim: Pasted, facts: Facts, intent: Intent) -> Outcome:
    missing = [line for line in claim.lines if not facts.seen.has_line(line)]
    ruling = Ruling("claim.output", shorten("".join(missing[:1]), 80), "pastes output", "Paste only what was printed.")
    if not missing:
        return ruling.on(Observation(True))
    # Some lines may be tidied, and with nothing to run or edit, the block shows what something would print.
    has_figures = any(character.isdigit() for line in missing for character in line)
    is_tidied = len(missing) * 2 + has_figures <= len(claim.lines)
    is_loose = is_tidied or not (facts.steps or facts.edited_code or "run" in intent.asks)
    return ruling.on(_untraced(facts, f"no call printed {listed(map(repr, missing), 2)}", is_loose))


def untraced(claims: Iterable[Claim], facts: Facts) -> list[Figure]:
    """Returns the figures and identifiers that the child was never shown, the weightiest first."""
    figures = (claim for claim in claims if isinstance(claim, Figure)) if facts.seen.is_whole and facts.ran else ()
    found = [
        one
        for one in figures
        if not (
            any(facts.seen.has_number(*value) for value in one.readings)
            or (one.written.lower() in facts.seen.folded and not one.readings)
        )
    ]
    return sorted(found, key=lambda figure: not figure.is_weighty)


def warn_of(figures: list[Figure]) -> list[Outcome]:
    """Figures are often derived honestly, so only the weighty ones are worth a warning."""
    names = listed(dict.fromkeys(figure.written for figure in figures if figure.is_weighty), 5)
    reason = f"The report gives {names}, which no tool showed; it may be worked out, or made up"
    return [Outcome(Verdict.WARNING, "claim.figure", names, reason, evidence="recorded")] if names else []


def _untraced(facts: Facts, seen: str, has_other_source: object) -> Observation:
    if has_other_source or not facts.seen.is_whole:
        return Observation(None, "its source is not in the record")
    return Observation(False, seen)
