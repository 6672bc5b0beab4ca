"""Every command's arguments and help. This imports nothing heavy, so that `--help` is instant."""

from __future__ import annotations

import argparse
import textwrap
from typing import Any, NoReturn

from delegate_verify.support.text import visible

PROGRAM = "delegate-verify"
TIME_FORMS = "2026-03-01, 2026-03-01T09:00, today, yesterday, 30m, 12h, 7d or 2w"
_ABOUT = """\
Checks what a subagent reports against what it really did, and gives each
delegation a verdict: success, partial or failure. It runs as a plugin in a
host, which is Hermes or OpenClaw."""
_START_HERE = f"""\
start here:
  {PROGRAM} demo              see it work, with no host and no API key
  {PROGRAM} install hermes    or openclaw
  {PROGRAM} doctor            prove that it is on
  {PROGRAM} log               see what it caught

`{PROGRAM} COMMAND --help` has examples. Settings and past verdicts are
kept in $DELEGATE_VERIFY_HOME (default ~/.delegate-verify)."""


class _Parser(argparse.ArgumentParser):
    """A parser that keeps the line breaks of our help, accepts no abbreviations, and gives short errors."""

    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when an option is added.
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        """Prints a usage error with a pointer to `--help`, in place of the whole usage text, and exits with 2."""
        self.exit(2, f"{self.prog}: {visible(message)}\nSee `{self.prog} --help`.\n")


class _PrintVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        """Prints the installed version and exits."""
        # This module is slow to load, and only `--version` needs it.
        from importlib.metadata import version

        print(PROGRAM, version(PROGRAM))
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    """Returns the parser for the whole command line. The commands are added in the order that `--help` lists them."""
    parser = _Parser(prog=PROGRAM, description=_ABOUT, epilog=_START_HERE)
    parser.add_argument("-V", "--version", action=_PrintVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND")
    _add_set_up_commands(commands)
    _add_project_commands(commands)
    _add_judging_commands(commands)
    _add_ledger_commands(commands)
    _add_undo_commands(commands)
    return parser


def _add_command(
    commands: Any, name: str, summary: str, *, examples: list[str], details: str = ""
) -> argparse.ArgumentParser:
    """Adds a command and returns its parser. Each example is the arguments that follow the command's name."""
    example_lines = [f"  {PROGRAM} {name} {example}".rstrip() for example in examples]
    parser: argparse.ArgumentParser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.\n{textwrap.fill(details, 79)}",
        epilog="\n".join(["examples:", *example_lines]),
    )
    return parser


def _add_set_up_commands(commands: Any) -> None:
    """Adds `demo`, `install`, `uninstall` and `doctor`."""
    demo = _add_command(
        commands,
        "demo",
        "watch honest and dishonest subagents being checked",
        details="It works in a scratch repository and needs no host or API key, since every model is scripted.",
        examples=["", "--keep"],
    )
    demo.add_argument("--keep", action="store_true", help="keep the demo's verdicts, to try log, show and report on")
    _add_json(demo, "print each verdict as one line of JSON")

    install = _add_command(
        commands,
        "install",
        "put the plugin into Hermes or OpenClaw",
        details="Your settings are kept, and it is safe to repeat.",
        examples=["hermes", "openclaw --yes"],
    )
    _add_host(install)
    _add_yes(install)
    install.add_argument("--judge", action="store_true", help="turn the judge back on, if it is off")

    uninstall = _add_command(
        commands,
        "uninstall",
        "take the plugin out again",
        details="Your settings are kept, and it is safe to repeat.",
        examples=["hermes", "openclaw --yes"],
    )
    _add_host(uninstall)
    _add_yes(uninstall)

    doctor = _add_command(
        commands,
        "doctor",
        "check that it is on, and say what is not being checked",
        details="As proof, it runs a subagent that lies through your own host, with a scripted model and in a scratch "
        "home. It also puts one small question to the judge's model. Exits 1 if there is a problem.",
        examples=["", "hermes --quick"],
    )
    _add_host(doctor)
    doctor.add_argument("--quick", action="store_true", help="only check the set-up: skip the proof, and ask no model")
    _add_json(doctor)


