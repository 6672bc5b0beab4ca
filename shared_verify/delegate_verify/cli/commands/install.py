"""`install`: put the plugin into a host."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Iterator

from delegate_verify.cli import terminal
from delegate_verify.cli.hosts import choose_hosts, no_host_found
from delegate_verify.cli.judging import tell_of_the_judge
from delegate_verify.errors import InputError
from delegate_verify.hosts.base import Confirm, Host


def run(options: Namespace) -> int:
    """Puts the plugin into the chosen hosts and says what the judge will send. Returns 0, or 1 if the user said no."""
    if not change_hosts(options, lambda host, confirm: host.install(confirm)):
        return 1
    tell_of_the_judge(turn_on=options.judge)
    terminal.note("`delegate-verify doctor` proves that it works. If Hermes installed it, put `hermes` first.")
    return 0


def change_hosts(options: Namespace, change: Callable[[Host, Confirm], Iterator[str]]) -> bool:
    """Applies an install or uninstall to each chosen host and prints what it did. Returns False if the user said no.

    A failure in one host does not stop the others. All failures are raised together at the end, as an `InputError`.
    """
    hosts = choose_hosts(options.host)
    if not hosts:
        raise InputError(no_host_found())
    answers: list[bool] = []
    problems: list[str] = []

    def confirm(question: str) -> bool:
        """Asks the user, unless `--yes` was given, and keeps the answer so that any refusal sets the exit code."""
        answers.append(options.yes or terminal.confirm(question))
        return answers[-1]

    for host in hosts:
        label = f"{host.name}: " if len(hosts) > 1 else ""
        try:
            for line in change(host, confirm):
                terminal.say(label + line)
        except InputError as error:
            problems.append(f"{label}{error}")
    if problems:
        raise InputError("\n".join(problems))
    return all(answers)
