"""`demo`, `install`, `uninstall` and `doctor`."""

import os
import re
import tempfile

import pytest

from delegate_verify import InputError
from delegate_verify.hosts.base import Diagnosis
from delegate_verify.ledger.store import Ledger

DEMO_STATUSES = ["success", "success", "partial", "partial", "partial", "failure", "failure"]


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


def test_the_demo_shows_every_status_and_touches_nothing_of_the_users(
    cli, settings, home, scratch, project, monkeypatch
):
    settings("checks: {claim: 'off', file: 'off'}")
    for name in ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_DIR", str(project / ".git"))
    environment = dict(os.environ)
    envelopes = cli("demo", "--json").json_lines()
    assert [envelope["status"] for envelope in envelopes] == DEMO_STATUSES
    assert "first_report" in envelopes[1]["result"]
    assert [envelope["next"]["action"] for envelope in envelopes[:3]] == ["accept", "accept", "ask_user"]
    assert "still due on Friday" in envelopes[2]["errors"][0]
    assert "without showing me" in envelopes[3]["errors"][0]
    assert "Rollback, Contacts" in envelopes[4]["errors"][0]
    assert "401" in envelopes[5]["errors"][0]
    assert "failures=1" in envelopes[6]["errors"][0]
    assert dict(os.environ) == environment
    assert [path.name for path in home.iterdir()] == ["config.yaml"]
    assert not list(scratch.iterdir())
    assert not (project / ".git/index").exists()


def test_the_demo_says_that_its_model_is_scripted_and_asks_no_other(cli, scratch, endpoint):
    shown = cli("demo").out
    assert "the judge's model are scripted" in shown.splitlines()[0]
    assert all(part in shown for part in ("looks up file cart.py", "Show it with this one look"))
    assert endpoint.requests == []


def test_the_demo_can_leave_its_ledger(cli, scratch, monkeypatch):
    result = cli("demo", "--keep")
    assert re.findall(r"^ +(\w+)[\w ()]*  dv_", result.out, re.MULTILINE) == DEMO_STATUSES
    monkeypatch.setenv("DELEGATE_VERIFY_HOME", re.search(r"DELEGATE_VERIFY_HOME=(\S+)", result.err)[1])
    assert cli("stats", "--json").json()["delegations"] == len(DEMO_STATUSES)


def test_install_and_uninstall_take_one_host_or_all_that_are_found(cli, hosts):
    assert cli("install", "openclaw", "--yes").code == 0
    assert [host.installed for host in hosts.values()] == [False, True]
    assert cli("install", "--yes").out.startswith("hermes: Enabled.\nopenclaw: Enabled.\n")
    hosts["hermes"].present = False
    assert cli("uninstall", "--yes").code == 0
    assert [host.installed for host in hosts.values()] == [True, False]


def test_uninstall_says_what_stays_and_deletes_nothing(cli, hosts, home):
    copy = home / "undo" / "contents" / "a"
    copy.parent.mkdir(parents=True)
    copy.write_text("mine")
    result = cli("uninstall", "--yes")
    assert f"The ledger and your settings stay in {home}. Delete" in result.err
    assert "not redacted" in result.err
    assert f"rm -r {home / 'undo'}\n" in result.err
    assert copy.exists()


def test_install_asks_first(cli, hosts, person):
    assert cli("install", "hermes").code == 2
    person("n\n")
    assert (cli("install", "hermes").code, hosts["hermes"].installed) == (1, False)
    person("Yes\n")
    assert (cli("install", "hermes").code, hosts["hermes"].installed) == (0, True)


def refuse(*_):
    raise InputError("config.yaml is not valid YAML")


def test_one_hosts_trouble_does_not_stop_the_other(cli, hosts, project):
    hosts["hermes"].install = hosts["hermes"].diagnose = refuse
    result = cli("install", "--yes")
    assert (result.code, hosts["openclaw"].installed) == (2, True)
    assert "hermes: config.yaml is not valid YAML" in result.err
    assert cli("install", "hermes", "--yes").err == "delegate-verify: config.yaml is not valid YAML\n"
    assert (cli("doctor").code, hosts["openclaw"].proofs) == (1, 1)


def test_with_no_host_nothing_is_verified(cli, hosts, project):
    for host in hosts.values():
        host.present = False
    assert "no host was found" in cli("install").err
    assert "no host was found" in trouble(cli)["finding"]


def trouble(cli, state="problem"):
    result = cli("doctor", "--json")
    (found,) = [one for one in result.json()["diagnoses"] if one["state"] == state]
    assert (result.code, result.json()["ok"]) == ((1, False) if state == "problem" else (0, True))
    assert found["fix"]
    return found


def test_doctor_proves_each_host(cli, hosts, project):
    result = cli("doctor")
    assert (result.code, result.out.count("The lie was caught.")) == (0, 2)
    cli("doctor", "--quick")
    cli("doctor", "hermes")
    assert [host.proofs for host in hosts.values()] == [2, 1]


def test_doctor_says_what_each_hosts_settings_leave_unchecked(cli, hosts, project):
    hosts["openclaw"].settings = lambda: {"scope": ["turns", "delegations", "goals", "kanban"]}
    result = cli("doctor", "--quick", "--json")
    notes = [(line["section"], line["finding"]) for line in result.json()["diagnoses"] if line["state"] == "note"]
    assert (result.code, result.json()["ok"]) == (0, True)
    assert [section for section, finding in notes if "own replies" in finding] == ["hermes"]
    assert [section for section, finding in notes if "scheduled jobs" in finding] == ["openclaw"]
    assert re.search(r"note +Not checked: your agent's own replies", cli("doctor", "--quick").out)


def test_doctor_fails_when_the_proof_does(cli, hosts, project):
    hosts["openclaw"].proof = Diagnosis("problem", "The lie got through.", "Upgrade.")
    assert trouble(cli)["section"] == "openclaw"
    assert re.search(r"problem +The lie got through.\n +fix +Upgrade.", cli("doctor").out)


def test_doctor_offers_no_proof_for_a_broken_set_up(cli, hosts, project):
    hosts["hermes"].diagnoses = [Diagnosis("problem", "It is not enabled.", "Install it.")]
    assert trouble(cli)["finding"] == "It is not enabled."
    assert hosts["hermes"].proofs == 0


@pytest.mark.parametrize(
    ("text", "state", "cause"),
    [("mdoe: x", "problem", "mdoe"), ("mode: observe", "warning", "observe"), ("otlp_endpoint: x", "problem", "URL")],
)
def test_doctor_reads_the_settings(cli, hosts, project, settings, text, state, cause):
    settings(text)
    assert cause in trouble(cli, state)["finding"]


def test_doctor_finds_a_corrupt_ledger_and_the_rows_that_wait(cli, hosts, project, home, delegate):
    home.mkdir(mode=0o700)
    Ledger().path.write_text("not a database, " * 100)
    delegate()
    assert str(Ledger().path) in trouble(cli)["finding"]
    assert "1 row could not be written" in cli("doctor").out


def test_doctor_finds_a_home_that_is_no_folder(cli, hosts, project, home):
    home.write_text("")
    assert "cannot be kept" in trouble(cli)["finding"]


def test_doctor_misses_git(cli, hosts, project, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda _: None)
    assert trouble(cli)["fix"] == "Install git."


def test_doctor_looks_at_the_current_project(cli, hosts, project):
    (project / ".delegate-verify.yaml").write_text("verify: [make test]")
    assert trouble(cli, "warning")["fix"] == "delegate-verify trust"
    (project / ".delegate-verify.yaml").write_text("verfy: [make test]")
    assert "verfy" in trouble(cli)["finding"]
