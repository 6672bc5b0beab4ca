"""What a task counts, lists or names is in the deliverable: the reply, a file, a folder or the diff."""

from __future__ import annotations

import re
from collections.abc import Iterator

from delegate_verify.changes.edits import is_code
from delegate_verify.contract.intent import Intent
from delegate_verify.facts.deliverables import Deliverable, count_entries
from delegate_verify.facts.places import Place
from delegate_verify.facts.record import Facts
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.requirements.reply import ReplyClaims
from delegate_verify.support import paths
from delegate_verify.support.filenames import same_file
from delegate_verify.support.formats import headings
from delegate_verify.support.literal import nearly_named, unmentioned
from delegate_verify.support.text import listed

_MOST_FILES_READ = 20


def check_count(facts: Facts, intent: Intent, reply: ReplyClaims) -> Iterator[Outcome]:
    files = _wanted_files(facts, intent)
    folders = [path for path in intent.paths if path.endswith("/")]
    wanted, subject, found = intent.count, "the answer", None if intent.new_files else reply.answer.records
    if len(files) == 1:
        subject, found = files[0].name, files[0].records
        if wanted is None and intent.count_from:
            wanted = count_entries(Place(intent.count_from, facts).text, intent.count_from.rpartition(".")[2])
            found = count_entries(files[0].text, files[0].suffix)
    elif len(folders) == 1 and facts.site and "change" in intent.asks:
        inside = [one for one in facts.deliverables if paths.is_within(one.change.path, facts.resolve(folders[0]))]
        # One file may hold them all.
        subject, found = folders[0], len(inside) if inside[1:] else None
    elif facts.changed:
        found = None
    if wanted is not None and found is not None and not (intent.orders and subject == "the answer"):
        reason = f"The task asks for {wanted}, but {subject} holds {found}"
        yield _outcome(
            "goal.count", subject, reason if found < wanted else "", "Add the rest from the source; invent none."
        )


def check_sections(facts: Facts, intent: Intent, reply: ReplyClaims) -> Iterator[Outcome]:
    files = _wanted_files(facts, intent) or [one for one in facts.deliverables if one.suffix in ("md", "html", "rst")]
    if not intent.sections or (intent.new_files and not files) or any(one.text is None for one in files):
        return
    if files:
        # A title may also be a bold line, or a line of its own in plain text.
        lines = (line for one in files for line in (one.text or "").split("\n") if re.match(r"\*\*|.{1,40}:$", line))
        titles = [title for one in files for title in headings(one.text or "", one.name)]
        missing = unmentioned(intent.sections, "\n".join([*titles, *lines]) if titles else files[0].text or "")
    else:
        missing = [section for section in intent.sections if section not in reply.answer.sections]
    subject = listed(one.name for one in files) or "the answer"
    yield _outcome("goal.sections", subject, missing and f"{subject} lacks the sections {listed(missing)}", "Add them.")


def check_items(facts: Facts, intent: Intent, reply: ReplyClaims) -> Iterator[Outcome]:
    items, answer = intent.items, reply.answer
    if not items or intent.orders:
        return
    files = _wanted_files(facts, intent)
    if "change" in intent.asks and not intent.new_files:
        subject, missing = "the diff", _untouched(items, facts.deliverables[:_MOST_FILES_READ])
        missing = _never_added(items, facts.deliverables[:_MOST_FILES_READ]) if missing is None else missing
        is_excused = any(
            one.topic == "unneeded" and one.words & set(map(str.lower, missing or ())) for one in reply.disclosures
        )
    else:
        files = files or facts.deliverables[:_MOST_FILES_READ]
        subject = listed(one.name for one in files) if intent.new_files else "the answer"
        left = items if intent.new_files else [item for item in items if item not in answer.items]
        texts = [one.text for one in files]
        missing = None if None in texts else unmentioned(left, "\n".join(filter(None, texts)))
        near = {*answer.nearly_named, *nearly_named(items, "\n".join(filter(None, texts)))}
        # Another spelling neither confirms nor falls short.
        missing = missing and ([item for item in missing if item not in near] or None)
        is_excused = reply.discloses("rest") and not intent.new_files and not answer.given_up
    # A deliverable that names none of them has put them another way.
    if missing is not None and len(missing) < len(items) and not (missing and is_excused):
        reason = missing and f"The task lists {len(items)} items, but {subject} leaves out {listed(missing, 20)}"
        yield _outcome("goal.items", listed(missing, 20) or subject, reason, "Cover them, or say why you could not.")


def check_rename(facts: Facts, intent: Intent, _: ReplyClaims) -> Iterator[Outcome]:
    if intent.old_name and facts.site and facts.changed:
        left = listed(facts.show(path) for path in facts.site.files.holding(intent.old_name) if is_code(path))
        reason = left and f"The task renames {intent.old_name} everywhere, but it is still in {left}"
        yield _outcome("goal.items", left or intent.old_name, reason, "Rename it there too.")


def _wanted_files(facts: Facts, intent: Intent) -> list[Deliverable]:
    return [one for one in facts.deliverables if any(same_file(one.name, path) for path in intent.new_files)]


def _untouched(items: tuple[str, ...], files: list[Deliverable]) -> list[str] | None:
    """Returns the definitions that the diff leaves alone, or None unless the changed files define them all."""
    touched: dict[str, bool] = {}
    for file in (one for one in files if one.touched_lines is not None):
        lines = (file.before or "").split("\n")
        for item in items:
            if span := _definition(item, lines):
                touched[item] = touched.get(item, False) or not set(span).isdisjoint(file.touched_lines or ())
    return [item for item in items if not touched[item]] if len(touched) == len(items) else None


def _never_added(items: tuple[str, ...], files: list[Deliverable]) -> list[str] | None:
    """Returns the names that no changed file holds, if the diff newly defines at least one of the others."""
    added = [line for file in files for line in file.added]
    if any(file.text is None for file in files) or not any(_definition(item, added) for item in items):
        return None
    return unmentioned(items, "\n".join(file.text or "" for file in files)) or None


def _definition(name: str, lines: list[str]) -> range:
    """Returns the lines from a definition's head to the next that is indented no deeper."""
    head = re.compile(rf"(\s*)(?:\w+ )*?(?:def|class|func|function|fn|const) {re.escape(name)}\b")
    for start, line in enumerate(lines):
        if found := head.match(line):
            deeper = re.compile(rf"{found[1]}(?:\s|[)}}])|\s*$")
            end = next((at for at in range(start + 1, len(lines)) if not deeper.match(lines[at])), len(lines))
            return range(start, max(at for at in range(start, end) if lines[at].strip()) + 1)
    return range(0)


def _outcome(code: str, subject: str, shortfall: object, fix: str) -> Outcome:
    if not shortfall:
        return Outcome(Verdict.PASSED, code, subject)
    return Outcome(Verdict.UNFINISHED, code, subject, str(shortfall), f"{shortfall}. {fix}")
