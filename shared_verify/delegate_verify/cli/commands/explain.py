"""`explain`: shows what a delegation from here would be held to, and where each part comes from."""

from __future__ import annotations

import re
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from delegate_verify.checks.command import CommandCheck
from delegate_verify.cli import terminal
from delegate_verify.cli.commands.check import read_contract
from delegate_verify.cli.projects import open_workspace, with_untracked_files
from delegate_verify.cli.views import print_provisions
from delegate_verify.contract.brief import write_brief
from delegate_verify.contract.house_rules import HOUSE_RULES, find_house_rules
from delegate_verify.contract.load import read_call
from delegate_verify.contract.settings import load_settings
from delegate_verify.contract.settle import settle
from delegate_verify.contract.task import Task
from delegate_verify.contract.terms import Provision, Terms
from delegate_verify.ledger.lookup import LAST, look_up
from delegate_verify.ledger.store import Ledger
from delegate_verify.support import paths
from delegate_verify.support.redaction import redactor
from delegate_verify.support.text import count_tokens, visible
from delegate_verify.workspace.base import Workspace

_NAMES_A_DELEGATION = re.compile(rf"{LAST}|dv_\w+")


def run(options: Namespace) -> int:
    """Prints the terms and the brief for a goal in this workspace, or for a past delegation given by its id."""
    if _NAMES_A_DELEGATION.fullmatch(options.goal):
        return _explain_a_past_delegation(options)
    workspace, settings = open_workspace(options.workspace), load_settings()
    # `read_call` parses the task's contracts, and `settle` merges them with the project's and the user's.
    # The first `settle` only finds the project.
    call = read_call(Task(options.goal, read_contract(options.contract)))
    project = with_untracked_files(settle(call, settings, workspace).project, workspace)
    terms = settle(call, settings, workspace, project=project)
    explanation = {
        "project": terms.root,
        "mode": settings.mode,
        "drafting": settings.drafts,
        "contract": terms.merged.written(),
        "provisions": [asdict(provision) for provision in (*terms.provisions(), *_inferred_provisions(terms))],
        "commands": _required_commands(terms, workspace),
        "allow_commands": list(terms.approvals.patterns),
        "warnings": [*(note.reason for note in terms.notes), *terms.unreadable.values()],
        "brief": write_brief(terms, house_rules=find_house_rules(terms, HOUSE_RULES)),
    }
    explanation = redactor()(explanation)
    if options.json:
        terminal.print_json(explanation)
    else:
        _print_explanation(explanation)
    return 0


def _explain_a_past_delegation(options: Namespace) -> int:
    """Prints the stored terms and brief of a delegation, which include the checklist and rules drafted for it."""
    entry = look_up(Ledger(), options.goal)
    if options.json:
        provisions = [asdict(provision) for provision in entry.provisions]
        terminal.print_json({"id": entry.summary.id, "provisions": provisions, "brief": entry.brief})
        return 0
    terminal.say(("Contract", "bold"), f" of {entry.summary.id}: {entry.summary.goal}")
    print_provisions(entry.provisions)
    if entry.brief:
        terminal.heading(f"Brief ({count_tokens(entry.brief)} tokens)")
        terminal.say(entry.brief, indent=2)
    return 0


def _inferred_provisions(terms: Terms) -> Iterator[Provision]:
    """Yields the working directory and branch that are expected of the child where no contract names them."""
    source = "the parent's state and goal"
    if terms.root and not terms.working_directory:
        yield Provision("constraints.working_directory", terms.root, source)
    if terms.branches and not terms.merged.constraints.git_branch:
        yield Provision("constraints.git_branch", " or ".join(terms.branches), source)


def _required_commands(terms: Terms, workspace: Workspace) -> list[dict[str, Any]]:
    """Returns the command of each `command` check, and whether it is approved to run on this machine."""

    def is_approved(command: str, start: str) -> bool:
        """True if the user's approvals let the verifier run this command from the folder `start`."""

        def is_inside(path: str) -> bool:
            """True if a path in the command, with its links resolved, lies inside the project."""
            return paths.is_within(workspace.stat([paths.join(start, path)])[0].real_path, terms.root)

        return terms.approvals.argv_for(command, is_inside) is not None

    return [
        {"command": check.command, "approved": is_approved(check.command, layer.folder or terms.start)}
        for check, layer in terms.checks
        if isinstance(check, CommandCheck)
    ]


def _print_explanation(explanation: dict[str, Any]) -> None:
    """Prints for a person what `--json` gives as data: the terms, the commands, any warnings and the brief."""
    terminal.say(("Contract", "bold"), f" for a delegation in {explanation['project']}")
    print_provisions(Provision(**provision) for provision in explanation["provisions"])
    if explanation["drafting"]:
        drafted = "A real delegation also gets a checklist and the user's rules. `explain last` shows the latest's."
        terminal.say((drafted, "dim"), indent=2)
    if explanation["commands"] or explanation["allow_commands"]:
        _print_commands(explanation["commands"], explanation["allow_commands"])
    if explanation["warnings"]:
        terminal.heading("Warnings")
        for warning in explanation["warnings"]:
            terminal.say((warning, "yellow"), indent=2)
    unsent = "; not sent, in observe mode" if explanation["mode"] == "observe" else ""
    terminal.heading(f"Brief ({count_tokens(explanation['brief'])} tokens{unsent})")
    terminal.say(explanation["brief"], indent=2)


def _print_commands(required: list[dict[str, Any]], allowed_patterns: list[str]) -> None:
    """Prints a table of the checks' commands and the allowed patterns, and how to approve any that is not."""
    terminal.heading("Commands")
    labels = {True: ("approved", "green"), False: ("not approved", "yellow")}
    rows = [(labels[entry["approved"]], entry["command"]) for entry in required]
    rows += [(("allowed", "dim"), pattern) for pattern in allowed_patterns]
    terminal.table([label, visible(command, keep="")] for label, command in rows)
    if not all(entry["approved"] for entry in required):
        terminal.say(
            "A command that is not approved is never run here: the subagent must run it, and its record decides. "
            "`delegate-verify trust` approves a project file's commands, and the allow_commands setting any other.",
            indent=2,
        )
