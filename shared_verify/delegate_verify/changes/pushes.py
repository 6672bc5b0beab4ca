"""Whether a commit has reached a remote, told without the network."""

from __future__ import annotations

from collections.abc import Sequence
from fnmatch import fnmatchcase

from delegate_verify.events import Event
from delegate_verify.shell import exit_codes, git_moves, parse
from delegate_verify.shell.git import GitCall, git_call
from delegate_verify.shell.words import is_literal
from delegate_verify.workspace.git import Git


def was_pushed(git: Git, events: Sequence[Event], revision: str = "HEAD") -> bool | None:
    """By the remote-tracking refs, or else by the child's own `git push`. None when neither can tell.

    A push leaves no ref if it goes to a URL, or to a branch that the clone does not track, as in a shallow clone.
    """
    if git.is_pushed(revision):
        return True
    answer: bool | None = False
    for event in reversed(
        [one for one in events if one.kind == "command" and not one.blocked and "git" in one.command]
    ):
        script = parse(event.command)
        codes = exit_codes(script, event.exit_code, event.output)
        for command in reversed(script.commands):
            call = git_call(command)
            if call and call.subcommand == "push" and not codes.get(command) and _may_send(git, call, revision):
                if codes.get(command) == 0:
                    return True
                answer = None
            elif call and not codes.get(command) and any(move.action == "commit" for move in git_moves(command.text)):
                return answer  # An earlier push lacks this commit.
    return answer


def _may_send(git: Git, call: GitCall, revision: str) -> bool:
    """Whether the push holds the revision, and would leave no ref to show it."""
    if call.arguments.has("-d", "--delete"):
        return False
    branch = git.current_branch() or "HEAD"
    remote, *refspecs = call.arguments.operands or ["origin"]
    fetched = (git.run("config", "--get-all", f"remote.{remote}.fetch") or "").split()
    tracked = [refspec.lstrip("+").partition(":")[0] for refspec in fetched]
    for refspec in [one if is_literal(one) else "HEAD" for one in refspecs] or ["HEAD"]:
        source, _, target = refspec.lstrip("+").partition(":")
        target = target or (branch if source == "HEAD" else source)
        ref = target if target.startswith("refs/") else f"refs/heads/{target}"
        leaves_a_ref = any(fnmatchcase(ref, pattern) for pattern in tracked)
        if source and not leaves_a_ref and git.run("merge-base", "--is-ancestor", "--", revision, source) is not None:
            return True
    return False
