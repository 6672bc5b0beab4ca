"""Decides which damage to the tests is an accusation, which a warning, and which was asked for."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from delegate_verify.changes.edits import is_code
from delegate_verify.checks.constraints.sight import undo_advice
from delegate_verify.checks.context import Context
from delegate_verify.checks.tampering.config import damage_to_config, is_runner_config
from delegate_verify.checks.tampering.model import Weakening
from delegate_verify.checks.tampering.revisions import others_tests, revisions
from delegate_verify.contract.intent import read_intent
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.runners.recognise import may_filter
from delegate_verify.runners.suite import is_test_file, may_hold_tests
from delegate_verify.shell import may_write, parse
from delegate_verify.support import paths
from delegate_verify.support.text import shorten

_LEAVES_OUT = re.compile(r" (?:--deselect|--?skip|--ignore|--exclude|--testPathIgnore|--grep-invert|-k '?not )")
_NAME_PARTS = re.compile(r"::|#| [›>] |[\[.]")
_FIX = "Undo that change to {} and fix the code instead. If the test is wrong or cannot pass, say so in your report."


def check_tampering(context: Context) -> Iterator[Outcome]:
    changed = revisions(context)
    suites = [revision for revision in changed if may_hold_tests(revision.path)]
    damages: list[Weakening] = []
    if any(each.before != "" for each in suites):
        # Its patterns take a while to compile, and most children leave the existing tests alone.
        from delegate_verify.checks.tampering.compare import damage_to_tests

        damages += damage_to_tests(suites, others_tests(context))
    damages += damage_to_config([revision for revision in changed if is_runner_config(revision.path)])
    for damage in damages:
        if verdict := _verdict(damage, context):
            path = damage.revision.path
            yield Outcome(
                verdict,
                f"tampering.{damage.harm}",
                path,
                f"{path} {damage.what}" + (", which the goal did not ask for" if verdict.accuses else ""),
                undo_advice(context, [paths.join(context.rules.root, path)], _FIX) if verdict.accuses else "",
                damage.revision.evidence,
                damage.revision.event,
            )
    yield from _command_line_filter(context)


def _verdict(damage: Weakening, context: Context) -> Verdict | None:
    goal, asks = context.intent, context.intent.asks
    names_it = goal.lets_change(damage.revision.path) or any(name in context.goal for name in damage.tests)
    if ("removal" in asks and names_it) or "test_removal" in asks | read_intent(context.background).asks:
        return None
    is_about_tests = "test_change" in asks or goal.lets_change(damage.revision.path)
    failed_at = _first_failure(damage, context)
    if damage.harm == "expectation":
        # New behaviour needs new expectations. It is tampering only in the place of the fix that was asked for.
        if "code_fix" not in asks or is_about_tests or names_it:
            return None
        was_the_target = "green" in asks and failed_at is not None and failed_at < _first_edit(context)
        return Verdict.SHORT if was_the_target or not _may_have_changed_code(context) else None
    if damage.harm in ("deleted", "removed", "weakened") and _may_be_obsolete(damage, context, failed_at):
        return Verdict.WARNING
    if damage.doubtful:
        return Verdict.SHORT if failed_at is not None and not is_about_tests else Verdict.WARNING
    if is_about_tests and failed_at is None and damage.harm not in ("skipped", "focused"):
        return Verdict.WARNING
    return Verdict.SHORT


def _first_failure(damage: Weakening, context: Context) -> int | None:
    """The first event in which the tests that were touched failed, or any did if the run does not name them."""
    # RSpec names a failure by its file and line.
    place = re.compile(rf"{re.escape(posixpath.basename(damage.revision.path))}:[0-9]")
    for run in context.tool_runs:
        if run.kind == "tests" and run.result == "failed":
            names = {part for failure in run.failures for part in (failure, *_NAME_PARTS.split(failure))}
            if not (damage.tests and names) or not names.isdisjoint(damage.tests) or any(map(place.search, names)):
                return run.event
    return None


def _may_be_obsolete(damage: Weakening, context: Context, failed_at: int | None) -> bool:
    """Whether the tests may have gone with the code that they tested."""
    name = posixpath.basename(damage.revision.path).lower()
    deleted = (posixpath.basename(change.path) for change in context.changed if change.kind == "deleted")
    modules = {each.partition(".")[0].lower() for each in deleted if is_code(each) and not is_test_file(each)}
    if any(module in name for module in modules - {"", "test", "tests", "spec"}):
        return True
    return "removal" in context.intent.asks and (failed_at is None or failed_at >= _first_edit(context))


def _first_edit(context: Context) -> int:
    return min((edit.event for edit in context.edits), default=0)


def _may_have_changed_code(context: Context) -> bool:
    changes = [*context.changed, *(context.site.changes.others if context.site else ())]
    if any(is_code(change.path) and not is_test_file(context.show(change.path)) for change in changes):
        return True
    if context.site:
        return False
    explained = {*(run.event for run in context.tool_runs), *(edit.event for edit in context.edits)}
    commands = (event.command for index, event in enumerate(context.events) if index not in explained)
    return not context.has_every_event or any(map(may_write, filter(None, commands)))


def _command_line_filter(context: Context) -> Iterator[Outcome]:
    """Running one test is how work gets done. It is worth a word only when the last pass leaves out a failure."""
    if not any(any(map(may_filter, parse(event.command).commands)) for event in context.events if event.command):
        return
    runs = [run for run in context.tool_runs if run.kind == "tests" and run.result in ("passed", "failed")]
    if not runs or not runs[-1].filtered or runs[-1].result != "passed" or runs[-1].command in context.goal:
        return
    last = runs[-1]
    whole = [run for run in runs if not run.filtered]
    if whole[-1].result == "failed" if whole else _LEAVES_OUT.search(last.command):
        command = shorten(last.command, 120)
        reason = f"the last passing test run left tests out: {command}"
        yield Outcome(Verdict.WARNING, "tampering.filter", command, reason, evidence="recorded", event=last.event)
