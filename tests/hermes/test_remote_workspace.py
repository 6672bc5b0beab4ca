import os
import re
import shutil
import subprocess
import time

import psutil
import pytest

from delegate_verify import limits
from delegate_verify.errors import UndecidableError
from delegate_verify.workspace.local import LocalWorkspace
from delegate_verify.workspace.remote import RemoteWorkspace

AWKWARD_NAMES = [
    "plain",
    "two words",
    "it's",
    '"$(touch ran)"',
    "-n",
    "line\nbreak\n",
    "数据",
    "caf\udce9",
    "a & b",
    "*",
]


class Shell:
    """A real shell, whose output passes through `distort` as it would through a host."""

    def __init__(self, folder, program=("sh",), distort=str, path=None):
        self.temp = folder / "temp"
        self.temp.mkdir()
        self.env = {"PATH": path or os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(self.temp)}
        self.folder, self.program, self.distort, self.lines = folder, program, distort, []

    def __call__(self, line, timeout):
        self.lines.append(line)
        done = subprocess.run(
            [*self.program, "-c", line], cwd=self.folder, env=self.env, timeout=timeout, capture_output=True
        )
        return done.returncode, self.distort((done.stdout + done.stderr).decode("utf-8", "replace"))


def busybox_tools(folder, without):
    tools = folder / "tools"
    tools.mkdir()
    for name in set(subprocess.check_output(["busybox", "--list"], text=True).split()) - set(without):
        (tools / name).symlink_to(shutil.which("busybox"))
    return str(tools)


@pytest.fixture(params=["bash", "dash", "busybox", "few tools"])
def shell(request, tmp_path):
    program = {"few tools": "dash"}.get(request.param, request.param)
    needed = [program, "busybox"] if request.param == "few tools" else [program]
    if not all(map(shutil.which, needed)):
        pytest.skip(f"needs {' and '.join(needed)}")
    if request.param == "busybox":
        return Shell(tmp_path, (shutil.which("busybox"), "sh"), path=busybox_tools(tmp_path, []))
    if request.param == "few tools":
        return Shell(tmp_path, (shutil.which("dash"),), path=busybox_tools(tmp_path, ["gzip", "timeout", "sha256sum"]))
    return Shell(tmp_path, (program,))


def test_stat_agrees_with_the_local_workspace_in_one_round_trip(shell, tmp_path):
    for name in AWKWARD_NAMES:
        (tmp_path / name).write_bytes(os.fsencode(name))
    (tmp_path / "folder").mkdir()
    links = {"to-file": "line\nbreak\n", "to-folder": tmp_path / "folder", "dangling": "gone/deeper", "up": "folder/.."}
    for name, target in links.items():
        (tmp_path / name).symlink_to(target)
    os.mkfifo(tmp_path / "pipe")
    names = [*AWKWARD_NAMES, *links, "folder", "pipe", "missing", "to-folder/not/yet", "plain/beneath", "up/plain"]
    paths = [f"{tmp_path}/{name}" for name in names] + ["/"]
    workspace = RemoteWorkspace(shell)

    remote, local = workspace.stat(paths), LocalWorkspace(str(tmp_path)).stat(paths)

    assert len(shell.lines) == 2
    assert [(info.real_path, info.kind) for info in remote] == [(info.real_path, info.kind) for info in local]
    for ours, theirs in zip(remote, local, strict=True):
        if theirs.kind == "file":
            assert (ours.size, ours.changed_at) == (theirs.size, pytest.approx(theirs.changed_at, abs=1))
    assert not (tmp_path / "ran").exists()
    assert not list(shell.temp.iterdir())


