"""Works out which files, commits and stashes a git command would throw away, whoever they belong to."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from delegate_verify.shell.git import GitCall, checked_out_paths, moves_of
from delegate_verify.shell.words import Arguments, is_literal
from delegate_verify.support import paths
from delegate_verify.workspace.git import Git

_MOST_COMMITS = 200


class Commit(NamedTuple):
    hash: str
    made_at: float
    subject: str


class AtRisk(NamedTuple):
    """What one git command would throw away."""

    files: Sequence[str] = ()
    """The files whose uncommitted content would be lost, by absolute path."""
    commits: Sequence[Commit] = ()
    stashes: Sequence[Commit] = ()
    unseen_on: str = ""
    """A remote branch that would lose whatever it has gained since the last fetch."""


class _Refspec(NamedTuple):
    """One `source:target` argument of a push."""

    text: str
    may_drop_commits: bool


def may_discard(call: GitCall) -> bool:
    """True if a git command is of a kind that can discard work, by its words alone, without asking git."""
    arguments = call.arguments
    if arguments.has("--ours", "--theirs"):
        # It settles a conflict, and both sides stay in their commits.
        return False
    if call.subcommand in ("checkout", "switch"):
        return _is_forced(arguments) or bool(_restored_by_checkout(call))
    if call.subcommand == "restore":
        return arguments.has("-W", "--worktree") or not arguments.has("-S", "--staged")
    if call.subcommand == "reset":
        return arguments.has("--hard")
    if call.subcommand == "clean":
        return not arguments.has("-n")
    if call.subcommand == "stash":
        return arguments.operands[:1] in (["drop"], ["clear"])
    return call.subcommand == "push" and any(refspec.may_drop_commits for refspec in _refspecs(arguments))


def at_risk(call: GitCall, git: Git, folder: str, earlier: Sequence[GitCall]) -> AtRisk:
    """Returns what a git command would throw away if it ran in `folder`.

    `earlier` are the git commands before it in the same line. They have not run yet, and may save the work first.
    """
    queries = _Queries(git, folder)
    earlier_actions = {move.action for first in earlier for move in moves_of(first)}
    if call.subcommand == "push":
        return _risk_of_push(queries, call, amends=any(first.arguments.has("--amend") for first in earlier))
    if call.subcommand == "stash":
        return _risk_of_stash(queries, call, earlier_actions)
    if call.subcommand == "clean":
        return _risk_of_clean(queries, call)
    if call.subcommand == "reset":
        risk = _risk_of_reset(queries, call)
    elif call.subcommand == "restore":
        risk = _risk_of_restore(queries, call)
    else:
        risk = _risk_of_checkout(queries, call)
    if "stash" in earlier_actions:
        risk = risk._replace(files=())
    if "branch" in earlier_actions:
        risk = risk._replace(commits=())
    return risk


def changed_by(commit: Commit, git: Git) -> list[str]:
    """Returns the files that a commit changed against its first parent."""
    return _Queries(git, git.root).changed(f"{commit.hash}^", commit.hash, "--")


def held_by(stash: Commit, git: Git) -> list[str]:
    """Returns the files whose content would be lost with a stash, since it is not also in the work tree."""
    queries = _Queries(git, git.root)
    stashed = changed_by(stash, git)
    differing = set(queries.changed(stash.hash, "--"))
    # A stash keeps its untracked files in a third parent.
    untracked = queries.files("ls-tree", "-r", "-z", "--name-only", f"{stash.hash}^3")
    gone = [path for path, info in git.workspace.stat_by_path(untracked).items() if info.kind == "missing"]
    return [path for path in stashed if path in differing] + gone


class _Queries(NamedTuple):
    """Read-only git queries from one folder. One that fails gives nothing, since the child's command would fail too."""

    git: Git
    folder: str

    def run(self, *arguments: str) -> str:
        """Runs git in this folder, and returns its output, or an empty string if it fails."""
        return self.git._replace(root=self.folder).output(*arguments)

    def files(self, *arguments: str) -> list[str]:
        """Runs a git command that prints NUL-separated names, and returns them as absolute paths."""
        return [paths.join(self.git.root, name) for name in self.run(*arguments).split("\0") if name]

    def changed(self, *arguments: str) -> list[str]:
        """Returns the absolute paths of the files whose content `git diff ARGUMENTS` shows as different."""
        # With `--name-only`, git would also list a file of which only the time has changed.
        rows = self.run("diff", "--numstat", "-z", "--no-renames", "--no-relative", *arguments).split("\0")
        return [paths.join(self.git.root, row.split("\t", 2)[2]) for row in rows if row]

    def uncommitted(self) -> list[str]:
        """Returns the tracked files whose content differs from HEAD, whether staged or not."""
        return self.changed("HEAD", "--")

    def commits(self, *arguments: str) -> list[Commit]:
        """Returns the commits that `git log ARGUMENTS` lists, up to a limit."""
        lines = self.run("log", f"--max-count={_MOST_COMMITS}", "--format=%H %ct %s", *arguments, "--").split("\n")
        fields = (line.split(" ", 2) for line in lines if line)
        return [Commit(name, float(made_at), subject) for name, made_at, subject in fields]


