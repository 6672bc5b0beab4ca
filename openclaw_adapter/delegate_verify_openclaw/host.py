"""OpenClaw as a host of the command line: `install`, `doctor`, `audit` and the judge outside a gateway."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from delegate_verify import InputError, hookimpl
from delegate_verify.hosts.api import Confirm, Diagnosis, Host

if TYPE_CHECKING:
    from delegate_verify import Question, Response, Run
    from delegate_verify_openclaw.commands.config import Config


class OpenClaw(Host):
    """The command line's way to OpenClaw.

    Each method imports its command on use. This module is loaded in every process, with all other plugins, and the
    commands need json5, psutil, httpx and zstandard.
    """

    name = "openclaw"

    def is_present(self) -> bool:
        """True if the `openclaw` program or its config file exists."""
        from delegate_verify_openclaw.commands.places import Places, find_program

        return find_program() is not None or Places.current().config.is_file()

    def install(self, confirm: Confirm) -> Iterator[str]:
        """Puts the plugin into OpenClaw and enables it, once the user confirms. Yields a line for each thing done."""
        from delegate_verify_openclaw.commands.install import install
        from delegate_verify_openclaw.commands.places import Places

        return install(Places.current(), confirm)

    def uninstall(self, confirm: Confirm) -> Iterator[str]:
        """Takes the plugin out of OpenClaw, once the user confirms. Yields a line for each thing done."""
        from delegate_verify_openclaw.commands.install import uninstall
        from delegate_verify_openclaw.commands.places import Places

        return uninstall(Places.current(), confirm)

    def diagnose(self) -> Iterator[Diagnosis]:
        """Yields `doctor`'s findings on whether the plugin is installed in OpenClaw and can run."""
        from delegate_verify_openclaw.commands.diagnose import diagnose
        from delegate_verify_openclaw.commands.places import Places

        return diagnose(Places.current())

    def prove(self) -> Diagnosis:
        """Runs a lying subagent through a scratch gateway, and returns whether the installed plugin catches it."""
        from delegate_verify_openclaw.commands.places import Places
        from delegate_verify_openclaw.commands.prove import prove

        return prove(Places.current())

    def past_runs(self) -> Iterator[Run]:
        """Yields the unverified delegations in OpenClaw's stored transcripts, for `audit`."""
        from delegate_verify_openclaw.commands.history import past_runs
        from delegate_verify_openclaw.commands.places import Places

        config = _readable_config()
        return past_runs(Places.current().state, config.values if config else None)

    def settings(self) -> Mapping[str, Any] | None:
        """Returns the plugin's settings in OpenClaw's config, if it has any."""
        config = _readable_config()
        block = config.settings() if config else None
        return block if isinstance(block, dict) else None

    def ask(self, question: Question) -> Response | str:
        """Puts a question, such as the judge's, to OpenClaw's model from outside a gateway."""
        from delegate_verify_openclaw.commands.ask import ask
        from delegate_verify_openclaw.commands.places import Places

        return ask(Places.current(), question)


def _readable_config() -> Config | None:
    """Returns OpenClaw's config, or None if it cannot be read. `doctor` reports that."""
    from delegate_verify_openclaw.commands.config import Config
    from delegate_verify_openclaw.commands.places import Places

    with suppress(InputError):
        return Config.load(Places.current().config)
    return None


@hookimpl
def delegate_verify_hosts() -> list[Host]:
    """Registers OpenClaw as a host that the command line can install into, diagnose and audit."""
    return [OpenClaw()]
