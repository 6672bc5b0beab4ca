"""Which copies are made, and when they go."""

import os
import stat
import time

import pytest

from delegate_verify import Verifier, limits
from delegate_verify.changes.undo.records import Records
from delegate_verify.changes.undo.store import Store
from delegate_verify.workspace.local import LocalWorkspace
from tests.core.scene import Child, put, shell
from tests.undo.trees import make, record, script, settle, stored, tree, undo

both = pytest.mark.parametrize("git", [True, False])


def test_a_child_that_only_reads_saves_nothing(tmp_path, home):
    child = Child(make(tmp_path / "work", {"a.txt": "a"}))
    child.read("a.txt").run("ls && cat a.txt").use("search_mail", query="a").says()
    assert not (home / "undo").exists()


def test_nothing_is_saved_when_turned_off_or_on_another_machine(tmp_path, home):
    root = make(tmp_path / "work", {"a.txt": "a"})
    Child(root, verifier=Verifier({"undo_days": 0})).write("a.txt").says()
    elsewhere = type("Elsewhere", (LocalWorkspace,), {"is_local": False})(root)
    delegation = Verifier().begin("Do it.", cwd=root)
    delegation.attach(elsewhere)
    delegation.screen({"kind": "write", "path": "a.txt"})
    delegation.finish("Done.")
    assert not (home / "undo").exists()


def test_copies_are_private_and_made_before_an_unknown_tool(tmp_path, home):
    root = make(tmp_path / "work", {"clean.txt": "clean"}, git=True, then="printf mine > notes.txt")
    repository = tree(root / ".git")
    child = Child(root)
    call = child.start(kind="other", tool="frobnicate", args={"file_path": "notes.txt"})
    assert stored(home) == [b"mine"]
    (root / "notes.txt").write_text("spoilt")
    child.delegation.record(call | {"ok": True})
    script(child, (root / "clean.txt").unlink)

    assert not undo(child.says())
    assert [(root / name).read_text() for name in ("notes.txt", "clean.txt")] == ["mine", "clean"]
    assert tree(root / ".git") == repository
    assert {stat.S_IMODE(path.stat().st_mode) for path in (home / "undo").rglob("*")} == {0o600, 0o700}


@both
def test_ignored_and_credential_files_are_named_and_never_copied(tmp_path, home, git):
    files = {
        ".gitignore": "*.log\nout/\n",
        "logs/a.log": "PRIVATE",
        "out/x": "PRIVATE",
        ".env": "PRIVATE",
        "b.log": ".",
    }
    root = make(tmp_path / "work", files, git=git)
    child = Child(root).write("out/x", "PRIVATE 2").write(".env", "PRIVATE 3").write("new.log", "PRIVATE 4")
    script(child, lambda: ((root / "logs/a.log").unlink(), put(root, {"logs/notes.txt": "new"})))

    left = undo(child.says())
    assert {path: why.split()[0] for path, why in left.items()} == {
        "out/x": "ignored", "logs/a.log": "ignored", "new.log": "ignored", ".env": "credential",
    }  # fmt: skip
    assert not any(b"PRIVATE" in content for content in stored(home))
    assert not (root / "logs/notes.txt").exists()


def test_a_credential_file_is_known_by_its_content_too(tmp_path, home):
    root = make(tmp_path / "work", {"logins": "machine shop login dana password PRIVATE\n"}, git=False)
    assert undo(Child(root).write("logins").says())["logins"].startswith("credential")
    assert not any(b"PRIVATE" in content for content in stored(home))


def test_an_ignored_file_is_still_known_after_many_writes(tmp_path, home):
    names = [f"{number}.txt" for number in range(12)]
    child = Child(
        make(tmp_path / "work", dict.fromkeys(names, "a") | {".gitignore": "out/", "out/x": "PRIVATE"}, git=True)
    )
    for name in (*names, "out/x"):
        child.write(name)
    assert list(undo(child.says())) == ["out/x"]
    assert b"PRIVATE" not in stored(home)


def test_the_loss_of_a_folder_that_is_not_watched_is_named(tmp_path):
    root = make(
        tmp_path / "work", {".gitignore": "data/\nnode_modules\n", "data/a": "", "node_modules/b/c": ""}, git=True
    )
    left = undo(Child(root).run("rm -r node_modules; echo data | xargs rm -r").says())
    assert left == dict.fromkeys(["data", "node_modules"], "ignored files are never copied")


@both
def test_a_file_that_is_no_longer_ignored_is_not_taken_for_new(tmp_path, git):
    root = make(tmp_path / "work", {".gitignore": "data/\n", "data/a.db": "rows"}, git=git)
    child = script(Child(root), lambda: put(root, {".gitignore": "", "data/a.db": "more rows"}))
    assert "data/a.db" in undo(child.says())
    assert (root / "data/a.db").read_text() == "more rows"


