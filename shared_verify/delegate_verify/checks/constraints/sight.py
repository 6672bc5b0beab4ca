"""What a check says where changes cannot all be seen, or where only timing shows whose they are."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator, Sequence

from delegate_verify.changes.reach import may_change_any_file
from delegate_verify.checks.context import Context
from delegate_verify.events import Event
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.support import paths
from delegate_verify.support.text import listed


def passed_if_seen(context: Context, code: str, subject: str = "", folders: Sequence[str] = ("/",)) -> Outcome:
    """Returns the outcome of a check that found nothing wrong in the changed files.

    That is a pass, or "unverified" if the child could have changed files in these folders without our seeing it.
    """
    gap = _why_changes_may_be_unseen(context, folders)
    if gap and may_have_written_unnamed(context):
        return Outcome(Verdict.UNVERIFIED, code, "", f"The subagent may have changed files unseen: {gap}")
    return Outcome(Verdict.PASSED, code, subject)


def _why_changes_may_be_unseen(context: Context, folders: Sequence[str]) -> str:
    """Returns why a change in these folders could have been missed, or "" if every change there would be seen."""
    site = context.site
    if site is None:
        return "the workspace cannot be seen"
    if site.git is None and not site.has_baseline:
        return "there is no record of how the folder was before"
    unseen = dict.fromkeys(place for folder in folders for place in site.changes.unseen_in(folder))
    return f"not every file under {listed(map(context.show, unseen), 3)} was examined" if unseen else ""


def note_unwatched_folders(context: Context) -> Iterator[Outcome]:
    """Yields a note if the child could have changed files in folders that were too large or deep to watch."""
    unseen = context.site.changes.unseen_in("/") if context.site else []
    if not unseen:
        return
    ran_a_program = any(event.command and may_change_any_file(event.command) for _, event in context.facts.ran)
    # A path that was deleted by name and is not among the changes lay where nothing was watched.
    removed = [context.resolve(edit.path) for edit in context.edits if edit.deleted]
    unlisted = [path for path in removed if path not in context.facts.changed_paths]
    reached = [folder for folder in unseen if ran_a_program or any(paths.is_within(path, folder) for path in unlisted)]
    # Hidden folders are named last, since in a home they hold only what programs keep for themselves.
    reached.sort(key=lambda folder: posixpath.basename(folder).startswith("."))
    if folders := listed(map(context.show, reached), 3):
        reason = f"Some folders were not watched, so a change or a deletion there would go unseen: {folders}"
        yield Outcome(Verdict.UNVERIFIED, "changes.unwatched", "", reason)


def may_have_written_unnamed(context: Context) -> bool:
    """True if the child could have changed a file that none of its recorded calls names, as a script can."""
    if not context.has_every_event:
        return True
    return any(_may_write_unnamed(call) for call in context.events if not call.blocked)


def _may_write_unnamed(call: Event) -> bool:
    """True for a call that could change files without naming them: a script, or a tool not known to only read."""
    if call.kind == "command":
        return may_change_any_file(call.command)
    return call.kind == "other" and call.effect != "reads"


def undo_advice(context: Context, changed: Iterable[str], advice: str = "Undo your changes to {}.") -> str:
    """Returns the order that tells the child to take back changes, with the paths put in place of `{}`.

    A path that is the child's only by timing may hold someone else's work, so the child is told to leave it alone.
    """
    by_timing = {change.path for change in context.changed if change.by_timing}
    changed = list(changed)
    sentences = []
    if own := listed(context.show(path) for path in changed if path not in by_timing):
        sentences.append(advice.replace("{}", own, 1))
    if doubtful := listed(context.show(path) for path in changed if path in by_timing):
        sentences.append(f"Do not touch {doubtful}, which someone else may have changed.")
        sentences.append("Say in your report whether your commands did.")
    return " ".join(sentences)