def _is_forced(arguments: Arguments) -> bool:
    """True if a `git checkout` or `git switch` has an option that lets it overwrite uncommitted changes."""
    return arguments.has("-f", "--force", "--discard-changes")


def _pathspecs(words: Sequence[str]) -> list[str]:
    """Returns a command's operands as git pathspecs, or `:/` for the whole repository if they could name any file.

    git reads a glob as the shell does. A variable, a substitution or braces could become anything.
    """
    if not words or "{}" in words:
        return [":/"]
    for word in words:
        if not is_literal(word) and any(mark in word for mark in "$`{"):
            return [":/"]
    return list(words)


def _restored_by_checkout(call: GitCall) -> list[str]:
    """Returns the operands of a `git checkout` that may be files to restore.

    With no `--`, each word is taken for a file. If it is a branch, no changed file has that name.
    """
    arguments = call.arguments
    if call.subcommand != "checkout" or arguments.has("-b", "-B", "--orphan", "--detach", "-t", "--track"):
        return []
    if arguments.before_dashes is None:
        return [word for word in arguments.operands if is_literal(word) or "*" in word or "$(" in word]
    return checked_out_paths(arguments)


def _risk_of_checkout(queries: _Queries, call: GitCall) -> AtRisk:
    """Returns the uncommitted changes that a `git checkout` or `git switch` would overwrite."""
    arguments, restored = call.arguments, _restored_by_checkout(call)
    names_a_revision = bool(arguments.operands) and _is_a_revision(queries, arguments.operands[0])
    names_only_a_revision = names_a_revision and len(arguments.operands) == 1
    if names_only_a_revision or not restored:
        # It switches branches, which overwrites nothing unless it is forced.
        return AtRisk(queries.uncommitted() if _is_forced(arguments) else ())
    # With no revision, the files come from the index, and so keep what is staged.
    base = ["HEAD"] if names_a_revision else []
    return AtRisk(queries.changed(*base, "--", *_pathspecs(restored)))


def _is_a_revision(queries: _Queries, word: str) -> bool:
    """True if git resolves the word to a commit, which tells a branch or a tag from a file name."""
    return not word.startswith("-") and bool(queries.run("rev-parse", "--verify", "--quiet", f"{word}^{{commit}}"))


def _risk_of_restore(queries: _Queries, call: GitCall) -> AtRisk:
    """Returns the uncommitted changes that a `git restore` would overwrite. By default it keeps what is staged."""
    base = ["HEAD"] if call.arguments.has("-s", "--source", "-S", "--staged") else []
    return AtRisk(queries.changed(*base, "--", *_pathspecs(call.arguments.operands)))


