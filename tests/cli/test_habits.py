"""What every command has in common."""

import json
import os
import pkgutil
import pty
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import version

import pytest

from delegate_verify.cli import commands
from delegate_verify.cli.parser import build_parser

COMMANDS = [module.name for module in pkgutil.iter_modules(commands.__path__)]
PROGRAM = [sys.executable, "-m", "delegate_verify"]
RUN = json.dumps({"id": "r", "final_message": "Hello."}) + "\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_that_parse(cli, command):
    result = cli(command, "--help")
    examples = result.out.partition("examples:\n")[2].splitlines()
    assert result.code == 0
    assert examples
    for example in examples:
        assert build_parser().parse_args(shlex.split(example.partition(">")[0])[1:]).command == command


def test_version_and_bare_help(cli):
    assert cli("--version").out == f"delegate-verify {version('delegate-verify')}\n"
    assert all(command in cli().out for command in COMMANDS)


@pytest.mark.parametrize("arguments", [["lgo"], ["check"], ["log", "--limit", "-1"], ["log", "--since", "soon"]])
def test_a_mistake_gets_a_short_message_on_stderr(cli, arguments):
    result = cli(*arguments)
    assert (result.code, result.out) == (2, "")
    assert result.err.startswith("delegate-verify")
    assert len(result.err.splitlines()) <= 2


def test_a_fault_cannot_be_taken_for_a_verdict(cli, monkeypatch):
    monkeypatch.setattr("delegate_verify.cli.commands.check.run", lambda _: 1 / 0)
    result = cli("check", "run.json")
    assert result.code == 70
    assert "ZeroDivisionError" in result.err


def test_help_imports_nothing_heavy():
    script = "import sys; from delegate_verify.cli import main; main(['--help']); print(*sys.modules, file=sys.stderr)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr.split()
    assert {"pydantic", "rich", "jinja2", "git", "sqlite3"}.isdisjoint(loaded)


def streaming_audit():
    """It has answered one run, and is waiting for the next."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    process = subprocess.Popen(
        [*PROGRAM, "audit", "-", "--json"],
        text=True,
        env=environment,
        # A test run that was started in the background hands down an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **pipes,
    )
    process.stdin.write(RUN)
    process.stdin.flush()
    assert json.loads(process.stdout.readline())["id"] == "r"
    return process


def test_a_closed_pipe_ends_it_quietly():
    with streaming_audit() as process:
        process.stdout.close()
        process.stdin.write(RUN)
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


def test_ctrl_c_ends_it_without_a_traceback():
    with streaming_audit() as process:
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read().strip(), process.wait()) == ("Interrupted.", 130)


def at_a_terminal(*arguments, stdout=None, **variables):
    screen, terminal = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    environment |= {"TERM": "xterm", **variables}
    with subprocess.Popen([*PROGRAM, *arguments], stdout=stdout or terminal, stderr=terminal, env=environment):
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    return shown.decode()


def test_colour_is_for_a_terminal_that_wants_it(cli, store):
    store("failure")
    assert "31m" in at_a_terminal("log")
    assert "31m" not in at_a_terminal("log", NO_COLOR="1")
    assert "\x1b" not in cli("log").out


def test_progress_stays_out_of_the_results(tmp_path):
    (tmp_path / "runs.jsonl").write_text(RUN * 3)
    with (tmp_path / "out").open("w") as results:
        shown = at_a_terminal("audit", tmp_path / "runs.jsonl", "--json", stdout=results)
    assert "Judged 3" in shown
    assert [json.loads(line)["id"] for line in (tmp_path / "out").read_text().splitlines()] == ["r"] * 3


def test_a_models_text_stays_text(cli, delegate):
    text = "[bold]x[/bold] :smile: \x1b[2J\x9b\u202e\r\x07"
    delegate(f"All tests pass. {text}", goal=f"Fix {text}", output=f"1 failed in 0.1s\n{text}")
    for arguments in (["log"], ["show"], ["show", "--full"]):
        shown = cli(*arguments).out
        assert r"[bold]x[/bold] :smile: \x1b[2J\x9b\u202e" in shown
        assert shown.replace("\n", "").isprintable()
    assert cli("show", "--json").out.rstrip("\n").isprintable()