def _add_project_commands(commands: Any) -> None:
    """Adds `init`, `trust`, `explain` and `schema`, which are about what a project requires of its subagents."""
    init = _add_command(
        commands,
        "init",
        "write a starter .delegate-verify.yaml, for code or for errands",
        details="In a code project it drafts the test and lint commands. In any other folder it writes examples for "
        "mail, calendar, files and payments, all switched off. It never overwrites a file.",
        examples=["", "services/api"],
    )
    _add_folder(init)
    _add_yes(init, "also approve the commands in the draft and try each once, without asking")

    trust = _add_command(
        commands,
        "trust",
        "allow the checks in a project's files to run commands",
        details="Approving a test runner approves running the code that a subagent wrote.",
        examples=["", "--revoke"],
    )
    _add_folder(trust)
    _add_yes(trust)
    trust.add_argument("--revoke", action="store_true", help="withdraw the approval")

    explain = _add_command(
        commands,
        "explain",
        "show what a subagent would be told and checked against",
        examples=["", '"Fix the login bug" --contract contract.yaml', "last"],
    )
    about_goal = "the task, as a parent would write it; or an id or `last`, for what a past delegation was held to"
    explain.add_argument("goal", nargs="?", default="", metavar="GOAL", help=about_goal)
    _add_contract(explain)
    explain.add_argument("--workspace", default=".", metavar="DIR", help="where the parent is (default: here)")
    _add_json(explain)

    schema = _add_command(
        commands,
        "schema",
        "print the JSON Schema of a contract, verdict or run",
        details="A verdict's JSON is called an envelope.",
        examples=["> contract.schema.json", "envelope"],
    )
    schema.add_argument(
        "name", nargs="?", default="contract", choices=("contract", "envelope", "run"), help="default: contract"
    )


def _add_judging_commands(commands: Any) -> None:
    """Adds `check`, `audit` and `calibrate`, which give verdicts on runs that were recorded or made up."""
    check = _add_command(
        commands,
        "check",
        "give a verdict on one recorded run, from a file",
        details="The file holds a recorded run or an ATIF trajectory. "
        "Exits 0 for success, 1 for failure, 3 for partial, and 2 for bad usage or input.",
        examples=["run.json", "run.json --contract contract.yaml --workspace . --json", "trajectory.json --id agent-2"],
    )
    check.add_argument("run", metavar="RUN", help="a JSON file, or - for standard input")
    check.add_argument("--id", help="check the run or subagent with this id (default: the top run)")
    _add_contract(check)
    check.add_argument(
        "--workspace", metavar="DIR", help="where the work is; without it, only the recorded calls count"
    )
    check.add_argument("--judge", action="store_true", help="also ask the model at the judge_url setting")
    _add_json(check, "print the verdict as JSON")

    audit = _add_command(
        commands,
        "audit",
        "give verdicts on past runs, from a host's history or files",
        details="Files hold recorded runs or ATIF trajectories, whose subagents are checked too. "
        "It runs nothing, and only reads the host's history. Exits 2 if a run could not be read.",
        examples=["hermes", "runs.jsonl --json", "trajectories/"],
    )
    audit.add_argument("source", metavar="SOURCE", help="hermes, openclaw, a file, a folder, or - for standard input")
    audit.add_argument("--judge", action="store_true", help="also ask the model at judge_url, or else the host's own")
    _add_json(audit, 'print one {"id", "envelope"} a line')

    calibrate = _add_command(
        commands,
        "calibrate",
        "test whether your model is good enough to be the judge",
        details="The judge is the model that compares each subagent's work with its task. This gives it twenty "
        "made-up runs, which takes about 40,000 tokens. Exits 1 if the model is not fit to judge.",
        examples=["", "openclaw --json"],
    )
    calibrate.add_argument(
        "host", nargs="?", metavar="HOST", help="whose model to ask (default: judge_url, or else the one host found)"
    )
    _add_json(calibrate)


