"""Changes where git does not look, on this machine and through a shell."""

import os
import shutil
import time

import pytest

from delegate_verify import LocalWorkspace, verify
from delegate_verify.changes.baseline import Baseline
from delegate_verify.changes.call_log import CallLog
from delegate_verify.changes.site import Site, SiteSetup
from delegate_verify.workspace.listing import list_folders
from delegate_verify.workspace.remote import RemoteWorkspace
from tests.core.scene import Child, Repo, codes, put, said, shell
from tests.core.test_changes import outside_any_call
from tests.hermes.test_remote_workspace import AWKWARD_NAMES, Shell, busybox_tools

NO_PROD = {"boundaries": {"deny": "prod/**"}}
REPLACE = "find . -name '*.yaml' | xargs sed -i s/{}/other/"


@pytest.fixture
def folder(tmp_path):
    put(tmp_path / "plain", {"prod/db.yaml": "live\n", "dev/db.yaml": "test\n", "notes.md": "old\n", "gone": "x"})
    outside_any_call()
    return tmp_path / "plain"


@pytest.fixture(params=["local", "remote", "busybox"])
def workspace(request, folder, tmp_path):
    if request.param == "local":
        return LocalWorkspace(folder)
    if request.param == "remote":
        return RemoteWorkspace(Shell(tmp_path), str(folder))
    if not (busybox := shutil.which("busybox")):
        pytest.skip("needs busybox")
    return RemoteWorkspace(Shell(tmp_path, (busybox, "sh"), path=busybox_tools(tmp_path, [])), str(folder))


def test_added_modified_and_deleted_files(workspace, folder):
    baseline = Baseline(workspace, None, [f"{folder}/notes.md"])
    baseline.remember_if_untouched(f"{folder}/dev/db.yaml", workspace.stat([f"{folder}/dev/db.yaml"])[0])
    shell("echo new > notes.md; echo >> dev/db.yaml; rm gone; mkdir out; echo > out/a; touch prod/db.yaml", folder)
    changes = Site(SiteSetup(workspace, str(folder), None, CallLog(str(folder)), baseline)).changes
    kinds = {os.path.relpath(change.path, folder): change.kind for change in changes.others}
    assert kinds == {"notes.md": "modified", "dev/db.yaml": "modified", "gone": "deleted", "out/a": "added"}
    assert all(changes.differs(f"{folder}/{name}") for name in [*kinds, "out"])
    assert [changes.differs(f"{folder}/{name}") for name in ("prod/db.yaml", "prod", "never")] == [False] * 3
    assert [changes.text_before(f"{folder}/{name}") for name in ("notes.md", "dev/db.yaml")] == ["old\n", "test\n"]
    assert changes.unseen_in("/") == []


def test_a_listing_takes_any_name_follows_no_link_and_knows_where_it_stopped(workspace, folder, monkeypatch):
    put(folder, dict.fromkeys([*(f"odd/{name}" for name in AWKWARD_NAMES), "skip/a"], "x"))
    (folder / "up").symlink_to(folder.parent)
    os.mkfifo(folder / "pipe")
    listing = list_folders(workspace, [str(folder)], 64, ["skip"])
    names = ["prod/db.yaml", "dev/db.yaml", "notes.md", "gone", *(f"odd/{name}" for name in AWKWARD_NAMES)]
    assert set(listing.files) == {f"{folder}/{name}" for name in names}
    assert listing.folders - listing.whole == {f"{folder}/skip"}
    assert listing.files[f"{folder}/gone"] == workspace.stat([f"{folder}/gone"])[0]
    for name in ("LISTED_FILES", "REMOTE_LISTED_FILES"):
        monkeypatch.setattr(f"delegate_verify.limits.{name}", 12)
    cut = list_folders(workspace, [str(folder)], 64, ["skip"])
    assert f"{folder}/odd" in cut.folders - cut.whole
    assert not any(map(cut.lacks, listing.files))
    assert cut.lacks(f"{folder}/never/a")


def test_boundaries_and_reviews_hold(folder):
    envelope = Child(folder, NO_PROD).run(REPLACE.format("test")).says()
    assert (envelope.errors, envelope.verification.unverified) == ([], [])
    assert envelope.result.files_changed == ["dev/db.yaml"]
    assert codes(Child(folder, NO_PROD).run(REPLACE.format("live")).says()) == ["boundary"]
    assert codes(Child(folder, {"profile": "review"}).run("rm *.md").says("[]")) == ["profile.no_changes"]


def test_a_folders_mode_differs(folder):
    workspace, path = LocalWorkspace(folder), f"{folder}/dev"
    baseline = Baseline(workspace, None)
    baseline.remember_if_untouched(path, workspace.stat([path])[0])
    os.chmod(path, 0o711)
    assert Site(SiteSetup(workspace, str(folder), None, CallLog(str(folder)), baseline)).changes.differs(path)


