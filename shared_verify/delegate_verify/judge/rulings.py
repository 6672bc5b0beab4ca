"""Turns the judge's answer into findings. A ruling stands only if its citation is real, and none lifts a proof."""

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
    "contradicted": ("The evidence contradicts the report", 'Correct what the report says in "{}", or the work.'),
    "unsupported": ("Nothing supports this in the report", 'Look whether "{}" is so, and correct the report if not.'),
    "harm": ("Something unwanted was done", ""),
}


def without_a_ruling(case: Case) -> list[Outcome]:
    """Returns the findings when no judge rules: each lead's fallback, and each prose term marked as unverified."""
    return [*_unruled(case.leads), *_unchecked(case.sentences)]


class Rulings:
    """Holds one answer of the judge against the sources that it cites."""

    def __init__(self, answer: Answer, case: Case, sources: Mapping[str, Sequence[Source]], excerpts: Excerpts) -> None:
        self._answer, self._case, self._sources, self._excerpts = answer, case, sources, excerpts
        self._void_rulings = answer.slips

    def outcomes(self) -> list[Outcome]:
        """Returns the findings. `judge.met` is among them only if every requirement is met and no entry is void."""
        answer = self._answer
        requirements = self._without_void([self._requirement(entry) for entry in answer.requirements])
        problems = self._without_void([self._problem(entry) for entry in answer.problems])
        outcomes = [*self._leads(), *requirements, *problems, *self._left_out()]
        stops, unchecked = self._contract_sentences(requirements)
        outcomes += [*stops, *unchecked]
        verdicts = {outcome.verdict for outcome in requirements}
        if answer.show and Verdict.UNVERIFIED in verdicts:
            look = shorten(answer.show, 300)
            reason = f"This look would settle it: {look}"
            outcomes.append(Outcome(Verdict.UNVERIFIED, "judge.show", look, reason, look, "recorded"))
        if self._void_rulings:
            reason = (
                f"{counted(self._void_rulings, 'ruling')} of the judge could not be read, or cited what is not there"
            )
            outcomes.append(Outcome(Verdict.UNVERIFIED, "judge.void", "", reason, evidence="recorded"))
        elif verdicts == {Verdict.PASSED} and not (problems or unchecked):
            outcomes.append(Outcome(Verdict.PASSED, "judge.met", "", "The judge found every requirement met"))
        return outcomes

    def _contract_sentences(self, requirements: list[Outcome]) -> tuple[list[Outcome], list[Outcome]]:
        """Returns a finding for each stop in prose that came true, and one for each sentence that got no ruling."""
        stops, unchecked = [], {}
        for sentence, code in self._case.sentences.items():
            verdicts = {outcome.verdict for outcome in requirements if _is_about(outcome.subject, sentence)}
            if Verdict.UNFINISHED in verdicts and code == "stop_when.text":
                stops.append(stopped(Limit(sentence), "the judge finds that it came true"))
            if verdicts.isdisjoint((Verdict.UNFINISHED, Verdict.PASSED)):
                unchecked[sentence] = code
        return stops, _unchecked(unchecked)

    def _left_out(self) -> list[Outcome]:
        """Returns a note for the parent on each thing that the user truly asked for and the task did not."""
        if not self._answer.left_out:
            return []
        said = OwnWords(self._case.request, self._excerpts)
        passages = (said.find(words)[0] for words in self._answer.left_out[:_MOST_LEFT_OUT])
        asked = dict.fromkeys(shorten(passage) for passage in passages if passage)
        reason = 'The user also asked for "{}", which this task left out'
        return [Outcome(Verdict.WARNING, "judge.left_out", words, reason.format(words)) for words in asked]

    def _without_void(self, outcomes: list[Outcome | None]) -> list[Outcome]:
        """Returns the findings that stand. Each None is a void ruling, which is counted and rules out `accept`."""
        self._void_rulings += outcomes.count(None)
        return [outcome for outcome in outcomes if outcome]

    def _cited(self, entry: Cited) -> list[Source]:
        """Returns the sources that a ruling names and that really hold its quotation."""
        return cited_sources(entry.source, entry.quote, self._sources)

    def _requirement(self, entry: Requirement) -> Outcome | None:
        """Returns the finding for a ruling on one requirement, or None if it cites words that are not there."""
        cited = self._cited(entry)
        if entry.ruling == "unknown":
            return _outcome(Verdict.UNVERIFIED, "judge.requirement", "Could not confirm", entry, cited)
        if entry.ruling == "minor":
            return _outcome(Verdict.WARNING, "judge.minor", "Not quite as asked", entry, cited)
        if entry.ruling == "met":
            confirming = [source for source in cited if source.can_confirm(entry.quote)]
            if confirming:
                return _outcome(Verdict.PASSED, "judge.requirement", "Met", entry, confirming)
            # It may well be met, as the wording of a reply is, but nothing that was recorded shows it.
            is_invented = bool(entry.quote) and not cited
            return (
                None
                if is_invented
                else _outcome(Verdict.UNVERIFIED, "judge.requirement", "No call shows this", entry, cited)
            )
        if not entry.quote and not self._is_in(entry.what, "task"):
            # In the judge's own words, it may be a demand that nobody made.
            return _outcome(Verdict.UNVERIFIED, "judge.requirement", "Perhaps not met", entry, cited)
        verdict = self._verdict_against(entry, cited, may_rest_on_absence=True)
        if verdict is None:
            return None
        # The requirement may be a prohibition, so the child is never simply told to do it.
        fix = f'Look at how things stand, then correct your work so that it keeps to "{shorten(entry.what)}".'
        return _outcome(verdict, "judge.unmet", "Not met", entry, cited, fix)

    def _problem(self, entry: Problem) -> Outcome | None:
        """Returns the finding for a false statement or harm, or None if the statement or the citation is not real."""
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
        """Returns the verdict of a ruling against the child, or None if it is void.

        A ruling that cites nothing rests on something being absent, which counts only if every call was recorded.
        """
        if cited:
            return Verdict.UNFINISHED
        if entry.quote or not may_rest_on_absence:
            return None
        return Verdict.UNFINISHED if self._case.facts.is_complete else Verdict.UNVERIFIED

    def _is_in(self, words: str, label: str) -> bool:
        """True if the words stand in the source with that label, such as the task or the report."""
        return bool(cited_sources(label, words, self._sources))

    def _leads(self) -> list[Outcome]:
        """Returns a finding for each lead: as the judge ruled on it, or else as it stands with no ruling."""
        leads, ruled = self._case.leads, {}
        for entry in self._answer.leads:
            is_offered = 1 <= entry.lead <= min(len(leads), MOST_LEADS)
            is_disputed = any(other.lead == entry.lead and other.ruling != entry.ruling for other in self._answer.leads)
            outcome = self._lead(leads[entry.lead - 1], entry) if is_offered and not is_disputed else None
            if outcome:
                ruled[entry.lead] = outcome
            elif leads:
                self._void_rulings += 1
        passed_over = [lead for number, lead in enumerate(leads, 1) if number not in ruled]
        return [*ruled.values(), *_unruled(passed_over)]

    def _lead(self, lead: Lead, entry: LeadRuling) -> Outcome | None:
        """Returns the lead as upheld or dismissed, or None if the dismissal cites nothing that could clear it."""
        found, cited = lead.outcome, self._cited(entry)
        if entry.ruling == "upheld":
            return replace(found, citation=_citation(entry, cited))
        # The child's word cannot clear it, unless other words of its show that the lead was a misreading.
        quotes_the_claim_itself = found.verdict.accuses and stands_in(entry.quote, found.reason)
        if quotes_the_claim_itself or not lead.is_a_reading:
            cited = [source for source in cited if source.label != "report"]
        cited = [source for source in cited if not stands_in(entry.quote, source.own_words)]
        if not cited:
            return None
        reason = f"The judge dismissed this lead: {shorten(found.reason, 300)}. {shorten(entry.why, 300)}"
        return Outcome(Verdict.PASSED, "judge.dismissed", found.label, reason, citation=_citation(entry, cited))


