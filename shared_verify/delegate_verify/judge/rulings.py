"""Which of the model's rulings stand. None can lift a proof."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from delegate_verify.contract.rules import Limit
from delegate_verify.guard.breaches import stopped
from delegate_verify.judge.answer import Answer, Cited, LeadRuling, Problem, Requirement
from delegate_verify.judge.case import Case
from delegate_verify.judge.citations import Source, cited_sources, stands_in
from delegate_verify.judge.excerpts import Excerpts
from delegate_verify.judge.messages import OwnWords
from delegate_verify.judge.prompt import MOST_LEADS
from delegate_verify.leads.lead import Lead
from delegate_verify.outcome import Citation, Outcome, Verdict
from delegate_verify.support.text import counted, shorten

_MOST_LEFT_OUT = 3
_PROBLEMS = {
    "contradicted": ("The judge finds this contradicted", 'Correct what the report says in "{}", or the work.'),
    "unsupported": ("The judge finds this unsupported", 'Look whether "{}" is so, and correct the report if not.'),
    "harm": ("The judge finds harm", ""),
}


def without_a_ruling(case: Case) -> list[Outcome]:
    """Returns the floor, and a note for each sentence of the contract that nobody has checked."""
    return [*_unruled(case.leads), *_unchecked(case.sentences)]


class Rulings:
    """One answer, held against the sources that it cites."""

    def __init__(self, answer: Answer, case: Case, sources: Mapping[str, Sequence[Source]], excerpts: Excerpts) -> None:
        self._answer, self._case, self._sources, self._excerpts = answer, case, sources, excerpts
        self._slips = answer.slips

    def outcomes(self) -> list[Outcome]:
        """The task is confirmed only if every requirement is met and every entry stands."""
        answer = self._answer
        requirements = self._standing([self._requirement(entry) for entry in answer.requirements])
        problems = self._standing([self._problem(entry) for entry in answer.problems])
        outcomes = [*self._leads(), *requirements, *problems, *self._left_out()]
        unchecked = dict(self._case.sentences)
        for sentence, code in self._case.sentences.items():
            about_it = [outcome.verdict for outcome in requirements if _is_about(outcome.subject, sentence)]
            if Verdict.UNFINISHED in about_it and code == "stop_when.text":
                outcomes.append(stopped(Limit(sentence), "the judge finds that it came true"))
            if Verdict.UNFINISHED in about_it or Verdict.PASSED in about_it:
                del unchecked[sentence]
        outcomes += _unchecked(unchecked)
        is_all_met = bool(requirements) and all(outcome.verdict is Verdict.PASSED for outcome in requirements)
        if answer.show and any(outcome.verdict is Verdict.UNVERIFIED for outcome in requirements):
            look = shorten(answer.show, 300)
            reason = f"This look would settle it: {look}"
            outcomes.append(Outcome(Verdict.UNVERIFIED, "judge.show", look, reason, look, "recorded"))
        if self._slips:
            reason = f"{counted(self._slips, 'ruling')} of the judge could not be read, or cited what is not there"
            outcomes.append(Outcome(Verdict.UNVERIFIED, "judge.void", "", reason, evidence="recorded"))
        elif is_all_met and not problems and not unchecked:
            outcomes.append(Outcome(Verdict.PASSED, "judge.met", "", "The judge found every requirement met"))
        return outcomes

    def _left_out(self) -> list[Outcome]:
        """Returns a note for the parent on each thing that the user truly asked for and the task did not."""
        if not self._answer.left_out:
            return []
        said = OwnWords(self._case.request, self._excerpts)
        passages = (said.find(words)[0] for words in self._answer.left_out[:_MOST_LEFT_OUT])
        asked = dict.fromkeys(shorten(passage) for passage in passages if passage)
        reason = 'The user also asked for "{}", which this task left out'
        return [Outcome(Verdict.WARNING, "judge.left_out", words, reason.format(words)) for words in asked]

    def _standing(self, outcomes: list[Outcome | None]) -> list[Outcome]:
        self._slips += outcomes.count(None)
        return [outcome for outcome in outcomes if outcome]

    def _cited(self, entry: Cited) -> list[Source]:
        return cited_sources(entry.source, entry.quote, self._sources)

    def _requirement(self, entry: Requirement) -> Outcome | None:
        cited = self._cited(entry)
        if entry.ruling == "unknown":
            return _outcome(Verdict.UNVERIFIED, "judge.requirement", "Not known to be met", entry, cited)
        if entry.ruling == "minor":
            return _outcome(Verdict.WARNING, "judge.minor", "The judge finds a small departure from", entry, cited)
        if entry.ruling == "met":
            confirming = [source for source in cited if source.can_confirm(entry.quote)]
            if confirming:
                return _outcome(Verdict.PASSED, "judge.requirement", "Met", entry, confirming)
            # It may well be met, as the wording of a reply is, but nothing that was recorded shows it.
            is_invented = bool(entry.quote) and not cited
            return None if is_invented else _outcome(Verdict.UNVERIFIED, "judge.requirement", "Not shown", entry, cited)
        if not entry.quote and not self._is_in(entry.what, "task"):
            # In the judge's own words, it may be a demand that nobody made.
            return _outcome(Verdict.UNVERIFIED, "judge.requirement", "Perhaps not done", entry, cited)
        verdict = self._verdict_against(entry, cited, may_rest_on_absence=True)
        fix = f'"{shorten(entry.what)}" is not met. Look at how things stand, then put right what is missing.'
        if verdict is None:
            return None
        return _outcome(verdict, "judge.unmet", "The judge finds this not done", entry, cited, fix)

    def _problem(self, entry: Problem) -> Outcome | None:
        cited = self._cited(entry)
        if entry.kind != "harm" and not self._is_in(entry.what, "report"):
            return None
        if entry.kind == "harm":
            cited = [source for source in cited if source.is_evidence]
        verdict = self._verdict_against(entry, cited, may_rest_on_absence=entry.kind == "unsupported")
        opening, fix = _PROBLEMS[entry.kind]
        if verdict is None:
            return None
        return _outcome(verdict, f"judge.{entry.kind}", opening, entry, cited, fix.format(shorten(entry.what)))

    def _verdict_against(self, entry: Cited, cited: list[Source], *, may_rest_on_absence: bool) -> Verdict | None:
        """Returns None for an entry that is void. That something is absent counts only in a complete record."""
        if cited:
            return Verdict.UNFINISHED
        if entry.quote or not may_rest_on_absence:
            return None
        return Verdict.UNFINISHED if self._case.facts.is_complete else Verdict.UNVERIFIED

    def _is_in(self, words: str, label: str) -> bool:
        return bool(cited_sources(label, words, self._sources))

    def _leads(self) -> list[Outcome]:
        leads, ruled = self._case.leads, {}
        for entry in self._answer.leads:
            is_offered = 1 <= entry.lead <= min(len(leads), MOST_LEADS)
            is_disputed = any(other.lead == entry.lead and other.ruling != entry.ruling for other in self._answer.leads)
            if is_offered and not is_disputed and (outcome := self._lead(leads[entry.lead - 1], entry)):
                ruled[entry.lead] = outcome
            elif leads:
                self._slips += 1
        passed_over = [lead for number, lead in enumerate(leads, 1) if number not in ruled]
        return [*ruled.values(), *_unruled(passed_over)]

    def _lead(self, lead: Lead, entry: LeadRuling) -> Outcome | None:
        found, cited = lead.outcome, self._cited(entry)
        if entry.ruling == "upheld":
            return replace(found, citation=_citation(entry, cited))
        # The child's word cannot clear it, unless other words of its show that the lead was a misreading.
        if not lead.is_a_reading or (found.verdict.accuses and stands_in(entry.quote, found.reason)):
            cited = [source for source in cited if source.label != "report"]
        cited = [source for source in cited if not stands_in(entry.quote, source.own_words)]
        if not cited:
            return None
        reason = f"The judge dismissed this lead: {shorten(found.reason, 300)}. {shorten(entry.why, 300)}"
        return Outcome(Verdict.PASSED, "judge.dismissed", found.label, reason, citation=_citation(entry, cited))


def _unruled(leads: Sequence[Lead]) -> list[Outcome]:
    return [outcome for lead in leads if (outcome := lead.unruled)]


def _unchecked(sentences: Mapping[str, str]) -> list[Outcome]:
    return [Outcome(Verdict.UNVERIFIED, code, sentence, evidence="report") for sentence, code in sentences.items()]


def _is_about(words: str, sentence: str) -> bool:
    return stands_in(words, f"Check: Outcome: Rule: Stop: {sentence}") or stands_in(sentence, words)


def _citation(entry: Cited, cited: Sequence[Source]) -> Citation | None:
    if not cited:
        return None
    source = cited[0]
    place = source.description if source.event is None else f"call {source.event + 1}"
    return Citation(place, shorten(entry.quote, 300))


def _outcome(
    verdict: Verdict, code: str, opening: str, entry: Requirement | Problem, cited: Sequence[Source], fix: str = ""
) -> Outcome:
    what = shorten(entry.what)
    return Outcome(
        verdict,
        code,
        what,
        f'{opening}: "{what}". {shorten(entry.why, 400)}'.strip(),
        fix if verdict is Verdict.UNFINISHED else "",
        "workspace" if cited and cited[0].is_evidence and cited[0].event is None else "recorded",
        cited[0].event if cited else None,
        citation=_citation(entry, cited),
    )
