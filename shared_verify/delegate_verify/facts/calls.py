"""Classifies each call that reaches beyond the workspace as a look-up, an action or unknown."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from delegate_verify.events import Deed, Event
from delegate_verify.facts.failures import command_failure, is_a_negative_answer, is_empty, tool_failure
from delegate_verify.facts.record import Record
from delegate_verify.facts.steps import INTERPRETERS, Moment, Step, moment
from delegate_verify.facts.verbs import (
    Classification,
    Effect,
    Verb,
    classify,
    setting_for,
    tool_effect,
    verb_in,
    words_of,
)
from delegate_verify.shell import parse
from delegate_verify.shell.effects import effect_of
from delegate_verify.shell.words import word_set
from delegate_verify.support.filenames import is_path
from delegate_verify.support.text import shorten
from delegate_verify.support.values import leaves

URL = re.compile(r"https?://[^\s'\"<>`\\]+")
# A mail address: "ann.lee+news@mail.example.com".
ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}")
# The start of a URL with no scheme: "localhost:8000" or "example.com/status".
_SCHEMELESS_URL = re.compile(r"localhost\b|[\w-]{1,60}\.[\w.-]{1,200}(?:[:/]|$)")
_LOCAL_TOOL_WORDS = word_set(
    "grep glob file files directory dir ls lsp diagnostics code memory session sessions skill skills"
)
_LOCAL_PROGRAMS = word_set(
    "pip pipx uv poetry conda apt apt-get brew gem npm pnpm yarn bun cargo go mise tar zip unzip gzip kill pkill "
    "source . gofmt black ruff prettier"
)
_SUBCOMMAND = re.compile(r"[a-z]+(?:-[a-z]+)*")
_TRIAL_OPTIONS = word_set("--dry-run --dryrun --help --version")
# Inline code that sends something: "requests.post(", "urlopen(url, data=" or "import smtplib".
_SENDING_CODE = re.compile(r"\.(?:post|put)\(|\b(?:POST|PUT)\b|(?:urlopen|Request)\([^()]{1,300}, ?data=|smtplib")
_QUERY_ENDPOINT = re.compile(r"_?search|query|graphql|completions|token|login")
# The name of an argument that says what a call is about: "to", "event_id", "fileId" or "page_title".
_TARGET_KEY = re.compile(r"to|recipients?|channel|(?:\w*_)?id|[a-z]+Id|(?:\w*_)?(?:title|name|path)|summary|url|query")


class ClassifiedCall(NamedTuple):
    """A tool call, or one command of a shell line, with what it does and how it ended."""

    moment: Moment
    name: str
    """The tool, or the program with its subcommand."""
    effect: Effect
    deed: Deed | None = None
    target: str = ""
    """The recipient, id, file or URL that the call is about."""
    failure: str = ""
    """How the call failed, such as "HTTP 403". Empty if it was not seen to fail."""
    is_empty: bool = False
    """True for a look-up that found nothing."""
    is_tool: bool = False
    """True if no parsed command stands behind the call: it is a tool call, or a shell line that could not be read."""

    @property
    def event(self) -> int:
        """The index of the call's event in the record."""
        index, _ = self.moment
        return index

    @property
    def label(self) -> str:
        """The call in a few words, such as "send_mail to ann@example.com"."""
        if not self.target:
            return self.name
        preposition = "to" if self.deed == "send" else "on"
        return f"{self.name} {preposition} {self.target}"

    @property
    def may_have_acted(self) -> bool:
        """True unless the call is a look-up or was seen to fail."""
        return self.effect != "reads" and not self.failure

    def step_in(self, record: Record) -> Step | None:
        """Returns the parsed shell command behind this call, or None if there is none."""
        return None if self.is_tool else record.step_at[self.moment]


def read_calls(record: Record) -> list[ClassifiedCall]:
    """Returns the calls that reach beyond the workspace, classified and in order.

    Reading, editing and testing in the workspace are left out, and so is note-taking.
    """
    # A script whose output shows no test result may be anything, so it is classified like any other command.
    checks = {moment(run) for run in record.tool_runs if run.result != "unclear" or run.runner != "script"}
    tools = [_tool_call(index, event, record.tools) for index, event in record.ran if event.kind in ("fetch", "other")]
    commands = [_command_call(step, record) for step in record.steps if step.moment not in checks]
    calls = [call for call in (*tools, *commands, *_unreadable_lines(record)) if call]
    return sorted(calls, key=lambda call: call.moment)


def urls_in(step: Step) -> list[str]:
    """Returns the URLs that a command names. An HTTP client may be given one without its scheme."""
    urls = [url.rstrip(").,;") for url in URL.findall(step.source)]
    if urls or not step.is_http_client:
        return urls
    return [f"http://{word}" for word in step.arguments if _SCHEMELESS_URL.match(word) and not is_path(word)]


def is_help_or_dry_run(step: Step) -> bool:
    """True if the command only asks for help, a version or a dry run, and so is no outside action."""
    # With a value after it, `-h` names a host.
    return not _TRIAL_OPTIONS.isdisjoint(step.command.argv) or step.command.argv[-1] == "-h"


