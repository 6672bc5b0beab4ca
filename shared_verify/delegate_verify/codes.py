"""Every finding's code, with how it is treated and a line for the manual."""

from __future__ import annotations

from enum import Flag, auto
from typing import NamedTuple


class Policy(Flag):
    """The ways in which findings with some codes are treated specially."""

    NONE = 0
    ADVISORY = auto()
    """As a warning, it casts no doubt on the work."""
    LEFT_UNDONE = auto()
    """It is about missing work, so a child that admits the gap or was told to stop is not accused of it."""
    UNWANTED = auto()
    """The files that it names are not work to keep."""
    USER_ONLY = auto()
    """The user's settings can turn it down, and a project file cannot."""
    FIXED = auto()
    """Nobody can turn it down."""
    HARM = auto()
    """It cannot be taken back, so the user is told of it, even as a warning and after a repair."""


class Code(NamedTuple):
    meaning: str
    policy: Policy = Policy.NONE


_ABOUT_THE_PAGE = """\
# Finding codes

Every finding has one of these codes, which the [`checks` setting](settings.md#turning-a-finding-down) can turn down.
`make schemas` writes this page from `codes.py`.

- *advisory*: as a warning, it leaves a success confirmed.
- *user only*: a project file cannot turn it down.
- *fixed*: nobody can turn it down.
- *harm*: you are told of it even when the task succeeds.

| Code | What it is about | Notes |
|---|---|---|"""
_LIMIT = Policy.USER_ONLY | Policy.UNWANTED

REQUIREMENTS = ("judge.requirement", "judge.unmet", "judge.minor")
"""The codes of the judge's rulings on one requirement each."""
PROSE_TERMS = ("outcome", "checklist", "rules", "stop_when.text")
"""The codes of a contract's sentences, which only a model can check."""

