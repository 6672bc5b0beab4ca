"""Splits a child's shell lines into the simple commands that ran."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from delegate_verify.changes.edits import Edit
from delegate_verify.events import Event
from delegate_verify.runners import ToolRun
from delegate_verify.shell import SimpleCommand, exit_codes, parse
from delegate_verify.shell.git import git_call
from delegate_verify.shell.read_only import only_reads
from delegate_verify.shell.words import word_set
from delegate_verify.support.cached import cached_property

Moment = tuple[int, int]
"""A point in the record that can be compared with others: an event's index, and a command's position in its line."""

HTTP_CLIENTS = word_set("curl wget http https xh")
# An argument that makes an HTTP client send data: "-d", "-sF", "--json" or "-XPOST".
_SENDING_ARGUMENT = re.compile(
    r"-[A-Za-z]*[dFT]|-[dFT]\S+|--(?:data|form|json|upload-file|post-|body-)\S*|(?:-X)?(?:POST|PUT|PATCH|DELETE)"
)
# The "3.12" of "python3.12".
_VERSION = re.compile(r"(?<=[a-z])\d(?:\.\d+)?$")
FILE_TOOLS = word_set("sed perl tee cp mv rm rmdir unlink touch mkdir chmod ln patch truncate awk")
_TASK_RUNNERS = word_set("make just mise task npm pnpm yarn bun rake gradle gradlew mvn mvnw tox nox")
UNDOING = word_set("stash restore reset checkout")
"""The git subcommands that can take an edit back."""
INTERPRETERS = word_set("python node ruby bash sh zsh php deno")


@dataclass(frozen=True)
class Step:
    """One simple command of a shell line. `cd app && make` has two steps, which share an event."""

    index: int
    """The index of the event in the record."""
    position: int
    """The position of the command in its line."""
    event: Event
    command: SimpleCommand
    exit_code: int | None
    """The exit code of this command alone. None if it cannot be worked out from that of the whole line."""

    @property
    def moment(self) -> Moment:
        """The command's place in the record, by which it is ordered against other commands, edits and test runs."""
        return self.index, self.position

    @cached_property
    def program(self) -> str:
        """The name of the command's program without its version, such as "python" for `python3.12`."""
        return program_of(self.command)

    @cached_property
    def git(self) -> str:
        """The git subcommand, such as "commit", or "" if the program is not git."""
        call = git_call(self.command)
        return call.subcommand if call else ""

    @cached_property
    def only_looks(self) -> bool:
        """True if the command changes nothing, apart from any file that its output is redirected to."""
        return only_reads(self.command)

    @property
    def arguments(self) -> Sequence[str]:
        """The command's words after the program's name."""
        return self.command.argv[1:]

    @property
    def is_http_client(self) -> bool:
        return self.program in HTTP_CLIENTS

    @property
    def is_in_background(self) -> bool:
        """True if the host or a trailing `&` ran the command in the background, so that nobody waited for its end."""
        return self.event.background or self.command.background

    @property
    def sends_data(self) -> bool:
        """True for an HTTP request that has a body, or a method that changes something."""
        # With `-G`, curl puts the data in the URL of a GET.
        if not self.is_http_client or "-G" in self.arguments:
            return False
        return any(_SENDING_ARGUMENT.fullmatch(word) for word in self.arguments)

    @property
    def source(self) -> str:
        """The command's text and its here-document, in which to search for URLs and inline code."""
        return f"{self.command.text}\n{self.command.heredoc}"

    @property
    def head(self) -> str:
        """The first three words, which say what the command does, as in "npm run test". Quoted phrases are left out."""
        return " ".join(word for word in self.command.argv[:3] if " " not in word)

    @property
    def is_reader_or_file_tool(self) -> bool:
        """True for a command that only reads, or that is a plain file tool such as `cp` or `sed`."""
        return self.only_looks or self.program in FILE_TOOLS

    @property
    def is_project_task(self) -> bool:
        """True for a task runner, a shell script or a program given by its path, which may all run anything."""
        if self.program in _TASK_RUNNERS:
            return True
        if any(word.endswith(".sh") for word in self.command.argv[:2]):
            return True
        # The path starts with a short folder name, as in `./run` or `scripts/check`.
        return "/" in self.command.program.lstrip("/")[:8]

    @property
    def is_script(self) -> bool:
        """True if the command can run any code: an interpreter, a task runner or a script of the project."""
        return self.is_project_task or self.program in INTERPRETERS


def moment(item: ToolRun | Edit) -> Moment:
    """Returns the point in the record at which a test run or an edit happened."""
    return item.event, item.position


def program_of(command: SimpleCommand) -> str:
    """Returns the name of a command's program without its version, so that `python3.12` gives "python"."""
    return _VERSION.sub("", command.argv[0])


def read_steps(events: Iterable[tuple[int, Event]]) -> Iterator[Step]:
    """Yields the simple commands of each shell line, except those that were skipped because an earlier one failed."""
    for index, event in events:
        if event.kind != "command":
            continue
        script = parse(event.command)
        codes = exit_codes(script, event.exit_code, event.output)
        failed_without_a_code = event.ok is False and event.exit_code is None
        if failed_without_a_code and len(script.commands) == 1:
            codes = dict.fromkeys(script.commands, 1)
        for position, command in enumerate(script.commands):
            was_skipped = any(codes.get(required) for required in command.requires)
            if not was_skipped:
                yield Step(index, position, event, command, codes.get(command))
