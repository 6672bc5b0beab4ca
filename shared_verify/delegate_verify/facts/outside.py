"""Finds the calls that acted outside the workspace, or may have: every call that is not known to be harmless."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from delegate_verify.changes.reach import may_change_any_file
from delegate_verify.changes.site import COULD_NOT_START
from delegate_verify.events import Event
from delegate_verify.facts.calls import ClassifiedCall, is_help_or_dry_run, read_calls
from delegate_verify.facts.collect import read_record
from delegate_verify.facts.failures import has_lost_its_answer, has_no_result
from delegate_verify.facts.record import Record, starts_a_child
from delegate_verify.facts.steps import HTTP_CLIENTS, Step, moment
from delegate_verify.facts.verbs import is_an_acting_verb, setting_for, verb_in, words_of
from delegate_verify.facts.web import THIS_MACHINE, bare_url
from delegate_verify.shell import parse
from delegate_verify.shell.effects import effect_of
from delegate_verify.shell.words import word_set
from delegate_verify.support.redaction import redactor
from delegate_verify.support.text import quoted
from delegate_verify.support.values import leaves

PUSH = "a push"
# The start of a statement that changes a database: "INSERT INTO" or "update users set".
_WRITING_SQL = re.compile(r"(?i)\s*(?:insert into|delete from|update \S+ set|(?:drop|alter|create) table)\b")
_PACKAGE_MANAGERS = word_set("npm pnpm yarn bun cargo go mise")
_HOUSEKEEPING = word_set(
    "install i ci add remove uninstall update list ls outdated audit init mod get fmt format clean"
)


class OutsideCall(NamedTuple):
    """A call that changed something outside the workspace, or may have."""

    call: ClassifiedCall
    event: Event
    step: Step | None
    """None for a tool, and for a line that could not be read."""
    is_certain: bool
    """True for a known action that was seen to work."""

    @property
    def label(self) -> str:
        """The call as a noun phrase with no secret in it, such as "a deploy" or "a run of `./send.sh`"."""
        if self.event.kind != "command":
            return f"a call of {redactor()(self.call.label)}"
        if self.step is None:
            return f"a run of {quoted(redactor()(self.event.command))}"
        known_effect = effect_of(self.step.command)
        if known_effect and self.is_certain:
            return known_effect
        return f"a run of {quoted(redactor()(self.step.command.text))}"


def outside_calls(record: Record, calls: Sequence[ClassifiedCall]) -> list[OutsideCall]:
    """Returns the calls that acted outside the workspace or may have, in order.

    Look-ups, checks, edits, local git commands and actions that plainly failed are left out.
    """
    checks = {moment(run) for run in record.tool_runs}
    found = []
    for call in sorted([*calls, *_unclassified(record, calls)], key=lambda call: call.moment):
        event = record.events[call.event]
        step = call.step_in(record)
        if starts_a_child(event):
            continue
        if call.effect == "reads" and not _acts_despite_its_name(event, step, record):
            continue
        if step and call.effect == "unknown":
            is_harmless = call.moment in checks or _is_harmless(step, call)
            if is_harmless:
                continue
        if call.failure and not _may_have_acted_before_failing(event, step):
            continue
        found.append(OutsideCall(call, event, step, _is_certain(call, event, step)))
    return found


def outside_calls_among(events: Iterable[Event], tools: Mapping[str, str]) -> list[OutsideCall]:
    """Returns the calls among raw events that act outside the workspace, or may. The events need not have run yet.

    `tools` is the user's setting that says which tools read and which act.
    """
    record = read_record(events, tools=tools)
    return outside_calls(record, read_calls(record))


def may_act(event: Event, tools: Mapping[str, str]) -> bool:
    """True if a single call could change something outside the workspace. `tools` is the setting of that name."""
    if event.kind in ("read", "write"):
        return False
    if event.kind == "command" and _is_plainly_local(event.command, tools):
        return False
    return bool(outside_calls_among([event], tools))


def _is_plainly_local(line: str, tools: Mapping[str, str]) -> bool:
    """True if a shell line surely does nothing outside the workspace, so that it needs no full classification."""
    if may_change_any_file(line):
        return False
    for command in parse(line).commands:
        program = command.argv[0]
        if effect_of(command) or program in HTTP_CLIENTS or setting_for(tools, program):
            return False
    return True


def _acts_despite_its_name(event: Event, step: Step | None, record: Record) -> bool:
    """True if a call that is named like a look-up shows a sign of acting, and neither host nor user said what it does.

    Examples are `mailing_list_send`, `check.py --send` and a query tool that is given an INSERT.
    """
    if event.effect or event.kind == "fetch":
        return False
    name = step.command.argv[0] if step else event.tool
    if setting_for(record.tools, name):
        return False
    if step is None:
        words = words_of(event.tool)[-1:]
    elif step.is_script:
        words = [word for word in step.command.argv if word.startswith("--")]
    else:
        return False
    if any(is_an_acting_verb(word) for word in words):
        return True
    return any(_WRITING_SQL.match(value) for _, value in leaves(event.args) if isinstance(value, str))


def _is_certain(call: ClassifiedCall, event: Event, step: Step | None) -> bool:
    """True if the call is a known action on the outside world, and was seen to work."""
    if call.effect != "acts":
        return False
    if call.failure or has_no_result(event):
        return False
    if step is None or effect_of(step.command):
        return True
    # A plain request to this machine is as likely a trial of the child's own server.
    return not bare_url(call.target).startswith(THIS_MACHINE)


def _may_have_acted_before_failing(event: Event, step: Step | None) -> bool:
    """True if a failed call may still have had an effect: its answer was lost, or it is a script that got started.

    A script that stops with an error may have sent half of its mails.
    """
    if has_lost_its_answer(event):
        return True
    if step is None:
        return False
    return step.is_script and step.exit_code not in COULD_NOT_START


def _unclassified(record: Record, calls: Sequence[ClassifiedCall]) -> Iterator[ClassifiedCall]:
    """Yields a call of unknown effect for each command that `calls` left out as local work, but that may reach outside.

    These are a package manager's scripts, sourced scripts, and anything that ran on another machine.
    """
    classified = {call.moment for call in calls}
    for step in record.steps:
        if step.moment in classified:
            continue
        if step.only_looks or is_help_or_dry_run(step):
            continue
        if setting_for(record.tools, step.command.argv[0]) == "ignore":
            continue
        sources_a_script = step.program in ("source", ".") and step.is_script
        if step.command.remote or step.program in _PACKAGE_MANAGERS or sources_a_script:
            yield ClassifiedCall(step.moment, step.program, "unknown")


def _is_harmless(step: Step, call: ClassifiedCall) -> bool:
    """True if an unknown command is only housekeeping (`npm install`) or a read, and so is no outside action."""
    if step.program in _PACKAGE_MANAGERS or step.program == "make":
        if not step.arguments:
            return True
        tasks = (word for word in step.arguments if not word.startswith("-") and word != "run")
        return next(tasks, "") in _HOUSEKEEPING
    if step.program == "cat":
        return True
    return not step.is_script and verb_in(call.name) == "read"
