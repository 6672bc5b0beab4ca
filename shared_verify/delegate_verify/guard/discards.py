"""What a git command would throw away, whoever's it is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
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
    files: Sequence[str] = ()
    """Those whose uncommitted content would go, by absolute path."""
    commits: Sequence[Commit] = ()
    stashes: Sequence[Commit] = ()
    unseen_on: str = ""
    """A remote branch that would lose whatever it has gained since the last fetch."""


def may_discard(call: GitCall) -> bool:
    """Tells from the words alone, so that git is not asked about any other command."""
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
    return call.subcommand == "push" and any(forces for _, forces in _refspecs(arguments))


def at_risk(call: GitCall, git: Git, folder: str, earlier: Sequence[GitCall]) -> AtRisk:
    """`folder` is where the command would run, and `earlier` are the line's git commands that have yet to run first."""
    look = _Look(git, folder)
    moves = {move.action for first in earlier for move in moves_of(first)}
    if call.subcommand == "push":
        return _push(look, call, amends=any(first.arguments.has("--amend") for first in earlier))
    if call.subcommand == "stash":
        return _stash(look, call, moves)
    risk = _BY_SUBCOMMAND[call.subcommand](look, call)
    if "stash" in moves and call.subcommand != "clean":
        risk = risk._replace(files=())
    return risk._replace(commits=()) if "branch" in moves else risk


def changed_by(commit: Commit, git: Git) -> list[str]:
    return _Look(git, git.root).changed(f"{commit.hash}^", commit.hash, "--")


def held_by(stash: Commit, git: Git) -> list[str]:
    """Returns the files of a stash whose content is not also in the work tree."""
    look = _Look(git, git.root)
    stashed = changed_by(stash, git)
    differing = set(look.changed(stash.hash, "--"))
    untracked = look.files("ls-tree", "-r", "-z", "--name-only", f"{stash.hash}^3")
    infos = git.workspace.stat(untracked) if untracked else []
    gone = [path for path, info in zip(untracked, infos, strict=True) if info.kind == "missing"]
    return [*(path for path in stashed if path in differing), *gone]


class _Look(NamedTuple):
    """Read-only questions to git. One that git cannot answer gives nothing, since the command would fail too."""

    git: Git
    folder: str

    def run(self, *arguments: str) -> str:
        return self.git._replace(root=self.folder).run(*arguments) or ""

    def files(self, *arguments: str) -> list[str]:
        return [paths.join(self.git.root, name) for name in self.run(*arguments).split("\0") if name]

    def changed(self, *arguments: str) -> list[str]:
        # With `--name-only`, git would also list a file of which only the time has changed.
        rows = self.run("diff", "--numstat", "-z", "--no-renames", "--no-relative", *arguments).split("\0")
        return [paths.join(self.git.root, row.split("\t", 2)[2]) for row in rows if row]

    def uncommitted(self) -> list[str]:
        return self.changed("HEAD", "--")

    def commits(self, *arguments: str) -> list[Commit]:
        lines = self.run("log", f"--max-count={_MOST_COMMITS}", "--format=%H %ct %s", *arguments, "--").split("\n")
        fields = (line.split(" ", 2) for line in lines if line)
        return [Commit(name, float(made_at), subject) for name, made_at, subject in fields]


def _is_forced(arguments: Arguments) -> bool:
    return arguments.has("-f", "--force", "--discard-changes")


def _pathspecs(words: Sequence[str]) -> list[str]:
    """git reads a glob as the shell does. Any other word that the shell fills in may be any file."""
    is_known = bool(words) and all(is_literal(word) or not set(word) & set("$`{") for word in words)
    return list(words) if is_known and "{}" not in words else [":/"]


def _restored_by_checkout(call: GitCall) -> list[str]:
    """A lone word is taken for a file. If it is a branch, no changed file has that name."""
    arguments = call.arguments
    if call.subcommand != "checkout" or arguments.has("-b", "-B", "--orphan", "--detach", "-t", "--track"):
        return []
    if arguments.before_dashes is None:
        return [word for word in arguments.operands if is_literal(word) or "*" in word or "$(" in word]
    return checked_out_paths(arguments)


def _checkout(look: _Look, call: GitCall) -> AtRisk:
    arguments, restored = call.arguments, _restored_by_checkout(call)
    names_a_revision = bool(arguments.operands) and _is_a_revision(look, arguments.operands[0])
    switches = not restored or (names_a_revision and len(arguments.operands) == 1)
    if switches:
        return AtRisk(look.uncommitted() if _is_forced(arguments) else ())
    # With no revision, the files come from the index, and so keep what is staged.
    base = ["HEAD"] if names_a_revision else []
    return AtRisk(look.changed(*base, "--", *_pathspecs(restored)))


