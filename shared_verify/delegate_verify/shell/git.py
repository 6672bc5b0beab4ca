"""Reads the git commands in a line: which switch branch, commit, push or stash, and which files they touch."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NamedTuple

from delegate_verify.shell.model import SimpleCommand
from delegate_verify.shell.script import parse
from delegate_verify.shell.words import Arguments, inherit_expanded, is_literal, locate, split_arguments, word_set

# The options that take a value: git's own, and then those of each subcommand.
_GLOBAL_VALUED = word_set("-C -c --git-dir --work-tree --namespace --config-env")
_VALUED = {
    "checkout": word_set("-b -B --orphan --conflict --pathspec-from-file"),
    "switch": word_set("-c -C --create --force-create --orphan --conflict"),
    "commit": word_set("-m --message -F --file -C -c --author --date --fixup --squash -t --trailer"),
    "merge": word_set("-m --message -F --file -s --strategy -X --strategy-option"),
    "rebase": word_set("--onto -s --strategy -X --strategy-option -x --exec"),
    "push": word_set("-o --push-option --repo --receive-pack"),
    "clean": word_set("-e --exclude"),
    "restore": word_set("-s --source --pathspec-from-file"),
    "stash": word_set("-m --message"),
}
_COMMITTING = word_set("commit merge cherry-pick revert rebase am")
# A line that does not match makes no `GitMove`, and so need not load the shell parser.
_MAY_MOVE = re.compile(rf"\s(?:checkout|switch|push|stash|branch|{'|'.join(_COMMITTING)})\b")
_NO_COMMIT = ("--abort", "--quit", "--no-commit", "--squash", "--edit-todo", "--show-current-patch")
# A word that is a path rather than a branch, such as `./src`, `docs/`, `app.py`, `*.md` or `Makefile`.
_NOT_A_BRANCH = re.compile(r"^[./~]|/$|\.[A-Za-z]\w{0,9}$|[ :*?\[\\]|^(?:Makefile|Dockerfile|Gemfile|LICENSE|README)$")
# A revision that is no local branch, such as `1a2b3c4`, `origin/main`, `FETCH_HEAD`, `main~2` or `main@{1}`.
_DETACHED = re.compile(r"[0-9a-f]{7,40}$|(?:origin|upstream|refs|tags)/|[A-Z_]*HEAD$|.*?[~^]|.*?@\{")


class GitMove(NamedTuple):
    """One thing that a git command does to branches, commits or the stash."""

    action: str
    """`switch`, `branch`, `commit`, `push`, `stash` or `unstash`."""
    branch: str | None = None
    """The branch switched to, created or pushed to. None for the current one, or when the line does not show it."""
    creates: bool = False
    directory: str | None = "."
    subcommand: str = ""
    """What was typed: a `commit` also comes from `merge`, `cherry-pick`, `revert`, `rebase` and `am`."""
    ambiguous: bool = False
    """True for `git checkout NAME`, which restores a file if there is a file of that name and no such branch."""


class GitCall(NamedTuple):
    """A git command, split into its subcommand and that subcommand's arguments."""

    subcommand: str
    arguments: Arguments
    directory: str | None
    """Where it runs, after any `-C`. None if unknown."""


def git_call(command: SimpleCommand) -> GitCall | None:
    """Parses a git command. Returns None for other programs, and for git's help and dry runs, which do nothing."""
    if command.argv[0] != "git":
        return None
    leading = split_arguments(command.argv[1:], _GLOBAL_VALUED, in_order=True)
    if not leading.operands or leading.has("--help", "--version"):
        return None
    subcommand, *words = leading.operands
    arguments = split_arguments(words, _VALUED.get(subcommand, ()))
    if arguments.has("--help", "-h", "--dry-run"):
        return None
    if subcommand in ("push", "rm", "mv") and arguments.has("-n"):
        return None
    if leading.has("--git-dir", "--work-tree"):
        return GitCall(subcommand, arguments, directory=None)
    directory = command.directory
    for option, value in pairwise(command.argv[: -len(leading.operands)]):
        if option == "-C":
            directory = locate(directory, value)
    return GitCall(subcommand, arguments, directory)


def git_moves(line: str) -> list[GitMove]:
    """Returns the branch switches, new branches, commits, pushes and stashes that a command line makes, in order."""
    if "git" not in line or not _MAY_MOVE.search(line):
        return []
    return [move for call in _local_calls(line) for move in moves_of(call)]


def hidden_paths(line: str) -> list[str]:
    """Returns the files that a line hides from `git status` with `git update-index`, so their edits are not missed."""
    if "update-index" not in line:
        return []
    paths = []
    for call in _local_calls(line):
        if call.subcommand == "update-index" and call.arguments.has("--assume-unchanged", "--skip-worktree"):
            paths += [locate(call.directory, word) for word in call.arguments.operands]
    return [path for path in paths if path]


