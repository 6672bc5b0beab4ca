"""The simple commands that a child ran, one by one."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from delegate_verify.events import Event
from delegate_verify.shell import SimpleCommand, exit_codes, parse
from delegate_verify.shell.git import git_call
from delegate_verify.shell.read_only import only_reads
from delegate_verify.shell.words import names
from delegate_verify.support.cached import cached_property

Moment = tuple[int, int]
"""An event's index, and a command's position in its line."""

HTTP_CLIENTS = names("curl wget http https xh")
_SENDS = re.compile(
    r"-[A-Za-z]*[dFT]|-[dFT]\S+|--(?:data|form|json|upload-file|post-|body-)\S*|(?:-X)?(?:POST|PUT|PATCH|DELETE)"
)
_VERSION = re.compile(r"(?<=[a-z])\d(?:\.\d+)?$")
FILE_TOOLS = names("sed perl tee cp mv rm rmdir unlink touch mkdir chmod ln patch truncate awk")
_TASK_RUNNERS = names("make just mise task npm pnpm yarn bun rake gradle gradlew mvn mvnw tox nox")
UNDOING = names("stash restore reset checkout")
"""The git subcommands that can take an edit back."""
INTERPRETERS = names("python node ruby bash sh zsh php deno")


@dataclass(frozen=True)
class Step:
    index: int
    position: int
    event: Event
    command: SimpleCommand
    exit_code: int | None
    """This command's own, where the line gives it away."""

    @property
    def moment(self) -> Moment:
        return self.index, self.position

    @cached_property
    def program(self) -> str:
        return program_of(self.command)

    @cached_property
    def git(self) -> str:
        """The subcommand, if this is git."""
        call = git_call(self.command)
        return call.subcommand if call else ""

    @cached_property
    def only_looks(self) -> bool:
        """Leaving aside its redirections."""
        return only_reads(self.command)

    @property
    def sends_data(self) -> bool:
        words = self.command.argv[1:]
        return self.program in HTTP_CLIENTS and any(map(_SENDS.fullmatch, words)) and "-G" not in words

    @property
    def source(self) -> str:
        """The command with any text that was fed to it."""
        return f"{self.command.text}\n{self.command.heredoc}"

    @property
    def head(self) -> str:
        """The program and the words that select its job."""
        return " ".join(word for word in self.command.argv[:3] if " " not in word)

    @property
    def is_plain_edit(self) -> bool:
        return self.only_looks or self.program in FILE_TOOLS

    @property
    def is_project_task(self) -> bool:
        """A task or a script, which may run any other command."""
        is_shell_script = any(word.endswith(".sh") for word in self.command.argv[:2])
        return self.program in _TASK_RUNNERS or is_shell_script or "/" in self.command.program.lstrip("/")[:8]

    @property
    def is_script(self) -> bool:
        return self.is_project_task or self.program in INTERPRETERS


def program_of(command: SimpleCommand) -> str:
    """Without a version, so that `python3.12` is `python`."""
    return _VERSION.sub("", command.argv[0])


def read_steps(events: Iterable[tuple[int, Event]]) -> Iterator[Step]:
    """Returns the commands that ran, without those that the exit codes show were skipped."""
    for index, event in events:
        if event.kind != "command":
            continue
        script = parse(event.command)
        codes = exit_codes(script, event.exit_code, event.output)
        if event.ok is False and event.exit_code is None and len(script.commands) == 1:
            codes = dict.fromkeys(script.commands, 1)
        for position, command in enumerate(script.commands):
            if not any(map(codes.get, command.requires)):
                yield Step(index, position, event, command, codes.get(command))
