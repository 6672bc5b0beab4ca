"""Commands that are known to change no file."""

from __future__ import annotations

from delegate_verify.shell.git import git_call
from delegate_verify.shell.model import SimpleCommand, once_per_command
from delegate_verify.shell.words import is_literal, names, split_arguments

_VARIABLE_COMMANDS = frozenset({"env", "export", "printenv", "read", "set", "unset"})
_READERS = _VARIABLE_COMMANDS | names(
    ": [ basename cat cd cmp column comm cut date df diff dirname du echo egrep exit expr false fgrep file "
    "fold free grep head hexdump hostname id jq less ls lsof md5sum more nl nproc od paste pgrep popd printf "
    "ps pushd pwd readlink realpath rev rg seq sha1sum sha256sum shasum sleep ss stat strings tac tail test "
    "tr true type uname uptime wait wc whereis which whoami command"
)
_GIT_READERS = names(
    "blame cat-file check-ignore describe diff diff-tree for-each-ref grep log ls-files ls-remote ls-tree merge-base "
    "name-rev rev-list rev-parse shortlog show show-ref status"
)
_WRITING_OPTIONS = {
    "find": ("-delete", "-exec", "-ok", "-fprint", "-fls"),
    "tree": ("-o",),
    "git": ("--output",),
}
_CURL_READING = names(
    "-s --silent -S --show-error -f --fail -L --location -i --include -I --head -v -k -H --header -X --request -d "
    "--data --data-binary --data-raw --json -F -u -A -m --max-time"
)


@once_per_command
def only_reads(command: SimpleCommand) -> bool:
    """Leaves redirections to the caller."""
    name, *words = command.argv
    if not is_literal(name) or "$(" in command.heredoc or "`" in command.heredoc:
        return False
    if "/" in command.program and not command.program.startswith(("/bin/", "/usr/")):
        return False
    if name in _READERS or words == ["--version"]:
        return True
    if name in _WRITING_OPTIONS:
        writes = any(word.startswith(_WRITING_OPTIONS[name]) for word in words)
        return not writes and (name != "git" or _git_only_reads(command))
    return name in ("sed", "awk", "sort", "uniq", "curl") and _filter_only_reads(name, words)


def _filter_only_reads(name: str, words: list[str]) -> bool:
    arguments = split_arguments(words, ("-H", "-X", "-d", "-F", "-u", "-A", "-m") if name == "curl" else ())
    if name == "sed":
        # A script can write by itself, with `w FILE`, or run a command, with `e`.
        script = arguments.operands[0] if arguments.operands else ""
        writes = any(mark in f"{script} " for mark in ("w ", "W ", "e "))
        return is_literal(script) and not writes and set(arguments.options) <= {"-n", "-E", "-r"}
    if name == "awk":
        return not arguments.has("-i", "-f") and not any(
            mark in word for word in words for mark in (">", "|", "system")
        )
    if name == "sort":
        return not arguments.has("-o", "--output")
    if name == "uniq":
        return len(arguments.operands) < 2
    return set(arguments.options) <= _CURL_READING


def _git_only_reads(command: SimpleCommand) -> bool:
    call = git_call(command)
    if call is None:
        return True
    if call.subcommand in ("stash", "worktree"):
        return call.arguments.operands[:1] in (["list"], ["show"])
    return call.subcommand in _GIT_READERS or (
        call.subcommand in ("branch", "remote", "tag", "reflog") and not call.arguments.operands
    )