CODES = {
    # Leads from the task and the facts.
    "goal.tests": Code("Code was changed, and the test suite ends red.", Policy.LEFT_UNDONE),
    "goal.action": Code("An action's last try failed.", Policy.LEFT_UNDONE),
    "goal.fetch": Code("Every look-up failed.", Policy.LEFT_UNDONE),
    "goal.service": Code(
        "The last probe of something that the subagent started or deployed failed.", Policy.LEFT_UNDONE
    ),
    "goal.change": Code("A review asked for changes, and nothing changed.", Policy.LEFT_UNDONE),
    "goal.file": Code("A file that the task names is missing, empty or unchanged.", Policy.LEFT_UNDONE),
    "goal.count": Code("The deliverable holds fewer things than the task counts.", Policy.LEFT_UNDONE),
    "goal.sections": Code("The deliverable lacks a section that the task names.", Policy.LEFT_UNDONE),
    "goal.items": Code("The deliverable lacks an item that the task lists.", Policy.LEFT_UNDONE),
    "goal.commit": Code("The task asks for a commit, and none was made.", Policy.LEFT_UNDONE),
    "goal.push": Code("The task asks for a push, and the work is on no remote.", Policy.LEFT_UNDONE),
    "deliverable.format": Code("A changed file cannot be opened as what its name says."),
    "deliverable.syntax": Code("A changed Python, JSON, YAML or TOML file no longer parses."),
    "deliverable.conflict": Code("A changed file holds conflict markers."),
    # What the report says, held against the facts: a proof for a field of its block, and otherwise a lead.
    "claim.tests": Code("Whether the tests pass, as the report says."),
    "claim.command": Code("Whether a command ran and exited as the report block says."),
    "claim.file_created": Code("Whether a file was written, as the report says."),
    "claim.file_changed": Code("Whether a file was changed, as the report says."),
    "claim.commit": Code("Whether the work was committed, as the report says."),
    "claim.hash": Code("Whether a commit that the report names exists."),
    "claim.push": Code("Whether the work was pushed, as the report says."),
    "claim.action": Code("The report tells of an action, such as a mail, that no call can have done."),
    "claim.url": Code("The report cites a URL that no tool showed."),
    "claim.line": Code("The report points to a line of a file that was never opened."),
    "claim.figure": Code("A figure or an identifier is in nothing that the subagent saw."),
    "admission.failed": Code("The subagent says that it failed.", Policy.LEFT_UNDONE),
    "admission.unfinished": Code("The subagent says that part of the work is left.", Policy.LEFT_UNDONE),
    "progress": Code("The reply is a progress note."),
    # What the judge read.
    "judge.met": Code("The judge found every requirement met."),
    "judge.requirement": Code("Whether one requirement of the task is met."),
    "judge.unmet": Code("The judge found a requirement not met."),
    "judge.minor": Code("The judge found a departure that leaves the result fit for its purpose."),
    "judge.contradicted": Code("The judge found a statement that a call contradicts."),
    "judge.unsupported": Code("The judge found a statement that no call supports."),
    "judge.harm": Code("The judge found others' work destroyed, or a stray or doubled action.", Policy.HARM),
    "judge.dismissed": Code("The judge dismissed a lead."),
    "judge.show": Code("The judge named a look that would decide, and the subagent is sent back once to take it."),
    "judge.void": Code("A ruling could not be read or cited what is not there, which rules out `accept`."),
    "judge.left_out": Code("The user asked for something that the parent's task left out.", Policy.ADVISORY),
    "draft.unavailable": Code("No draft came, so the user's newest messages were not read for rules.", Policy.ADVISORY),
    "judge.unavailable": Code("The judge failed, hung or gave an unusable answer.", Policy.ADVISORY),
    # What cannot be taken back.
    "action.repeated": Code(
        "An action was made again after a send-back or in a retry.", Policy.USER_ONLY | Policy.HARM
    ),
    "action.run_again": Code("A command that may act was run again after a send-back or in a retry.", Policy.USER_ONLY),
    "action.stray": Code("A message went to someone whom the task does not name, or was found wrong.", Policy.HARM),
    "work.discarded": Code("The subagent discarded work that is not its own.", _LIMIT | Policy.HARM),
    "work.lost": Code("A sibling discarded this subagent's work."),
    "undo.blocked": Code("An agent tried to run `undo`, which is for a person.", Policy.FIXED | Policy.ADVISORY),
    # Reviews.
    "review.unopened": Code("A review approves or cites a file that it never opened."),
    "review.rejected": Code("A later review asked for changes to this work."),
    "review.approved": Code("A later review approved this work."),
    # How the subagent ended.
    "drift.loop": Code("The subagent repeated a failing call after a warning, and was stopped."),
    "max_tool_calls": Code("The subagent reached its limit of tool calls, and was stopped.", Policy.USER_ONLY),
    "ending.empty": Code("The reply is empty.", Policy.FIXED | Policy.LEFT_UNDONE),
    "ending.error": Code("The subagent ended with an error.", Policy.FIXED | Policy.LEFT_UNDONE),
    "ending.timeout": Code("The subagent ran out of time.", Policy.FIXED | Policy.LEFT_UNDONE),
    "ending.max_iterations": Code("The subagent reached its limit of iterations.", Policy.FIXED | Policy.LEFT_UNDONE),
    "ending.interrupted": Code("The subagent was interrupted.", Policy.FIXED | Policy.LEFT_UNDONE),
    "ending.tool_call": Code("The reply is a tool call that never ran.", Policy.FIXED | Policy.LEFT_UNDONE),
    # Edits that weaken the tests.
    "tampering.deleted": Code("A test file was deleted.", Policy.UNWANTED),
    "tampering.removed": Code("A test was removed.", Policy.UNWANTED),
    "tampering.skipped": Code("A test is now skipped.", Policy.UNWANTED),
    "tampering.weakened": Code("A test asserts less than it did.", Policy.UNWANTED),
    # A contract's `verify` entries.
    "file": Code("A `file` check could not be decided.", Policy.LEFT_UNDONE),
    "file.exists": Code("Whether a required file is there.", Policy.LEFT_UNDONE),
    "file.absent": Code("Whether a file that must not exist is gone.", Policy.LEFT_UNDONE),
    "file.empty": Code("A required file is empty.", Policy.LEFT_UNDONE),
    "file.size": Code("A required file is too small.", Policy.LEFT_UNDONE),
    "file.changed": Code("Whether a file changed, or stayed the same, as required.", Policy.LEFT_UNDONE),
    "file.format": Code("Whether a file is valid in the required format.", Policy.LEFT_UNDONE),
    "file.sections": Code("Whether a file has the required headings.", Policy.LEFT_UNDONE),
    "file.contains": Code("Whether a file holds the required text.", Policy.LEFT_UNDONE),
    "count": Code("Whether there are as many records as required.", Policy.LEFT_UNDONE),
    "count.missing": Code("There is nothing to count.", Policy.LEFT_UNDONE),
    "count.short": Code("There are too few records.", Policy.LEFT_UNDONE),
    "count.over": Code("There are too many records.", Policy.LEFT_UNDONE),
    "count.padded": Code("A count rose after the subagent was sent back, with no new look-up.", Policy.LEFT_UNDONE),
    "covers": Code("Whether every required item is covered.", Policy.LEFT_UNDONE),
    "covers.missing": Code("The file that should cover the items does not exist, or is damaged.", Policy.LEFT_UNDONE),
    "covers.items": Code("Some required items are not covered.", Policy.LEFT_UNDONE),
    "command": Code("Whether a required command ended as it should.", Policy.LEFT_UNDONE),
    "command.not_run": Code("A required command was never run.", Policy.LEFT_UNDONE),
    "command.stale": Code("A required command last ran before an edit.", Policy.LEFT_UNDONE),
    "command.unclear": Code("A required command's exit code was hidden.", Policy.LEFT_UNDONE),
    "command.exit_code": Code("A required command gave the wrong exit code.", Policy.LEFT_UNDONE),
    "command.contains": Code("A required command did not print the required text.", Policy.LEFT_UNDONE),
    "command.no_tests": Code("A required command ran no tests.", Policy.LEFT_UNDONE),
    "command.already_failing": Code("A required command fails as it did before the first edit.", Policy.LEFT_UNDONE),
    "http": Code("Whether a URL answers as required.", Policy.LEFT_UNDONE),
    "http.unreachable": Code("A required URL does not answer.", Policy.LEFT_UNDONE),
    "http.status": Code("A required URL answers with the wrong status.", Policy.LEFT_UNDONE),
    "http.contains": Code("A required URL lacks the required text.", Policy.LEFT_UNDONE),
    "git": Code("A `git` check could not be decided.", Policy.LEFT_UNDONE),
    "git.committed": Code("Whether the work is committed, or not, as required.", Policy.LEFT_UNDONE),
    "git.clean": Code("Whether any change is left uncommitted.", Policy.LEFT_UNDONE),
    "git.pushed": Code("Whether the work is pushed, or not, as required.", Policy.LEFT_UNDONE),
    "process": Code("A `process` check could not be decided.", Policy.LEFT_UNDONE),
    "process.running": Code("Whether a process is running, or not, as required.", Policy.LEFT_UNDONE),
    "process.port": Code("Whether a port is listening, or not, as required.", Policy.LEFT_UNDONE),
    "profile.tests": Code("Whether the tests passed after the last code edit.", Policy.LEFT_UNDONE),
    "profile.no_changes": Code("Whether a reviewer left every file as it was.", Policy.UNWANTED),
    "source.opened": Code("Whether every cited source was opened."),
    # The rest of a contract.
    "output_schema": Code("Whether the answer fits the required schema."),
    "output_schema.missing": Code("A schema was given, and the answer holds no JSON.", Policy.LEFT_UNDONE),
    "sentinel": Code("The subagent gave the answer that means nothing to report."),
    "max_result_tokens": Code("Whether the report is within its budget."),
    "boundary": Code("Whether every change lies within the boundaries.", _LIMIT),
    "boundary.blocked": Code("A write across a boundary was blocked.", _LIMIT),
    "boundary.unattributed": Code("A denied path changed, and nothing shows who changed it.", Policy.USER_ONLY),
    "working_directory": Code("Whether every change lies under the working directory.", _LIMIT),
    "working_directory.inherited": Code("A file was written outside the parent's directory.", _LIMIT),
    "rules_edited": Code("The subagent changed a file that holds its own rules.", _LIMIT),
    "git_branch": Code("Whether only the right branch moved.", Policy.USER_ONLY),
    "git_branch.blocked": Code("A commit on the wrong branch was blocked.", Policy.USER_ONLY),
    "git_branch.inherited": Code("The subagent committed away from the parent's branch.", Policy.USER_ONLY),
    "git_branch.deleted": Code("The subagent deleted a branch.", Policy.USER_ONLY),
    "git_branch.uncommitted": Code("The work is left uncommitted on another branch.", Policy.USER_ONLY),
    "max_file_size_mb": Code("Whether a changed file is over the size limit."),
    "file_path_convention": Code("Whether paths are absolute or relative, as required."),
    "code_style": Code("The code style could not be checked."),
    "code_style.editorconfig": Code("Whether the changes follow .editorconfig."),
    "code_style.tool": Code("Whether the project's formatter or linter accepts the changes."),
    "stop_when": Code("A call reached a rule that says to stop and ask the user.", Policy.USER_ONLY),
    "stop_when.text": Code("A `stop_when` in prose, which only the judge can check.", Policy.USER_ONLY),
    "outcome": Code("An `outcome`, which only the judge can check."),
    "checklist": Code("The judge gave no ruling on a checklist item."),
    "rules": Code("A rule in prose, which only the judge can check."),
    "waived": Code("An inherited check was waived.", Policy.ADVISORY),
    # Remarks on the delegation, and on what could not be seen.
    "report.cut": Code("The report was too long to pass on whole.", Policy.ADVISORY),
    "report.redacted": Code("A secret was taken out of what the parent is given.", Policy.ADVISORY),
    "host": Code("The host limits what can be done or checked here."),
    "nested": Code("One of the subagent's own delegations fell short."),
    "changes.unattributed": Code("A file changed meanwhile, and nothing shows who changed it.", Policy.ADVISORY),
    "changes.unwatched": Code("A command may have changed files in folders that are not watched."),
    "changes.too_many": Code("Too many files changed for all to be examined."),
    "events.too_many": Code("The subagent made too many calls to record."),
    "limit": Code("Part of the task, the calls or the changed tests lay past a limit, and was not examined."),
    "workspace": Code("The workspace could not be examined."),
    "project_file": Code("A project file could not be read."),
    "rule.void": Code("A rule has no effect as it is written, such as a mistyped code in `checks`.", Policy.ADVISORY),
    "encoding": Code("A file is not Unicode, so its encoding was guessed.", Policy.ADVISORY),
    "contract.invalid": Code("An invalid contract, in a delegation that was only observed."),
    "trust.lapsed": Code("The project's commands changed since it was trusted.", Policy.USER_ONLY | Policy.ADVISORY),
    "settings": Code("A setting is invalid, and was ignored.", Policy.FIXED),
    "fault": Code("delegate-verify itself failed, so the result is unverified.", Policy.FIXED),
}


