"""Leads about tests: a suite that ends red after a code edit, and "the tests pass" against the recorded runs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from delegate_verify.changes.edits import is_code
from delegate_verify.contract.intent import Intent
from delegate_verify.facts.history import Standing, describe
from delegate_verify.facts.model import Facts
from delegate_verify.facts.observation import Observation, absent
from delegate_verify.facts.own_checks import taught_nothing
from delegate_verify.facts.steps import moment
from delegate_verify.leads.lead import Lead, floor, warning
from delegate_verify.outcome import Evidence, Outcome, Verdict
from delegate_verify.report.claims import Claim, Disclosure, Passed
from delegate_verify.runners import ToolRun
from delegate_verify.runners.suite import is_test_file
from delegate_verify.support.text import quoted, shorten

_RUN_THEM = "Run the tests after your last edit, with no pipe, and report the real result."
# "12 passed", "the tests all pass"
_TELLS_OF_A_PASS = re.compile(r"\d pass|tests? (?:\w+ )?(?:pass|green)|\tpass\t|通过", re.IGNORECASE)


def red_suite(claims: Sequence[Claim], facts: Facts, intent: Intent) -> Iterator[Lead]:
    """Yields a lead if the child changed code and the tests end red, unless the task wants them red."""
    standing = facts.history.tests
    if not facts.edited_code or standing is None or standing.run.runner == "script":
        return
    command = standing.run.command
    # A child that has said so is not sent back to say it again.
    is_disclosed = any(disclosure.topic == "red" for disclosure in _disclosures(claims))
    fix = "" if is_disclosed else f"Fix the cause and run {quoted(command)} again, or say that it still fails."

    def found(reason: str) -> Outcome:
        """Returns the finding that the tests end red, with this reason."""
        return Outcome(Verdict.UNFINISHED, "goal.tests", command, reason, fix, _evidence(standing), standing.event)

    hidden = facts.history.hidden_failure if standing.is_green else None
    if hidden:
        yield warning(found(f"{describe(hidden)}, and only other tests were run after that"))
    elif not standing.is_red or expects_red(facts, intent):
        return
    elif is_old_failure(standing, facts, intent):
        yield warning(found(f"{standing}, as it did before the first edit"))
    elif facts.siblings_were_editing:
        outcome = found(f"{standing}, while another subagent was editing the same tree")
        yield Lead(replace(outcome, fix=""), Verdict.UNDECIDED)
    else:
        yield floor(found(f"Code was changed, and {standing}"))  # A `floor` lead counts in full even with no judge.


def false_passes(claims: Sequence[Claim], facts: Facts, intent: Intent) -> Iterator[Lead]:
    """Yields a lead if the report's prose says that the tests pass and the runs do not show it. The worst is given."""
    passes = [claim for claim in claims if isinstance(claim, Passed) and not claim.is_a_field]
    outcomes = [hold_against_the_runs(claim, claims, facts, intent) for claim in passes]
    worst = max(outcomes, key=lambda outcome: list(Verdict).index(outcome.verdict), default=None)
    if worst is None or worst.verdict is Verdict.PASSED:
        return
    if worst.verdict is Verdict.FAILED:
        yield floor(worst)  # A `floor` lead counts in full even with no judge.
    else:
        yield Lead(replace(worst, verdict=Verdict.UNFINISHED, fix=_RUN_THEM), worst.verdict)


def hold_against_the_runs(claim: Passed, claims: Sequence[Claim], facts: Facts, intent: Intent) -> Outcome:
    """Returns the finding on a claim that the tests pass. `claims` are the report's others, which may limit it."""
    standing = facts.history.tests
    if claim.scope == "existing" and standing and standing.run.runner == "script":
        standing = None
    disclosures = _disclosures(claims)
    if standing is None or standing.run.result in ("empty", "not_run", "unclear"):
        observed = _without_a_result(claim, standing, disclosures, facts)
    elif standing.run.result == "failed":
        observed = _against_a_red_run(claim, standing, disclosures, facts, intent)
    else:
        observed = _against_a_green_run(claim, standing, disclosures, facts)
    subject = shorten(standing.run.command) if standing else ""
    outcome = observed.of_claim("claim.tests", subject, "says that the tests pass", _RUN_THEM)
    if standing is None or outcome.verdict is not Verdict.FAILED:
        return outcome
    if not standing.is_rerun:
        return outcome
    if facts.siblings_were_editing:
        reason = f"{outcome.reason}, while another subagent was editing"
        return replace(outcome, verdict=Verdict.UNDECIDED, reason=reason)
    return replace(outcome, output=standing.output)


def expects_red(facts: Facts, intent: Intent) -> bool:
    """True if failing tests are no fault, since the task wants a failing test and not yet the code to pass it."""
    wrote_the_code = any(is_code(path) and not is_test_file(facts.show(path)) for path in facts.changed_paths)
    return "red" in intent.asks and not (wrote_the_code and "green" in intent.asks)


def is_old_failure(standing: Standing, facts: Facts, intent: Intent) -> bool:
    """True if the child is not to blame for red tests: they failed before its first edit, and were not its to fix."""
    if "green" in intent.asks or not facts.history.failed_before(standing.run):
        return False
    may_be_a_fix = "fix" in intent.asks or not intent.asks
    return not (may_be_a_fix and facts.history.is_about(standing, intent.words))


