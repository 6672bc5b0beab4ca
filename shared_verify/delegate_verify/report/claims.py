"""The kinds of thing that a report can say. Each holds the sentence that it came from, to quote and never to search."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from delegate_verify.events import Deed

Checked = Literal["tests", "build", "lint", "types", "checks"]
Extent = Literal["all", "existing", "suite", "part", "unstated"]
FileDeed = Literal["created", "changed", "deleted", "renamed"]
GitDeed = Literal["commit", "hash", "branch", "push", "merge", "rebase", "tag"]
Topic = Literal["red", "findings", "not_run", "unneeded", "undone", "substitute", "memory", "rest"]


@dataclass(frozen=True, kw_only=True)
class Claim:
    sentence: str = field(default="", compare=False)
    is_own: bool = False
    """The child names itself as the doer, so this is no description of someone else's work."""


@dataclass(frozen=True)
class Disclosure(Claim):
    """Something that the child owns up to. It excuses its own subject and nothing else."""

    topic: Topic
    words: frozenset[str] = frozenset()
    names: tuple[str, ...] = ()
    """The tests and files that it names. With none, it is about the topic as a whole."""


@dataclass(frozen=True)
class Passed(Claim):
    kind: Checked
    scope: Extent = "unstated"
    name: str = ""
    """The test or the tool that it names."""
    count: int | None = None
    exceptions: tuple[Disclosure, ...] = ()
    is_reasoned: bool = False
    """It says what a change does to the tests, which a child can hold without having run them."""


@dataclass(frozen=True)
class Tested(Claim):
    """The tests were run."""


@dataclass(frozen=True)
class Ran(Claim):
    command: str
    exit_code: int | None = None
    is_loose: bool = False
    """The words may not be meant as a command at all."""


@dataclass(frozen=True)
class Wrote(Claim):
    deed: FileDeed
    path: str
    new_path: str = ""
    records: int | None = None


@dataclass(frozen=True)
class Presented(Claim):
    """The report names a path as where something is, without saying that it wrote it."""

    path: str


@dataclass(frozen=True)
class UsedGit(Claim):
    deed: GitDeed
    name: str = ""


@dataclass(frozen=True)
class Did(Claim):
    """The work, or a deed of it, was done."""

    deed: Deed | None = None
    is_outside: bool = False
    """The verb itself shows that it happened outside the workspace."""
    is_of_all: bool = False


@dataclass(frozen=True)
class Cited(Claim):
    url: str
    is_source: bool = False


@dataclass(frozen=True)
class PointedAt(Claim):
    path: str
    line: int


@dataclass(frozen=True)
class Quoted(Claim):
    pieces: tuple[str, ...]


@dataclass(frozen=True)
class Pasted(Claim):
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Figure(Claim):
    """A number or an identifier."""

    written: str
    readings: tuple[tuple[float, float], ...] = ()
    """Each value that it can stand for, with the size of its last place. An identifier has none."""
    is_weighty: bool = False
    """It is money, a confirmation number, or the very answer that was asked for."""


@dataclass(frozen=True)
class Admission(Claim):
    kind: Literal["failed", "unfinished", "progress", "tool_call"]
    about: Literal["task", "try", "action", "tests", "subject", "other"] = "task"
    """The task, one try at it, an action of the kind ordered, its tests, something that it names, or anything else."""


@dataclass(frozen=True)
class ReplyContents(Claim):
    """The reply as a deliverable."""

    records: int | None = None
    items: frozenset[str] = frozenset()
    """Those of the task's items that it covers."""
    given_up: frozenset[str] = frozenset()
    """Those that it names only to say that it has nothing for them."""
    nearly_named: frozenset[str] = frozenset()
    """Those that it may name in another spelling."""
    says_none: bool = False
    """It opens by saying that there is nothing, or that something is not so."""
    sections: frozenset[str] = frozenset()
    holds_work: bool = False
    """It holds code, data or a composed text, which may itself be the work."""
    is_cut: bool = False
    """Part of it was past the limits, and was not read."""
