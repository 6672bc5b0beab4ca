"""Undo never removes what may be the only copy, and names what it cannot bring back."""

import pytest

from tests.core.scene import Child, put, shell
from tests.undo.trees import make, record, settle, stored, undo

FILES = {".gitignore": "data/\n.env\n", "data/db.csv": "rows", ".env": "DB=PRIVATE", "a.txt": "a"}


@pytest.mark.parametrize("git", [True, False])
@pytest.mark.parametrize(
    "lines",
    [
        ["cp data/db.csv kept && rm data/db.csv"],
        ["tar cf kept data", "rm -r data"],
        ["mv .env kept && echo X=1 >> kept"],
        ["cp .env kept"],
    ],
)
def test_what_was_made_from_a_file_with_no_copy_stays(tmp_path, home, git, lines):
    child = Child(root := make(tmp_path / "work", FILES, git=git)).write("new.txt")
    for line in lines:
        child.run(line)
    assert "kept" in undo(child.says())
    assert ((root / "kept").exists(), (root / "new.txt").exists()) == (True, False)
    assert not any(b"PRIVATE" in content for content in stored(home))


def test_a_file_that_only_mentions_a_credential_file_is_taken_back(tmp_path):
    child = Child(root := make(tmp_path / "work", {"a.txt": "a"})).run("echo .env >> a.txt")
    assert (undo(child.says()), (root / "a.txt").read_text()) == ({}, "a")


def test_a_fresh_file_that_was_moved_in_stays_unless_the_child_made_it(tmp_path):
    child = Child(root := make(tmp_path / "work", {"a.txt": "a"}))
    put(tmp_path, {"download.pdf": "just saved"})
    undo(child.run("mv ../download.pdf .").run("echo x > ../draft").run("mv ../draft report.md").says())
    assert ((root / "download.pdf").exists(), (root / "report.md").exists()) == (True, False)


@pytest.mark.parametrize("is_screened", [True, False])
def test_the_users_save_is_not_put_down_to_a_write_that_failed_or_was_not_seen_to_start(tmp_path, is_screened):
    child = Child(root := make(tmp_path / "work", {"a.txt": "a"})).write("new.txt")
    call = child.start(kind="write", path="a.txt") if is_screened else {"kind": "write", "path": "a.txt"}
    settle()
    put(root, {"a.txt": "the user's"})
    child.delegation.record(call | {"ok": not is_screened})
    undo(child.says())
    assert (root / "a.txt").read_text() == "the user's"


def test_a_file_in_a_folder_that_a_tool_names_is_the_childs_only_by_timing(tmp_path):
    child = Child(root := make(tmp_path / "work", {"src/a.txt": "a"}))
    call = child.start(kind="other", tool="formatter", args={"path": "src"})
    put(root, {"src/a.txt": "tidy"})
    child.delegation.record(call | {"ok": True})
    assert [step.by_timing for step in record(child.says()).steps] == [True]


def test_a_removed_repository_and_an_ignored_folder_are_named(tmp_path):
    root = make(tmp_path / "work", FILES, git=True)
    shell("git init -q inner && echo x > inner/f", root)
    envelope = Child(root).run("rm -rf inner").run("python3 -c pass").says()
    assert "not watched: data" in " ".join(record(envelope).notes)
    assert "inner/.git" in undo(envelope)
