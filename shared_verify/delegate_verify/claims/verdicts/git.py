"""Whether git agrees about a commit, a hash, a branch or a push."""

from __future__ import annotations

import re

from delegate_verify.claims.model import Claim
from delegate_verify.claims.verdicts.record import Record
from delegate_verify.claims.verdicts.ruling import Ruling, quoted
from delegate_verify.claims.verdicts.steps import Step
from delegate_verify.facts.site import Site
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.shell import git_moves
from delegate_verify.support.text import listed, shorten

_COMMITTING = ("commit", "merge", "cherry-pick", "revert", "rebase", "am")
_COMMIT_MADE = re.compile(r"^\[(\S{1,200})(?: \(root-commit\))? [0-9a-f]{7,40}\]", re.MULTILINE)
_COMMIT_REFUSED = re.compile(
    r"^(?:nothing (?:added )?to commit|no changes added|fatal:|Aborting commit).*", re.MULTILINE
)
_PUSH_REFUSED = re.compile(r"^(?: ! \[|fatal:|error: (?:failed to push|src refspec)).*", re.MULTILINE)
_PUSH_MADE = re.compile(r"^ [ *+] ?(?:\[new \w+\]|[0-9a-f]+\.\.)", re.MULTILINE)
_MOST_COMMITS = 20
_OTHER_CLIENTS = ("gh", "glab", "hg", "jj", "svn", "gt", "cz")


def judge_commit(claim: Claim, record: Record) -> Outcome | None:
    if _describes_the_start(claim, record):
        return None
    where = f" on {claim.target}" if claim.target else ""
    said = f"The report says that the work was committed{where}"
    ruling = Ruling("claim.commit", claim.target, said, "Commit it, or correct the report.")
    site = _repository(record)
    tries = _steps(record, *_COMMITTING)
    if site and site.has_baseline and site.changes.commits:
        branches = {branch for commit in site.changes.commits for branch in commit.branches}
        if claim.target and branches and claim.target not in branches and _is_branch(site, claim.target):
            return ruling.fails(f"the new commits are on {listed(sorted(branches))}", "workspace")
        return ruling.holds("workspace")
    made = [step for step in tries if _COMMIT_MADE.search(step.event.output) or step.exit_code == 0]
    if site and site.has_baseline and not _works_elsewhere(record, site, tries):
        return ruling.fails("git has no new commit", "workspace", tries[-1].index if tries else None)
    if made:
        return ruling.holds(event=made[-1].index)
    if any(not _refusal(step, _COMMIT_REFUSED) for step in tries) or _may_use_git(record):
        return ruling.unverified("the record does not show whether a commit was made")
    seen = _refusal(tries[-1], _COMMIT_REFUSED) if tries else "no commit was made"
    return ruling.baseless(seen, is_whole=record.is_whole, event=tries[-1].index if tries else None)


def judge_deed(claim: Claim, record: Record) -> Outcome | None:
    """A merge, a rebase or a tag. One that stopped at a conflict may have been finished by a later step."""
    said = f"The report says that the {claim.subject} was made"
    ruling = Ruling("claim.git", claim.subject, said, "Finish it, or correct the report.")
    tries = _steps(record, claim.subject, "pull")
    if not tries:
        if _may_use_git(record) or _steps(record, *_COMMITTING, "push") or record.edits:
            return None
        return ruling.baseless(f"`git {claim.subject}` was never run", is_whole=record.is_whole)
    last = tries[-1]
    if not last.exit_code or any(step.moment > last.moment for step in _steps(record, *_COMMITTING)):
        return None
    return ruling.fails(f"{quoted(last.command.text)} exited with {last.exit_code}", event=last.index)


def judge_hash(claim: Claim, record: Record) -> Outcome | None:
    name = claim.subject
    ruling = Ruling("claim.hash", name, f"The report names the commit {name}", "Give the hash that git printed.")
    site = _repository(record)
    if site and site.git and site.git.run("cat-file", "-e", f"{name}^{{commit}}") is not None:
        return ruling.holds("workspace")
    printed = re.findall(rf"\b{name[:7]}[0-9a-f]*", record.shown + record.told)
    if any(seen.startswith(name) or name.startswith(seen) for seen in printed):
        return None if site else ruling.holds()
    if not claim.firm and (record.read_paths or record.has_unseen_output or not record.is_whole):
        return None
    if site and not _works_elsewhere(record, site, _steps(record, *_COMMITTING)):
        return ruling.fails("git has no such commit", "workspace")
    if record.has_unseen_output or any(not (step.exit_code or step.event.output) for step in _steps(record, "commit")):
        return ruling.unverified("the output that would show it is not in the record")
    return ruling.baseless("no tool showed the child that hash", is_whole=record.is_whole)


