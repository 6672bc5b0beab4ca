"""`trust`: a person approves the commands in a project's files."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace

from delegate_verify.cli import terminal
from delegate_verify.cli.projects import project_at
from delegate_verify.contract.project import PROJECT_FILE, Project
from delegate_verify.contract.trust import Trust, commands_of, grant, revoke, trust_in
from delegate_verify.errors import InputError
from delegate_verify.support.text import visible

_RISK = (
    "Checks will run these on this machine without asking. "
    "Approving a test runner or a build approves running the code that a subagent wrote."
)


def run(options: Namespace) -> int:
    """Approves the project's commands, or withdraws that with `--revoke`. Returns 1 if the person says no."""
    project = project_at(options.folder)
    if options.revoke:
        if trust_in(project) is Trust.NOT_GIVEN:
            terminal.say(f"{project.identity} was not trusted.")
        else:
            revoke(project)
            terminal.say(f"{project.identity} is no longer trusted.")
        return 0
    return 0 if offer_trust(project, agreed=options.yes) else 1


def offer_trust(project: Project, *, agreed: bool) -> bool:
    """Shows the project's commands, and approves them if the person agrees. Returns False if they say no.

    `agreed` means that `--yes` was given, so that nobody is asked.
    """
    if project.unreadable:
        raise InputError("; ".join(project.unreadable.values()))
    if not project.files:
        raise InputError(f"there is no {PROJECT_FILE} in {project.root}; `delegate-verify init` drafts one")
    if not any(commands_of(project).values()):
        terminal.say(f"{project.root} names no command, so there is nothing to approve.")
        return True
    _print_commands(project)
    if trust_in(project) is Trust.GIVEN:
        terminal.say("These are approved already. `delegate-verify trust --revoke` withdraws that.")
        return True
    terminal.say((_RISK, "yellow"))
    if not agreed and not terminal.confirm("Approve them?"):
        terminal.say("Nothing was approved. Subagents will be told to run the checks' commands themselves.")
        return False
    grant(project)
    terminal.say(f"Trusted {project.identity}, until a command is added or changed.")
    return True


def _print_commands(project: Project) -> None:
    """Prints the commands and patterns in each project file, with hidden characters made visible."""
    for folder, file in project.files.items():
        commands = commands_of(replace(project, files={folder: file}))
        if any(commands.values()):
            terminal.say((visible(project.file_name(folder), keep=""), "bold"))
        for label, kind in (("runs  ", "commands"), ("allows", "patterns")):
            for command in commands[kind]:
                terminal.say((f"{label}  ", "dim"), visible(command, keep=""), indent=2, wrap=False)
