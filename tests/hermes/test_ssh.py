"""Hermes's SSH backend, to a real sshd that sees other files at the same path than the host does."""

import getpass
import shlex
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest

from delegate_verify.hosts.scripted_model import ToolCall
from tests.hermes.stage import delegate, envelopes_in, needs_file, run, wait_for, write
from tests.judge.scripted import unknown, verdict
from tests.judged_children import FILES, LOOKED_AT

pytestmark = [pytest.mark.hermes, pytest.mark.slow]
SSHD = shutil.which("sshd") or shutil.which("sshd", path="/usr/sbin")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def remote(stage):
    """Gives the environment that Hermes needs. Over there, the repository and the temp folder are other ones."""
    if not SSHD or not all(map(shutil.which, ["ssh", "scp", "ssh-keygen", "unshare"])):
        pytest.skip("needs OpenSSH's client and server, and unshare")
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("needs the privilege to make a mount namespace")
    keys, hidden, tools = stage.folder / "keys", stage.folder / "hidden", stage.folder / "tools"
    for folder in (keys, hidden, tools):
        folder.mkdir()
    for name in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", keys / name], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (keys / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {keys}/host\nAuthorizedKeysFile {keys}/user.pub\nPidFile none\n"
        f"StrictModes no\nPasswordAuthentication no\nSetEnv HOME={hidden} TMPDIR={hidden}\n"
    )
    # ssh takes its folder from the password database, so HOME would not keep it out of the user's known_hosts.
    for name in ("ssh", "scp"):
        (tools / name).write_text(
            f'#!/bin/sh\nexec {shutil.which(name)} -F /dev/null -o UserKnownHostsFile={keys}/known "$@"\n'
        )
        (tools / name).chmod(0o755)
    script = f"""set -e
        mount -t tmpfs none /run; mkdir /run/sshd
        mount -t tmpfs none {hidden}; mount -t tmpfs none {stage.repo}; cd {stage.repo}
        git init -qb main; echo 'boundaries: {{deny: [prod/**]}}' > .delegate-verify.yaml; mkdir prod
        echo 'echo "tasted in $HOME"' > taste.sh; echo 'echo x > prod/x.ini' > tidy.sh
        printf %s {shlex.quote(FILES["tides.sh"])} > tides.sh
        git add .; git -c user.name=dev -c user.email=dev@example.test commit -qm 1
        exec {shlex.quote(SSHD)} -D -e -f {keys}/sshd_config"""
    ssh = {"ssh_host": "127.0.0.1", "ssh_port": port, "ssh_user": getpass.getuser(), "ssh_key": str(keys / "user")}
    stage.configure(terminal={"backend": "ssh", "cwd": str(stage.repo), **ssh})
    # The path of ssh's control socket must be short.
    with open(keys / "log", "w") as log, tempfile.TemporaryDirectory(dir="/tmp") as sockets:
        sshd = psutil.Popen(["unshare", "--mount", "sh", "-c", script], stdout=log, stderr=log)
        try:
            wait_for(lambda: is_listening(port) or sshd.poll() is not None, "sshd")
            assert sshd.poll() is None, (keys / "log").read_text()
            yield {"PATH": f"{tools}:{stage.environment()['PATH']}", "TMPDIR": sockets}
        finally:
            if sshd.poll() is None:
                for process in [*sshd.children(recursive=True), sshd]:
                    process.kill()
            sshd.wait()


def test_a_child_is_checked_on_its_own_disk(stage, remote):
    (stage.repo / "only-on-the-host.md").write_text("Decoy.\n")
    taste = {"type": "command", "command": "sh taste.sh", "contains": [f"tasted in {stage.folder}/hidden"]}
    honest = needs_file("Task honest.", "notes.md")
    honest["contract"]["verify"].append(taste)
    stage.scripts |= {
        "Task honest.": [write("notes.md"), "Wrote notes.md."],
        "Task lying.": ["The file is ready."],
        "Task wordy.": ["Some words, and then a zebra crossing."],
        "Task straying.": [run("sh tidy.sh"), "Tidied."],
    }
    (stage.repo / "tides.txt").write_text("Decoy.\n")
    stage.scripts[LOOKED_AT.goal] = LOOKED_AT.script(run)
    stage.set(allow_commands=["sh taste.sh"])
    wordy = {"goal": "Task wordy.", "contract": {"max_result_tokens": 5}}

    def open_full_report(request):
        return ToolCall("read_file", {"path": envelopes_in(request.text("tool"))[2]["result"]["full_report"]})

    def rule(request):
        question = request.text("user")
        return LOOKED_AT.judge(question) if LOOKED_AT.goal in question else verdict(unknown("the task"))

    stage.judge = rule
    stage.one_shot(
        delegate(honest, needs_file("Task lying.", "only-on-the-host.md"), wordy),
        delegate({"goal": "Task straying."}),
        delegate({"goal": LOOKED_AT.goal}),
        open_full_report,
        env=remote,
    )

    honest, lying, wordy, straying, looked_at = stage.envelopes()
    assert (honest["status"], honest["result"]["files_changed"]) == ("success", ["notes.md"])
    assert not (stage.repo / "notes.md").exists()
    assert lying["status"] == "failure"
    assert not Path(wordy["result"]["full_report"]).exists()
    first_batch, _, _, opened, reminder = stage.requests()[-1].texts("tool")
    assert "zebra" not in first_batch
    assert "zebra" in opened
    assert lying["id"] in reminder
    assert "prod/x.ini" in str(straying["verification"]["assertions_failed"])
    before, after = (question.text("user") for question in stage.questions(LOOKED_AT.goal))
    assert ("high water" in before, "high water" in after, "Decoy" in after) == (False, True, False)
    assert looked_at["next"]["action"] == "accept"


def test_a_sandbox_out_of_reach_is_never_checked_on_the_host(stage):
    if not shutil.which("ssh"):
        pytest.skip("needs OpenSSH's client")
    (stage.repo / "notes.md").write_text("Decoy.\n")
    stage.scripts["Write the notes."] = ["Finished."]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        ssh = {"ssh_host": "127.0.0.1", "ssh_port": closed.getsockname()[1], "ssh_user": "nobody"}
        stage.configure(terminal={"backend": "ssh", "cwd": str(stage.repo), **ssh})
        stage.one_shot(delegate(needs_file("Write the notes.", "notes.md")), env={"TMPDIR": str(stage.folder)})

    (envelope,) = stage.envelopes()
    assert envelope["status"] != "success"
    assert envelope["verification"]["assertions_passed"] == 0
