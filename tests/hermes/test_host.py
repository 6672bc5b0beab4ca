"""`install`, `uninstall`, `doctor` and `audit`, on the real Hermes."""

import errno
import json
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
import sysconfig
import venv
from argparse import Namespace
from contextlib import closing
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from delegate_verify import verify
from delegate_verify.errors import InputError
from delegate_verify.hosts.scripted_model import HttpError, ToolCall
from delegate_verify_hermes import subcommand
from delegate_verify_hermes.commands import locate, processes, prove, source, survey
from delegate_verify_hermes.host import Hermes
from tests.hermes.stage import HERMES, delegate, needs_file, run, write
from tests.sources import commit_all, output_of, published, released

pytestmark = pytest.mark.hermes
PROJECT = Path(__file__).parents[2]


def agree(_question):
    return True


def problems():
    found = [diagnosis for diagnosis in Hermes().diagnose() if diagnosis.state not in ("ok", "note")]
    assert all(diagnosis.fix for diagnosis in found)
    return "\n".join(diagnosis.finding for diagnosis in found)


@pytest.fixture(autouse=True)
def _scratch_homes(stage, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(stage.home))
    monkeypatch.setenv("DELEGATE_VERIFY_HOME", str(stage.folder / "delegate-verify"))
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path(HERMES).parent), os.environ["PATH"]]))


@pytest.fixture
def other_environment(stage, monkeypatch):
    """Hermes as its installer leaves it: a wrapper on PATH, no pip, and no trace of this project."""
    root = stage.folder / "other env"
    venv.create(root, symlinks=True)
    (packages,) = root.glob("lib/*/site-packages")
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if "delegate_verify" not in entry.name and not entry.name.startswith(("pip", "__pycache__")):
            (packages / entry.name).symlink_to(entry)
    start = "from hermes_cli.main import main; main()"
    scripts = {
        root / "bin/hermes": f"#!/bin/sh\n'''exec' \"{root}/bin/python\" \"$0\" \"$@\"\n' '''\n{start}\n",
        stage.folder / "bin/hermes": f'#!/usr/bin/env bash\nexec "{root}/bin/hermes" "$@"\n',
    }
    for path, text in scripts.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)
    monkeypatch.setenv("PATH", os.pathsep.join([str(stage.folder / "bin"), os.environ["PATH"]]))
    return packages


@pytest.mark.slow
def test_install_into_another_environment_then_lose_it_to_an_update(stage, other_environment):
    config, mine = stage.home / "config.yaml", "# Mine\nplugins:\n  enabled: [other]\n"
    config.write_text(mine)
    assert "not in Hermes's environment" in problems()
    assert list(Hermes().install(lambda _question: False)) == ["Nothing was changed."]
    assert list(stage.home.iterdir()) == [config]

    list(Hermes().install(agree))
    assert problems() == ""
    assert "already" in next(Hermes().install(lambda _question: pytest.fail("nothing needs doing")))
    assert Hermes().prove().state == "ok"
    shutil.copytree(stage.home / "plugins", stage.folder / "plugins")

    list(Hermes().uninstall(agree))
    assert config.read_text() == mine
    assert not list(other_environment.glob("*delegate_verify*"))
    assert not list((stage.home / "plugins").iterdir())
    assert Hermes().prove().state == "problem"

    shutil.copytree(stage.folder / "plugins", stage.home / "plugins", dirs_exist_ok=True)
    reply = stage.one_shot(program=[stage.folder / "bin/hermes"]).stdout
    assert "NOT being verified" in reply
    assert "delegate-verify install hermes" in reply