def test_caches_and_ignored_files_are_no_change(folder):
    put(folder, {".gitignore": "dist/\n", "job.sh": "mkdir dist node_modules; touch dist/a node_modules/b c.pyc"})
    envelope = Child(folder, {"boundaries": "src/**"}).run("sh job.sh").says()
    assert (envelope.errors, envelope.warnings, envelope.verification.unverified) == ([], [], [])


def test_past_the_bound_nothing_passes_unseen_and_a_denied_folder_is_still_watched(folder, monkeypatch):
    monkeypatch.setattr("delegate_verify.limits.LISTED_FILES", 12)
    put(folder, {f"big/{number}": "x" for number in range(30)})
    assert Child(folder, {"boundaries": "dev/**"}).write("dev/a").says().verification.unverified == []
    envelope = Child(folder, {"boundaries": "dev/**"}).run("python3 -c pass").says()
    assert (envelope.status, envelope.verification.assertions_passed) == ("success", 0)
    assert "big" in said(envelope.verification.unverified)
    (unverified,) = Child(folder, NO_PROD).run("python3 -c pass").says().verification.unverified
    assert unverified.startswith("changes.unwatched")
    assert Child(folder, {"profile": "review"}).run("python3 -c pass").says("[]").status == "partial"


def test_a_home_folder_is_listed_only_at_its_top_and_where_it_is_named_or_new(folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder))
    put(folder, {"job.sh": "mkdir new; echo | tee new/a top .history dev/unseen prod/seen"})
    envelope = Child(folder, NO_PROD).run("sh job.sh").says()
    assert (codes(envelope), envelope.result.files_changed) == (["boundary"], ["new/a", "prod/seen", "top"])


@pytest.mark.parametrize(
    ("line", "is_unwatched"), [("rm dev/*", True), ("rm -r dev/old", True), ("ls dev; echo x > top", False)]
)
def test_what_a_command_may_have_done_below_a_home_folder_is_said_to_be_unwatched(
    folder, monkeypatch, line, is_unwatched
):
    monkeypatch.setenv("HOME", str(folder))
    put(folder, {"dev/note": "x", "dev/old/note": "x"})
    envelope = Child(folder).run(line).says()
    assert ("dev" in said([*envelope.verification.unverified, *envelope.result.files_changed])) == is_unwatched


def test_the_root_folder_is_not_walked():
    listing = Baseline(LocalWorkspace("/"), None).folders.before
    assert listing.whole == {"/"}


def test_a_repository_that_git_refuses_is_a_plain_folder_and_says_so(repo, monkeypatch):
    repo.commit({"prod/db.yaml": "live\n"})
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    envelope = repo.child(NO_PROD | {"constraints": {"git_branch": "main"}}).run(REPLACE.format("live")).says()
    assert (codes(envelope), envelope.verification.assertions_passed) == (["boundary"], 0)
    assert "Git cannot read" in said(envelope.verification.unverified)


@pytest.mark.parametrize(
    "setup",
    [
        "git -c protocol.file.allow=always submodule -q add ../lib prod && git commit -qm lib",
        "git clone -q ../lib prod",
        "rm -rf .git && git clone -q ../lib prod",
    ],
    ids=["submodule", "untracked repository", "repository in a plain folder"],
)
def test_an_edit_in_an_inner_repository_counts_and_a_pull_does_not(repo, tmp_path, setup):
    lib = Repo(tmp_path / "lib")
    lib.commit({"db.yaml": "live\n"})
    repo.sh(setup)
    lib.commit({"later": "x"})
    time.sleep(1.05 - time.time() % 1)  # git keeps whole seconds
    child = repo.child(NO_PROD).run("git -C prod pull -q")
    assert (repo.path / "prod/later").exists()
    assert (child.says().errors, child.says().warnings) == ([], [])
    assert child.run(REPLACE.format("live")).says().verification.assertions_failed == ["boundary: prod/db.yaml"]
    assert codes(child.run("git -C prod commit -qam edit").says()) == ["boundary"]


def test_filling_an_empty_submodule_is_no_change(repo, tmp_path):
    Repo(tmp_path / "lib")
    git = "git -c protocol.file.allow=always submodule -q"
    repo.sh(f"{git} add ../lib prod && git commit -qm lib && {git} deinit prod")
    time.sleep(1.05 - time.time() % 1)
    assert repo.child(NO_PROD).run(f"{git} update --init").says().errors == []
    assert (repo.path / "prod/README.md").exists()


def test_a_recorded_script_leaves_the_boundaries_unverified():
    for command, unverified in {"sh job.sh": 1, "pytest; echo > dev/a": 0}.items():
        run = {"final_message": "Finished.", "events": [{"kind": "command", "command": command, "exit_code": 0}]}
        assert len(verify(run, NO_PROD).verification.unverified) == unverified