def deletes_branch(line: str, output: str, branch: str) -> bool:
    """True if a command line deletes the branch, which shows that a vanished branch is the subagent's doing.

    Where the line does not name the branch, as with `xargs`, the output does.
    """
    if "branch" not in line:
        return False
    git_says_so = f"Deleted branch {branch} (was " in output
    for call in _local_calls(line):
        if call.subcommand != "branch" or not call.arguments.has("-d", "-D", "--delete"):
            continue
        if git_says_so or branch in call.arguments.operands:
            return True
    return False


def _local_calls(line: str) -> list[GitCall]:
    """Returns the git commands in a line, except those that run on another machine or may never run."""
    calls = (git_call(command) for command in parse(line).commands if command.certain and not command.remote)
    return [call for call in calls if call]


def checked_out_paths(arguments: Arguments) -> list[str]:
    """Returns the files that `git checkout` overwrites. An operand that could as well be a branch is left out."""
    if arguments.before_dashes is not None:
        return arguments.operands[arguments.before_dashes :]
    if arguments.has("-b", "-B", "--orphan", "--detach", "-t", "--track"):
        return []
    if len(arguments.operands) > 1:
        return arguments.operands[1:]
    return [word for word in arguments.operands if word.startswith(("./", "../")) or word == "."]


def moves_of(call: GitCall) -> list[GitMove]:
    """Returns what one git command does to branches, commits or the stash. Most commands do nothing to them."""
    if call.subcommand in ("checkout", "switch"):
        switch = _switch_move(call)
        return [switch] if switch else []
    if call.subcommand in _COMMITTING:
        return _commit_moves(call)
    if call.subcommand == "push":
        return _push_moves(call)
    if call.subcommand == "stash":
        return _stash_moves(call)
    if call.subcommand == "branch" and call.arguments.operands:
        creates_branch = set(call.arguments.options) <= {"-f", "--force", "-q", "-t", "--track"}
        if creates_branch:
            return [_move(call, "branch", call.arguments.operands[0], creates=True)]
    return []


def _move(
    call: GitCall, action: str, branch: str | None = None, *, creates: bool = False, ambiguous: bool = False
) -> GitMove:
    """Builds a `GitMove` for a git command. The branch is kept only if it is a real name, unlike `$NAME` or `HEAD`."""
    if branch is None or branch in ("", "-", "HEAD") or not is_literal(branch):
        branch = None
    return GitMove(action, branch, creates, call.directory, call.subcommand, ambiguous)


def _commit_moves(call: GitCall) -> list[GitMove]:
    """Returns the commit that `git commit`, `merge`, `rebase` or the like makes, unless an option prevents it."""
    subcommand, arguments, _ = call
    if subcommand != "commit" and arguments.has(*_NO_COMMIT):
        return []
    if subcommand in ("cherry-pick", "revert") and arguments.has("-n"):
        return []
    if subcommand == "rebase" and len(arguments.operands) == 2:
        # `git rebase UPSTREAM BRANCH` switches to BRANCH first.
        return [_move(call, "switch", arguments.operands[1]), _move(call, "commit")]
    return [_move(call, "commit")]


def _push_moves(call: GitCall) -> list[GitMove]:
    """Returns a push for each refspec of `git push REMOTE REFSPEC...`, or else one push of the current branch."""
    moves = []
    for refspec in call.arguments.operands[1:]:
        destination = refspec.rpartition(":")[2].lstrip("+").removeprefix("refs/heads/")
        moves.append(_move(call, "push", inherit_expanded(refspec, destination)))
    return moves or [_move(call, "push")]


def _stash_moves(call: GitCall) -> list[GitMove]:
    """Returns a `stash` move if `git stash` puts changes away, and an `unstash` move if it brings them back."""
    operands = call.arguments.operands[: call.arguments.before_dashes]
    verb = operands[0] if operands else "push"
    if verb in ("push", "save"):
        return [_move(call, "stash")]
    if verb in ("pop", "apply"):
        return [_move(call, "unstash")]
    return []


def _switch_move(call: GitCall) -> GitMove | None:
    """Returns the switch that `git checkout` or `git switch` makes, or None if it seems only to restore files.

    The move names no branch if HEAD becomes detached.
    """
    arguments = call.arguments
    created = arguments.value("-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan")
    if created is not None:
        return _move(call, "switch", created, creates=True)
    if arguments.has("--detach", "-d"):
        return _move(call, "switch")
    if len(arguments.operands) != 1 or arguments.has("-p", "--patch", "--ours", "--theirs"):
        return None
    name = arguments.operands[0]
    if arguments.has("-t", "--track"):
        return _move(call, "switch", inherit_expanded(name, name.partition("/")[2]), creates=True)
    if call.subcommand == "switch":
        return _move(call, "switch", name)
    if arguments.before_dashes == 0 or name == "HEAD":
        return None
    may_be_a_file = arguments.before_dashes is None
    if may_be_a_file and _NOT_A_BRANCH.search(name):
        return None
    if _DETACHED.match(name):
        return _move(call, "switch")
    return _move(call, "switch", name, ambiguous=may_be_a_file)
