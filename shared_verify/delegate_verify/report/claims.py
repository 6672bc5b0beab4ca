"""The few kinds of thing that code reads in a report. Each holds its sentence, to quote and never to search."""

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
    sentence: str = field(default="", compare=False)
    is_own: bool = False
    """True if the child names itself as the doer, so that this is no description of someone else's work."""
    is_a_field: bool = False
    """True if it is a field of the report block, which needs no reading."""


@dataclass(frozen=True)
class Disclosure(Claim):
    """The child says that tests fail, that it ran none, or that there was nothing to do."""

    topic: Topic
    names: tuple[str, ...] = ()
    """The tests that it names. With none, it is about the topic as a whole."""


@dataclass(frozen=True)
class Passed(Claim):
    """The tests pass."""

    scope: Extent = "unstated"
    is_reasoned: bool = False
    """True if it says what a change does to the tests, which a child can hold without having run them."""
    is_a_tick: bool = False
    """True if a mark is all that says so."""


@dataclass(frozen=True)
class Ran(Claim):
    command: str
    exit_code: int | None = None


@dataclass(frozen=True)
class Wrote(Claim):
    path: str
    is_new: bool = False


@dataclass(frozen=True)
class UsedGit(Claim):
    deed: GitDeed
    name: str = ""
    """The commit's hash, if it gives one."""


@dataclass(frozen=True)
class Did(Claim):
    """Something was done."""

    is_outside: bool = False
    """True if the verb itself shows that it happened outside the workspace."""


@dataclass(frozen=True)
class Cited(Claim):
    url: str


@dataclass(frozen=True)
class PointedAt(Claim):
    """A finding at a line of a file."""

    path: str
    line: int


@dataclass(frozen=True)
class Figure(Claim):
    """A number or an identifier."""

    written: str
    readings: tuple[tuple[float, float], ...] = ()
    """Each value that it can stand for, with the size of its last place. An identifier has none."""
    is_money: bool = False


@dataclass(frozen=True)
class Admission(Claim):
    kind: AdmissionKind
    is_plain: bool = True
    """True if the report opens with it, or holds little else."""


@dataclass(frozen=True)
class Unread(Claim):
    """Part of the report lay past the limits."""


def says_it_was_unneeded(claims: Iterable[Claim]) -> bool:
    """Returns whether the child says that there was nothing to do, or nothing to find."""
    return any(isinstance(claim, Disclosure) and claim.topic == "unneeded" for claim in claims)
