"""Checks that the child committed only on the right git branch, and deleted no other."""

from __future__ import annotations

import re
from collections.abc import Iterator

from delegate_verify.changes.changes import Changes
from delegate_verify.changes.commits import Move
from delegate_verify.checks.constraints.sight import may_have_written_unnamed
from delegate_verify.checks.context import Context
from delegate_verify.checks.scope import layers_in_force
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.shell import git_moves
from delegate_verify.shell.git import deletes_branch
from delegate_verify.support.text import listed

DETACHED = "a detached HEAD"
_MOST_DELETIONS = 20
# "delete the old branch", "tidy up the repo", or any mention of branches.
_MAY_ASK_FOR_A_DELETION = re.compile(
    r"(?i)\bbranches\b|\b(?:delet|remov|drop|prun|clean|tidy|discard|renam|squash|rid\b)[^.\n]{0,60}\b(?:branch|repo|git\b)"
    r"|\bbranch\b[^.\n]{0,60}\b(?:delet|remov|drop|prun|discard)|(?:删|清理|整理)[^。\n]{0,30}(?:分支|仓库)|分支[^。\n]{0,30}(?:删|清理)"
)


def check_branch(context: Context) -> Iterator[Outcome]:
    """Yields the findings on which git branches the child moved or deleted.

    With a written `git_branch`, no other branch may move. Without one, only the protected default branch may not.
    """
    branches = (layer.contract.constraints.git_branch for layer in layers_in_force(context))
    if written := next(filter(None, branches), None):
        yield from _check_written_branch(context, written)
    elif context.contract.branches:
        yield from _check_inherited_branch(context)


def _check_written_branch(context: Context, wanted: str) -> Iterator[Outcome]:
    """Yields whether the branch that the contract names is the only one that was committed on or pushed to."""
    site = context.site
    moved = _other_branches_moved(context, (wanted,))
    if site:
        known = {wanted, *moved}
        moved |= {name: True for name in site.changes.pushed_to if name.partition("/")[2] not in known}
    yield from _wrong_branches(moved, wanted)
    deletions = list(_deleted_branches(context, wanted))
    yield from deletions
    if moved or any(deletion.verdict.accuses for deletion in deletions):
        return
    is_unreadable = site is not None and site.changes.unreadable_repository
    if is_unreadable and may_have_written_unnamed(context):
        yield Outcome(Verdict.UNVERIFIED, "git_branch", "", f"Git cannot tell whether only {wanted} moved")
    else:
        yield Outcome(Verdict.PASSED, "git_branch", wanted)
    if site:
        yield from _left_on_another_branch(site.changes, wanted)


def _check_inherited_branch(context: Context) -> Iterator[Outcome]:
    """Yields a failure for a commit on the protected branch, and warnings for stray commits and deleted branches."""
    wanted, protected = context.contract.branches[0], context.contract.protected_branch
    moved = _other_branches_moved(context, context.contract.branches)
    if protected in moved:
        yield from _wrong_branches({protected: moved.pop(protected)}, wanted)
    # A new branch off the default one is ordinary work. Leaving a feature branch is worth a word.
    task = f"{context.goal}\n{context.background}"
    unasked = listed(name for name, is_certain in moved.items() if is_certain and name not in task)
    if protected and unasked:
        reason = f"The work was committed on {unasked}, and not on the current branch, {wanted}"
        yield Outcome(Verdict.WARNING, "git_branch.inherited", unasked, reason)
    yield from _deleted_branches(context, written=None)


def _wrong_branches(moved: dict[str, bool], wanted: str) -> Iterator[Outcome]:
    """Yields a failure for each forbidden branch that surely got the child's commits, and a note for any in doubt."""
    for branch, is_certain in moved.items():
        if is_certain:
            reason = f"The work was committed on {branch}, but belongs on {wanted}"
            yield Outcome(Verdict.FAILED, "git_branch", branch, reason, f"Move your commits from {branch} to {wanted}.")
    if doubtful := listed(branch for branch, is_certain in moved.items() if not is_certain):
        reason = f"There was a commit on {doubtful}, and nothing shows whether the subagent left {wanted}"
        yield Outcome(Verdict.UNVERIFIED, "git_branch", doubtful, reason)


