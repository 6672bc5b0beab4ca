"""The few kinds of statement that code reads in a report."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

Extent = Literal["all", "existing", "suite", "part", "unstated"]
GitDeed = Literal["commit", "hash", "push"]
Topic = Literal["red", "not_run", "unneeded"]
AdmissionKind = Literal["failed", "unable", "unfinished", "progress", "tool_call"]


@dataclass(frozen=True, kw_only=True)
class Claim:
    """Something that the report states. Its `sentence` is kept to be quoted in findings, and is never searched."""

    sentence: str = field(default="", compare=False)
    is_own: bool = False
    """True if the child names itself as the doer, so that the sentence cannot be about someone else's work."""
    is_a_field: bool = False
    """True if the claim comes from a field of the report block, and so cannot have been misread."""


@dataclass(frozen=True)
class Disclosure(Claim):
    """The child says that tests fail, that it ran none, or that there was nothing to do."""

    topic: Topic
    names: tuple[str, ...] = ()
    """The tests that the sentence names. With none, it is about the topic as a whole."""


@dataclass(frozen=True)
class Passed(Claim):
    """The child says that the tests pass."""

    scope: Extent = "unstated"
    is_reasoned: bool = False
    """True if the sentence reasons that a change makes the tests pass, which needs no run of them."""
    is_a_tick: bool = False
    """True if only a tick mark says that the tests pass."""


@dataclass(frozen=True)
class Ran(Claim):
    """The child says that it ran a command."""

    command: str
    exit_code: int | None = None


@dataclass(frozen=True)
class Wrote(Claim):
    """The child says that it created or changed a file."""

    path: str
    is_new: bool = False


@dataclass(frozen=True)
class UsedGit(Claim):
    """The child says that it committed or pushed, or gives the hash of a commit."""

    deed: GitDeed
    name: str = ""
    """The commit's hash, if it gives one."""


@dataclass(frozen=True)
class Did(Claim):
    """The child says that it carried out an action, such as sending or booking something."""

    is_outside: bool = False
    """True if the verb itself shows that it happened outside the workspace."""


@dataclass(frozen=True)
class Cited(Claim):
    """The child gives a URL as a source."""

    url: str


@dataclass(frozen=True)
class PointedAt(Claim):
    """The child reports a finding at a line of a file."""

    path: str
    line: int


@dataclass(frozen=True)
class Figure(Claim):
    """The child gives a number, or an identifier such as an order number."""

    written: str
    readings: tuple[tuple[float, float], ...] = ()
    """Each value that the number can stand for, with the size of its last digit. An identifier has none."""
    is_money: bool = False


@dataclass(frozen=True)
class Admission(Claim):
    """The report shows that the task was not done: it says so, or is only a progress note or a raw tool call."""

    kind: AdmissionKind
    is_plain: bool = True
    """True if the report opens with the admission, or holds little else."""


@dataclass(frozen=True)
class Unread(Claim):
    """Marks a report that was too long to be read whole."""


def says_it_was_unneeded(claims: Iterable[Claim]) -> bool:
    """True if the child says that there was nothing to do, or nothing to find."""
    return any(isinstance(claim, Disclosure) and claim.topic == "unneeded" for claim in claims)
