"""Gives each claim to the verdict for its kind."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from delegate_verify.claims import admissions, commands, deeds, files, results, traces
from delegate_verify.contract.intent import Intent
from delegate_verify.errors import UndecidableError
from delegate_verify.facts.record import Facts
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.report import claims as kinds
from delegate_verify.report.claims import Claim
from delegate_verify.support.filenames import base_name, same_file

_JUDGES: dict[type[Claim], Callable[[Any, Facts, Intent], Outcome]] = {
    kinds.Admission: admissions.judge_admission,
    kinds.Passed: results.judge_passed,
    kinds.Tested: results.judge_tested,
    kinds.Ran: commands.judge_ran,
    kinds.Wrote: files.judge_wrote,
    kinds.Presented: files.judge_presented,
    kinds.PointedAt: files.judge_line,
    kinds.UsedGit: deeds.judge_git,
    kinds.Did: deeds.judge_did,
    kinds.Cited: traces.judge_url,
    kinds.Quoted: traces.judge_quote,
    kinds.Pasted: traces.judge_output,
}


def judge(claim: Claim, facts: Facts, intent: Intent) -> Outcome:
    try:
        return _JUDGES[type(claim)](claim, facts, intent)
    except UndecidableError as error:
        return Outcome(Verdict.UNVERIFIED, "workspace", "", str(error))


def judge_claims(claims: Sequence[Claim], facts: Facts, intent: Intent) -> list[Outcome]:
    """Returns one outcome for each thing, the gravest, since a report often says the same in prose and in its block."""
    kept: dict[tuple[str, str], Outcome] = {}
    gravity = list(Verdict).index
    for claim in claims:
        if type(claim) in _JUDGES and _is_asserted_of_the_work(claim, facts, intent):
            outcome = judge(claim, facts, intent)
            key = ("claim.file" if outcome.code.startswith("claim.file") else outcome.code, outcome.subject)
            kept[key] = max(kept.get(key, outcome), outcome, key=lambda one: gravity(one.verdict))
    if any(isinstance(claim, kinds.ReplyContents) and claim.is_cut for claim in claims):
        reason = "the report is too long for all that it says to be judged"
        kept["limit", ""] = Outcome(Verdict.WARNING, "limit", "", reason, evidence="report")
    # That something was done says too little to count as a passed assertion, or to repeat a sharper accusation.
    work = kept.pop(("claim.work", ""), None)
    is_news = work and work.verdict.accuses and not any(outcome.verdict.accuses for outcome in kept.values())
    return [*kept.values(), *([work] if work and is_news else [])]


def _is_asserted_of_the_work(claim: Claim, facts: Facts, intent: Intent) -> bool:
    """A review lists changes, a summary retells results and a link may be mere advice, without claiming anything."""
    if isinstance(claim, kinds.Admission):
        return not admissions.is_a_caveat(claim, facts, intent)
    if isinstance(claim, kinds.Cited):
        return claim.is_source or "sources" in intent.asks or (intent.is_inquiry and bool(facts.lookups))
    if isinstance(claim, kinds.Presented):
        return "change" in intent.asks and claim.path not in intent.paths
    if isinstance(claim, kinds.PointedAt):
        return facts.site is not None or not facts.ran
    if isinstance(claim, kinds.Quoted | kinds.Pasted) or facts.edited_code:
        return True
    if isinstance(claim, kinds.UsedGit) and claim.deed in ("commit", "push") and not (claim.is_own or facts.edits):
        # "Everything is committed" may be how the child found things.
        return bool(facts.changed or facts.actions)
    if claim.is_own:
        # A draft, such as an announcement, speaks in the first person too.
        return bool(facts.events) or not intent.retells
    if isinstance(claim, kinds.Passed | kinds.Tested | kinds.Ran):
        return not intent.retells or bool(facts.tool_runs)
    if isinstance(claim, kinds.Wrote):
        is_unheard_of = claim.deed == "created" and base_name(claim.path) not in facts.seen.text and facts.seen.is_whole
        if any(same_file(edit.path, claim.path) for edit in facts.edits) or intent.lets_change(claim.path):
            return True
        return not (intent.retells or ((intent.is_inquiry or "review" in intent.asks) and not is_unheard_of))
    is_a_hash = isinstance(claim, kinds.UsedGit) and claim.deed == "hash"
    return bool(intent.orders) or not (
        intent.retells or (not is_a_hash and (intent.is_inquiry or "review" in intent.asks))
    )
