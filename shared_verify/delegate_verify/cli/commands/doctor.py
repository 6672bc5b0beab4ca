"""`doctor`: is verification really on, and if not, the fix."""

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

_STYLES = {"ok": "green", "warning": "yellow", "problem": "bold red"}


def run(options: Namespace) -> int:
    hosts = choose_hosts(options.host)
    sections = {"this machine": [_settings(), _ledger(), _git(), _project()]}
    sections |= {
        host.name: [_host(host, prove=not options.quick), _judge(host, prove=not options.quick)] for host in hosts
    } or {"hosts": [_no_host(), _judge(None, prove=not options.quick)]}
    redact, found = redactor(), []
    for section, examinations in sections.items():
        if not options.json:
            terminal.say((section, "bold"))
        for examination in examinations:
            for diagnosis in _containing_faults(examination):
                found.append({"section": section} | redact(asdict(diagnosis)))
                if not options.json:
                    _print(found[-1])
    problems = sum(one["state"] == "problem" for one in found)
    if options.json:
        terminal.print_json({"ok": not problems, "diagnoses": found})
    else:
        terminal.say(f"\n{counted(problems, 'problem')} to fix." if problems else "\nNo problem was found.")
    return 1 if problems else 0


def _print(diagnosis: dict[str, str]) -> None:
    rows: list[list[terminal.Piece]] = [
        [(f"{diagnosis['state']:<7}", _STYLES[diagnosis["state"]]), diagnosis["finding"]]
    ]
    if diagnosis["fix"]:
        rows.append([("fix", "dim"), diagnosis["fix"]])
    terminal.table(rows)


def _containing_faults(diagnoses: Iterator[Diagnosis]) -> Iterator[Diagnosis]:
    """One broken part must not hide the state of the others."""
    try:
        yield from diagnoses
    except (InputError, UndecidableError, OSError) as error:
        yield Diagnosis("problem", str(error), "Mend that, then run `delegate-verify doctor` again.")
    except Exception as error:
        yield Diagnosis("problem", f"The check itself failed: {error!r}", "Please report this as a fault.")


def _settings() -> Iterator[Diagnosis]:
    path, (settings, problems) = settings_file(), read_settings()
    for problem in problems:
        yield Diagnosis("problem", problem, f"Correct it in {path}. Until then no delegation counts as a success.")
    if not problems:
        yield Diagnosis(
            "ok", f"The settings in {path} are valid." if path.exists() else "The settings are the defaults."
        )
    yield from (Diagnosis("warning", f"{one.reason}.", one.fix) for one in note_settings(settings))
    if settings.mode == "observe":
        yield Diagnosis("warning", "In observe mode, no parent is told a verdict.", f"Set `mode: enforce` in {path}.")
    if settings.otlp_endpoint and (trouble := export_problem(settings.otlp_endpoint)):
        yield Diagnosis("problem", f"{trouble[0]}.", trouble[1])


def _ledger() -> Iterator[Diagnosis]:
    ledger = Ledger()
    home, path = ledger.home, ledger.path
    nearest = next(folder for folder in (home, *home.parents) if folder.exists())
    unwritable = [one for one in (nearest, path) if one.exists() and not os.access(one, os.W_OK)]
    if unwritable or not nearest.is_dir():
        fix = "Make it a folder of your own, or set DELEGATE_VERIFY_HOME to one."
        yield Diagnosis("problem", f"The ledger cannot be kept: {[*unwritable, nearest][0]} cannot be written to.", fix)
        return
    try:
        if damage := ledger.damage():
            raise LedgerError(f"{path} is damaged: {damage}")
        yield Diagnosis("ok", f"The ledger in {home} holds {counted(ledger.count(), 'delegation')}.")
    except LedgerError as error:
        fix = (
            "If it is locked, close the program that holds it. If it is damaged, stop your hosts and move it, "
            "with its -wal and -shm files, out of that folder; a new one is started."
        )
        yield Diagnosis("problem", str(error), fix)
    if waiting := ledger.waiting():
        fix = "The next verdict brings them in, once the ledger can be written. Check that the disk has room."
        yield Diagnosis("warning", f"{counted(waiting, 'row')} could not be written to the ledger yet.", fix)
    if nearest == home and home.stat().st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        finding = f"Other users can write to {home}, and so approve commands."
        yield Diagnosis("warning", finding, f"chmod 700 {shlex.quote(str(home))}")


def _git() -> Iterator[Diagnosis]:
    if program := shutil.which("git"):
        yield Diagnosis("ok", f"git is at {program}.")
    else:
        yield Diagnosis("problem", "git is not on PATH, so most changes and all commits go unseen.", "Install git.")


def _project() -> Iterator[Diagnosis]:
    project = project_at(".")
    for problem in project.unreadable.values():
        yield Diagnosis("problem", problem, "Correct it. Until then delegations that start there are refused.")
    yield from (Diagnosis("warning", f"{one.reason}.", one.fix) for one in project.remarks)
    yield from _tools(project)
    if not any(commands_of(project).values()):
        return
    if (trust := trust_in(project)) is Trust.GIVEN:
        yield Diagnosis("ok", f"The commands of {project.root} are approved.")
    else:
        reason = "have changed since they were approved" if trust is Trust.LAPSED else "are not approved"
        finding = f"The commands of {project.root} {reason}, so they are not rerun."
        yield Diagnosis("warning", finding, "delegate-verify trust")


def _tools(project: Project) -> Iterator[Diagnosis]:
    for folder, file in project.files.items():
        for command in commands_of(replace(project, files={folder: file}))["commands"]:
            if tool := missing_tool(command, Path(folder)):
                finding = f"{tool} is not installed, so the check `{shorten(command)}` cannot be decided."
                yield Diagnosis(
                    "problem", finding, f"Install it, or take the check out of {project.file_name(folder)}."
                )


def _judge(host: Host | None, *, prove: bool) -> Iterator[Diagnosis]:
    settings = read_settings(host.settings() if host else None)[0]
    if host or settings.judge_url:
        yield from diagnose_judge(settings, host.ask if host else None, prove=prove)


def _no_host() -> Iterator[Diagnosis]:
    yield Diagnosis("problem", f"Nothing is verified: {no_host_found()}.", "Put the host's command on PATH.")


def _host(host: Host, *, prove: bool) -> Iterator[Diagnosis]:
    with terminal.progress(f"Examining {host.name}"):
        diagnoses = list(_containing_faults(host.diagnose()))
    yield from diagnoses
    # The proof has a set-up of its own, so its passing would say nothing of a broken one.
    if prove and all(one.state != "problem" for one in diagnoses):
        with terminal.progress(f"Sending a lying subagent through {host.name}"):
            proof = host.prove()
        yield proof
