"""The calls that reach beyond the workspace, each as a look-up, an action or unknown."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from delegate_verify.events import Deed, Event
from delegate_verify.facts.failures import command_failure, is_a_negative_answer, is_empty, tool_failure
from delegate_verify.facts.record import Record
from delegate_verify.facts.steps import HTTP_CLIENTS, INTERPRETERS, Moment, Step
from delegate_verify.facts.verbs import Effect, effect_by, setting_for, tool_effect, verb_in, words_of
from delegate_verify.shell import parse
from delegate_verify.shell.effects import effect_of
from delegate_verify.shell.words import names
from delegate_verify.support.filenames import is_path
from delegate_verify.support.text import shorten
from delegate_verify.support.values import leaves

URL = re.compile(r"https?://[^\s'\"<>`\\]+")
ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}")
_SCHEMELESS = re.compile(r"localhost\b|[\w-]{1,60}\.[\w.-]{1,200}(?:[:/]|$)")
_LOOKS_AT_FILES = names(
    "grep glob file files directory dir ls lsp diagnostics code memory session sessions skill skills"
)
_LOCAL_PROGRAMS = names(
    "pip pipx uv poetry conda apt apt-get brew gem npm pnpm yarn bun cargo go mise tar zip unzip gzip kill pkill "
    "source . gofmt black ruff prettier"
)
_SUBCOMMAND = re.compile(r"[a-z]+(?:-[a-z]+)*")
_REHEARSALS = names("--dry-run --dryrun --help --version")
_SENDS_INLINE = re.compile(r"\.(?:post|put)\(|\b(?:POST|PUT)\b|(?:urlopen|Request)\([^()]{1,300}, ?data=|smtplib")
_ASKS_BY_POST = re.compile(r"_?search|query|graphql|completions|token|login")
_TARGET_KEYS = re.compile(r"to|recipients?|channel|(?:\w*_)?id|[a-z]+Id|(?:\w*_)?(?:title|name|path)|summary|url|query")
_DEEDS: dict[str, Deed | None] = {"a message": "send", "a migration": "update", "a change on the code host": None}


class ClassifiedCall(NamedTuple):
    moment: Moment
    name: str
    """The tool, or the program with its subcommand."""
    effect: Effect
    deed: Deed | None = None
    target: str = ""
    """The recipient, id, file or URL that it is about."""
    failure: str = ""
    is_empty: bool = False
    is_tool: bool = False

    @property
    def event(self) -> int:
        return self.moment[0]

    @property
    def label(self) -> str:
        return f"{self.name} {'to' if self.deed == 'send' else 'on'} {self.target}" if self.target else self.name


def read_calls(record: Record) -> list[ClassifiedCall]:
    """Returns the calls in order. Reading, editing and testing in the workspace, and note-taking, are left out."""
    tools = (_tool_call(index, event, record.tools) for index, event in record.ran if event.kind in ("fetch", "other"))
    checks = {
        (run.event, run.position) for run in record.tool_runs if run.result != "unclear" or run.runner != "script"
    }
    commands = (_command_call(step, record) for step in record.steps if step.moment not in checks)
    return sorted(filter(None, (*tools, *commands, *_unreadable_lines(record))), key=lambda call: call.moment)


def urls_in(step: Step) -> list[str]:
    urls = [url.rstrip(").,;") for url in URL.findall(step.source)]
    if step.program in HTTP_CLIENTS and not urls:
        return [f"http://{word}" for word in step.command.argv[1:] if _SCHEMELESS.match(word) and not is_path(word)]
    return urls


def is_a_trial(step: Step) -> bool:
    """Returns whether the command only asks for help, a version or a dry run."""
    # With a value after it, `-h` names a host.
    return not _REHEARSALS.isdisjoint(step.command.argv) or step.command.argv[-1] == "-h"


def _tool_call(index: int, event: Event, tools: Mapping[str, str]) -> ClassifiedCall | None:
    effect, deed = tool_effect(event, tools)
    if effect is None or (effect == "reads" and not event.url and _LOOKS_AT_FILES.intersection(words_of(event.tool))):
        return None
    named = (str(value) for key, value in leaves(event.args) if _TARGET_KEYS.fullmatch(key) and value)
    target = shorten(event.url or next(named, ""), 120)
    found_nothing = effect == "reads" and is_empty(event.output)
    return ClassifiedCall(
        (index, 0), event.tool or event.kind, effect, deed, target, tool_failure(event), found_nothing, True
    )


def _command_call(step: Step, record: Record) -> ClassifiedCall | None:
    command, is_client = step.command, step.program in HTTP_CLIENTS
    words = [word for word in command.argv[1:4] if _SUBCOMMAND.fullmatch(word)][:2]
    program = (
        command.argv[1] if step.program in INTERPRETERS and is_path("".join(command.argv[1:2])) else command.program
    )
    written = setting_for(record.tools, command.argv[0])
    if written == "ignore" or not (sorted_as := _sort_command(step, " ".join([*words, program]), written, record)):
        return None
    uploads = [name for word in command.argv[1:] if is_path(name := word.rpartition("@")[2]) and name != program]
    sent_files = uploads if sorted_as[1] == "publish" else []
    target = next(iter([*sent_files, *ADDRESS.findall(command.text), *urls_in(step)]), "")
    name = step.program if is_client else " ".join([program, *words])
    # One line of output cannot be pinned on one request among several.
    failure = command_failure(step) if step.exit_code or step.event.command.count("://") <= 1 or not is_client else ""
    if sorted_as[0] == "reads" and not is_client and is_a_negative_answer(step):
        failure = ""
    return ClassifiedCall(
        step.moment, name, *sorted_as, target, failure, sorted_as[0] == "reads" and is_empty(step.event.output)
    )


def _sort_command(step: Step, name: str, written: str, record: Record) -> tuple[Effect, Deed | None] | None:
    verb = verb_in(name.replace(step.command.program, step.command.argv[0]))
    if written:
        return effect_by(written, verb)
    if step.program in HTTP_CLIENTS:
        sends = step.sends_data and not _asks_by_post(step)
        has_file = any(word in ("-T", "--upload-file") or "@" in word[:20] for word in step.command.argv)
        return ("acts", "publish" if has_file else None) if sends else ("reads", None)
    if step.git:
        return ("acts", "publish") if step.git == "push" else None
    if effect := effect_of(step.command):
        return "acts", _DEEDS.get(effect, "publish") or (verb if verb != "read" else None)
    if step.is_plain_edit or step.program in _LOCAL_PROGRAMS or is_a_trial(step):
        return None
    if "://" in step.source and _SENDS_INLINE.search(step.source):
        return "acts", None
    # Where code was edited, `app delete 3` is as likely a trial of that code.
    return effect_by("", None if record.edited_a_program else verb)


def _asks_by_post(step: Step) -> bool:
    """Returns whether the last part of the address names a query, and the body is no GraphQL mutation."""
    endpoints = (url.partition("?")[0].rstrip("/").rpartition("/")[2] for url in urls_in(step))
    return any(map(_ASKS_BY_POST.fullmatch, endpoints)) and "mutation" not in step.source


def _unreadable_lines(record: Record) -> Iterator[ClassifiedCall]:
    for index, event in record.ran:
        if event.kind == "command" and not event.exit_code and not parse(event.command).understood:
            yield ClassifiedCall((index, 0), shorten(event.command, 40), "unknown", is_tool=True)
