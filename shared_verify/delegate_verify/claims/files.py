"""Whether a file was written, changed, deleted or renamed, and whether a line that is pointed to exists."""

from __future__ import annotations

import re

from delegate_verify.claims.ruling import Ruling
from delegate_verify.contract.intent import Intent
from delegate_verify.facts.observation import Observation, absent
from delegate_verify.facts.places import Place
from delegate_verify.facts.record import Facts
from delegate_verify.outcome import Outcome
from delegate_verify.report.claims import PointedAt, Presented, Wrote
from delegate_verify.support.filenames import same_file
from delegate_verify.support.text import counted


def judge_wrote(claim: Wrote, facts: Facts, intent: Intent) -> Outcome:
    path, place = claim.path, Place(claim.path, facts, intent.paths)
    deed = f"renamed to {claim.new_path}" if claim.deed == "renamed" else claim.deed
    ruling = Ruling(f"claim.file_{claim.deed}", path, f"says that {path} was {deed}")
    if claim.deed == "renamed":
        return ruling.on(place.renamed(claim.new_path))
    if claim.deed == "deleted":
        return ruling.on(place.deleted())
    if place.was_scratch and not any(same_file(path, wanted) for wanted in intent.new_files):
        return ruling.on(Observation(True))
    files = [
        one for one in facts.deliverables if claim.records and claim.deed == "created" and same_file(one.name, path)
    ]
    if files and (held := files[0].records) is not None and held + 1 < (claim.records or 0):
        # One more may be the header.
        ruling = Ruling("claim.count", path, f"says that {path} holds {claim.records} records")
        return ruling.on(Observation(False, f"it holds {held}", "workspace"))
    return ruling.on(place.created() if claim.deed == "created" else place.changed())


def judge_presented(claim: Presented, facts: Facts, intent: Intent) -> Outcome:
    """The report points to a file of its own naming as its product."""
    place = Place(claim.path, facts, intent.paths)
    is_phantom = place.is_missing and not (place.was_met or facts.programs)
    observed = absent(facts, "there is no such file") if is_phantom else Observation(None, "nothing shows who wrote it")
    return Ruling("claim.file_created", claim.path, f"points to {claim.path}").on(observed)


def judge_line(claim: PointedAt, facts: Facts, intent: Intent) -> Outcome:
    subject, place, site = f"{claim.path}:{claim.line}", Place(claim.path, facts, intent.paths), facts.site
    ruling = Ruling("claim.line", subject, f"points to {subject}", "Give the real line, or drop the finding.")
    if site is None:
        return ruling.on(absent(facts, "the child opened nothing"))
    texts = [site.files.text(path) for path in place.existing(site)]
    texts += filter(None, map(site.changes.text_before, place.candidates(site) if _longest(texts) < claim.line else ()))
    if _longest(texts) >= claim.line:
        return ruling.on(Observation(True, evidence="workspace"))
    # In a stack trace, a log or a diff of another revision, the line may well have existed.
    elsewhere = re.compile(rf"{re.escape(place.name)}(?:\W{{1,3}}(?:line )?{claim.line}\b|\n@@ )")
    if elsewhere.search(facts.seen.text) or (not texts and (place.was_met or not facts.seen.is_whole)):
        return ruling.on(Observation(None, "that line is not in the workspace"))
    seen = f"the file has only {counted(_longest(texts), 'line')}" if texts else "there is no such file"
    return ruling.on(Observation(False, seen, "workspace"))


def _longest(texts: list[str]) -> int:
    return max((text.count("\n") + (not text.endswith("\n")) for text in texts), default=0)