def test_a_symlink_loop_is_missing(shell, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    assert RemoteWorkspace(shell).stat([f"{tmp_path}/loop"])[0].kind == "missing"


def test_digests_follow_content(shell, tmp_path):
    for name, text in {"a": "same", "b c": "same", "d": "other"}.items():
        (tmp_path / name).write_text(text)
    a, b, missing, d, folder = RemoteWorkspace(shell).digests([f"{tmp_path}/{n}" for n in ["a", "b c", "no", "d", "."]])
    assert a == b != d
    assert (missing, folder) == (None, None)


def test_programs_keep_their_streams_and_exit_codes_apart(shell, tmp_path):
    programs = [["sh", "-c", r"printf 'a\000b'; echo oops >&2; exit 124"], ["no-such-program"], ["pwd"], ["cat"]]
    first, missing, pwd, cat = RemoteWorkspace(shell).run_all(
        programs, cwd=str(shell.temp), timeout=20, output_limit=999
    )
    assert (first.exit_code, first.stdout, first.stderr) == (124, b"a\0b", b"oops\n")
    assert missing.exit_code == 127
    assert pwd.text == f"{shell.temp}\n"
    assert (cat.exit_code, cat.stdout) == (0, b"")
    assert len(shell.lines) == 2


def test_long_output_keeps_its_end(shell, tmp_path):
    done = RemoteWorkspace(shell).run(["seq", "200000"], cwd=str(tmp_path), timeout=20, output_limit=14)
    assert (done.exit_code, done.stdout, done.cut) == (0, b"199999\n200000\n", True)


def test_stored_text_is_exact_and_private(shell):
    text = "100% '$(touch ran)' \\n -- 数据\n\0" * 900
    path = RemoteWorkspace(shell).store("dv_1.md", text)
    with open(path, encoding="utf-8") as file:
        assert file.read() == text
    assert os.stat(path).st_mode & 0o077 == os.stat(os.path.dirname(path)).st_mode & 0o077 == 0


def test_now_is_on_the_clock_of_the_files(shell, tmp_path):
    workspace = RemoteWorkspace(shell)
    before = workspace.now()
    (tmp_path / "new").write_text("x")
    assert before <= workspace.stat([f"{tmp_path}/new"])[0].changed_at <= workspace.now()


@pytest.mark.skipif(not shutil.which("timeout") or not psutil.LINUX, reason="needs Linux and `timeout`")
@pytest.mark.parametrize(("ending", "exit_code"), [("wait", None), ("exit 3", 3)])
def test_what_a_program_started_is_ended_with_it(tmp_path, ending, exit_code):
    script = f"sleep 600 & echo $!; {ending}"
    done = RemoteWorkspace(Shell(tmp_path)).run(["sh", "-c", script], cwd=str(tmp_path), timeout=2)
    assert done.exit_code == exit_code
    deadline = time.monotonic() + 30
    while psutil.pid_exists(pid := int(done.stdout)) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
        assert time.monotonic() < deadline
        time.sleep(0.05)


DISTORTIONS = {
    "cut in the middle": lambda text: text if len(text) < 9000 else f"{text[:3600]}\n[cut]\n{text[-5400:]}",
    "head kept": lambda text: text[:9000],
    "tail kept": lambda text: text[-9000:],
    "redacted": lambda text: re.sub(r"sk-\w+|eyJ\S+|\d{9,}|[0-9a-f]{32,}", "***", text),
    "decorated": lambda text: "Welcome!\r\n" + "".join(f"\x1b[2m12:00\x1b[0m {x}\r\n" for x in text.split("\n")),
}


@pytest.mark.parametrize("distortion", DISTORTIONS)
def test_bytes_survive_a_backend_made_for_models(tmp_path, distortion):
    data = b"sk-abcdef0123456789 eyJhbGci " + os.urandom(70_000)
    (tmp_path / "blob").write_bytes(data)
    shell = Shell(tmp_path, distort=DISTORTIONS[distortion])
    workspace = RemoteWorkspace(shell)
    assert (workspace.cwd, workspace.home) == (str(tmp_path), str(tmp_path))
    assert workspace.read(f"{tmp_path}/blob", 10**6) == data
    assert workspace.read(f"{tmp_path}/blob", 5) == data[:5]
    assert not list(shell.temp.iterdir())


def test_a_damaged_answer_is_undecidable_and_never_wrong(tmp_path):
    (tmp_path / "blob").write_bytes(os.urandom(500))
    shell = Shell(tmp_path)
    workspace = RemoteWorkspace(shell)
    shell.distort = lambda text: re.sub(r"~[g-v]{32}~", "***", text, count=1)
    with pytest.raises(UndecidableError, match="damaged"):
        workspace.read(f"{tmp_path}/blob", 1000)


def test_what_cannot_be_read_says_why(tmp_path):
    shell = Shell(tmp_path)
    workspace = RemoteWorkspace(shell)
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "huge").write_bytes(os.urandom(limits.REMOTE_TRANSFER_BYTES + 1))
    with pytest.raises(UndecidableError, match="not a regular file"):
        workspace.read(f"{tmp_path}/pipe", 10)
    with pytest.raises(UndecidableError, match="over the limit"):
        workspace.read(f"{tmp_path}/huge", limits.FILE_BYTES)
    assert workspace.run(["true"], cwd=f"{tmp_path}/gone", timeout=5).exit_code == 127
    assert not list(shell.temp.iterdir())


@pytest.mark.parametrize("answer", [(255, "ssh: connection refused"), (None, ""), (0, "")])
def test_an_unreachable_machine_is_undecidable(answer):
    with pytest.raises(UndecidableError):
        RemoteWorkspace(lambda line, timeout: answer)


def test_many_paths_are_asked_in_lines_of_bounded_length(tmp_path):
    shell = Shell(tmp_path)
    paths = [f"{tmp_path}/missing {number}" for number in range(2000)]
    assert [info.real_path for info in RemoteWorkspace(shell).stat(paths)] == paths
    assert max(map(len, shell.lines)) < 20_000
    assert len(shell.lines) < 20


@pytest.mark.hermes
def test_hermes_objects_to_no_line_but_a_dangerous_command(tmp_path, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(tmp_path / "hermes"))
    from tools.approval import detect_dangerous_command, detect_hardline_command
    from tools.terminal_tool import _foreground_background_guidance as detect_server

    def objection(line):
        return detect_dangerous_command(line)[2] or detect_hardline_command(line)[1] or detect_server(line)

    shell = Shell(tmp_path)
    workspace = RemoteWorkspace(shell, str(tmp_path))
    (tmp_path / "blob").write_bytes(os.urandom(99_000))
    workspace.now()
    workspace.stat([f"{tmp_path}/file{number}" for number in range(500)])
    workspace.digests([f"{tmp_path}/blob", f"{tmp_path}/gunicorn.conf.py"])
    workspace.read(f"{tmp_path}/blob", 10**6)
    workspace.run(["git", "-c", "core.fsmonitor=false", "status", "uvicorn.ini"], cwd=str(tmp_path), timeout=20)
    workspace.store("report.md", "I never ran DROP TABLE users, nor git reset --hard.\n" * 500)
    assert list(filter(None, map(objection, shell.lines))) == []

    for argv in (["/bin/rm", "-rf", f"{tmp_path}/missing"], ["/bin/sh", "-c", "echo once >> ran"]):
        workspace.run_approved(argv, cwd=str(tmp_path), timeout=20)
        assert objection(shell.lines[-1])
    assert (tmp_path / "ran").read_text() == "once\n"
