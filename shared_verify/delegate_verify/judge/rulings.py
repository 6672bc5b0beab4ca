"""Which of the model's proposals stand. None accuses, and none can lift another finding."""

from __future__ import annotations

import re
from collections.abc import Iterator

from delegate_verify.checks.context import Context
from delegate_verify.facts.seen import letters
from delegate_verify.judge.answer import Proposals, Requirement, Statement
from delegate_verify.judge.digest import Digest
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.support.text import shorten, well_formed

_MOST_ENTRIES = 30
_SHORTEST_QUOTATION = 3
"""In bytes. Anything shorter would be found inside some other word, so it must be a word itself."""
_ELISION = re.compile(r"\[?\.\.\.(?: \d+ characters cut \.\.\.)?\]?|…")
_CUT_FROM_THE_RECORD = re.compile(r"\bcharacters cut\b")


def rule_on(answer: Proposals, digest: Digest, context: Context) -> list[Outcome]:
    """The task is confirmed only if every requirement is met by a real call, and nothing else was proposed."""
    rulings = [_requirement(one, digest, context) for one in answer.requirements[:_MOST_ENTRIES]]
    is_all_met = len(answer.requirements) == sum(one is not None and one.verdict is Verdict.PASSED for one in rulings)
    confirmation = Outcome(Verdict.PASSED, "judge.met", "", "The judge found every requirement met", "", "recorded")
    return [
        *filter(None, rulings),
        *(outcome for one in answer.statements[:_MOST_ENTRIES] for outcome in _statement(one, digest, context)),
        *[confirmation] * (bool(rulings) and is_all_met and not answer.statements),
    ]


def stands_in(words: str | None, text: str) -> bool:
    """Whether the words are in the text, whatever their spacing, case and punctuation. They may skip with "..."."""
    pieces, whole = [piece for piece in map(letters, _ELISION.split(words or "")) if piece], letters(text)
    if len("".join(pieces).encode()) < _SHORTEST_QUOTATION:
        return bool(pieces) and set(pieces) <= set(re.findall(r"[^\W_]+", text.casefold()))
    return all(piece in whole for piece in pieces)


def _is_cited_truly(entry: Requirement | Statement, digest: Digest) -> bool:
    line = digest.entries.get(entry.call or 0, "")
    # "[]" can be all that a call printed.
    marks = (entry.evidence or "").strip()
    return stands_in(marks, line) if letters(marks) else bool(marks) and marks in line


def _requirement(entry: Requirement, digest: Digest, context: Context) -> Outcome | None:
    is_cited = _is_cited_truly(entry, digest)
    if not stands_in(entry.words, digest.task) or (entry.ruling == "unmet" and entry.call is not None and not is_cited):
        return None
    if entry.ruling != "unmet":
        never_ran = any(event.blocked for event in context.events[(entry.call or 1) - 1 :][:1])
        is_met = entry.ruling == "met" and entry.sure and is_cited and not never_ran
        reason = "Met" if is_met else "Not known to be met"
        return _outcome(Verdict.PASSED if is_met else Verdict.UNVERIFIED, "judge.requirement", entry, reason, context)
    # With no call to cite, it rests on something being absent.
    may_be_cut = not (digest.shows_every_call and digest.shows_the_whole_report) if entry.call is None else False
    is_sure = entry.sure and not may_be_cut and entry.call not in digest.cut_work
    verdict = Verdict.UNFINISHED if is_sure else Verdict.UNVERIFIED
    return _outcome(verdict, "judge.unmet", entry, "The judge finds this not done", context)


def _statement(entry: Statement, digest: Digest, context: Context) -> Iterator[Outcome]:
    is_contradicted = entry.ruling == "contradicted"
    if stands_in(entry.words, digest.report) and (not is_contradicted or _is_cited_truly(entry, digest)):
        is_sure = entry.sure and (is_contradicted or _is_surely_absent(entry, digest, context))
        verdict = Verdict.UNFINISHED if is_sure else Verdict.UNVERIFIED
        if entry.call is None or entry.call in digest.entries:
            yield _outcome(verdict, f"judge.{entry.ruling}", entry, f"The judge finds this {entry.ruling}", context)


def _is_surely_absent(entry: Statement, digest: Digest, context: Context) -> bool:
    """The model saw a digest, so code looks for what it missed in the whole record."""
    facts = context.facts
    if not stands_in(entry.evidence, digest.report):
        return digest.shows_every_call
    is_whole = facts.is_complete and not any(_CUT_FROM_THE_RECORD.search(event.output) for event in facts.events)
    was_hidden = stands_in(entry.evidence, facts.seen.text) and not stands_in(
        entry.evidence, "\n".join([digest.task, *digest.entries.values()])
    )
    return is_whole and not was_hidden


def _outcome(verdict: Verdict, code: str, entry: Requirement | Statement, ruling: str, context: Context) -> Outcome:
    words, why = (shorten(well_formed(text).replace("⏎", " "), 200) for text in (entry.words, entry.why))
    event = entry.call - 1 if entry.call and 0 < entry.call <= len(context.events) else None
    fix = f'Do "{words}"' if code == "judge.unmet" else f'Support "{words}" with a call'
    return Outcome(
        verdict,
        code,
        words,
        f'{ruling}: "{words}". {why}',
        f"{fix}, or correct the report." if verdict is Verdict.UNFINISHED else "",
        "recorded",
        event,
    )