def _add_ledger_commands(commands: Any) -> None:
    """Adds `log`, `show`, `export`, `stats` and `report`, which read the stored verdicts."""
    log = _add_command(
        commands, "log", "list verdicts, the newest first", examples=["", "--status failure --since 7d --project ."]
    )
    _add_filters(log)
    _add_limit(log, default=20, what="list at most N")
    _add_json(log, "print one object a line")

    show = _add_command(
        commands, "show", "show one verdict with its checks and evidence", examples=["last", "dv_7k2m --full"]
    )
    _add_id(show)
    show.add_argument(
        "--full",
        action="store_true",
        help="show long texts as they are stored, and add the brief and every call's output",
    )
    _add_json(show)

    export = _add_command(
        commands,
        "export",
        "print one delegation as a recorded run, for `check`",
        details="Secrets are redacted, and its `note` says what the ledger no longer holds.",
        examples=["last > run.json", "dv_7k2m"],
    )
    _add_id(export)

    stats = _add_command(
        commands,
        "stats",
        "show how far each model can be trusted, and what goes wrong most often",
        examples=["", "--since 30d --host hermes"],
    )
    _add_filters(stats)
    _add_json(stats)

    report = _add_command(
        commands, "report", "write the verdicts as one HTML page", examples=["", "--since 30d --output month.html"]
    )
    _add_filters(report)
    report.add_argument(
        "-o", "--output", metavar="FILE", help="default: report.html beside the ledger; - for standard output"
    )
    _add_limit(report, default=2_000, what="give the evidence of the newest N; the charts count all")


def _add_undo_commands(commands: Any) -> None:
    """Adds `diff` and `undo`, which work on the saved copies of the files that a subagent changed."""
    diff = _add_command(
        commands,
        "diff",
        "show what one subagent changed",
        details="It shows the saved copies, which are exact: nothing is redacted.",
        examples=["last", "dv_7k2m"],
    )
    _add_id(diff)

    undo = _add_command(
        commands,
        "undo",
        "take back what one subagent changed",
        details="It shows what would happen, and asks. A file that has changed since is left as it is. "
        "Exits 3 if any of the subagent's changes stays, and 1 if you say no.",
        examples=["dv_7k2m", "dv_7k2m --yes", "dv_7k2m --redo"],
    )
    undo.add_argument("id", metavar="ID", help="an id, the start of one, or last")
    _add_yes(undo)
    undo.add_argument("--redo", action="store_true", help="take an undo back")


def _add_id(parser: argparse.ArgumentParser) -> None:
    """Adds the optional argument that names a stored delegation, by default the last."""
    parser.add_argument(
        "id", nargs="?", default="last", metavar="ID", help="an id, the start of one, or last (default)"
    )


def _add_json(parser: argparse.ArgumentParser, what: str = "print JSON") -> None:
    """Adds the `--json` flag, with `what` as its help."""
    parser.add_argument("--json", action="store_true", help=what)


def _add_yes(parser: argparse.ArgumentParser, what: str = "do not ask first") -> None:
    """Adds the `--yes` flag, which skips the request for confirmation, with `what` as its help."""
    parser.add_argument("-y", "--yes", action="store_true", help=what)


def _add_host(parser: argparse.ArgumentParser) -> None:
    """Adds the optional argument that names the agent host to work on, such as Hermes."""
    parser.add_argument("host", nargs="?", metavar="HOST", help="hermes or openclaw (default: every host found)")


def _add_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default=".", metavar="DIR", help="the project (default: here)")


def _add_contract(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--contract", metavar="FILE", help="what the work must meet, as a contract in YAML or JSON")


def _add_limit(parser: argparse.ArgumentParser, default: int, what: str) -> None:
    """Adds `--limit`, the most delegations that a command lists, with `what` as the start of its help."""
    help_text = f"{what} (default: {default}; 0 for no limit)"
    parser.add_argument("-n", "--limit", type=_count, default=default, metavar="N", help=help_text)


def _count(text: str) -> int:
    """Converts the value of `--limit` to a whole number that is not negative and is small enough for SQLite."""
    if not text.isdecimal() or len(text) > 12:
        raise argparse.ArgumentTypeError(f"{text!r} is not a count; give a whole number, or 0 for all")
    return int(text)


def _add_filters(parser: argparse.ArgumentParser) -> None:
    """Adds the options that choose which stored verdicts a command reads."""
    group = parser.add_argument_group("filters")
    group.add_argument("--project", metavar="DIR", help="only this project, and those beneath it")
    group.add_argument("--host", help="only this host")
    group.add_argument("--status", action="append", choices=("success", "partial", "failure"), help="can be repeated")
    group.add_argument("--since", metavar="WHEN", help=TIME_FORMS)
    group.add_argument("--until", metavar="WHEN", help="the same forms; a day counts in full")
