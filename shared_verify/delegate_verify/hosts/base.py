"""What an adapter offers the command line."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from delegate_verify.errors import InputError

if TYPE_CHECKING:
    from delegate_verify.events import Run
    from delegate_verify.judge.question import Question, Response

Confirm = Callable[[str], bool]


@dataclass(frozen=True)
class Diagnosis:
    """One line of `doctor`'s output: what was found, how serious it is, and how to fix it."""

    state: Literal["ok", "note", "warning", "problem"]
    """A note is only information. Only a problem makes `doctor` exit with 1."""
    finding: str
    fix: str = ""


class Host(ABC):
    """What `install`, `doctor` and `audit` need from an adapter. A user's mistake raises `InputError`."""

    name: str

    @abstractmethod
    def is_present(self) -> bool:
        """True if the host is installed on this machine."""

    @abstractmethod
    def install(self, confirm: Confirm) -> Iterator[str]:
        """Puts the plugin in and enables it, asking before any change. Yields what was done, a line at a time."""

    @abstractmethod
    def uninstall(self, confirm: Confirm) -> Iterator[str]:
        """Takes the plugin out, asking before any change. Yields what was done, a line at a time."""

    @abstractmethod
    def diagnose(self) -> Iterator[Diagnosis]:
        """Yields what is right and wrong with the user's set-up, without changing it."""

    @abstractmethod
    def prove(self) -> Diagnosis:
        """Runs a subagent that lies through the installed host, in a scratch home, and says whether it was caught."""

    @abstractmethod
    def past_runs(self) -> Iterator[Run]:
        """Yields the delegations in the host's own history, which is opened read-only."""

    def settings(self) -> Mapping[str, Any] | None:
        """Returns the user's settings for this plugin from the host's own configuration, or None if it has none."""
        return None

    def ask(self, question: Question) -> Response | str:
        """Asks the model that the judge would use inside this host. Raises `InputError` unless a host overrides it."""
        raise InputError(f"{self.name}'s model cannot be asked from outside it")
