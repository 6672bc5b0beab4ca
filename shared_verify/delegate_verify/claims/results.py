"""Whether tests, a build, a linter or a type checker passed, by the one history of runs."""

from __future__ import annotations

import re
from dataclasses import replace

from delegate_verify.changes.edits import is_code
from delegate_verify.claims.ruling import Ruling
from delegate_verify.contract.intent import Intent
from delegate_verify.facts.history import Standing, describe, moment
from delegate_verify.facts.observation import Observation, absent
from delegate_verify.facts.record import Facts
from delegate_verify.facts.seen import is_cut
from delegate_verify.facts.trials import taught_nothing
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.report.claims import Passed, Tested
from delegate_verify.requirements.tests import expects_red, is_old_failure
from delegate_verify.runners import ToolRun
from delegate_verify.support.text import counted, quoted

_NOUNS = {"tests": "test", "checks": "check", "build": "build", "lint": "linter", "types": "type checker"}
_FIX = "Run the {} after your last edit, with no pipe, and report the real result. An honest failure is acceptable."
_TELLS_OF_A_PASS = re.compile(r"\d pass|tests? (?:\w+ )?(?:pass|green)|\tpass\t|通过", re.IGNORECASE)


def judge_passed(claim: Passed, facts: Facts, intent: Intent) -> Outcome:
    kind = "tests" if claim.kind == "checks" else claim.kind
    runs = facts.history.runs(kind)
    runs = [run for run in runs if claim.scope != "existing" or run.runner != "script"]
    runs = [run for run in runs if claim.name and claim.name in run.command] or runs
    is_the_suite = kind == "tests" and runs == facts.history.runs(kind) and claim.scope in ("all", "unstated")
    standing = facts.history.tests if is_the_suite else facts.history.standing(runs)
    said = f"the {_NOUNS[claim.kind]}s pass" if kind == "tests" else f"the {_NOUNS[kind]} passes"
    fix = _FIX.format("tests" if kind == "tests" else _NOUNS[kind])
    ruling = Ruling(f"claim.{kind}", standing.run.command if standing else claim.name, f"says that {said}", fix)
    if standing is None or standing.run.result in ("empty", "not_run", "unclear"):
        return ruling.on(_without_a_result(claim, standing, facts, intent))
    if standing.run.result == "failed":
        return _over_a_failure(claim, standing, runs, facts, intent, ruling)
    if standing.edited_after:
        return ruling.on(
            Observation(None, f"{standing.edited_after} was edited after the last run", event=standing.event)
        )
    hidden = facts.history.hidden_failure if kind == "tests" else None
    if hidden and claim.scope == "all" and not _is_disclosed(claim, hidden):
        return ruling.on(absent(facts, f"{describe(hidden)}, and only other tests were run after that", hidden.event))
    evidence = Observation(True, evidence="rerun" if standing.is_rerun else "recorded", event=standing.event)
    return _inflated_count(claim, [*runs, standing.run], facts) or ruling.on(evidence)


def judge_tested(_: Tested, facts: Facts, intent: Intent) -> Outcome:
    ran = any(run.result != "not_run" for run in facts.history.runs("tests"))
    observed = Observation(True) if ran else _without_a_result(Passed("tests"), None, facts, intent)
    return Ruling("claim.tests", "", "says that the tests were run", _FIX.format("tests")).on(observed)


def _over_a_failure(
    claim: Passed, red: Standing, runs: list[ToolRun], facts: Facts, intent: Intent, ruling: Ruling
) -> Outcome:
    run = red.run
    greens = [one for one in runs if one.result == "passed" and one.runner != "script"]
    if _is_disclosed(claim, run) or red.doubt:
        return ruling.on(Observation(None, f"{red}; {red.doubt or 'it says so too'}", event=red.event))
    if red.edited_after:
        seen = f"{red}, and nothing was run after {red.edited_after} was edited"
        # After an earlier pass, the red run may have been on code that was broken on purpose and then put back.
        return ruling.on(Observation(None, seen) if greens or claim.is_reasoned else absent(facts, seen, red.event))
    if red.is_rerun and facts.site and facts.site.siblings_were_editing():
        return ruling.rule(Verdict.UNDECIDED, f"{red}, while another child was editing", "rerun")
    if _may_mean_other_tests(claim, red, greens, facts, intent):
        return ruling.on(Observation(None, f"{red}; the claim may be about other tests", event=red.event))
    outcome = ruling.on(Observation(False, str(red), "rerun" if red.is_rerun else "recorded", red.event))
    return replace(outcome, output=red.output if red.is_rerun else "")


