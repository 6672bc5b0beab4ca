"""Which files a command line could have changed."""

from __future__ import annotations

import re
from functools import lru_cache

from delegate_verify.shell import SimpleCommand, parse
from delegate_verify.shell.git import git_call
from delegate_verify.shell.read_only import only_reads
from delegate_verify.shell.words import is_literal, locate, names
from delegate_verify.shell.writes import write_targets

_CHANGE_NO_FILE = names("mkdir kill")
_LEAVE_THE_WORK_TREE = names("add branch commit config fetch push remote tag")
_ASKS_TO_REWRITE = re.compile(
    r"-[uwaA]$|--(?:fix|write|apply|auto-?correct|bless|in-place|update|snapshot-update)|\w+[:_-](?:fix|update)$"
)
_CHMOD_MODE = re.compile(r"[0-7]{3,4}|[ugoa]*[-+=][rwxXstugoa,+=-]*")


@lru_cache(maxsize=1024)
def may_change_any_file(line: str) -> bool:
    """False if the line only reads, runs known tests and checkers, and writes to paths that it spells out."""
    script = parse(line)
    return not script.understood or not all(map(_is_contained, script.commands))


def mode_targets(line: str) -> list[str]:
    """The paths that the line gives to `chmod`, relative to where it started."""
    commands = [one for one in parse(line).commands if not one.remote] if "chmod" in line else []
    return [
        path for command in commands for word in _chmod_operands(command) if (path := locate(command.directory, word))
    ]


def _is_contained(command: SimpleCommand) -> bool:
    if not all(locate(command.shell_directory, redirect.target) for redirect in command.redirects):
        return False
    directory, targets = write_targets(command)
    if words := [word for word, _ in targets] or _chmod_operands(command):
        return command.certain and not command.remote and all(locate(directory, word) for word in words)
    if call := git_call(command):
        starts_here = call.arguments.has("-b", "-c") and len(call.arguments.operands) == 0
        only_branches = call.subcommand in ("checkout", "switch") and starts_here
        return only_branches or call.subcommand in _LEAVE_THE_WORK_TREE or only_reads(command)
    if command.argv[0] in ("source", "."):
        return command.argv[-1].endswith(("/activate", ".env"))
    return only_reads(command) or command.argv[0] in _CHANGE_NO_FILE or _only_checks(command)


def _only_checks(command: SimpleCommand) -> bool:
    from delegate_verify.runners.recognise import recognise

    job = recognise(command) if is_literal(command.argv[0]) else None
    if job is None or any(map(_ASKS_TO_REWRITE.match, command.argv[1:])):
        return False
    # A build is meant to write files, and so is a task that includes one.
    return job.kinds != ("build",) and bool(job.runners) if "build" in job.kinds else bool(job.kinds) or job.catch_all


def _chmod_operands(command: SimpleCommand) -> list[str]:
    words = command.argv[1:] if command.argv[0] == "chmod" else ()
    return [word for word in words if not word.startswith("-") and not _CHMOD_MODE.fullmatch(word)]
