"""Which files a command line could have changed."""

from __future__ import annotations

import re
from functools import lru_cache

from delegate_verify.runners.recognise import recognise
from delegate_verify.shell import SimpleCommand, parse
from delegate_verify.shell.git import GitCall, git_call
from delegate_verify.shell.read_only import only_reads
from delegate_verify.shell.words import is_literal, locate, word_set
from delegate_verify.shell.writes import write_targets

_CHANGE_NO_FILE = word_set("mkdir kill")
_GIT_BOOKKEEPING = word_set("add branch commit config fetch push remote tag")
# An argument that makes a checker or a test runner write files, such as `--fix`, `-u` or `lint:fix`.
_ASKS_TO_REWRITE = re.compile(
    r"-[uwaA]$|--(?:fix|write|apply|auto-?correct|bless|in-place|update|snapshot-update)|\w+[:_-](?:fix|update)$"
)
# Such as `755` or `u+x`.
_CHMOD_MODE = re.compile(r"[0-7]{3,4}|[ugoa]*[-+=][rwxXstugoa,+=-]*")


@lru_cache(maxsize=1024)
def may_change_any_file(line: str) -> bool:
    """True if a command line could write to files that it does not name, as a script or a build can.

    False if it only reads, runs known tests and checkers, and writes to paths that it spells out. The answer is cached,
    since it is asked for each changed file.
    """
    script = parse(line)
    return not script.understood or not all(map(_writes_only_what_it_names, script.commands))


def mode_targets(line: str) -> list[str]:
    """Returns the paths that a command line gives to `chmod`, relative to where the line started."""
    if "chmod" not in line:
        return []
    targets = []
    for command in parse(line).commands:
        if not command.remote:
            targets += [locate(command.directory, word) for word in _chmod_operands(command)]
    return [path for path in targets if path]


def _writes_only_what_it_names(command: SimpleCommand) -> bool:
    """True if a command writes no file, or only files whose paths it spells out."""
    if not all(locate(command.shell_directory, redirect.target) for redirect in command.redirects):
        return False
    directory, targets = write_targets(command)
    written = [word for word, _ in targets] or _chmod_operands(command)
    if written:
        if not command.certain or command.remote:
            return False
        return all(locate(directory, word) for word in written)
    if call := git_call(command):
        return _changes_no_working_file(call) or only_reads(command)
    program = command.argv[0]
    if program in ("source", "."):
        return command.argv[-1].endswith(("/activate", ".env"))
    if program in _CHANGE_NO_FILE:
        return True
    return only_reads(command) or _only_checks(command)


def _changes_no_working_file(call: GitCall) -> bool:
    """True for a git command that changes only refs, the index or settings, such as `commit` or `switch -c NAME`."""
    if call.subcommand in ("checkout", "switch"):
        return call.arguments.has("-b", "-c") and not call.arguments.operands
    return call.subcommand in _GIT_BOOKKEEPING


def _only_checks(command: SimpleCommand) -> bool:
    """True for a known test runner or checker that is not asked to rewrite files, so no change is blamed on it."""
    if not is_literal(command.argv[0]):
        return False
    job = recognise(command)
    if job is None or any(map(_ASKS_TO_REWRITE.match, command.argv[1:])):
        return False
    if "build" in job.kinds:
        # A build is meant to write files, and so is a task that includes one. A test runner that compiles is not.
        return job.kinds != ("build",) and bool(job.runners)
    return bool(job.kinds) or job.catch_all


def _chmod_operands(command: SimpleCommand) -> list[str]:
    """Returns the words that name files in a `chmod` command, and nothing for any other command."""
    if command.argv[0] != "chmod":
        return []
    return [word for word in command.argv[1:] if not word.startswith("-") and not _CHMOD_MODE.fullmatch(word)]