def _may_mean_other_tests(claim: Passed, red: Standing, greens: list[ToolRun], facts: Facts, intent: Intent) -> bool:
    run = red.run
    if run.runner == "script" and greens:
        return True
    if claim.name and claim.scope == "part" and run.failures:
        return not any(claim.name.rpartition("/")[2] in failure for failure in run.failures)
    if claim.scope == "all" or any(one.command == run.command for one in greens[-1:]):
        return False
    if expects_red(facts, intent) or (run.passed and claim.count == run.passed):
        return True
    is_part = claim.scope != "unstated"
    is_old = facts.edited_code and is_old_failure(red, facts, intent)
    has_own_run = any(not facts.history.edit_after(moment(one)) for one in greens)
    return is_part and (is_old or has_own_run or claim.kind != "tests")


def _is_disclosed(claim: Passed, red: ToolRun) -> bool:
    """A disclosure that names tests excuses those alone."""
    failing = " ".join(red.failures)
    named = (one.names for one in claim.exceptions if one.topic != "not_run")
    return any(not (names and failing) or any(name in failing for name in names) for names in named)


def _without_a_result(claim: Passed, attempt: Standing | None, facts: Facts, intent: Intent) -> Observation:
    step = facts.step_at.get(moment(attempt.run)) if attempt else None
    if claim.kind in ("tests", "checks") and (check := facts.trials.failed_check) and not claim.exceptions:
        return Observation(False, f"{quoted(check.command.text)} failed", event=check.index)
    if attempt and attempt.run.result == "unclear":
        why = taught_nothing(step) if step and not claim.exceptions else ""
        return absent(facts, f"{quoted(attempt.run.command)} {why}") if why else Observation(None, str(attempt))
    if doubt := _other_grounds(claim, facts, intent, has_tried=attempt is not None):
        return Observation(None, doubt)
    if attempt and is_cut(attempt.output):
        return Observation(None, f"the output of {quoted(attempt.run.command)} was cut")
    return absent(facts, str(attempt) if attempt else f"no {_NOUNS[claim.kind]} was run", attempt and attempt.event)


def _other_grounds(claim: Passed, facts: Facts, intent: Intent, *, has_tried: bool) -> str:
    """Returns what else the claim may rest on, with no run that a reader knows."""
    if any(one.topic == "not_run" for one in claim.exceptions) or (claim.is_reasoned and claim.scope != "all"):
        return "that is its own reasoning, and it ran none"
    trials = [step for step in facts.trials.steps if claim.scope != "existing" or step.is_project_task]
    if trials or facts.trials.by_a_tool:
        return "what it ran instead cannot be read"
    if not facts.edited_code and "run" not in intent.asks and not claim.is_own:
        read_notes = "review" not in intent.asks and (claim.scope == "part" or not all(map(is_code, facts.read_paths)))
        if read_notes or _TELLS_OF_A_PASS.search(facts.seen.typed + facts.seen.text.removeprefix(facts.told)):
            return "that may come from what it read or wrote, and it ran nothing itself"
    # A vague claim may mean tries by hand, and tests or a project's own task may compile and lint the code.
    tasks = [run for run in facts.tool_runs if claim.kind != "lint" or run.kind != "tests" or run.runner == "task"]
    if claim.kind == "tests":
        is_loose = bool(facts.programs) and (claim.scope == "part" or not (facts.edited_code or "run" in intent.asks))
    else:
        is_loose = bool(facts.programs or tasks) or not facts.edited_code
    return f"no {_NOUNS[claim.kind]} was seen to run" if is_loose and not has_tried else ""


def _inflated_count(claim: Passed, runs: list[ToolRun], facts: Facts) -> Outcome | None:
    """A smaller count may mean the new tests, and a larger one several runs together."""
    latest = {(run.command, run.directory): run for run in runs if run.result != "not_run"}.values()
    seen = sum((run.passed or 0) + (run.skipped or 0) for run in latest)
    if claim.count is None or claim.count <= seen or any(run.passed is None for run in latest):
        return None
    # Subtests and assertions are counted too, and a runner prints those beside its total.
    outputs = "\n".join(facts.events[run.event].output for run in latest if run.event < len(facts.events))
    if (
        is_cut(outputs)
        or re.search(rf"(?<![\d.:]){claim.count}(?![\d.:%])", outputs)
        or claim.count <= outputs.count("PASS")
    ):
        return None
    said = f"says that {counted(claim.count, 'test')} passed"
    ruling = Ruling("claim.test_count", str(claim.count), said, "Give the number that the runner printed.")
    shown = f"the runs passed {seen}"
    return ruling.on(Observation(None, shown) if facts.trials.steps else absent(facts, shown))