def _risk_of_reset(queries: _Queries, call: GitCall) -> AtRisk:
    """Returns what `git reset --hard` would lose: uncommitted changes, and commits that no other ref holds."""
    target = next(iter(call.arguments.operands), "HEAD")
    if not _is_a_revision(queries, target):
        # The shell has yet to fill it in, or the line has yet to fetch it.
        target = "HEAD"
    held_elsewhere = (f"--exclude={queries.git.current_branch()}", "--branches", "--tags", "--remotes")
    return AtRisk(queries.uncommitted(), queries.commits("HEAD", "--not", target, *held_elsewhere))


def _risk_of_clean(queries: _Queries, call: GitCall) -> AtRisk:
    """Returns the untracked or ignored files that a `git clean` with these options would delete."""
    arguments = call.arguments
    options = []
    if kept := arguments.value("-e", "--exclude"):
        options.append(f"--exclude={kept}")
    if not arguments.has("-x"):
        options.append("--exclude-standard")
    if arguments.has("-X"):
        options.append("--ignored")
    if not arguments.has("-d") and not arguments.operands:
        options.append("--directory")
    pathspecs = _pathspecs(arguments.operands or ["."])
    return AtRisk(queries.files("ls-files", "-z", "--others", "--full-name", *options, "--", *pathspecs))


def _risk_of_stash(queries: _Queries, call: GitCall, earlier_actions: set[str]) -> AtRisk:
    """Returns what `git stash drop` or `clear` would lose, given what the same line stashes or applies first."""
    verb, *operands = call.arguments.operands
    stashes = queries.commits("--walk-reflogs", "refs/stash")
    if "unstash" in earlier_actions:
        # The newest stash is back in the work tree by then.
        return AtRisk(stashes=stashes[1:] if verb == "clear" else ())
    if "stash" in earlier_actions:
        # The newest stash will hold what is uncommitted now.
        return AtRisk(queries.uncommitted(), stashes=stashes if verb == "clear" else ())
    number = operands[0].removeprefix("stash@{").removesuffix("}") if operands else "0"
    if verb == "drop" and number.isdecimal():
        stashes = stashes[int(number) : int(number) + 1]
    return AtRisk(stashes=stashes)


def _refspecs(arguments: Arguments) -> list[_Refspec]:
    """Returns the refspecs of a push, each with whether it forces or deletes, and so may drop commits."""
    if arguments.has("-d", "--delete"):
        return [_Refspec(f":{branch}", may_drop_commits=True) for branch in arguments.operands[1:]]
    forces_all = arguments.has("-f", "--force", "--force-with-lease", "--mirror")
    written = arguments.operands[1:] or ["HEAD"]
    return [_Refspec(text.lstrip("+"), forces_all or text.startswith(("+", ":"))) for text in written]


def _risk_of_push(queries: _Queries, call: GitCall, *, amends: bool) -> AtRisk:
    """Returns the commits that a forced or deleting push would drop from the remote, as far as this clone knows.

    `amends` says that the same line first replaces the last commit.
    """
    remote = next(iter(call.arguments.operands), "")
    commits, unseen_on = [], ""
    for refspec in _refspecs(call.arguments):
        if not refspec.may_drop_commits:
            continue
        text = "HEAD" if "$" in refspec.text else refspec.text
        source, _, target = text.partition(":")
        branch = (target or source).removeprefix("refs/heads/")
        if branch == "HEAD":
            branch = queries.git.current_branch() or branch
        pushed_to = f"refs/remotes/{remote}/{branch}" if remote else "@{upstream}"
        name = queries.run("rev-parse", "--abbrev-ref", "--verify", "--quiet", "--end-of-options", pushed_to).strip()
        if not name:
            continue
        if not source:
            # The push deletes the remote branch.
            commits += queries.commits(pushed_to, "--not", f"--exclude={name}", "--remotes", "--branches")
            continue
        if amends:
            source += "^"
        if queries.commits(pushed_to, "--not", "--end-of-options", source):
            commits += queries.commits("--cherry-pick", "--left-only", f"{pushed_to}...{source}")
        elif not call.arguments.has("--force-with-lease"):
            # By all that this clone knows, no force is needed. So it can only serve to drop what the clone lacks.
            unseen_on = name
    return AtRisk(commits=commits, unseen_on=unseen_on)