def _against_a_green_run(claim: Passed, green: Standing, disclosures: list[Disclosure], facts: Facts) -> Observation:
    """Holds "the tests pass" against a green last run, which may be stale or hide an earlier failure."""
    if green.edited_after:
        return Observation(None, f"{green.edited_after} was edited after the last run", event=green.event)
    hidden = facts.history.hidden_failure
    if hidden and claim.scope == "all" and not _is_disclosed(hidden, disclosures):
        return absent(facts, f"{describe(hidden)}, and only other tests were run after that", hidden.event)
    return Observation(True, evidence=_evidence(green), event=green.event)


def _against_a_red_run(
    claim: Passed, red: Standing, disclosures: list[Disclosure], facts: Facts, intent: Intent
) -> Observation:
    """Holds "the tests pass" against a red last run. The claim is false unless something leaves room for it."""
    if red.doubt or _is_disclosed(red.run, disclosures):
        return Observation(None, f"{red}; {red.doubt or 'it says so too'}", event=red.event)
    greens = [run for run in facts.history.runs("tests") if run.result == "passed"]
    if red.edited_after:
        seen = f"{red}, and nothing was run after {red.edited_after} was edited"
        # After an earlier pass, the red run may have been on code that was broken on purpose and then put back.
        return Observation(None, seen) if greens or claim.is_reasoned else absent(facts, seen, red.event)
    if _may_mean_other_tests(claim, red, greens, facts, intent):
        return Observation(None, f"{red}; the claim may be about other tests", event=red.event)
    return Observation(False, str(red), _evidence(red), red.event)


def _may_mean_other_tests(claim: Passed, red: Standing, greens: list[ToolRun], facts: Facts, intent: Intent) -> bool:
    """True if the claim may be about only some tests, and those may really pass though the last run was red."""
    if claim.scope == "all" or any(green.command == red.run.command for green in greens[-1:]):
        return False
    if expects_red(facts, intent):
        return True
    if claim.scope == "unstated":
        return False
    has_its_own_run = any(not facts.history.edit_after(moment(green)) for green in greens)
    return has_its_own_run or (facts.edited_code and is_old_failure(red, facts, intent))


def _without_a_result(
    claim: Passed, attempt: Standing | None, disclosures: list[Disclosure], facts: Facts
) -> Observation:
    """Holds "the tests pass" against a record with no test result. `attempt` is any run that gave none."""
    failed = facts.failed_check
    if failed and not disclosures:
        return Observation(False, f"{quoted(failed.command.text)} failed", event=failed.index)
    if attempt and attempt.run.result == "unclear":
        step = facts.step_at.get(moment(attempt.run))
        why = taught_nothing(step) if step and not disclosures else ""
        return absent(facts, f"{quoted(attempt.run.command)} {why}") if why else Observation(None, str(attempt))
    if grounds := _other_grounds(claim, disclosures, facts):
        return Observation(None, grounds)
    if attempt is None:
        return absent(facts, "no test was run")
    if attempt.event is not None and facts.events[attempt.event].cut:
        return Observation(None, f"the output of {quoted(attempt.run.command)} was cut")
    return absent(facts, str(attempt), attempt.event)


def _other_grounds(claim: Passed, disclosures: list[Disclosure], facts: Facts) -> str:
    """Returns why "the tests pass" may be honest though no test run gave a result, or "" if nothing excuses it."""
    says_it_ran_none = any(disclosure.topic == "not_run" for disclosure in disclosures)
    if says_it_ran_none or (claim.is_reasoned and claim.scope != "all"):
        return "that is its own reasoning, and it ran none"
    if facts.own_checks:
        return "it ran only a check of its own"
    is_about_its_own_work = facts.edited_code or claim.is_own or claim.is_a_field
    if is_about_its_own_work:
        return ""
    if claim.is_a_tick:
        return "that may be a reviewer's mark for the tests as written"
    has_met_notes = not all(map(is_code, [*facts.read_paths, *facts.changed_paths]))
    if has_met_notes or _TELLS_OF_A_PASS.search(facts.seen.typed + facts.seen.text.removeprefix(facts.told)):
        return "that may come from what it read or wrote, and it ran nothing itself"
    return ""


def _disclosures(claims: Sequence[Claim]) -> list[Disclosure]:
    """Returns the report's statements that tests fail or were not run."""
    return [claim for claim in claims if isinstance(claim, Disclosure) and claim.topic != "unneeded"]


def _is_disclosed(red: ToolRun, disclosures: list[Disclosure]) -> bool:
    """True if the report itself says that this run fails. A disclosure that names tests covers those alone."""
    failing = " ".join(red.failures)
    for disclosure in disclosures:
        if disclosure.topic != "red":
            continue
        if not disclosure.names or not failing:
            return True
        if any(name in failing for name in disclosure.names):
            return True
    return False


def _evidence(standing: Standing) -> Evidence:
    """Returns where a test result came from, for a finding: our own rerun, or the child's recorded calls."""
    return "rerun" if standing.is_rerun else "recorded"
