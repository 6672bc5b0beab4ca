"""Recognises commands that are known to change no file."""

from __future__ import annotations

import re

from delegate_verify.shell.git import git_call
from delegate_verify.shell.model import SimpleCommand
from delegate_verify.shell.words import is_literal, split_arguments, word_set

_VARIABLE_COMMANDS = frozenset({"env", "export", "printenv", "read", "set", "unset"})
_READERS = _VARIABLE_COMMANDS | word_set(
    ": [ basename cat cd cmp column comm cut date df diff dirname du echo egrep exit expr false fgrep file "
    "fold free grep head hexdump hostname id jq less ls lsof md5sum more nl nproc od paste pgrep popd printf "
    "ps pushd pwd readlink realpath rev rg seq sha1sum sha256sum shasum sleep ss stat strings tac tail test "
    "tr true type uname uptime wait wc whereis which whoami command"
)
_GIT_READERS = word_set(
    "blame cat-file check-ignore describe diff diff-tree for-each-ref grep log ls-files ls-remote ls-tree merge-base "
    "name-rev rev-list rev-parse shortlog show show-ref status"
)
_WRITING_OPTIONS = {
    "find": ("-delete", "-exec", "-ok", "-fprint", "-fls"),
    "tree": ("-o",),
    "git": ("--output",),
}
_CURL_READING = word_set(
    "-s --silent -S --show-error -f --fail -L --location -i --include -I --head -v -k -H --header -X --request -d "
    "--data --data-binary --data-raw --json -F -u -A -m --max-time"
)


def only_reads(command: SimpleCommand) -> bool:
    """True if the command is known to change no file. Its redirects are for the caller to check."""
    name, *words = command.argv
    if not is_literal(name):
        return False
    if "$(" in command.heredoc or "`" in command.heredoc:
        return False  # The shell may run a command inside the heredoc.
    if "/" in command.program and not command.program.startswith(("/bin/", "/usr/")):
        return False  # A project's own `./test` is not the system's `test`.
    if name in _READERS or words == ["--version"]:
        return True
    if name in _WRITING_OPTIONS:
        if any(word.startswith(_WRITING_OPTIONS[name]) for word in words):
            return False
        return _git_only_reads(command) if name == "git" else True
    return _arguments_only_read(name, words)


def _arguments_only_read(name: str, words: list[str]) -> bool:
    """True if the program is sed, awk, sort, uniq or curl, and these arguments do not make it write a file."""
    if name == "sed":
        return _sed_only_reads(words)
    if name == "awk":
        if split_arguments(words).has("-i", "-f"):
            return False
        return not re.search(r">|\||system", " ".join(words))
    if name == "sort":
        return not split_arguments(words).has("-o", "--output")
    if name == "uniq":
        return len(split_arguments(words).operands) < 2  # A second operand is the output file.
    if name == "curl":
        arguments = split_arguments(words, valued=("-H", "-X", "-d", "-F", "-u", "-A", "-m"))
        return set(arguments.options) <= _CURL_READING
    return False


def _sed_only_reads(words: list[str]) -> bool:
    """True if sed, given these arguments, only prints."""
    arguments = split_arguments(words)
    script = arguments.operands[0] if arguments.operands else ""
    # A script can write by itself, with `w FILE`, or run a command, with `e`.
    if any(mark in f"{script} " for mark in ("w ", "W ", "e ")):
        return False
    return is_literal(script) and set(arguments.options) <= {"-n", "-E", "-r"}


def _git_only_reads(command: SimpleCommand) -> bool:
    """True if a git command only shows or lists something."""
    call = git_call(command)
    if call is None:
        return True  # It is a request for help, or a dry run.
    if call.subcommand in ("stash", "worktree"):
        return call.arguments.operands[:1] in (["list"], ["show"])
    if call.subcommand in ("branch", "remote", "tag", "reflog"):
        return not call.arguments.operands
    return call.subcommand in _GIT_READERS
