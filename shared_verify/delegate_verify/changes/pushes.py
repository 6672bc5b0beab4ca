"""Whether a commit has reached a remote, told without the network."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from delegate_verify.events import Event
from delegate_verify.shell import SimpleCommand, exit_codes, git_moves, parse
from delegate_verify.shell.git import GitCall, git_call
from delegate_verify.shell.words import is_literal
from delegate_verify.workspace.git import Git


def was_pushed(git: Git, events: Sequence[Event], revision: str = "HEAD") -> bool | None:
    """True if the revision reached a remote, by the remote-tracking refs or else by the child's own `git push`.

    A push leaves no ref if it goes to a URL, or to a branch that the clone does not track, as in a shallow clone.
    Returns None if there was such a push and its exit code is not known.
    """
    if git.is_pushed(revision):
        return True
    answer: bool | None = False
    for command, call, exit_code in _git_commands_newest_first(events):
        if exit_code:
            continue
        if call.subcommand == "push" and _may_send_without_a_ref(git, call, revision):
            if exit_code == 0:
                return True
            answer = None
        elif any(move.action == "commit" for move in git_moves(command.text)):
            return answer  # An earlier push lacks this commit.
    return answer


def _git_commands_newest_first(events: Sequence[Event]) -> Iterator[tuple[SimpleCommand, GitCall, int | None]]:
    """Yields each git command in the shell calls that were not blocked, with its exit code if that is known."""
    for event in reversed(events):
        if event.kind != "command" or event.blocked or "git" not in event.command:
            continue
        script = parse(event.command)
        codes = exit_codes(script, event.exit_code, event.output)
        for command in reversed(script.commands):
            if call := git_call(command):
                yield command, call, codes.get(command)


def _may_send_without_a_ref(git: Git, call: GitCall, revision: str) -> bool:
    """True if a push includes the revision, and would leave no remote-tracking ref to show it."""
    if call.arguments.has("-d", "--delete"):
        return False
    branch = git.current_branch() or "HEAD"
    remote, *written = call.arguments.operands or ["origin"]
    fetched = git.output("config", "--get-all", f"remote.{remote}.fetch").split()
    tracked = [refspec.lstrip("+").partition(":")[0] for refspec in fetched]
    refspecs = [refspec if is_literal(refspec) else "HEAD" for refspec in written]
    for refspec in refspecs or ["HEAD"]:
        source, _, target = refspec.lstrip("+").partition(":")
        if not source:
            continue
        if not target:
            target = branch if source == "HEAD" else source
        ref = target if target.startswith("refs/") else f"refs/heads/{target}"
        leaves_a_ref = any(fnmatchcase(ref, pattern) for pattern in tracked)
        if not leaves_a_ref and git.run("merge-base", "--is-ancestor", "--", revision, source) is not None:
            return True
    return False
