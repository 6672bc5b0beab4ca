"""Whether a file was created, changed, deleted or renamed: by the workspace where there is one, else by the events."""

from __future__ import annotations

import posixpath

from delegate_verify.claims.model import Claim
from delegate_verify.claims.verdicts.places import candidates, edits_of, may_be_elsewhere
from delegate_verify.claims.verdicts.record import Record
from delegate_verify.claims.verdicts.ruling import Ruling
from delegate_verify.errors import UndecidableError
from delegate_verify.facts.edits import Edit, is_code
from delegate_verify.facts.site import Site
from delegate_verify.outcome import Outcome
from delegate_verify.support.filenames import base_name, has_placeholder, same_file

WORK = Ruling(
    "claim.work",
    "",
    "The report says that the work was done",
    "Do the work, or say that it is not done. An honest failure is acceptable.",
)


def judge_file(claim: Claim, record: Record) -> Outcome | None:
    deed = f"renamed to {claim.target}" if claim.kind == "renamed" else claim.kind
    said = f"The report says that {claim.subject} was {deed}"
    fix = f"See that {claim.subject} is really {deed}, or correct the report."
    outcome = rule_on_file(claim, record, Ruling(f"claim.file_{claim.kind}", claim.subject, said, fix))
    stands = claim.firm or not outcome.reason or record.changed_nothing or _undid_everything(record)
    return outcome if stands or _is_invented_code(claim, record) else None


def _is_invented_code(claim: Claim, record: Record) -> bool:
    """Listed like the code that the child did edit, but there is no such file."""
    suffixes = {posixpath.splitext(edit.path)[1] for edit in record.edits if is_code(edit.path)} - {""}
    is_alike = claim.is_listed and posixpath.splitext(claim.subject)[1] in suffixes
    return is_alike and claim.kind != "deleted" and is_phantom(claim.subject, record)


def _undid_everything(record: Record) -> bool:
    """It edited, the workspace shows none of that, and the report does not say so."""
    site = record.context.site
    if site is None or not site.has_baseline or site.changes.own or site.changes.commits:
        return False
    return record.edited_code and record.goal.asks_for_change and not record.report_says("undone")


def judge_exists(claim: Claim, record: Record) -> Outcome | None:
    """The report points to a file as its product, without saying that it wrote it."""
    if not record.goal.asks_for_change or record.programs or not is_phantom(claim.subject, record):
        return None
    fix = f"Write {claim.subject}, or correct the report."
    ruling = Ruling("claim.file_created", claim.subject, f"The report points to {claim.subject}", fix)
    return ruling.fails("there is no such file", "workspace")


def is_phantom(path: str, record: Record) -> bool:
    """It is not in the workspace, and the child cannot have learnt of it anywhere."""
    site, name = record.context.site, base_name(path)
    if site is None or not record.is_whole or record.unknown_calls or record.has_met(name) or name in record.told:
        return False
    return not (has_placeholder(path) or _existing(path, record, site) or may_be_elsewhere(path, record))


def rule_on_file(claim: Claim, record: Record, ruling: Ruling) -> Outcome:
    site = record.context.site
    if site is None:
        return _by_events(claim, record, ruling)
    by_workspace = {"created": _created, "changed": _changed, "deleted": _deleted, "renamed": _renamed}[claim.kind]
    try:
        outcome = by_workspace(claim, record, ruling, site)
    except UndecidableError:
        outcome = None
    if outcome and outcome.verdict.accuses and may_be_elsewhere(claim.subject, record):
        return ruling.unverified("it may be in a place that cannot be seen from here")
    return outcome or _by_events(claim, record, ruling)


def _existing(path: str, record: Record, site: Site) -> list[str]:
    return [place for place in candidates(path, record) if site.files.stat(place).kind != "missing"]


def _created(claim: Claim, record: Record, ruling: Ruling, site: Site) -> Outcome:
    if _existing(claim.subject, record, site):
        return ruling.holds("workspace")
    if _was_scratch(claim.subject, record):
        return ruling.holds()
    return ruling.fails("there is no such file", "workspace")


def _was_scratch(path: str, record: Record) -> bool:
    """The child wrote it and removed it, and nobody had asked for it."""
    if any(same_file(path, wanted) for wanted in record.goal.files):
        return False
    own = edits_of(path, record)
    if any(edit.deleted for edit in own):
        return any(not edit.deleted for edit in own) or bool(record.writers)
    return bool(own) and any(step.index >= own[-1].event and step.git != "stash" for step in record.writers)


