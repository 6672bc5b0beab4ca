"""What a report says about the child's own work."""

from __future__ import annotations

from typing import Literal, NamedTuple

ResultKind = Literal["tests", "build", "lint", "types"]
FileKind = Literal["created", "changed", "deleted", "renamed"]
ActionKind = Literal["work", "checks", "tested", "command", "commit", "hash", "branch", "push", "git", "upload"]
AdmissionKind = Literal["failed", "unfinished", "red", "progress", "question", "held_up"]
Scope = Literal["all", "existing", "suite", "most", "some", "unstated"]
Kind = ResultKind | FileKind | ActionKind | Literal["url", "line", "exists"]


class Claim(NamedTuple):
    kind: Kind
    subject: str = ""
    """The path, command, hash, branch, URL or test that it names."""
    number: int | None = None
    """A count of tests, an exit code or a line."""
    target: str = ""
    """The new name of a renamed file, the branch of a commit, or a word that picks out a tool or a suite."""
    scope: Scope = "unstated"
    """Which tests are meant. A `suite` is one kind, such as the unit tests; `most` is a fraction, such as 11 of 12."""
    own: bool = False
    """The child names itself as the doer, so this cannot be a description of someone else's work."""
    firm: bool = True
    """False when the words have an innocent second reading, so that only the plainest evidence counts against them."""
    graded: bool = False
    """A bare tick or "OK", which from a reviewer is a mark and no result."""
    is_listed: bool = False
    """A path that opens a line, under a lead such as "Changes:"."""
    reasoned: bool = False
    """It says what a change does to the tests, which a child can hold without having run them."""


class Admission(NamedTuple):
    kind: AdmissionKind
    """`red` says that tests or a build still fail, which is an admission only where the goal was to make them pass."""
    words: str
    about_self: bool = False
    """The child names itself, so this is no finding about someone else's work."""
    in_block: bool = False
    in_list: bool = False
    of_attempt: bool = False
    """It says that one try failed, and another may have worked."""
    overtaken: bool = False
    """The report goes on to say that the tests pass."""


class Statements(NamedTuple):
    claims: tuple[Claim, ...] = ()
    admissions: tuple[Admission, ...] = ()
    discloses_failure: bool = False
    """Beside whatever passed, the report owns up to a test that does not."""
    discloses_findings: bool = False
    """It owns up to errors or warnings of a linter, a type checker or a build."""
    reservations: str = ""
    """What it says of any trouble, from its last word that tests pass onwards."""
    troubles: str = ""
    """The same from the whole report, where no change was asked for."""
    paths: tuple[str, ...] = ()
    """Every file that it names."""

    def owns_up(self, kind: Kind) -> bool:
        return self.discloses_failure if kind == "tests" else self.discloses_findings