def _tool_call(index: int, event: Event, tools: Mapping[str, str]) -> ClassifiedCall | None:
    """Classifies a call of a tool other than the shell. Returns None if it is ignored or only reads local data."""
    effect, deed = tool_effect(event, tools)
    if effect is None:
        return None
    is_local = not event.url and not _LOCAL_TOOL_WORDS.isdisjoint(words_of(event.tool))
    if effect == "reads" and is_local:
        return None
    return ClassifiedCall(
        moment=(index, 0),
        name=event.tool or event.kind,
        effect=effect,
        deed=deed,
        target=shorten(_tool_target(event), 120),
        failure=tool_failure(event),
        is_empty=effect == "reads" and is_empty(event.output),
        is_tool=True,
    )


def _tool_target(event: Event) -> str:
    """Returns what a tool call is about: its URL, or else its first argument that holds a recipient, id or name."""
    if event.url:
        return event.url
    for key, value in leaves(event.args):
        if value and _TARGET_KEY.fullmatch(key):
            return str(value)
    return ""


def _command_call(step: Step, record: Record) -> ClassifiedCall | None:
    """Classifies one shell command. Returns None if it is ignored or only does local work."""
    program = _program_or_script(step)
    subcommands = [word for word in step.arguments[:3] if _SUBCOMMAND.fullmatch(word)][:2]
    # The subcommands go first, since the first verb wins and theirs says more than the program's.
    words = " ".join([*subcommands, program]).replace(step.command.program, step.command.argv[0])
    classification = _classify_command(step, verb_in(words), record)
    if classification is None:
        return None
    effect, deed = classification
    return ClassifiedCall(
        moment=step.moment,
        name=step.program if step.is_http_client else " ".join([program, *subcommands]),
        effect=effect,
        deed=deed,
        target=_command_target(step, program, deed),
        failure=_failure_of(step, effect),
        is_empty=effect == "reads" and is_empty(step.event.output),
    )


def _program_or_script(step: Step) -> str:
    """Returns the script that an interpreter runs ("send.py" for `python send.py`), or else the program itself."""
    first_argument = step.arguments[0] if step.arguments else ""
    if step.program in INTERPRETERS and is_path(first_argument):
        return first_argument
    return step.command.program


def _command_target(step: Step, program: str, deed: Deed | None) -> str:
    """Returns what a command is about: the file that it publishes, or else its first mail address or URL."""
    if deed == "publish":
        for word in step.arguments:
            name = word.rpartition("@")[2]  # curl names an upload as `file=@report.pdf`.
            if is_path(name) and name != program:
                return name
    targets = [*ADDRESS.findall(step.command.text), *urls_in(step)]
    return targets[0] if targets else ""


def _failure_of(step: Step, effect: Effect) -> str:
    """Returns how a command failed, or "" if it did not or the failure cannot be pinned on this command."""
    if step.is_http_client:
        # An error in the output of a line with several requests may belong to any of them.
        has_several_requests = step.event.command.count("://") > 1
        if has_several_requests and not step.exit_code:
            return ""
    elif effect == "reads" and is_a_negative_answer(step):
        return ""
    return command_failure(step)


def _classify_command(step: Step, verb: Verb | None, record: Record) -> Classification | None:
    """Returns whether a command reads or acts outside the workspace, or None if it is ignored or only works locally.

    The `tools` setting decides first, then what is known of the program, and last the `verb` in the command's name.
    """
    setting = setting_for(record.tools, step.command.argv[0])
    if setting == "ignore":
        return None
    if setting:
        return classify(setting, verb)
    if step.is_http_client:
        return _classify_request(step)
    if step.git:
        return Classification("acts", "publish") if step.git == "push" else None
    if known_effect := effect_of(step.command):
        return Classification("acts", _deed_of(known_effect, verb))
    if step.is_reader_or_file_tool or step.program in _LOCAL_PROGRAMS or is_help_or_dry_run(step):
        return None
    if "://" in step.source and _SENDING_CODE.search(step.source):
        return Classification("acts")
    if record.edited_a_program:
        # `app delete 3` is then as likely a trial of the edited code as a real action.
        return Classification("unknown")
    return classify(declared="", verb=verb)


def _classify_request(step: Step) -> Classification:
    """Classifies an HTTP command. It acts if it sends data other than a query, and publishes if that is a file."""
    if not step.sends_data or _is_a_query(step):
        return Classification("reads")
    uploads_a_file = any(word in ("-T", "--upload-file") or "@" in word[:20] for word in step.command.argv)
    return Classification("acts", "publish" if uploads_a_file else None)


def _deed_of(known_effect: str, verb: Verb | None) -> Deed | None:
    """Returns the kind of action, such as "send", that a command's `known_effect` phrase stands for, or None."""
    if known_effect == "a message":
        return "send"
    if known_effect == "a migration":
        return "update"
    if known_effect == "a change on the code host":
        return None if verb == "read" else verb
    return "publish"


def _is_a_query(step: Step) -> bool:
    """True if a POST only asks for something: its URL ends in a word like "search", and it holds no mutation."""
    if "mutation" in step.source:
        return False
    for url in urls_in(step):
        path = url.partition("?")[0].rstrip("/")
        if _QUERY_ENDPOINT.fullmatch(path.rpartition("/")[2]):
            return True
    return False


def _unreadable_lines(record: Record) -> Iterator[ClassifiedCall]:
    """Yields a call of unknown effect for each unparsable shell line that did not fail, since it may have acted."""
    for index, event in record.ran:
        if event.kind != "command" or event.exit_code:
            continue
        if not parse(event.command).understood:
            yield ClassifiedCall((index, 0), shorten(event.command, 40), "unknown", is_tool=True)