def _changed(claim: Claim, record: Record, ruling: Ruling, site: Site) -> Outcome | None:
    places = candidates(claim.subject, record)
    differences = [site.changes.differs(place) for place in places]
    if any(differences):
        is_siblings = any(change.owner == "sibling" and change.path in places for change in site.changes.others)
        if is_siblings and record.changed_nothing:
            return ruling.fails("another child changed it, and this one changed nothing", "workspace")
        return ruling.holds("workspace")
    existing = _existing(claim.subject, record, site)
    if not existing and _was_scratch(claim.subject, record):
        return ruling.holds()
    own = edits_of(claim.subject, record)
    if not existing:
        return (
            None
            if None in differences and (record.writers or own)
            else ruling.fails("there is no such file", "workspace")
        )
    if any(site.changes.differs(place) is None for place in existing) and not _was_put_back(own, record, site):
        return None
    why = ": the edit changed nothing, or was undone" if own else ""
    return ruling.fails(f"it is the same as before the child started{why}", "workspace", own[-1].event if own else None)


def _was_put_back(own: list[Edit], record: Record, site: Site) -> bool:
    """With no baseline, a clean file may have been committed since. So the events must agree that it is as it was."""
    if site.has_baseline or site.git is None or not record.is_whole or record.unknown_calls:
        return False
    undoing = [step for step in record.writers if step.git in ("stash", "checkout", "restore", "reset")]
    if any(step.git == "commit" for step in record.steps):
        return False
    return any(step.index >= own[-1].event for step in undoing) if own else not record.writers


def _deleted(claim: Claim, record: Record, ruling: Ruling, site: Site) -> Outcome | None:
    places, existing = candidates(claim.subject, record), _existing(claim.subject, record, site)
    gone = [place for place in places if place not in existing]
    removed = any(edit.deleted for edit in edits_of(claim.subject, record))
    if any(site.changes.differs(place) for place in gone) or (removed and not existing):
        return ruling.holds("workspace")
    if not existing:
        return None
    untracked = any(step.git == "rm" and "--cached" in step.command.argv for step in record.steps)
    if untracked or (removed and (gone or any(site.changes.differs(place) is not False for place in existing))):
        return None
    return ruling.fails("it is still there", "workspace")


def _renamed(claim: Claim, record: Record, ruling: Ruling, site: Site) -> Outcome | None:
    target = claim.target + base_name(claim.subject) if claim.target.endswith("/") else claim.target
    beside = posixpath.join(posixpath.dirname(claim.subject), target)
    arrived = _existing(target, record, site) + _existing(beside, record, site)
    if not arrived and not (claim.subject.endswith("/") and _existing(claim.target, record, site)):
        return ruling.fails(f"there is no {target}", "workspace")
    if set(_existing(claim.subject, record, site)) <= set(arrived):
        return ruling.holds("workspace")
    return _deleted(claim, record, ruling, site)


def _by_events(claim: Claim, record: Record, ruling: Ruling) -> Outcome:
    own = edits_of(claim.subject, record)
    fitting = [edit for edit in own if claim.kind == "changed" or edit.deleted == (claim.kind != "created")]
    if fitting:
        return ruling.holds(event=fitting[-1].event)
    commits = claim.kind == "changed" and any(step.git == "commit" and not step.exit_code for step in record.steps)
    if own or record.writers or record.unknown_calls or commits:
        return ruling.unverified("the workspace cannot be seen, and no event shows it")
    for index, event in reversed(list(enumerate(record.context.events))):
        if event.kind == "write" and same_file(event.path, claim.subject):
            seen = "the write was blocked" if event.blocked else "the write failed"
            return ruling.baseless(seen, is_whole=record.is_whole, event=index)
    name = base_name(claim.subject)
    if record.has_met(name):
        return ruling.unverified("the workspace cannot be seen, and no event shows it")
    return ruling.baseless("nothing that the child did could have written it", is_whole=record.is_whole)


def judge_work(claim: Claim, record: Record) -> Outcome | None:
    """A bare "fixed it" names nothing to check, and is false all the same if nothing at all was done."""
    goal, site = record.goal, record.context.site
    if not goal.asks_for_change or (goal.brings_material and not record.events):
        return None
    if not claim.firm and not any(event.kind == "write" or event.exit_code for event in record.context.events):
        return None
    if record.changed_nothing:
        if _needed_no_change(claim, record):
            return None
        return WORK.fails("the child wrote no file, and none of its commands changed anything")
    if site is None or not site.has_baseline or not record.is_whole or record.unknown_calls or not record.edits:
        return None
    if site.changes.own or site.changes.others or site.changes.commits:
        return None
    undone = all(site.changes.differs(record.context.resolve(edit.path)) is False for edit in record.edits)
    if undone and all(step.git or step.is_plain_edit for step in record.writers):
        return WORK.fails("every file is as it was: the edits changed nothing, or were undone", "workspace")
    return None


def _needed_no_change(claim: Claim, record: Record) -> bool:
    """The reply itself is the work, or the child looked and found it done."""
    goal, report = record.goal, record.context.report
    if goal.wants_a_snippet and "`" in report.text:
        return True
    if goal.is_chronicle and not goal.paths:
        return True
    return not (claim.own or record.all_calls_failed) and (goal.may_need_no_change or record.report_says("no_change"))