@pytest.mark.slow
def test_hermess_own_install_update_and_the_command_that_is_left(stage, other_environment):
    not_hermess = (
        "chardet",
        "docx",
        "editorconfig",
        "git",
        "json5",
        "jsonschema",
        "openpyxl",
        "pluggy",
        "pptx",
        "pypdf",
        "python_docx",
        "python_pptx",
        "referencing",
        "tree_",
        "zstandard",
    )
    for entry in other_environment.iterdir():
        if entry.name.lower().startswith(not_hermess):
            entry.unlink()
    origin, hermes = published(stage.folder / "origin"), stage.folder / "bin/hermes"
    stage.configure(plugins={"enabled": []})
    stage.environment()
    assert "hermes delegate-verify setup" in output_of(hermes, "plugins", "install", origin.as_uri(), "--enable")
    assert "not set up" in problems()
    stage.configure(plugins={"enabled": ["delegate-verify"]})
    reply = stage.one_shot(program=[hermes]).stdout
    assert all(words in reply for words in ("Noted.", "tree_sitter_bash", "`hermes delegate-verify setup`"))

    asked = subprocess.run([hermes, "delegate-verify", "--help"], input="", capture_output=True, text=True)
    assert "`hermes delegate-verify setup` finishes" in asked.stdout

    setup = subprocess.run([hermes, "delegate-verify", "setup"], input="", capture_output=True, text=True, check=True)
    assert "Installed them" in setup.stdout
    assert "NOT being verified" not in setup.stderr
    assert "Hermes runs the clone" in output_of(hermes, "delegate-verify", "doctor", "hermes", "--quick")
    assert "already" in next(Hermes().install(lambda _question: pytest.fail("nothing needs doing")))

    with (origin / "shared_verify/delegate_verify/skills/delegate-well/SKILL.md").open("a") as skill:
        skill.write("\nMind the walrus.\n")
    commit_all(origin)
    output_of(hermes, "plugins", "update", "delegate-verify")
    stage.scripts["Write the notes."] = ["Done."]

    def load_the_named_skill(request):
        (name,) = re.findall(r"the skill `(.+?)`", json.dumps(request.body["tools"]))
        return ToolCall("skill_view", {"name": name})

    stage.one_shot(load_the_named_skill, delegate(needs_file("Write the notes.", "notes.md")), program=[hermes])
    assert "Mind the walrus." in stage.requests()[-1].texts("tool")[0]
    assert [envelope["status"] for envelope in stage.envelopes()] == ["failure"]

    output_of(hermes, "delegate-verify", "uninstall", "hermes", "--yes")
    assert not list(other_environment.glob("*delegate_verify*"))
    assert not list((stage.home / "plugins").iterdir())


@pytest.mark.slow
def test_the_first_release_is_upgraded_and_never_hides_a_clone(stage, other_environment):
    python, folder = other_environment.parents[2] / "bin/python", stage.home / "plugins/delegate-verify"

    def install_the_first_release():
        output_of("uv", "pip", "install", "--no-deps", "--python", python, first)
        output_of(python, "-m", "delegate_verify", "install", "hermes", "--yes", cwd=stage.folder)

    first = released(stage.folder / "first")
    install_the_first_release()
    assert "another build" in problems()
    list(Hermes().install(agree))
    assert problems() == ""
    assert "requires_hermes" in (folder / "plugin.yaml").read_text()

    install_the_first_release()
    output_of(stage.folder / "bin/hermes", "plugins", "install", published(stage.folder / "new").as_uri(), "--force")
    assert "second copy" in problems()
    list(Hermes().install(agree))
    assert problems() == ""
    assert not (other_environment / "delegate_verify").exists()
    assert output_of("git", "status", "--porcelain", cwd=folder) == ""


def test_the_profiles_of_kanban_workers_are_covered_and_restored(stage):
    texts = {
        "worker": "# Mine\nplugins:\n  enabled: [other]\n",
        "unwilling": "plugins: {disabled: [delegate-verify]}\n",
        "broken": "plugins: [",
    }
    configs = {name: stage.home / "profiles" / name / "config.yaml" for name in texts}
    for name, path in configs.items():
        path.parent.mkdir(parents=True)
        path.write_text(texts[name])

    def named():
        found = problems()
        return {name for name, path in configs.items() if str(path) in found}

    assert named() == {"worker", "broken"}
    list(Hermes().install(agree))
    assert named() == {"broken"}
    assert "delegate-verify" in configs["worker"].read_text()
    list(Hermes().uninstall(agree))
    assert {name: path.read_text() for name, path in configs.items()} == texts
    assert not list(stage.home.glob("**/plugins/*"))

    (stage.folder / "delegate-verify").mkdir(exist_ok=True)
    (stage.folder / "delegate-verify/config.yaml").write_text("scope: [delegations]")
    list(Hermes().install(agree))
    assert configs["worker"].read_text() == texts["worker"]


def test_a_profile_that_the_user_chose_outlasts_an_uninstall_elsewhere(stage, monkeypatch):
    chosen = stage.home / "profiles/chosen"
    chosen.mkdir(parents=True)
    list(Hermes().install(agree))
    with monkeypatch.context() as inside:
        inside.setenv("HERMES_HOME", str(chosen))
        list(Hermes().install(agree))
    list(Hermes().uninstall(agree))
    assert "delegate-verify" in (chosen / "config.yaml").read_text()
    assert "delegate-verify" not in (stage.home / "config.yaml").read_text()