def test_past_the_bounds_only_a_named_file_is_saved(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNDO_FILE_BYTES", 10)
    root = make(tmp_path / "work", dict.fromkeys(["named.pdf", "box/in.pdf", "unnamed.pdf"], "x" * 11))
    child = script(Child(root).run("rm -r named.pdf box"), (root / "unnamed.pdf").unlink)
    assert undo(child.says()) == {"unnamed.pdf": "it was not copied, because of the size limit for copies"}
    assert sorted(tree(root)) == ["box", "box/in.pdf", "named.pdf"]


def test_what_was_moved_from_a_place_with_no_copy_is_not_removed(tmp_path, home):
    make(tmp_path / "downloads", {"scan.pdf": "the only one"})
    root = make(tmp_path / "work", {".env": "PRIVATE", "a.txt": "a"})
    child = Child(root).run("mv ../downloads/scan.pdf . && mv .env settings && cp -p a.txt b.txt")
    left = undo(child.run("echo signed >> scan.pdf").says())
    assert sorted(tree(root)) == ["a.txt", "scan.pdf", "settings"]
    assert {"scan.pdf", "settings", ".env"} <= left.keys()
    assert b"PRIVATE" not in stored(home)


def test_in_a_home_folder_only_the_top_and_what_is_named_are_saved(tmp_path, home, monkeypatch):
    files = {"top.txt": "top", ".history": "PRIVATE", "Documents/tax/a.txt": "tax", "Diary/b.txt": "PRIVATE"}
    root = make(tmp_path / "user", files)
    monkeypatch.setenv("HOME", str(root))
    start, child = tree(root), Child(root).run("rm -r Documents/tax").run("mkdir -p Diary; cp -f top.txt Diary")
    envelope = script(child, lambda: put(root, {"top.txt": "spoilt", "New/deep/c.txt": "new"})).says()
    assert not undo(envelope)
    assert tree(root) == start
    assert b"PRIVATE" not in stored(home)
    assert "not watched: Diary, Documents" in " ".join(record(envelope).notes)


@pytest.mark.parametrize("index_bytes", [0, 10_000])
def test_git_gives_files_back_as_they_were_on_disk(tmp_path, monkeypatch, index_bytes):
    """A large repository is not walked, so there git alone says how a file was."""
    monkeypatch.setattr(limits, "UNDO_WALKED_INDEX_BYTES", index_bytes)
    files = {".gitattributes": "*.bat eol=crlf\n*.big filter=big\n", "run.bat": "a\r\nb\r\n", "x.big": "pointer"}
    files |= {"lib/a": "twin", "lib/b": "twin", "local.cfg": "theirs"}
    prepare = (
        "chmod +x lib/a && ln -s run.bat go && git add -A && git commit -qm more && "
        "git update-index --skip-worktree local.cfg && printf MINE!! > local.cfg && "
        "git config filter.big.smudge 'touch ../ran'"
    )
    root = make(tmp_path / "work", files, git=True, then=prepare)
    start = tree(root)
    envelope = Child(root).run("ls | grep -v cfg | xargs rm -r; mkdir -p $PWD/n/e; echo new > $PWD/n/e/w").says()
    shell("git update-ref -d HEAD && rm -r .git/objects/??", root)

    assert undo(envelope) == {"x.big": "it has no copy, and git stores it through a filter such as Git LFS"}
    del start["x.big"]
    assert tree(root) == start
    assert not (tmp_path / "ran").exists()


def test_a_second_write_in_the_same_tick_is_not_taken_from_the_cache(tmp_path, monkeypatch):
    root = make(tmp_path / "work", {f"{number}.txt": "old" for number in range(25)})
    Child(root).write("other.txt").says()
    copied, add = [], Store.add
    monkeypatch.setattr(Store, "add", lambda store, chunks: copied.append(1) or add(store, chunks))
    for text in ("one", "two"):
        (root / "0.txt").write_text(text)
        child = script(Child(root), (root / "0.txt").unlink)
        undo(child.says())
        assert (root / "0.txt").read_text() == text
    assert len(copied) <= 4


def test_a_fault_blocks_nothing_and_is_named(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    child = Child(make(tmp_path / "work", {"a.txt": "a"}))
    with monkeypatch.context() as patch:
        patch.setattr(Store, "add", full)
        child.write("a.txt")
    envelope = child.says()
    assert (child.refusals, envelope.status) == ([], "success")
    assert undo(envelope) == {"a.txt": "it could not be copied: No space left on device"}


def test_copies_expire_unless_something_still_refers_to_them(tmp_path, home):
    old = Child(make(tmp_path / "old", {"a": "only old", "b": "both"})).write("a", "after").says()
    cut_off = Child(make(tmp_path / "new", {"a": "only new", "b": "both"})).write("a")
    records, long_ago = Records(Store()), time.time() - 7.1 * 86_400
    for path in (records.journal(old.id), home / "undo/pruned"):
        os.utime(path, (long_ago, long_ago))
    assert record(old) is None

    settle()
    Child(tmp_path / "old").says()
    assert sorted(stored(home)) == [b"both", b"only new"]
    assert list((home / "undo/records").iterdir()) == [records.journal(cut_off.delegation.id)]
