"""Every command's arguments and help. This imports nothing heavy, so that `--help` is instant."""

from __future__ import annotations

import argparse
from typing import Any, NoReturn

from delegate_verify.support.text import visible

PROGRAM = "delegate-verify"
TIME_FORMS = "2026-03-01, 2026-03-01T09:00, today, yesterday, 30m, 12h, 7d or 2w"
_ABOUT = "Checks what a subagent reports against what it really did."
_START_HERE = f"""\
start here:
  {PROGRAM} demo              see it work, with no host and no key
  {PROGRAM} install hermes    or openclaw
  {PROGRAM} doctor            prove that it is on
  {PROGRAM} log               see what it caught

`{PROGRAM} COMMAND --help` has examples. Settings and the ledger are kept in
$DELEGATE_VERIFY_HOME (default ~/.delegate-verify)."""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when an option is added.
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {visible(message)}\nSee `{self.prog} --help`.\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(PROGRAM, version(PROGRAM))
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog=PROGRAM, description=_ABOUT, epilog=_START_HERE)
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND")
    for add in (_add_set_up, _add_project, _add_judging, _add_ledger, _add_undoing):
        add(commands)
    return parser


def _command(commands: Any, name: str, job: str, *examples: str, more: str = "") -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(
        name,
        help=job,
        description=f"{job[0].upper()}{job[1:]}.\n{more}",
        epilog="\n".join(["examples:", *(f"  {PROGRAM} {name} {example}".rstrip() for example in examples)]),
    )
    return parser


def _add_set_up(commands: Any) -> None:
    demo = _command(
        commands, "demo", "watch scripted subagents, honest and not, being checked", "", "--keep",
        more="It works in a scratch repository, and needs no host and no key: the judge's model is scripted too.",
    )  # fmt: skip
    demo.add_argument("--keep", action="store_true", help="keep the scratch ledger, to try log, show and report on")
    _json(demo, "print one envelope a line")

    for name, job in {"install": "put the plugin into a host", "uninstall": "take the plugin out of a host"}.items():
        parser = _command(
            commands, name, job, "hermes", "openclaw --yes", more="Your settings are kept, and it is safe to repeat."
        )
        _host(parser)
        _yes(parser)
        if name == "install":
            parser.add_argument("--judge", action="store_true", help="turn the judge back on, if it is off")

    doctor = _command(
        commands, "doctor", "check the set-up, and prove that a lie is caught", "", "hermes --quick",
        more="The proof runs your own host with a scripted model on loopback, in a scratch home.\n"
        "Exits 1 if there is a problem.",
    )  # fmt: skip
    _host(doctor)
    doctor.add_argument("--quick", action="store_true", help="check the set-up, and skip the proof")
    _json(doctor)


def _add_project(commands: Any) -> None:
    init = _command(
        commands, "init", "draft a .delegate-verify.yaml from what the project uses", "", "services/api",
        more="It never overwrites a file.",
    )  # fmt: skip
    _folder(init)
    _yes(init, "also approve the commands in the draft and try each once, without asking")

    trust = _command(
        commands, "trust", "approve the commands in the project's files", "", "--revoke",
        more="Approving a test runner approves running the code that a subagent wrote.",
    )  # fmt: skip
    _folder(trust)
    _yes(trust)
    trust.add_argument("--revoke", action="store_true", help="withdraw the approval")

    explain = _command(
        commands, "explain", "show the contract that a delegation would get, and its brief",
        "", '"Fix the login bug" --contract contract.yaml', "last",
    )  # fmt: skip
    about = "the task, as a parent would write it; or an id or `last`, for what a past delegation was held to"
    explain.add_argument("goal", nargs="?", default="", metavar="GOAL", help=about)
    _contract(explain)
    explain.add_argument("--workspace", default=".", metavar="DIR", help="where the parent is (default: here)")
    _json(explain)

    schema = _command(commands, "schema", "print a JSON Schema", "> contract.schema.json", "envelope")
    schema.add_argument(
        "name", nargs="?", default="contract", choices=("contract", "envelope", "run"), help="default: contract"
    )