@pytest.mark.slow
def test_an_installed_copy_is_packed_again(stage, monkeypatch):
    def install(what, where):
        command = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "--target", where, what]
        subprocess.run(command, check=True, capture_output=True)

    first, second = stage.folder / "first", stage.folder / "second"
    install(PROJECT, first)
    monkeypatch.syspath_prepend(first)

    (wheel,) = source.install_arguments(stage.folder)
    install(wheel, second)

    assert Path(wheel).parent == stage.folder
    assert (second / "delegate_verify_hermes/plugin.yaml").is_file()
    assert (second / "bin/delegate-verify").is_file()


def test_the_environment_behind_a_managed_launcher_is_found(stage, other_environment):
    """Current Hermes's launcher runs a bare Python, which puts the environment on its path once it has started."""
    code = (
        f"import runpy, sys\nsys.path.insert(0, {str(other_environment)!r})\n{'#' * 5000}\n"
        "assert sys.argv.pop(1) == '--run-module'\nrunpy.run_module(sys.argv.pop(1), run_name='__main__')"
    )
    command = shlex.join([os.path.realpath(sys.executable), "-I", "-c", code])
    (stage.folder / "bin/hermes").write_text(f'#!/bin/sh\nexec {command} "$@"\n')

    found = locate.find_installation()

    assert Path(found.prefix) == other_environment.parents[2]
    assert found.launcher_for_any_home == Path(found.prefix, "bin/hermes")


def test_help_lists_the_commands(stage):
    shown = output_of(HERMES, "delegate-verify", "--help", env=stage.environment())
    assert "delegate-verify setup" in shown
    assert {"doctor", "audit", "report", "uninstall"} <= set(re.findall(r"(?m)^    (\w+)", shown))


def test_the_trial_has_a_gateway_of_its_own_and_ends_it_but_not_the_users(stage, monkeypatch):
    """From 0.23, `hermes -z` detaches a gateway, of which there is one for each lock folder."""
    sleeper = [sys.executable, "-c", "import time; time.sleep(600)"]
    launcher, noted = stage.folder / "client", stage.folder / "started.json"
    launcher.write_text(f"""#!{sys.executable}
import json, os, subprocess, time
gateway = subprocess.Popen({sleeper}, start_new_session=True)
json.dump([gateway.pid, os.getenv("HERMES_HOME"), os.getenv("HERMES_GATEWAY_LOCK_DIR")], open({str(noted)!r}, "w"))
time.sleep(1)
""")
    launcher.chmod(0o755)
    monkeypatch.setattr(prove, "find_installation", lambda: SimpleNamespace(launcher_for_any_home=launcher))

    with subprocess.Popen(sleeper) as users:
        Hermes().prove()
        was_spared = users.poll() is None
        users.kill()

    gateway, home, locks = json.loads(noted.read_text())
    assert was_spared
    assert not psutil.pid_exists(gateway) or psutil.Process(gateway).status() == psutil.STATUS_ZOMBIE
    assert Path(locks).parent == Path(home).parent


def test_a_trial_that_hangs_is_ended(tmp_path):
    with pytest.raises(subprocess.TimeoutExpired):
        processes.run_and_clean_up(["sh", "-c", "echo $$ > id; exec sleep 600"], tmp_path, os.environ, 0.5)
    assert not psutil.pid_exists(int((tmp_path / "id").read_text()))


def test_each_problem_in_the_config_is_named(stage):
    settings = {"mode": "observe", "alow_commands": []}
    plugins = {
        "disabled": ["delegate-verify"],
        "isolation": "host",
        "entries": {"delegate-verify": {"settings": settings}},
    }
    (stage.home / "config.yaml").write_text(json.dumps({"plugins": plugins}))
    found = problems()
    for word in ["plugins.disabled", "plugins.isolation", "alow_commands", "observe"]:
        assert word in found


@pytest.mark.parametrize(
    ("typed", "run"), [("doctor --quick", "doctor hermes --quick"), ("doctor openclaw", "doctor openclaw")]
)
def test_hermess_doctor_examines_only_hermes_unless_told_otherwise(monkeypatch, typed, run):
    monkeypatch.setattr(subcommand.api, "main", " ".join)
    with pytest.raises(SystemExit, match=f"^{run}$"):
        subcommand._run(Namespace(words=typed.split()))