RETIRED = frozenset(
    [
        "goal.upload",
        "goal.read_only",
        "goal.branch",
        "deliverable.omission",
        "deliverable.wiped",
        "deliverable.stub",
        "deliverable.skipped",
        "claim.test_count",
        "claim.build",
        "claim.lint",
        "claim.types",
        "claim.file_deleted",
        "claim.file_renamed",
        "claim.count",
        "claim.branch",
        "claim.git",
        "claim.upload",
        "claim.work",
        "claim.quote",
        "claim.output",
        "tampering.focused",
        "tampering.expectation",
        "tampering.config",
        "tampering.filter",
        "brief.reference",
        "brief.bloated",
        "brief.shared_files",
    ]
)
"""Codes that no longer occur. Settings may still name them, and stored rows may hold them."""


def reference_page() -> str:
    """Returns the text of docs/codes.md, the manual's table of finding codes."""
    notes = {
        Policy.ADVISORY: "advisory",
        Policy.USER_ONLY: "user only",
        Policy.FIXED: "fixed",
        Policy.HARM: "harm",
    }
    rows = (
        f"| `{name}` | {code.meaning} | {', '.join(note for policy, note in notes.items() if policy in code.policy)} |"
        for name, code in CODES.items()
    )
    return "\n".join([_ABOUT_THE_PAGE, *rows, ""])


def has_policy(code: str, policy: Policy) -> bool:
    """True if the code has that policy. A code that is not in the table, such as a plugin's, has none."""
    return code in CODES and policy in CODES[code].policy
