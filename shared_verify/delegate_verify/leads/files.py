"""Leads about a file that the task or the report names as written, and that is missing, empty or damaged."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from delegate_verify.contract.intent import Intent
from delegate_verify.facts.damage import damage_to
from delegate_verify.facts.model import Facts
from delegate_verify.leads.lead import Lead, floor, warning
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.report.claims import Claim, Wrote, says_it_was_unneeded
from delegate_verify.support.filenames import base_name, same_file

_MAY_BE_EMPTY = ("__init__.py", ".gitkeep", "py.typed")


def claimed_files(claims: Sequence[Claim], facts: Facts, intent: Intent) -> Iterator[Lead]:
    """Yields a lead for each file that the report's prose says was written, and that was not or is empty."""
    written = {claim.path: claim for claim in claims if isinstance(claim, Wrote) and not claim.is_a_field}
    for path, claim in written.items():
        outcome, file = hold_against_the_file(claim, facts, intent), facts.named_files[path]
        if outcome.verdict is Verdict.FAILED:
            is_a_short_name = any(other.endswith(f"/{path}") for other in written)
            # A `floor` lead counts in full even with no judge.
            yield warning(outcome) if is_a_short_name or _may_be_retold(claim, facts) else floor(outcome)
        elif path in intent.new_files:
            continue  # `wanted_files` says so if it is empty.
        elif file.is_empty and _should_hold_something(path, claims, intent):
            reason = f"The report says that {path} was written, but it is empty"
            fix = f"Write {path}, or say why it is empty."
            yield floor(Outcome(Verdict.UNFINISHED, outcome.code, path, reason, fix))


def hold_against_the_file(claim: Wrote, facts: Facts, intent: Intent) -> Outcome:
    """Returns the finding on a claim that a file was written: passed, failed or unverified."""
    path, file = claim.path, facts.named_files[claim.path]
    deed = "created" if claim.is_new else "changed"
    if file.was_scratch and not any(same_file(path, wanted) for wanted in intent.new_files):
        return Outcome(Verdict.PASSED, f"claim.file_{deed}", path, evidence="recorded")
    observed = file.created if claim.is_new else file.changed
    return observed.of_claim(
        f"claim.file_{deed}", path, f"says that {path} was {deed}", "Write it, or correct the report."
    )


def wanted_files(claims: Sequence[Claim], facts: Facts, intent: Intent) -> Iterator[Lead]:
    """Yields a lead for each file that the task asks for, and that is missing, empty or unchanged."""
    for path in intent.new_files:
        file = facts.named_files[path]
        reason = f"The task asks for {path} to be written, but {file.created.seen}"
        fix = f"Write {path}, or say why you could not."
        outcome = Outcome(Verdict.NOT_DONE, "goal.file", path, reason, fix, file.created.evidence)
        if file.is_empty and _should_hold_something(path, claims, intent):
            # A `floor` lead counts in full even with no judge.
            yield floor(replace(outcome, reason=f"The task asks for {path}, but it is empty"))
        elif file.created.holds is False:
            yield floor(outcome) if file.is_missing else warning(outcome)


def damaged_files(claims: Sequence[Claim], facts: Facts, intent: Intent) -> Iterator[Lead]:
    """Yields a lead for each changed file that cannot be opened, no longer parses or holds conflict markers."""
    named = [*intent.paths, *(claim.path for claim in claims if isinstance(claim, Wrote))]
    for file in facts.deliverables:
        damage = damage_to(file)
        if damage is None:
            continue
        is_named = any(same_file(file.name, path) for path in named)
        if not is_named and not facts.is_in_project(file.change.path):
            continue
        fix = f"Put {file.name} right, or say that it is not finished."
        if file.change.by_timing and not is_named:
            fix = f"If your commands changed {file.name}, put it right; if not, leave it and say so."
        outcome = Outcome(
            Verdict.UNFINISHED, f"deliverable.{damage.kind}", file.name, f"{file.name} {damage.what}", fix
        )
        is_certain = damage.kind == "conflict" or (damage.kind == "format" and is_named)
        yield floor(outcome) if is_certain else warning(outcome)  # A `floor` lead counts in full even with no judge.


def _may_be_retold(claim: Wrote, facts: Facts) -> bool:
    """True if a claim such as "calc.py was updated" may be about somebody else's change, and so is only a warning."""
    if claim.is_own or claim.is_new:
        return False
    if facts.named_files[claim.path].is_missing:
        return False
    return bool(facts.changed) and not facts.edited_code


def _should_hold_something(path: str, claims: Sequence[Claim], intent: Intent) -> bool:
    """True if it is a fault for this file to be empty: neither its name, the task nor the report gives a reason."""
    is_meant_to_be_empty = base_name(path) in _MAY_BE_EMPTY or "empty" in intent.words
    return not is_meant_to_be_empty and not says_it_was_unneeded(claims)
