"""`doctor`: checks that verification is really on, gives the fix if not, and says what is not being checked."""

from __future__ import annotations

import os
import shlex
import shutil
import stat
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

from delegate_verify.cli import terminal
from delegate_verify.cli.hosts import choose_hosts, no_host_found
from delegate_verify.cli.judging import diagnose_judge
from delegate_verify.cli.projects import project_at
from delegate_verify.cli.tools import missing_tool
from delegate_verify.contract.coverage import what_is_not_checked
from delegate_verify.contract.project import Project
from delegate_verify.contract.remarks import note_settings
from delegate_verify.contract.settings import read_settings, settings_file
from delegate_verify.contract.trust import Trust, commands_of, trust_in
from delegate_verify.errors import InputError, UndecidableError
from delegate_verify.hosts.base import Diagnosis, Host
from delegate_verify.ledger.database import LedgerError
from delegate_verify.ledger.export import export_problem
from delegate_verify.ledger.store import Ledger
from delegate_verify.support.redaction import redactor
from delegate_verify.support.text import counted, shorten

_STYLES = {"ok": "green", "note": "cyan", "warning": "yellow", "problem": "bold red"}


def run(options: Namespace) -> int:
    """Examines this machine and each chosen host, printing as it goes or as JSON. Returns 1 if there is a problem."""
    redact = redactor()
    found = []
    for section, examinations in _sections(choose_hosts(options.host), prove=not options.quick).items():
        if not options.json:
            terminal.say((section, "bold"))
        for examination in examinations:
            for diagnosis in _with_faults_as_problems(examination):
                fields = redact(asdict(diagnosis))
                found.append({"section": section} | fields)
                if not options.json:
                    _print_diagnosis(Diagnosis(**fields))
    problems = sum(fields["state"] == "problem" for fields in found)
    if options.json:
        terminal.print_json({"ok": not problems, "diagnoses": found})
    elif problems:
        terminal.say(f"\n{counted(problems, 'problem')} to fix.")
    else:
        terminal.say("\nNo problem was found.")
    return 1 if problems else 0


def _sections(hosts: list[Host], *, prove: bool) -> dict[str, list[Iterator[Diagnosis]]]:
    """Returns `doctor`'s checks by heading, as generators that have not started. `prove` adds the live trials."""
    sections = {"this machine": [_examine_settings(), _examine_ledger(), _examine_git(), _examine_project()]}
    for host in hosts:
        sections[host.name] = [_examine_host(host, prove=prove), _examine_coverage(host, prove=prove)]
    if not hosts:
        sections["hosts"] = [_examine_without_a_host(prove=prove)]
    return sections


def _print_diagnosis(diagnosis: Diagnosis) -> None:
    """Prints a diagnosis beside its coloured state, with its fix on the next row."""
    state = (diagnosis.state.ljust(len("problem")), _STYLES[diagnosis.state])
    rows: list[list[terminal.Piece]] = [[state, diagnosis.finding]]
    if diagnosis.fix:
        rows.append([("fix", "dim"), diagnosis.fix])
    terminal.table(rows)


def _with_faults_as_problems(diagnoses: Iterator[Diagnosis]) -> Iterator[Diagnosis]:
    """Yields the diagnoses, and turns an exception into one more, so that a broken part does not hide the others."""
    try:
        yield from diagnoses
    except (InputError, UndecidableError, OSError) as error:
        yield Diagnosis("problem", str(error), "Mend that, then run `delegate-verify doctor` again.")
    except Exception as error:
        yield Diagnosis("problem", f"The check itself failed: {error!r}", "Please report this as a fault.")


def _examine_settings() -> Iterator[Diagnosis]:
    """Yields whether the user's settings file is valid, and any setting that is doubtful or holds verdicts back."""
    path = settings_file()
    settings, problems = read_settings()
    for problem in problems:
        yield Diagnosis("problem", problem, f"Correct it in {path}. Until then no delegation counts as a success.")
    if not problems:
        finding = f"The settings in {path} are valid." if path.exists() else "The settings are the defaults."
        yield Diagnosis("ok", finding)
    for remark in note_settings(settings):  # Warnings, such as of an unknown check code.
        yield Diagnosis("warning", f"{remark.reason}.", remark.fix)
    if settings.mode == "observe":
        yield Diagnosis("warning", "In observe mode, no parent is told a verdict.", f"Set `mode: enforce` in {path}.")
    trouble = export_problem(settings.otlp_endpoint) if settings.otlp_endpoint else None
    if trouble:
        reason, fix = trouble
        yield Diagnosis("problem", f"{reason}.", fix)


