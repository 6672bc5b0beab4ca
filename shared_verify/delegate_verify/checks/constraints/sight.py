"""What a check says where changes cannot all be seen, or where only timing shows whose they are."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator, Sequence

from delegate_verify.changes.reach import may_change_any_file
from delegate_verify.checks.context import Context
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.support import paths
from delegate_verify.support.text import listed


def passed_if_seen(context: Context, code: str, subject: str = "", folders: Sequence[str] = ("/",)) -> Outcome:
    """For a check that found nothing wrong. It passes unless the child could have changed the folders unseen."""
    site = context.site
    if site is None:
        gap = "the workspace cannot be seen"
    elif site.git is None and not site.has_baseline:
        gap = "there is no record of how the folder was before"
    else:
        unseen = dict.fromkeys(one for folder in folders for one in site.changes.unseen_in(folder))
        gap = f"not every file under {listed(map(context.show, unseen), 3)} was examined" if unseen else ""
    if gap and may_have_written_unnamed(context):
        return Outcome(Verdict.UNVERIFIED, code, "", f"the child may have changed files unseen: {gap}")
    return Outcome(Verdict.PASSED, code, subject)


def note_unwatched_folders(context: Context) -> Iterator[Outcome]:
    """Says so if a command could have changed files where the listing does not reach, as below a home folder."""
    unseen = context.site.changes.unseen_in("/") if context.site else []
    if not unseen:
        return
    ran_a_program = any(event.command and may_change_any_file(event.command) for _, event in context.facts.ran)
    # Of a folder that is removed by name, the files are not known.
    removed = [context.resolve(edit.path) for edit in context.facts.edits if edit.deleted]
    unlisted = [path for path in removed if path not in context.facts.changed_paths]
    reached = [folder for folder in unseen if ran_a_program or any(paths.is_within(path, folder) for path in unlisted)]
    # The hidden folders of a home hold what programs keep for themselves.
    reached.sort(key=lambda folder: posixpath.basename(folder).startswith("."))
    if folders := listed(map(context.show, reached), 3):
        reason = f"not watched, so a change or a deletion there would go unseen: {folders}"
        yield Outcome(Verdict.UNVERIFIED, "changes.unwatched", "", reason)


def may_have_written_unnamed(context: Context) -> bool:
    calls = (event for event in context.events if not event.blocked)
    return not context.has_every_event or any(
        may_change_any_file(call.command) if call.kind == "command" else call.kind == "other" and call.effect != "reads"
        for call in calls
    )


def undo_advice(context: Context, changed: Iterable[str], advice: str = "Undo your changes to {}.") -> str:
    """The advice, for the paths that the child named. The rest may hold someone else's work."""
    by_timing = {change.path for change in context.changed if change.by_timing}
    wanted = list(changed)
    own = listed(context.show(path) for path in wanted if path not in by_timing)
    doubtful = listed(context.show(path) for path in wanted if path in by_timing)
    caution = (
        f"Do not touch {doubtful}, which someone else may have changed. Say in your report whether your commands did."
    )
    return " ".join([advice.replace("{}", own, 1)] * bool(own) + [caution] * bool(doubtful))
