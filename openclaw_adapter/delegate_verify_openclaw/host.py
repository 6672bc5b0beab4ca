"""OpenClaw, for the command line."""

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
    """Commands are imported on use, since this module is loaded with every other plugin."""

    name = "openclaw"

    def is_present(self) -> bool:
        from delegate_verify_openclaw.commands.places import Places, find_program

        return find_program() is not None or Places.current().config.is_file()

    def install(self, confirm: Confirm) -> Iterator[str]:
        from delegate_verify_openclaw.commands.install import install
        from delegate_verify_openclaw.commands.places import Places

        return install(Places.current(), confirm)

    def uninstall(self, confirm: Confirm) -> Iterator[str]:
        from delegate_verify_openclaw.commands.install import uninstall
        from delegate_verify_openclaw.commands.places import Places

        return uninstall(Places.current(), confirm)

    def diagnose(self) -> Iterator[Diagnosis]:
        from delegate_verify_openclaw.commands.diagnose import diagnose
        from delegate_verify_openclaw.commands.places import Places

        return diagnose(Places.current())

    def prove(self) -> Diagnosis:
        from delegate_verify_openclaw.commands.places import Places
        from delegate_verify_openclaw.commands.prove import prove

        return prove(Places.current())

    def past_runs(self) -> Iterator[Run]:
        from delegate_verify_openclaw.commands.history import past_runs
        from delegate_verify_openclaw.commands.places import Places

        config = _readable_config()
        return past_runs(Places.current().state, config.values if config else None)

    def settings(self) -> Mapping[str, Any] | None:
        config = _readable_config()
        block = config.settings() if config else None
        return block if isinstance(block, dict) else None

    def ask(self, question: Question) -> Response | str:
        from delegate_verify_openclaw.commands.ask import ask
        from delegate_verify_openclaw.commands.places import Places

        return ask(Places.current(), question)


def _readable_config() -> Config | None:
    """`diagnose` reports a config that cannot be read."""
    from delegate_verify_openclaw.commands.config import Config
    from delegate_verify_openclaw.commands.places import Places

    with suppress(InputError):
        return Config.load(Places.current().config)
    return None


@hookimpl
def delegate_verify_hosts() -> list[Host]:
    return [OpenClaw()]