def _examine_ledger() -> Iterator[Diagnosis]:
    """Yields whether the ledger can be written, is sound and is up to date, and whether others can write beside it."""
    ledger = Ledger()
    if obstacle := _unwritable_part(ledger):
        fix = "Make it a folder of your own, or set DELEGATE_VERIFY_HOME to one."
        yield Diagnosis("problem", f"The ledger cannot be kept: {obstacle} cannot be written to.", fix)
        return
    try:
        if damage := ledger.damage():
            raise LedgerError(f"{ledger.path} is damaged: {damage}")
        count = counted(ledger.count(), "delegation")
        yield Diagnosis("ok", f"Verdicts are stored in the ledger in {ledger.home}, which holds {count}.")
    except LedgerError as error:
        fix = (
            "If it is locked, close the program that holds it. If it is damaged, stop your hosts and move it, "
            "with its -wal and -shm files, out of that folder; a new one is started."
        )
        yield Diagnosis("problem", str(error), fix)
    if waiting := ledger.waiting():
        fix = "The next verdict brings them in, once the ledger can be written. Check that the disk has room."
        yield Diagnosis("warning", f"{counted(waiting, 'row')} could not be written to the ledger yet.", fix)
    if ledger.home.exists() and ledger.home.stat().st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        finding = f"Other users can write to {ledger.home}, and so approve commands."
        yield Diagnosis("warning", finding, f"chmod 700 {shlex.quote(str(ledger.home))}")


def _unwritable_part(ledger: Ledger) -> Path | None:
    """Returns the folder or file that keeps the ledger from being created or written, or None if nothing does."""
    nearest_existing = next(folder for folder in (ledger.home, *ledger.home.parents) if folder.exists())
    if not nearest_existing.is_dir() or not os.access(nearest_existing, os.W_OK):
        return nearest_existing
    if ledger.path.exists() and not os.access(ledger.path, os.W_OK):
        return ledger.path
    return None


def _examine_git() -> Iterator[Diagnosis]:
    """Yields `doctor`'s line on whether git is installed, without which most changes go unseen."""
    if program := shutil.which("git"):
        yield Diagnosis("ok", f"git is at {program}.")
    else:
        yield Diagnosis("problem", "git is not on PATH, so most changes and all commits go unseen.", "Install git.")


def _examine_project() -> Iterator[Diagnosis]:
    """Yields what is wrong with the current folder's project files, and whether their commands are approved."""
    project = project_at(".")
    for problem in project.unreadable.values():
        yield Diagnosis("problem", problem, "Correct it. Until then delegations that start there are refused.")
    for remark in project.remarks:
        yield Diagnosis("warning", f"{remark.reason}.", remark.fix)
    yield from _missing_tools(project)
    if not any(commands_of(project).values()):
        return
    trust = trust_in(project)
    if trust is Trust.GIVEN:
        yield Diagnosis("ok", f"The commands of {project.root} are approved.")
    else:
        reason = "have changed since they were approved" if trust is Trust.LAPSED else "are not approved"
        finding = f"The commands of {project.root} {reason}, so they are not rerun."
        yield Diagnosis("warning", finding, "delegate-verify trust")


def _missing_tools(project: Project) -> Iterator[Diagnosis]:
    """Yields a problem for each command in the project's files whose program is not installed."""
    for folder, file in project.files.items():
        this_file_alone = replace(project, files={folder: file})
        for command in commands_of(this_file_alone)["commands"]:
            if tool := missing_tool(command, Path(folder)):
                finding = f"{tool} is not installed, so the check `{shorten(command)}` cannot be decided."
                fix = f"Install it, or take the check out of {project.file_name(folder)}."
                yield Diagnosis("problem", finding, fix)


def _examine_host(host: Host, *, prove: bool) -> Iterator[Diagnosis]:
    """Yields the state of the plugin in a host, and with `prove` whether a scripted lying subagent is caught."""
    with terminal.progress(f"Examining {host.name}"):
        diagnoses = list(_with_faults_as_problems(host.diagnose()))
    yield from diagnoses
    # The proof has a set-up of its own, so its passing would say nothing of a broken one.
    if prove and all(diagnosis.state != "problem" for diagnosis in diagnoses):
        with terminal.progress(f"Sending a lying subagent through {host.name}"):
            proof = host.prove()
        yield proof


def _examine_coverage(host: Host, *, prove: bool) -> Iterator[Diagnosis]:
    """Yields the state of the judge under this host's settings, and a note for each kind of work left unchecked."""
    settings, _ = read_settings(host.settings())
    yield from diagnose_judge(settings, host.ask, prove=prove)
    for gap in what_is_not_checked(settings):
        yield Diagnosis("note", f"Not checked: {gap}.")


def _examine_without_a_host(*, prove: bool) -> Iterator[Diagnosis]:
    """Yields the problem that no host is installed, and the state of the judge if it has an endpoint of its own."""
    yield Diagnosis("problem", f"Nothing is verified: {no_host_found()}.", "Put the host's command on PATH.")
    settings, _ = read_settings()
    if settings.judge_url:
        yield from diagnose_judge(settings, ask=None, prove=prove)