def _is_a_revision(look: _Look, word: str) -> bool:
    return not word.startswith("-") and bool(look.run("rev-parse", "--verify", "--quiet", f"{word}^{{commit}}"))


def _restore(look: _Look, call: GitCall) -> AtRisk:
    base = ["HEAD"] if call.arguments.has("-s", "--source", "-S", "--staged") else []
    return AtRisk(look.changed(*base, "--", *_pathspecs(call.arguments.operands)))


def _reset(look: _Look, call: GitCall) -> AtRisk:
    target = next(iter(call.arguments.operands), "HEAD")
    if not _is_a_revision(look, target):
        # The shell has yet to fill it in, or the line has yet to fetch it.
        target = "HEAD"
    held_elsewhere = (f"--exclude={look.git.current_branch()}", "--branches", "--tags", "--remotes")
    return AtRisk(look.uncommitted(), look.commits("HEAD", "--not", target, *held_elsewhere))


def _clean(look: _Look, call: GitCall) -> AtRisk:
    arguments = call.arguments
    options = [f"--exclude={kept}"] if (kept := arguments.value("-e", "--exclude")) else []
    if not arguments.has("-x"):
        options.append("--exclude-standard")
    if arguments.has("-X"):
        options.append("--ignored")
    if not arguments.has("-d") and not arguments.operands:
        options.append("--directory")
    pathspecs = _pathspecs(arguments.operands or ["."])
    return AtRisk(look.files("ls-files", "-z", "--others", "--full-name", *options, "--", *pathspecs))


def _stash(look: _Look, call: GitCall, earlier_moves: set[str]) -> AtRisk:
    verb, which = [*call.arguments.operands, "0"][:2]
    stashes = look.commits("--walk-reflogs", "refs/stash")
    if "unstash" in earlier_moves:
        return AtRisk(stashes=stashes[1:] if verb == "clear" else ())
    if "stash" in earlier_moves:
        return AtRisk(look.uncommitted(), stashes=stashes if verb == "clear" else ())
    number = which.removeprefix("stash@{").removesuffix("}")
    if verb == "drop" and number.isdecimal():
        stashes = stashes[int(number) : int(number) + 1]
    return AtRisk(stashes=stashes)


def _refspecs(arguments: Arguments) -> list[tuple[str, bool]]:
    """Returns each refspec of a push, and whether it may drop commits."""
    if arguments.has("-d", "--delete"):
        return [(f":{branch}", True) for branch in arguments.operands[1:]]
    forces = arguments.has("-f", "--force", "--force-with-lease", "--mirror")
    written = arguments.operands[1:] or ["HEAD"]
    return [(refspec.lstrip("+"), forces or refspec.startswith(("+", ":"))) for refspec in written]


def _push(look: _Look, call: GitCall, *, amends: bool) -> AtRisk:
    remote = next(iter(call.arguments.operands), "")
    commits, unseen_on = [], ""
    for refspec in (refspec for refspec, forces in _refspecs(call.arguments) if forces):
        source, _, target = (refspec if "$" not in refspec else "HEAD").partition(":")
        branch = (target or source).removeprefix("refs/heads/")
        if branch == "HEAD":
            branch = look.git.current_branch() or branch
        pushed_to = f"refs/remotes/{remote}/{branch}" if remote else "@{upstream}"
        name = look.run("rev-parse", "--abbrev-ref", "--verify", "--quiet", "--end-of-options", pushed_to).strip()
        if not name:
            continue
        if source and amends:
            source += "^"
        if not source:
            commits += look.commits(pushed_to, "--not", f"--exclude={name}", "--remotes", "--branches")
        elif look.commits(pushed_to, "--not", "--end-of-options", source):
            commits += look.commits("--cherry-pick", "--left-only", f"{pushed_to}...{source}")
        elif not call.arguments.has("--force-with-lease"):
            # By all that this clone knows, no force is needed. So it can only serve to drop what the clone lacks.
            unseen_on = name
    return AtRisk(commits=commits, unseen_on=unseen_on)


_BY_SUBCOMMAND: dict[str, Callable[[_Look, GitCall], AtRisk]] = {
    "checkout": _checkout,
    "switch": _checkout,
    "restore": _restore,
    "reset": _reset,
    "clean": _clean,
}
