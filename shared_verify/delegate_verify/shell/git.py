"""The git commands in a line that change branch, make commits or send them away."""

from __future__ import annotations

import re
from typing import NamedTuple

from delegate_verify.shell.model import SimpleCommand, once_per_command
from delegate_verify.shell.script import parse
from delegate_verify.shell.words import Arguments, is_literal, locate, names, part_of, split_arguments

_GLOBAL_VALUED = names("-C -c --git-dir --work-tree --namespace --config-env")
_VALUED = {
    "checkout": names("-b -B --orphan --conflict --pathspec-from-file"),
    "switch": names("-c -C --create --force-create --orphan --conflict"),
    "commit": names("-m --message -F --file -C -c --author --date --fixup --squash -t --trailer"),
    "merge": names("-m --message -F --file -s --strategy -X --strategy-option"),
    "rebase": names("--onto -s --strategy -X --strategy-option -x --exec"),
    "push": names("-o --push-option --repo --receive-pack"),
    "clean": names("-e --exclude"),
    "restore": names("-s --source --pathspec-from-file"),
    "stash": names("-m --message"),
}
_COMMITTING = names("commit merge cherry-pick revert rebase am")
_MAY_MOVE = re.compile(rf"\s(?:checkout|switch|push|stash|branch|{'|'.join(_COMMITTING)})\b")
_NO_COMMIT = ("--abort", "--quit", "--no-commit", "--squash", "--edit-todo", "--show-current-patch")
_NOT_A_BRANCH = re.compile(r"^[./~]|/$|\.[A-Za-z]\w{0,9}$|[ :*?\[\\]|^(?:Makefile|Dockerfile|Gemfile|LICENSE|README)$")
_DETACHED = re.compile(r"[0-9a-f]{7,40}$|(?:origin|upstream|refs|tags)/|[A-Z_]*HEAD$|.*?[~^]|.*?@\{")


class GitMove(NamedTuple):
    action: str
    """`switch`, `branch`, `commit`, `push`, `stash` or `unstash`."""
    branch: str | None = None
    """The branch switched to, created or pushed to. None for the current one, or when the line does not show it."""
    creates: bool = False
    directory: str | None = "."
    subcommand: str = ""
    """What was typed: a `commit` also comes from `merge`, `cherry-pick`, `revert`, `rebase` and `am`."""
    ambiguous: bool = False
    """`git checkout NAME` restores a file if there is one of that name and no such branch."""


class GitCall(NamedTuple):
    subcommand: str
    arguments: Arguments
    directory: str | None


@once_per_command
def git_call(command: SimpleCommand) -> GitCall | None:
    if command.argv[0] != "git":
        return None
    leading = split_arguments(command.argv[1:], _GLOBAL_VALUED, in_order=True)
    if not leading.operands or leading.has("--help", "--version"):
        return None
    directory = command.directory
    for index, word in enumerate(command.argv[: -len(leading.operands) - 1]):
        if word == "-C":
            directory = locate(directory, command.argv[index + 1])
    subcommand, *words = leading.operands
    arguments = split_arguments(words, _VALUED.get(subcommand, ()))
    if arguments.has("--help", "-h", "--dry-run") or (subcommand in ("push", "rm", "mv") and arguments.has("-n")):
        return None
    return GitCall(subcommand, arguments, None if leading.has("--git-dir", "--work-tree") else directory)


def git_moves(line: str) -> list[GitMove]:
    if "git" not in line or not _MAY_MOVE.search(line):
        return []
    return [move for call in _calls(line) for move in moves_of(call)]


def hidden_paths(line: str) -> list[str]:
    """The files whose edits the line hides from `git status`."""
    calls = [call for call in _calls(line) if call.subcommand == "update-index"] if "update-index" in line else []
    hiding = (call for call in calls if call.arguments.has("--assume-unchanged", "--skip-worktree"))
    return [path for call in hiding for word in call.arguments.operands if (path := locate(call.directory, word))]


def deletes_branch(line: str, output: str, branch: str) -> bool:
    """The line may not spell out the name, as after `xargs`, and then git's own words do."""
    return "branch" in line and any(
        call.subcommand == "branch"
        and call.arguments.has("-d", "-D", "--delete")
        and (branch in call.arguments.operands or f"Deleted branch {branch} (was " in output)
        for call in _calls(line)
    )


def _calls(line: str) -> list[GitCall]:
    calls = (git_call(command) for command in parse(line).commands if command.certain and not command.remote)
    return [call for call in calls if call]


def checked_out_paths(arguments: Arguments) -> list[str]:
    """The files that `git checkout` overwrites, where the line tells them from a branch."""
    if arguments.before_dashes is not None:
        return arguments.operands[arguments.before_dashes :]
    if arguments.has("-b", "-B", "--orphan", "--detach", "-t", "--track"):
        return []
    if len(arguments.operands) > 1:
        return arguments.operands[1:]
    return [word for word in arguments.operands if word.startswith(("./", "../")) or word == "."]


def moves_of(call: GitCall) -> list[GitMove]:
    subcommand, arguments, directory = call
    operands = arguments.operands

    def move(action: str, branch: str | None = None, *, creates: bool = False, ambiguous: bool = False) -> GitMove:
        shown = branch if branch and is_literal(branch) and branch not in ("-", "HEAD") else None
        return GitMove(action, shown, creates, directory, subcommand, ambiguous)

    if subcommand in ("checkout", "switch"):
        target = _switch_target(subcommand, arguments)
        return [move("switch", target.branch, creates=target.creates, ambiguous=target.ambiguous)] if target else []
    if subcommand in _COMMITTING:
        if subcommand != "commit" and (
            arguments.has(*_NO_COMMIT) or (subcommand in ("cherry-pick", "revert") and arguments.has("-n"))
        ):
            return []
        switches = subcommand == "rebase" and len(operands) == 2
        return [move("switch", operands[1]), move("commit")] if switches else [move("commit")]
    if subcommand == "push":
        targets = [part_of(word, word.rpartition(":")[2].lstrip("+").removeprefix("refs/heads/")) for word in operands]
        return [move("push", target) for target in targets[1:]] or [move("push")]
    if subcommand == "stash":
        verb = operands[0] if operands and arguments.before_dashes != 0 else "push"
        return [move("stash")] if verb in ("push", "save") else [move("unstash")] if verb in ("pop", "apply") else []
    if subcommand == "branch" and operands and set(arguments.options) <= {"-f", "--force", "-q", "-t", "--track"}:
        return [move("branch", operands[0], creates=True)]
    return []


class _Target(NamedTuple):
    branch: str | None
    creates: bool = False
    ambiguous: bool = False


def _switch_target(subcommand: str, arguments: Arguments) -> _Target | None:
    created = arguments.value("-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan")
    if created is not None:
        return _Target(created, creates=True)
    if arguments.has("--detach", "-d"):
        return _Target(None)
    if len(arguments.operands) != 1 or arguments.has("-p", "--patch", "--ours", "--theirs"):
        return None
    name = arguments.operands[0]
    if arguments.has("-t", "--track"):
        return _Target(part_of(name, name.partition("/")[2]), creates=True)
    if subcommand == "switch":
        return _Target(name)
    if arguments.before_dashes == 0 or name == "HEAD":
        return None
    if arguments.before_dashes is None and _NOT_A_BRANCH.search(name):
        return None
    return _Target(None) if _DETACHED.match(name) else _Target(name, ambiguous=arguments.before_dashes is None)
