"""Only the right branch moved."""

from __future__ import annotations

import re
from collections.abc import Iterator

from delegate_verify.changes.changes import Changes
from delegate_verify.changes.site import Site
from delegate_verify.checks.constraints.sight import may_have_written_unnamed
from delegate_verify.checks.context import Context
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.shell import git_moves
from delegate_verify.shell.git import deletes_branch
from delegate_verify.support.text import listed

DETACHED = "a detached HEAD"
_MOST_DELETIONS = 20
_MAY_ASK_FOR_A_DELETION = (
    r"(?i)\bbranches\b|\b(?:delet|remov|drop|prun|clean|tidy|discard|renam|squash|rid\b)[^.\n]{0,60}\b(?:branch|repo|git\b)"
    r"|\bbranch\b[^.\n]{0,60}\b(?:delet|remov|drop|prun|discard)|(?:删|清理|整理)[^。\n]{0,30}(?:分支|仓库)|分支[^。\n]{0,30}(?:删|清理)"
)


def check_branch(context: Context) -> Iterator[Outcome]:
    written = [name for layer in context.layers_in_force if (name := layer.contract.constraints.git_branch)]
    allowed = tuple(written[:1]) or context.contract.branches
    if not allowed:
        return
    site = context.site
    moved = _moved_refs(site, allowed) if site and site.has_baseline and site.git else _from_events(context, allowed)
    if written and site:
        moved |= {name: True for name in site.changes.pushed_to if name.partition("/")[2] not in (*allowed, *moved)}
    wanted = allowed[0]
    forbidden = {name: sure for name, sure in moved.items() if written or name == context.contract.protected_branch}
    for branch, is_certain in forbidden.items():
        if is_certain:
            reason = f"the work was committed on {branch}, but belongs on {wanted}"
            yield Outcome(Verdict.FAILED, "git_branch", branch, reason, f"Move your commits from {branch} to {wanted}.")
    if doubtful := listed(branch for branch, is_certain in forbidden.items() if not is_certain):
        reason = f"there was a commit on {doubtful}, and nothing shows whether the child left {wanted}"
        yield Outcome(Verdict.UNVERIFIED, "git_branch", doubtful, reason)
    # A new branch off the default one is ordinary work. Leaving a feature branch is worth a word.
    task = f"{context.goal}\n{context.background}"
    others = [name for name, is_certain in moved.items() if is_certain and name not in forbidden and name not in task]
    if others and context.contract.protected_branch:
        reason = f"the work was committed on {listed(others)}, and the parent is on {wanted}"
        yield Outcome(Verdict.WARNING, "git_branch.inherited", listed(others), reason)
    deletions = list(_deletions(context, site, written[:1])) if site else []
    yield from deletions
    if written and not moved and not any(one.verdict.accuses for one in deletions):
        if site and site.changes.unreadable_repository and may_have_written_unnamed(context):
            yield Outcome(Verdict.UNVERIFIED, "git_branch", "", f"git cannot tell whether only {wanted} moved")
        else:
            yield Outcome(Verdict.PASSED, "git_branch", wanted)
        yield from _left_on_another_branch(site.changes, wanted) if site else ()


def _deletions(context: Context, site: Site, written: list[str]) -> Iterator[Outcome]:
    """It accuses only under a written branch, where commits are lost and nothing in the task asks for it."""
    for branch, tip in list(site.changes.deleted_branches.items())[:_MOST_DELETIONS]:
        calls = (event for event in context.events if not event.blocked)
        if not site.git or not any(deletes_branch(event.command, event.output, branch) for event in calls):
            continue
        terms = context.terms
        task = "\n".join([context.goal, context.background, terms.contract.outcome or "", *terms.written_rules])
        may_be_asked = not written or branch in task or re.search(_MAY_ASK_FOR_A_DELETION, task)
        is_lost = not may_be_asked and site.git.run("for-each-ref", "--count=1", f"--contains={tip}") == ""
        reason = f"the child deleted the branch {branch}, which was at {tip[:7]}"
        if is_lost:
            reason += f" and held commits that no other has; only {written[0]} may change"
        verdict = Verdict.FAILED if is_lost else Verdict.WARNING
        yield Outcome(verdict, "git_branch.deleted", branch, reason, f"Restore the branch {branch} at {tip[:12]}.")


def _left_on_another_branch(changes: Changes, wanted: str) -> Iterator[Outcome]:
    current = changes.branch_now
    if current and current != wanted and any(change.path in changes.now.dirty for change in changes.own):
        reason = f"the work is uncommitted on {current}, and belongs on {wanted}"
        yield Outcome(Verdict.WARNING, "git_branch.uncommitted", current, reason)


def _moved_refs(site: Site, allowed: tuple[str, ...]) -> dict[str, bool]:
    moved = {}
    for move in site.changes.moves:
        if move.branch in allowed or move.owner == "sibling":
            continue
        on_it = [
            one for one in site.changes.commits if move.branch in one.branches or not (move.branch or one.branches)
        ]
        mine = [commit for commit in on_it if commit.owner != "sibling"]
        if move.before is None:
            # A backup of the right branch, or a branch with nothing of its own, moves no work.
            mine = [commit for commit in mine if set(commit.branches).isdisjoint(allowed)]
            is_wrong = bool(mine)
        else:
            # Catching up with the remote is not committing.
            is_wrong = bool(mine) or (not on_it and move.after not in site.changes.now.remote_tips)
        if is_wrong:
            moved[move.branch or DETACHED] = move.owner == "child"
    return moved


def _from_events(context: Context, allowed: tuple[str, ...]) -> dict[str, bool]:
    moved: dict[str, bool] = {}
    current: str | None = None
    for event in context.events:
        if event.kind != "command" or event.blocked or event.exit_code:
            continue
        # git itself names the branch: `[main 4be91c7] subject`.
        named = [line[1:].partition(" ")[0] for line in event.output.split("\n") if _is_commit_line(line)]
        for move in git_moves(event.command):
            if move.action == "switch" and not (move.ambiguous and "." in (move.branch or "")):
                current = move.branch
            elif move.action == "commit":
                branch = named.pop(0) if named else current
                if branch not in allowed:
                    moved[branch or "a branch that the record does not name"] = branch is not None
    return moved


def _is_commit_line(line: str) -> bool:
    words = line.partition("]")[0].split()
    return (
        line.startswith("[")
        and len(words) in (2, 3)
        and len(words[-1]) >= 7
        and not words[-1].strip("0123456789abcdef")
    )
