import contextlib
import resource
import signal
import sqlite3
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest

from delegate_verify import Verifier
from delegate_verify.ledger import database
from delegate_verify.ledger.store import Filter, Ledger
from tests.core.scene import put, run_python, said

WRITER = """
import itertools, sys, delegate_verify
verifier = delegate_verify.Verifier()
for number in itertools.islice(itertools.count(), int(sys.argv[1])):
    envelope = verifier.begin("Go.").finish(f"Report {number}. " + "x" * 3000)
    print(envelope.id, len(envelope.warnings), flush=True)
"""


def delegate(verifier=None, text="Gone.", keys=()):
    delegation = (verifier or Verifier()).begin("Go.")
    delegation.link(*keys)
    return delegation.finish(text)


def stored_ids():
    return {summary.id for summary in Ledger().summaries()}


def test_an_entry_holds_the_contract_with_its_sources_and_the_evidence(repo):
    repo.commit({".delegate-verify.yaml": "verify: cat README.md"})
    envelope = repo.child({"outcome": "Read."}).run("cat README.md").says()
    entry = Ledger().entry(envelope.id)
    assert [(provision.field, provision.source) for provision in entry.provisions] == [
        ("verify", ".delegate-verify.yaml"),
        ("outcome", "this call's contract"),
    ]
    outcome = next(finding.outcome for finding in entry.findings if finding.outcome.code == "command")
    assert (outcome.evidence, outcome.output, entry.events[outcome.event].command) == (
        "recorded",
        "A shop.\n",
        "cat README.md",
    )
    assert [summary.id for summary in Ledger().summaries(Filter(project=str(repo.path.parent)))] == [envelope.id]
    assert list(Ledger().summaries(Filter(project=str(repo.path)[:-1]))) == []


@pytest.mark.parametrize("text", ["Plain.", "null", '{"b": 1.0, "a": [12345678901234567890123]}'])
def test_another_process_finds_the_same_envelope_by_any_key(text):
    delegation = Verifier().begin("Go.")
    delegation.link("before")
    envelope = delegation.finish(text)
    delegation.link("after")
    assert {Verifier().find(key).to_json() for key in (envelope.id, "before", "after")} == {envelope.to_json()}
    assert Verifier().find("neither") is None


def test_everything_is_for_the_owner_alone(home):
    verifier = Verifier()
    delegate(verifier)
    assert {
        path.name: oct(path.stat().st_mode) for path in [home, *home.rglob("*")] if path.stat().st_mode & 0o077
    } == {}


def test_retention_removes_this_hosts_old_rows_and_reports(home, monkeypatch):
    old, others = delegate(keys=["key"]), delegate(Verifier(host="other"))
    later = time.time() + 10 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    kept = delegate(Verifier({"retention_days": 11}))
    assert stored_ids() == {old.id, others.id, kept.id}
    new = delegate(Verifier({"retention_days": 9}))
    assert stored_ids() == {path.stem for path in (home / "reports").iterdir()} == {others.id, kept.id, new.id}
    assert Verifier().find("key") is None


def test_a_ledger_of_format_1_opens_whole(home):
    home.mkdir()
    with contextlib.closing(sqlite3.connect(home / "ledger.sqlite3")) as connection:
        connection.executescript(Path(__file__).with_name("ledger_format_1.sql").read_text())
    entry = Ledger().entry(Verifier().find("session-1").id)
    assert (entry.summary.status, entry.report, len(entry.events)) == ("partial", "The plan is whole.", 1)
    assert "file.sections" in [finding.outcome.code for finding in entry.findings]
    assert "prod/**" in Verifier().begin("Go.", parent="chat").brief


def test_several_processes_lose_no_verdict():
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, "25"], stdout=subprocess.PIPE, text=True) for _ in range(4)
    ]
    ids = {line.split()[0] for writer in writers for line in writer.communicate()[0].splitlines()}
    ids.add(delegate().id)
    assert len(ids) == 101
    assert stored_ids() == ids


def test_a_kill_in_the_middle_of_writing_loses_nothing_that_was_finished(home):
    finished = set()
    for lines in (1, 5, 12):
        with subprocess.Popen([sys.executable, "-c", WRITER, "100000"], stdout=subprocess.PIPE, text=True) as writer:
            finished |= {writer.stdout.readline().split()[0] for _ in range(lines)}
            writer.kill()
    inside_a_transaction = f"""
import os, sqlite3
connection = sqlite3.connect({str(home / "ledger.sqlite3")!r})
connection.execute("PRAGMA cache_size = 1")
connection.execute("DELETE FROM delegations")
os.kill(os.getpid(), 9)
"""
    assert run_python(inside_a_transaction).returncode == -signal.SIGKILL
    assert delegate().warnings == []
    assert all(Ledger().entry(name) for name in finished)


