"""Lists in plain words, with no finding codes, which checks held and which are still open."""

from __future__ import annotations

from collections.abc import Sequence

from delegate_verify.codes import CODES, PROSE_TERMS
from delegate_verify.outcome import Finding, Outcome, Verdict
from delegate_verify.support.text import shorten

# What a pass shows, by its code. A pass that is not here shows only that the report was accurate, as it may be about
# a mail that bounced, or that the judge dropped a suspicion.
_HELD = {
    "claim.tests": "The tests pass: {subject}",
    "claim.file_created": "{subject} was written",
    "claim.file_changed": "{subject} was changed",
    "judge.requirement": "{subject}",
    "review.approved": "The review {subject} approved the work",
    "file.exists": "{subject} is there",
    "file.absent": "{subject} is gone, as required",
    "file.changed": "{subject} changed or stayed the same, as required",
    "file.format": "{subject} is valid",
    "file.sections": "{subject} has the required headings",
    "file.contains": "{subject} holds the required text",
    "count": "There are as many records as required: {subject}",
    "covers": "Every required item is covered: {subject}",
    "command": "A required command ended as it should: {subject}",
    "http": "{subject} answers as required",
    "git.committed": "The work is committed, or not, as required",
    "git.clean": "Uncommitted changes are as required",
    "git.pushed": "The work is pushed, or not, as required",
    "process.running": "A process is running, or not, as required: {subject}",
    "process.port": "A port is listening, or not, as required: {subject}",
    "profile.tests": "The tests passed after the last edit: {subject}",
    "profile.no_changes": "No file was changed",
    "source.opened": "A cited source was opened: {subject}",
    "output_schema": "The answer fits the required schema",
    "sentinel": "There was nothing to report",
    "max_result_tokens": "The report is within its budget",
    "boundary": "Every change lies within the boundaries",
    "working_directory": "Every change lies under the working directory",
    "git_branch": "Only the right branch moved: {subject}",
    "max_file_size_mb": "No changed file is over the size limit",
    "file_path_convention": "Paths are {subject}, as required",
    "code_style.editorconfig": "The changes follow .editorconfig",
    "code_style.tool": "The formatter or linter accepts the changes: {subject}",
}


def what_held(findings: Sequence[Finding]) -> list[str]:
    """Returns a plain line for each check that passed and that says something about the work."""
    lines = []
    for finding in findings:
        outcome = finding.outcome
        if outcome.verdict is not Verdict.PASSED:
            continue
        if outcome.code in _HELD:
            lines.append(_HELD[outcome.code].format(subject=outcome.subject).rstrip(": "))
        elif finding.source and outcome.code not in CODES:
            # A plugin's check, which has only its own words.
            lines.append(outcome.reason or outcome.label)
    return list(dict.fromkeys(lines))


def what_is_open(findings: Sequence[Finding]) -> list[str]:
    """Returns a plain line for each thing that the evidence could not decide, though the status did not need it."""
    lines = []
    for finding in findings:
        outcome = finding.outcome
        if outcome.verdict is not Verdict.UNVERIFIED:
            continue
        if outcome.reason:
            lines.append(outcome.reason)
        elif outcome.code in PROSE_TERMS:
            lines.append(f"No model ruled on this: {outcome.subject}")
        else:
            lines.append(_meaning_and_subject(outcome))
    return list(dict.fromkeys(lines))


def _meaning_and_subject(outcome: Outcome) -> str:
    """Returns what a finding's code stands for, with its subject. A plugin's code is unknown, and is shown as it is."""
    if outcome.code not in CODES:
        return outcome.reason or outcome.label
    meaning = CODES[outcome.code].meaning.rstrip(".")
    return f"{meaning}: {shorten(outcome.subject, 120)}" if outcome.subject else meaning