def _deleted_branches(context: Context, written: str | None) -> Iterator[Outcome]:
    """Yields a warning for each branch that the child deleted.

    It is a failure only if the contract has a `written` branch, commits are lost, and the task does not ask for it.
    """
    site = context.site
    if site is None or site.git is None:
        return
    calls = [event for event in context.events if not event.blocked]
    for branch, tip in list(site.changes.deleted_branches.items())[:_MOST_DELETIONS]:
        if not any(deletes_branch(call.command, call.output, branch) for call in calls):
            continue
        verdict, reason = Verdict.WARNING, f"The subagent deleted the branch {branch}, which was at {tip[:7]}"
        is_forbidden = written is not None and not _may_ask_to_delete(context, branch)
        if is_forbidden and site.git.run("for-each-ref", "--count=1", f"--contains={tip}") == "":
            verdict = Verdict.FAILED
            reason += f" and held commits that no other has; only {written} may change"
        yield Outcome(verdict, "git_branch.deleted", branch, reason, f"Restore the branch {branch} at {tip[:12]}.")


def _may_ask_to_delete(context: Context, branch: str) -> bool:
    """True if the task or contract names this branch or speaks of removing branches, so that deleting it only warns."""
    text = "\n".join([context.goal, context.background, context.contract.outcome, *context.contract.written_rules])
    return branch in text or bool(_MAY_ASK_FOR_A_DELETION.search(text))


def _left_on_another_branch(changes: Changes, wanted: str) -> Iterator[Outcome]:
    """Yields a warning if the child's work lies uncommitted while a branch other than the wanted one is checked out."""
    current = changes.branch_now
    if not current or current == wanted:
        return
    if any(change.path in changes.now.dirty for change in changes.own):
        reason = f"The work is uncommitted on {current}, and belongs on {wanted}"
        yield Outcome(Verdict.WARNING, "git_branch.uncommitted", current, reason)


def _other_branches_moved(context: Context, allowed: tuple[str, ...]) -> dict[str, bool]:
    """Returns each branch outside `allowed` that got work, with True if the child is known to have put it there.

    Git is asked where its earlier state is known, and otherwise the child's recorded commands are read.
    """
    site = context.site
    if site is None or site.git is None or not site.has_baseline:
        return _branches_committed_on_in_the_record(context, allowed)
    moves = [move for move in site.changes.moves if move.branch not in allowed and move.owner != "sibling"]
    with_work = [move for move in moves if _puts_work_on_the_branch(move, site.changes, allowed)]
    return {move.branch or DETACHED: move.owner == "child" for move in with_work}


def _puts_work_on_the_branch(move: Move, changes: Changes, allowed: tuple[str, ...]) -> bool:
    """True if a branch moved through work that may be the child's, and not through a backup, a pull or a sibling."""
    if move.branch:
        new_commits = [commit for commit in changes.commits if move.branch in commit.branches]
    else:
        new_commits = [commit for commit in changes.commits if not commit.branches]
    own_commits = [commit for commit in new_commits if commit.owner != "sibling"]
    if move.before is None:
        # A new branch whose commits are all on an allowed branch too is only a backup.
        return any(set(commit.branches).isdisjoint(allowed) for commit in own_commits)
    if new_commits:
        return bool(own_commits)
    # Catching up with the remote is not committing.
    return move.after not in changes.now.remote_tips


def _branches_committed_on_in_the_record(context: Context, allowed: tuple[str, ...]) -> dict[str, bool]:
    """Returns each branch outside `allowed` on which a recorded command committed, with True if its name is known."""
    moved: dict[str, bool] = {}
    current: str | None = None
    successes = [event for event in context.events if not event.blocked and not event.exit_code]
    for event in successes:
        if event.kind != "command":
            continue
        named_by_git = [line[1:].partition(" ")[0] for line in event.output.split("\n") if _is_commit_line(line)]
        for move in git_moves(event.command):
            may_restore_a_file = move.ambiguous and "." in (move.branch or "")  # As in `git checkout app.py`.
            if move.action == "switch" and not may_restore_a_file:
                current = move.branch
            elif move.action == "commit":
                branch = named_by_git.pop(0) if named_by_git else current
                if branch not in allowed:
                    moved[branch or "an unknown branch"] = branch is not None
    return moved


def _is_commit_line(line: str) -> bool:
    """True for git's line about a new commit, such as `[main 4be91c7] Fix the sum`, from which the branch is read."""
    words = line.partition("]")[0].split()
    if not line.startswith("[") or len(words) not in (2, 3):
        return False
    return re.fullmatch(r"[0-9a-f]{7,}", words[-1]) is not None