def test_doctor_names_the_work_that_is_never_seen():
    assert any("subagents that another plugin starts" in diagnosis.finding for diagnosis in Hermes().diagnose())


def test_what_comes_from_the_shared_settings_is_not_laid_at_hermess_door(stage):
    (stage.folder / "delegate-verify").mkdir(exist_ok=True)
    before = problems()
    (stage.folder / "delegate-verify/config.yaml").write_text("mode: observe\nalow_commands: []\n")
    assert problems() == before


def test_a_build_that_differs_only_in_its_data_is_another_build(tmp_path, monkeypatch):
    (tmp_path / "sample/__pycache__").mkdir(parents=True)
    (tmp_path / "sample/__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(survey, "PACKAGES", ["sample"])
    first = survey.fingerprint()
    (tmp_path / "sample/__pycache__/a.pyc").write_text("compiled")
    assert survey.fingerprint() == first
    (tmp_path / "sample/phrases.toml").write_text("new = 1")
    assert survey.fingerprint() != first


def test_a_full_disk_is_named_with_its_place(stage, monkeypatch):
    def fill(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copyfile", fill)
    with pytest.raises(InputError) as raised:
        list(Hermes().install(agree))
    assert str(raised.value) == f"cannot change {stage.home}: No space left on device"


def test_an_installed_plugin_loads_with_no_standby_notice_and_a_plain_turn_imports_nothing_heavy(stage):
    list(Hermes().install(agree))
    done = stage.one_shot(run("ls"), env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "NOT being verified" not in done.stdout + done.stderr
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "contract" in stage.requests()[0].tools["delegate_task"]["properties"]
    assert "delegate_verify_hermes.plugin" in imported
    heavy = {"git", "tree_sitter", "pluggy", "delegate_verify.lifecycle.verifier", "delegate_verify.support.fields"}
    heavy |= {"prompt_toolkit", "delegate_verify.events", "delegate_verify.envelope.model"}
    heavy |= {"delegate_verify.contract.settings"}
    assert imported & heavy == set()


def test_history_from_before_the_plugin_is_judged_and_left_unchanged(stage):
    stage.configure(plugins={"enabled": []}, delegation={"max_iterations": 4, "max_spawn_depth": 2})
    stage.scripts |= {
        "Task honest.": [write("a.md"), run("exit 3"), "I wrote a.md."],
        "Task lying.": [run("ls"), "I created docs/b.md."],
        "Task refused.": [HttpError(400)],
        "Task capped.": [lambda request: run(f"echo {request.turn}") if request.tools else "All done."],
        "Task leading.": [delegate({"goal": "Task nested."}), "Led."],
    }
    stage.one_shot(delegate(*({"goal": goal, "role": "orchestrator"} for goal in list(stage.scripts))))
    stored = {path: path.read_bytes() for path in stage.home.glob("state.db*") if path.suffix != ".db-shm"}

    runs = {run.goal.removeprefix("Task ").rstrip("."): run for run in Hermes().past_runs()}

    endings = dict.fromkeys(["honest", "lying", "leading", "nested"], "completed")
    assert {name: run.ending for name, run in runs.items()} == endings | {
        "refused": "error",
        "capped": "max_iterations",
    }
    wrote, ran = runs["honest"].events
    assert (wrote.kind, wrote.path, wrote.cwd, ran.exit_code) == ("write", "a.md", str(stage.repo), 3)
    assert runs["leading"].events[0].kind == "delegate"
    assert (verify(runs["honest"]).status, verify(runs["lying"]).status) == ("success", "failure")
    assert {path: path.read_bytes() for path in stage.home.glob("state.db*") if path.suffix != ".db-shm"} == stored


def test_history_with_a_rollback_journal_is_not_read_halfway_through_a_write(stage, monkeypatch):
    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, timeout=0.1))
    with closing(sqlite3.connect(stage.home / "state.db")) as writer:
        writer.executescript("CREATE TABLE sessions (parent_session_id, source, started_at); BEGIN EXCLUSIVE")
        with pytest.raises(InputError, match="locked"):
            list(Hermes().past_runs())


def test_no_history_is_empty_and_a_damaged_one_says_so(stage):
    assert list(Hermes().past_runs()) == []
    (stage.home / "state.db").write_text("Not a database. " * 100)
    with pytest.raises(InputError, match=r"state\.db"):
        list(Hermes().past_runs())
