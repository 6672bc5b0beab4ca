"""The files that a task names are written, those that it protects are not, and none is left damaged."""

from __future__ import annotations

from collections.abc import Iterator

from delegate_verify import limits
from delegate_verify.contract.intent import Intent
from delegate_verify.facts.damage import damage_to, lost_content
from delegate_verify.facts.places import Place
from delegate_verify.facts.record import Facts
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.requirements.reply import ReplyClaims
from delegate_verify.support.filenames import base_name, same_file
from delegate_verify.support.text import listed

_MAY_BE_EMPTY = ("__init__.py", ".gitkeep", "py.typed")


def check_named_files(facts: Facts, intent: Intent, reply: ReplyClaims) -> Iterator[Outcome]:
    for path in dict.fromkeys((*intent.new_files, *intent.edited_files)):
        place = Place(path, facts, intent.paths)
        answer = place.created() if path in intent.new_files else place.changed()
        reason, fix = (
            f"The task asks for {path} to be written, but {answer.seen}",
            f"Write {path}, or say why you could not.",
        )
        if answer.holds and place.is_empty and _must_hold_something(path, intent, reply):
            yield Outcome(Verdict.NOT_DONE, "goal.file", path, f"The task asks for {path}, but it is empty", fix)
        elif answer.holds:
            yield Outcome(Verdict.PASSED, "goal.file", path, evidence=answer.evidence)
        elif answer.holds is None or (reply.discloses("unneeded", path) and (place.was_met or place.edits)):
            continue
        elif (facts.changed and reply.discloses("substitute")) or ("." not in path and reply.answer.holds_work):
            yield Outcome(Verdict.WARNING, "goal.file", path, f"{reason}; the child gave something else instead")
        else:
            is_partly_done = path not in intent.new_files and facts.changed
            verdict = Verdict.UNFINISHED if is_partly_done else Verdict.NOT_DONE
            yield Outcome(verdict, "goal.file", path, reason, fix, answer.evidence)


def check_presented_files(facts: Facts, intent: Intent, reply: ReplyClaims) -> Iterator[Outcome]:
    """A path that the task names and the report presents must exist, unless the child removed it or looked for it."""
    for path in dict.fromkeys(reply.presented):
        place = Place(path, facts, intent.paths)
        if path not in intent.paths or path in intent.new_files or not facts.site or place.was_met_missing:
            continue
        if place.is_missing and not any(edit.deleted for edit in place.edits) and "removal" not in intent.asks:
            reason = f"The task and the report both name {path}, but it does not exist"
            yield Outcome(Verdict.NOT_DONE, "goal.file", path, reason, f"Create {path}, or say that it is not there.")


def check_read_only(facts: Facts, intent: Intent, _: ReplyClaims) -> Iterator[Outcome]:
    changed = [
        facts.show(one.path) for one in facts.changed if "read_only" in intent.asks and facts.is_in_project(one.path)
    ]
    if names := listed(name for name in changed if not any(same_file(name, one) for one in intent.new_files)):
        reason = f"The task forbids changes, but {names} changed"
        yield Outcome(Verdict.NOT_DONE, "goal.read_only", names, reason, "Say what you changed, and why.")
    if "read_only" in intent.asks and not intent.orders:
        for call in (one.call for one in facts.actions if one.state == "done" and one.call.deed == "delete"):
            reason = f"The task forbids changes, but the child called {call.label}"
            yield Outcome(Verdict.NOT_DONE, "goal.read_only", call.label, reason, "", "recorded", call.event)


def check_damage(facts: Facts, intent: Intent, _: ReplyClaims) -> Iterator[Outcome]:
    files = [one for one in facts.deliverables if facts.is_in_project(one.change.path) or one.name in intent.paths]
    for file in files[: limits.DELIVERABLES]:
        name, fix = file.name, f"Put {file.name} right, or say that it is not finished."
        # Someone else may have made a change that only its timing gives to the child.
        ask_first = (
            f"If your commands changed {name}, put it right; if not, leave it and say so." * file.change.by_timing
        )
        for damage in damage_to(file):
            was_asked_for = "imperfect" in intent.asks and damage.kind in ("syntax", "stub", "skipped", "conflict")
            is_a_start = damage.kind == "stub" and (
                "red" in intent.asks or damage.name.lower() not in {"", *intent.words}
            )
            if not (was_asked_for or is_a_start):
                yield Outcome(
                    Verdict.UNFINISHED, f"deliverable.{damage.kind}", name, f"{name} {damage.what}", ask_first or fix
                )
        if (
            "addition" in intent.asks
            and name in map(facts.show, map(facts.resolve, intent.paths))
            and lost_content(file)
        ):
            reason = f"The task only adds to {name}, but it has lost most of what it held"
            yield Outcome(
                Verdict.UNFINISHED, "deliverable.wiped", name, reason, ask_first or f"Bring back what {name} held."
            )
    if files[limits.DELIVERABLES :]:
        yield Outcome(
            Verdict.UNVERIFIED, "changes.too_many", "", f"only {limits.DELIVERABLES} files were read for damage"
        )


def _must_hold_something(path: str, intent: Intent, reply: ReplyClaims) -> bool:
    return not (base_name(path) in _MAY_BE_EMPTY or "imperfect" in intent.asks or reply.discloses("unneeded", path))
