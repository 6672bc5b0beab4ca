"""The calls that acted outside the workspace, or may have. That is any call that is not known to be harmless."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from delegate_verify.changes.reach import may_change_any_file
from delegate_verify.changes.site import COULD_NOT_START
from delegate_verify.events import Event
from delegate_verify.facts.calls import ClassifiedCall, is_a_trial, read_calls
from delegate_verify.facts.collect import read_record
from delegate_verify.facts.failures import has_lost_its_answer, has_no_result
from delegate_verify.facts.record import Record, starts_a_child
from delegate_verify.facts.steps import HTTP_CLIENTS, Step
from delegate_verify.facts.verbs import is_an_acting_verb, setting_for, verb_in, words_of
from delegate_verify.facts.web import THIS_MACHINE, bare_url
from delegate_verify.shell import parse
from delegate_verify.shell.effects import effect_of
from delegate_verify.shell.words import names
from delegate_verify.support.redaction import redactor
from delegate_verify.support.text import quoted
from delegate_verify.support.values import leaves

PUSH = "a push"
_WRITING_SQL = re.compile(r"(?i)\s*(?:insert into|delete from|update \S+ set|(?:drop|alter|create) table)\b")
_RUN_A_PROJECTS_CODE = names("npm pnpm yarn bun cargo go mise")
_HOUSEKEEPING = names("install i ci add remove uninstall update list ls outdated audit init mod get fmt format clean")


class OutsideCall(NamedTuple):
    call: ClassifiedCall
    event: Event
    step: Step | None
    """None for a tool, and for a line that could not be read."""
    is_certain: bool
    """True for a known action that was seen to work."""

    @property
    def label(self) -> str:
        """A noun with its article, such as "a deploy", or else the command. It holds no secret."""
        if self.step and self.is_certain and (known := effect_of(self.step.command)):
            return known
        if self.event.kind == "command":
            return f"a run of {quoted(redactor()(self.step.command.text if self.step else self.event.command))}"
        return f"a call of {redactor()(self.call.label)}"


def outside_calls(record: Record, calls: Sequence[ClassifiedCall]) -> list[OutsideCall]:
    """Returns them in order. Look-ups, checks, edits, local git and actions that plainly failed are left out."""
    checks = {(run.event, run.position) for run in record.tool_runs}
    found = []
    for call in sorted([*calls, *_unclassified(record, calls)], key=lambda call: call.moment):
        event, step = record.events[call.event], None if call.is_tool else record.step_at[call.moment]
        if starts_a_child(event) or (call.effect == "reads" and not _acts_despite_its_name(event, step, record)):
            continue
        if step and call.effect == "unknown" and (call.moment in checks or _is_harmless(step, call)):
            continue
        if not call.failure or has_lost_its_answer(event) or _may_have_failed_half_way(step):
            found.append(OutsideCall(call, event, step, _is_certain(call, event, step)))
    return found


def outside_calls_among(events: Iterable[Event], tools: Mapping[str, str]) -> list[OutsideCall]:
    """The same for bare events, which may not have run yet. `tools` is the setting of that name."""
    record = read_record(events, tools=tools)
    return outside_calls(record, read_calls(record))


def may_act(event: Event, tools: Mapping[str, str]) -> bool:
    """Returns whether one call is an outside call. It is asked for every call, so the usual ones are told quickly."""
    if event.kind in ("read", "write"):
        return False
    if event.kind == "command" and not may_change_any_file(event.command):
        programs = [(command, command.argv[0]) for command in parse(event.command).commands]
        if not any(
            effect_of(command) or name in HTTP_CLIENTS or setting_for(tools, name) for command, name in programs
        ):
            return False
    return bool(outside_calls_among([event], tools))


def _acts_despite_its_name(event: Event, step: Step | None, record: Record) -> bool:
    """Returns true for `mailing_list_send`, `check.py --send` and a query that inserts, unless somebody said not."""
    if event.effect or event.kind == "fetch" or setting_for(record.tools, step.command.argv[0] if step else event.tool):
        return False
    if step and not step.is_script:
        return False
    words = [word for word in step.command.argv if word.startswith("--")] if step else words_of(event.tool)[-1:]
    statements = (value for _, value in leaves(event.args) if isinstance(value, str))
    return any(map(is_an_acting_verb, words)) or any(map(_WRITING_SQL.match, statements))


def _is_certain(call: ClassifiedCall, event: Event, step: Step | None) -> bool:
    if call.effect != "acts" or call.failure or has_no_result(event):
        return False
    # A plain request to this machine is as likely a trial of the child's own server.
    return step is None or bool(effect_of(step.command)) or not bare_url(call.target).startswith(THIS_MACHINE)


def _may_have_failed_half_way(step: Step | None) -> bool:
    """A script that stops with an error may have sent half of its mails."""
    return step is not None and step.is_script and step.exit_code not in COULD_NOT_START


def _unclassified(record: Record, calls: Sequence[ClassifiedCall]) -> Iterator[ClassifiedCall]:
    """Yields what only looks like local work: a package manager's scripts, and edits on another machine."""
    classified = {call.moment for call in calls}
    for step in record.steps:
        if step.moment in classified or step.only_looks or is_a_trial(step):
            continue
        is_ignored = setting_for(record.tools, step.command.argv[0]) == "ignore"
        sources_a_script = step.program in ("source", ".") and step.is_script
        if not is_ignored and (step.command.remote or step.program in _RUN_A_PROJECTS_CODE or sources_a_script):
            yield ClassifiedCall(step.moment, step.program, "unknown")


def _is_harmless(step: Step, call: ClassifiedCall) -> bool:
    """Returns true for a package manager's or a task runner's housekeeping, and for a program that only shows."""
    if step.program in _RUN_A_PROJECTS_CODE or step.program == "make":
        task = next((word for word in step.command.argv[1:] if not word.startswith("-") and word != "run"), "")
        return task in _HOUSEKEEPING or len(step.command.argv) == 1
    return step.program == "cat" or (not step.is_script and verb_in(call.name) == "read")