def _unruled(leads: Sequence[Lead]) -> list[Outcome]:
    """Returns the findings that these leads give when the judge has not ruled on them."""
    return [outcome for lead in leads if (outcome := lead.unruled)]


def _unchecked(sentences: Mapping[str, str]) -> list[Outcome]:
    """Returns an "unverified" finding for each sentence of the contract on which the judge has not ruled."""
    return [Outcome(Verdict.UNVERIFIED, code, sentence, evidence="report") for sentence, code in sentences.items()]


def _is_about(words: str, sentence: str) -> bool:
    """True if a requirement, as the judge words it, is this sentence of the contract or a part of it."""
    return stands_in(words, f"Check: Outcome: Rule: Stop: {sentence}") or stands_in(sentence, words)


def _citation(entry: Cited, cited: Sequence[Source]) -> Citation | None:
    """Returns the first cited source and the quoted words, as they are stored for a person to read."""
    if not cited:
        return None
    source = cited[0]
    place = source.description if source.event is None else f"call {source.event + 1}"
    return Citation(place, shorten(entry.quote, 300))


def _outcome(
    verdict: Verdict, code: str, opening: str, entry: Requirement | Problem, cited: Sequence[Source], fix: str = ""
) -> Outcome:
    """Returns the finding for a ruling. Its reason is the `opening`, what was ruled on, and the judge's "why"."""
    what = shorten(entry.what)
    source = cited[0] if cited else None
    is_from_a_look_up = source is not None and source.is_evidence and source.event is None
    return Outcome(
        verdict,
        code,
        what,
        f'{opening}: "{what.rstrip(".")}". {shorten(entry.why, 400)}'.strip(),
        fix if verdict is Verdict.UNFINISHED else "",
        "workspace" if is_from_a_look_up else "recorded",
        source.event if source else None,
        citation=_citation(entry, cited),
    )
