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
    state: Literal["ok", "warning", "problem"]
    finding: str
    fix: str = ""


class Host(ABC):
    """A mistake that the user can mend raises `InputError`."""

    name: str

    @abstractmethod
    def is_present(self) -> bool: ...

    @abstractmethod
    def install(self, confirm: Confirm) -> Iterator[str]:
        """Put the plugin in and enable it, asking before any change. Yields what was done, a line at a time."""

    @abstractmethod
    def uninstall(self, confirm: Confirm) -> Iterator[str]: ...

    @abstractmethod
    def diagnose(self) -> Iterator[Diagnosis]:
        """Check the user's set-up without changing it."""

    @abstractmethod
    def prove(self) -> Diagnosis:
        """Run one lying delegation through the installed host, in a scratch home, and see that it fails."""

    @abstractmethod
    def past_runs(self) -> Iterator[Run]:
        """Delegations in the host's own history, which is opened read-only."""

    def settings(self) -> Mapping[str, Any] | None:
        """The user's settings for this plugin in the host's own configuration, if it has any."""
        return None

    def ask(self, question: Question) -> Response | str:
        """Asks the model that the judge would use inside this host, with the user's own set-up."""
        raise InputError(f"{self.name}'s model cannot be asked from outside it")