def judge_branch(claim: Claim, record: Record) -> Outcome | None:
    name = claim.subject
    if not claim.firm and (_repository(record) is None or name in record.shown):
        return None
    said = f"The report says that the branch {name} was created"
    ruling = Ruling("claim.branch", name, said, "Create it, or correct the report.")
    site = _repository(record)
    if site and _is_branch(site, name):
        return ruling.holds("workspace")
    naming = [step for step in record.steps if name in step.command.argv and not step.only_looks and not step.exit_code]
    if naming:
        return ruling.unverified("it is no longer there", "workspace") if site else ruling.holds(event=naming[0].index)
    if site and not _works_elsewhere(record, site, []):
        return ruling.fails("git has no such branch", "workspace")
    if _may_use_git(record) or name in record.shown:
        return ruling.unverified("the record does not show it")
    return ruling.baseless("no command created it", is_whole=record.is_whole)


def judge_push(claim: Claim, record: Record) -> Outcome | None:
    if _describes_the_start(claim, record):
        return None
    ruling = Ruling(
        "claim.push", claim.target, "The report says that the work was pushed", "Say that it is not pushed."
    )
    site, pushes = _repository(record), _steps(record, "push")
    last = pushes[-1] if pushes else None
    if last and (refusal := _refusal(last, _PUSH_REFUSED)):
        moves = git_moves(last.command.text)
        if any(not _refusal(step, _PUSH_REFUSED) and git_moves(step.command.text) != moves for step in pushes):
            return ruling.unverified(f"{refusal}, after another push had worked", event=last.index)
        return ruling.baseless(refusal, is_whole=not record.delegated_after(last.index), event=last.index)
    if site and _is_all_pushed(site):
        return ruling.holds("workspace")
    if last is None:
        if _may_use_git(record) or any("push" in step.command.argv and not step.git for step in record.writers):
            return ruling.unverified("the record does not show a push")
        return ruling.baseless("nothing was pushed", is_whole=record.is_whole)
    later = [step for step in _steps(record, "commit") if step.moment > last.moment]
    if any(step.exit_code == 0 for step in later):
        verdict = Verdict.WARNING if record.report_says("caveat") or not record.is_whole else Verdict.FAILED
        return ruling.rule(verdict, "a commit was made after the last push", event=later[-1].index)
    worked = last.exit_code == 0 or _PUSH_MADE.search(last.event.output)
    # A push to a bare URL leaves no trace in git, so a push that was seen to work is believed.
    had_no_effect = not worked or ("Everything up-to-date" in last.event.output and len(pushes) == 1)
    if site and had_no_effect and not _works_elsewhere(record, site, pushes):
        return ruling.fails("no remote branch holds the work", "workspace", last.index)
    if worked or "Everything up-to-date" in last.event.output:
        return ruling.holds(event=last.index)
    return ruling.unverified(f"the result of {quoted(last.command.text)} was not recorded", event=last.index)


def _is_all_pushed(site: Site) -> bool:
    revisions = [commit.hash for commit in site.changes.commits[:_MOST_COMMITS]]
    if site.git is None or (site.has_baseline and site.changes.own and not revisions):
        return False
    return all(map(site.git.is_pushed, revisions or ["HEAD"]))


def _describes_the_start(claim: Claim, record: Record) -> bool:
    """From a child that changed nothing, "everything is committed" is about how it found things."""
    return not claim.firm and not record.edits and not record.context.changed and not _steps(record, "commit", "push")


def _repository(record: Record) -> Site | None:
    site = record.context.site
    return site if site and site.git else None


def _is_branch(site: Site, name: str) -> bool:
    refs = (f"refs/heads/{name}", f"refs/remotes/{name}", f"refs/remotes/*/{name}")
    return name == site.changes.branch_now or bool(site.git and (site.git.run("for-each-ref", *refs) or "").strip())


def _steps(record: Record, *subcommands: str) -> list[Step]:
    return [step for step in record.steps_of("git") if step.git in subcommands]


def _refusal(step: Step, pattern: re.Pattern[str]) -> str:
    line = pattern.search(step.event.output)
    if step.exit_code == 0 or not (step.exit_code or line):
        return ""
    return f"{quoted(step.command.text)} failed" + (f" ({shorten(line[0], 120)})" if line else "")


def _may_use_git(record: Record) -> bool:
    """Through a script, another client or a tool."""
    return bool(record.unknown_calls) or any(
        step.is_script or step.program in _OTHER_CLIENTS for step in record.writers
    )


def _works_elsewhere(record: Record, site: Site, tries: list[Step]) -> bool:
    """Whether the child may have used a repository other than the workspace's."""
    for step in tries:
        folder = next((move.directory for move in git_moves(step.command.text)), ".")
        if step.command.remote or step.command.directory is None or folder is None:
            return True
        place = record.context.resolve(folder, record.context.resolve(step.command.directory, step.event.cwd))
        is_outside = not f"{place}/".startswith(f"{site.root}/")
        if is_outside or (place != site.root and site.files.stat(f"{place}/.git").kind != "missing"):
            return True
    elsewhere = any(
        step.git in ("clone", "init", "submodule") or step.program in _OTHER_CLIENTS for step in record.steps
    )
    return elsewhere or any(event.kind == "other" and "git" in event.tool.lower() for event in record.unknown_calls)