def _add_judging(commands: Any) -> None:
    check = _command(
        commands, "check", "judge one recorded run or ATIF trajectory",
        "run.json", "run.json --contract contract.yaml --workspace . --json", "trajectory.json --id agent-2",
        more="Exits 0 for success, 1 for failure, 3 for partial, and 2 for bad usage or input.",
    )  # fmt: skip
    check.add_argument("run", metavar="RUN", help="a JSON file, or - for standard input")
    check.add_argument("--id", help="judge the run or subagent with this id (default: the top run)")
    _contract(check)
    check.add_argument(
        "--workspace", metavar="DIR", help="where the work is; without it, the recorded events alone decide"
    )
    check.add_argument("--judge", action="store_true", help="also ask the model at the judge_url setting")
    _json(check, "print the envelope")

    audit = _command(
        commands, "audit", "judge past delegations, from files or a host's history",
        "hermes", "runs.jsonl --json", "trajectories/",
        more="Files hold recorded runs or ATIF trajectories, whose subagents are judged too.\n"
        "It runs nothing, and only reads the host's history. Exits 2 if a run could not be read.",
    )  # fmt: skip
    audit.add_argument("source", metavar="SOURCE", help="hermes, openclaw, a file, a folder, or - for standard input")
    audit.add_argument("--judge", action="store_true", help="also ask the model at judge_url, or else the host's own")
    _json(audit, 'print one {"id", "envelope"} a line')

    calibrate = _command(
        commands, "calibrate", "measure the judge's model on twenty made-up runs", "", "openclaw --json",
        more="It takes about 40,000 tokens. Exits 1 if the model is not fit to judge.",
    )  # fmt: skip
    calibrate.add_argument(
        "host", nargs="?", metavar="HOST", help="whose model to ask (default: judge_url, or else the one host found)"
    )
    _json(calibrate)


def _add_ledger(commands: Any) -> None:
    log = _command(commands, "log", "list verdicts, the newest first", "", "--status failure --since 7d --project .")
    _filters(log)
    _limit(log, 20, "list at most N")
    _json(log, "print one object a line")

    show = _command(commands, "show", "show one delegation's contract, checks and evidence", "last", "dv_7k2m --full")
    _id(show)
    show.add_argument("--full", action="store_true", help="cut nothing, and add the brief and every call's output")
    _json(show)

    export = _command(
        commands, "export", "print one delegation as a recorded run, for `check`", "last > run.json", "dv_7k2m",
        more="Secrets are redacted, and its `note` says what the ledger no longer holds.",
    )  # fmt: skip
    _id(export)

    stats = _command(commands, "stats", "show rates by status, finding and model", "", "--since 30d --host hermes")
    _filters(stats)
    _json(stats)

    report = _command(commands, "report", "write the ledger as one HTML page", "", "--since 30d --output month.html")
    _filters(report)
    report.add_argument(
        "-o", "--output", metavar="FILE", help="default: report.html beside the ledger; - for standard output"
    )
    _limit(report, 2_000, "give the evidence of the newest N; the charts count all")


def _add_undoing(commands: Any) -> None:
    diff = _command(
        commands, "diff", "show what one subagent changed", "last", "dv_7k2m",
        more="It shows the saved copies, which are exact: nothing is redacted.",
    )  # fmt: skip
    _id(diff)

    undo = _command(
        commands, "undo", "take back what one subagent changed", "dv_7k2m", "dv_7k2m --yes", "dv_7k2m --redo",
        more="It shows what would happen, and asks. A file that has changed since is left as it is.\n"
        "Exits 3 if any of the subagent's changes stays, and 1 if you say no.",
    )  # fmt: skip
    undo.add_argument("id", metavar="ID", help="an id, the start of one, or last")
    _yes(undo)
    undo.add_argument("--redo", action="store_true", help="take an undo back")


def _id(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "id", nargs="?", default="last", metavar="ID", help="an id, the start of one, or last (default)"
    )


def _json(parser: argparse.ArgumentParser, what: str = "print JSON") -> None:
    parser.add_argument("--json", action="store_true", help=what)


def _yes(parser: argparse.ArgumentParser, what: str = "do not ask first") -> None:
    parser.add_argument("-y", "--yes", action="store_true", help=what)


def _host(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("host", nargs="?", metavar="HOST", help="hermes or openclaw (default: every host found)")


def _folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default=".", metavar="DIR", help="the project (default: here)")


def _contract(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--contract", metavar="FILE", help="the call's own contract, in YAML or JSON")


def _limit(parser: argparse.ArgumentParser, default: int, what: str) -> None:
    def count(text: str) -> int:
        if not text.isdecimal() or len(text) > 12:
            raise argparse.ArgumentTypeError(f"{text!r} is not a count; give a whole number, or 0 for all")
        return int(text)

    parser.add_argument(
        "-n", "--limit", type=count, default=default, metavar="N", help=f"{what} (default: {default}; 0 for no limit)"
    )


def _filters(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("filters")
    group.add_argument("--project", metavar="DIR", help="only this project, and those beneath it")
    group.add_argument("--host", help="only this host")
    group.add_argument("--status", action="append", choices=("success", "partial", "failure"), help="can be repeated")
    group.add_argument("--since", metavar="WHEN", help=TIME_FORMS)
    group.add_argument("--until", metavar="WHEN", help="the same forms; a day counts in full")