def test_a_locked_ledger_delays_the_row_and_not_the_verdict(home, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.05)
    before = delegate()
    with contextlib.closing(sqlite3.connect(home / "ledger.sqlite3")) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        during = delegate(keys=["key"])
        assert (during.status, "locked" in said(during.warnings)) == ("success", True)
        assert Verifier().find("key").to_json() == during.to_json()
    after = delegate()
    assert (stored_ids(), Ledger().waiting()) == ({before.id, during.id, after.id}, 0)


@pytest.mark.parametrize(
    ("script", "cause"),
    [(None, "not a database"), ("PRAGMA user_version = 99", "newer"), ("CREATE TABLE theirs (a)", "other program")],
)
def test_a_corrupt_newer_or_foreign_file_is_left_as_it_is(home, script, cause):
    path = home / "ledger.sqlite3"
    put(home, {path.name: b"" if script else b"not SQLite at all" * 100})
    if script:
        with contextlib.closing(sqlite3.connect(path)) as connection:
            connection.executescript(script)
    content = path.read_bytes()
    envelope = delegate(keys=["key"])
    assert (envelope.status, cause in said(envelope.warnings), path.read_bytes()) == ("success", True, content)
    assert Verifier().find("key").id == envelope.id
    path.rename(home / "moved")
    assert {delegate().id, envelope.id} == stored_ids()


def test_a_read_only_home(home):
    before = run_python(WRITER, 1).stdout.split()[0]
    for path in [*home.rglob("*"), home]:
        path.chmod(stat.S_IMODE(path.stat().st_mode) & 0o555)
    # Root ignores modes unless it gives up the capability to.
    drop = "import ctypes, os\nif os.geteuid() == 0: assert ctypes.CDLL(None).prctl(24, 1) == 0\n"
    done = run_python(f"{drop}import sys\nos.execv(sys.executable, [sys.executable, '-c', sys.argv[1], '1'])", WRITER)
    for path in [home, *home.rglob("*")]:
        path.chmod(0o700)
    assert done.stdout.split()[1:] == ["1"], done.stderr
    assert stored_ids() == {before}


def test_a_full_disk_still_gives_the_verdict_and_the_whole_report(home):
    before = run_python(WRITER, 1).stdout.split()[0]
    code = """
import delegate_verify
envelope = delegate_verify.Verifier().begin("Go.").finish("word " * 9000)
print(envelope.status, len(envelope.result.summary), len(envelope.warnings))
"""
    done = run_python(code, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)))
    assert done.stdout.split() == ["success", "44999", "1"], done.stderr
    assert stored_ids() == {before}
    assert list(home.rglob("*.part")) == []


def test_a_damaged_row_does_not_stop_a_retry(repo, home):
    brief = repo.child().says("", "timeout").next.message
    with contextlib.closing(sqlite3.connect(home / "ledger.sqlite3")) as database, database:
        database.execute("UPDATE delegations SET evidence = '{'")
    assert repo.child(goal=brief).says().status == "success"


@pytest.mark.parametrize("state", ["5", "[1]", '{"rules": 5}', '{"rules": [{}], "lifted": null}', '{"sticky": 5}'])
def test_a_conversation_of_the_wrong_shape_does_not_stop_a_delegation(state, home):
    Verifier().chat("chat", "rule Be brief.")
    with contextlib.closing(sqlite3.connect(home / "ledger.sqlite3")) as database, database:
        assert database.execute("UPDATE conversations SET state = ?", [state]).rowcount == 1
    assert Verifier().begin("Say hello.", parent="chat").finish("Hello.").status == "success"


def test_a_false_alarm_does_not_become_a_miss_when_a_success_replaces_it():
    delegation = Verifier().begin("Go.")
    assert delegation.finish("").status == "failure"
    assert Ledger().mark_wrong(delegation.id)
    assert delegation.finish("", "timeout").status == "failure"
    assert Ledger().entry(delegation.id).summary.marked_wrong
    assert delegation.finish("Gone.").status == "success"
    summary = Ledger().entry(delegation.id).summary
    assert (summary.marked_wrong, summary.earlier_shortfalls) == (False, [])
