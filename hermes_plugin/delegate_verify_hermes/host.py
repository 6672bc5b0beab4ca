"""Hermes, for the command line. This imports nothing of Hermes, which may live in another environment."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from delegate_verify import hookimpl
from delegate_verify.hosts.api import Confirm, Diagnosis, Host

if TYPE_CHECKING:
    from delegate_verify import Question, Response, Run


class Hermes(Host):
    """What `install`, `uninstall`, `doctor`, `audit` and the judge do for Hermes.

    Each command is imported on use, because the first delegation of every process loads this module as a plugin.
    """

    name = "hermes"

    def is_present(self) -> bool:
        """True if Hermes itself is installed on this machine, with or without our plugin."""
        from .commands.locate import find_launcher

        return find_launcher() is not None

    def install(self, confirm: Confirm) -> Iterator[str]:
        """Installs and enables our plugin in Hermes, once the user agrees. Yields a line for each step."""
        from .commands.install import install

        return install(confirm)

    def uninstall(self, confirm: Confirm) -> Iterator[str]:
        """Disables and removes our plugin from Hermes, once the user agrees. Yields a line for each step."""
        from .commands.install import uninstall

        return uninstall(confirm)

    def diagnose(self) -> Iterator[Diagnosis]:
        """Yields `doctor`'s findings on whatever in the set-up would keep delegations from being verified."""
        from .commands.diagnose import diagnose

        return diagnose()

    def prove(self) -> Diagnosis:
        """Runs `doctor`'s trial, in which a scripted subagent lies, and returns whether the plugin caught it."""
        from .commands.prove import prove

        return prove()

    def past_runs(self) -> Iterator[Run]:
        """Yields each finished subagent in the active profile's history, for `audit`."""
        from .commands.history import past_runs
        from .commands.locate import hermes_home

        return past_runs(hermes_home() / "state.db")

    def settings(self) -> Mapping[str, Any] | None:
        """Returns our block of settings in the active profile's config.yaml, or None if it is missing or empty."""
        from .commands.config_file import ConfigFile
        from .commands.locate import hermes_home
        from .runtime import settings_in

        block = settings_in(ConfigFile(hermes_home()).values)
        if not isinstance(block, Mapping):
            return None
        return block or None

    def ask(self, question: Question) -> Response:
        """Puts a judge's question to Hermes's default model, for a command that runs outside Hermes."""
        from .commands.ask import ask

        return ask(question)


@hookimpl
def delegate_verify_hosts() -> list[Host]:
    """Offers Hermes to the command line as a host that it can install into, diagnose and audit."""
    return [Hermes()]
