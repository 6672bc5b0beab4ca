"""Undo takes back the child's changes, and nobody else's."""

import threading

import pytest

from delegate_verify import Verifier, limits
from delegate_verify.changes.undo import keeper
from tests.core.scene import Child, put, shell
from tests.undo.trees import make, record, script, settle, tree, undo

FILES = dict.fromkeys("abcde", "start")


def texts(root):
    return {path: content.decode() for path, (content, _) in tree(root).items()}


@pytest.mark.parametrize("git", [True, False])
def test_a_persons_edit_survives_whenever_it_was_made(tmp_path, git):
    root = make(tmp_path / "work", FILES, git=git)
    child = Child(root).write("c", "child").write("d", "child").write("e", "child")
    put(root, dict.fromkeys(["a", "b", "c", "theirs"], "human"))
    child.write("a", "child").write("c", "again")
    script(child, lambda: put(root, {"b": "child"}))
    put(root, {"d": "human"})
    envelope = child.says()
    put(root, {"e": "human"})

    assert sorted(undo(envelope)) == ["c", "d", "e", "theirs"]
    assert texts(root) == dict.fromkeys(["a", "b", "d", "e", "theirs"], "human") | {"c": "again"}
    assert [(step.path, step.by_timing) for step in record(envelope).steps] == [("a", False), ("b", True), ("e", False)]


def test_in_a_large_repository_an_edit_is_saved_while_the_script_starts(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNDO_WALKED_INDEX_BYTES", 0)
    monkeypatch.setattr(keeper, "_STATUS_IS_FRESH_SECONDS", 0)
    root = make(tmp_path / "work", FILES, git=True)
    child = Child(root)
    put(root, {"a": "human"})
    settle()

    def work():
        for thread in threading.enumerate():
            if thread.name == "delegate-verify-undo":
                thread.join()
        put(root, {"a": "child", "b": "child"})

    assert not undo(script(child, work).says())
    assert texts(root) == FILES | {"a": "human"}


def test_a_siblings_work_is_left(tmp_path):
    root, verifier = make(tmp_path / "work", FILES, git=True), Verifier()
    child, sibling = Child(root, verifier=verifier), Child(root, verifier=verifier)
    sibling.write("a", "sibling")
    child.write("a", "child").write("b", "child")
    script(child, lambda: (sibling.write("c", "sibling"), script(sibling, lambda: put(root, {"d": "either"}))))
    assert sorted(undo(child.says())) == ["a", "c", "d"]
    assert texts(root) == FILES | {"a": "child", "c": "sibling", "d": "either"}


def test_a_nested_childs_work_is_its_parents_too(tmp_path):
    root, verifier = make(tmp_path / "work", {"sub/a": "start", "b": "start"}), Verifier()
    start, outer = tree(root), Child(root, verifier=verifier, session="outer")
    Child(root / "sub", verifier=verifier, parent="outer").write("a").run("rm ../b").says()
    assert not undo(outer.write("c").says())
    assert tree(root) == start


def test_a_second_verdict_covers_both_rounds_and_an_undo_between_them(tmp_path):
    root = make(tmp_path / "work", FILES)
    child = Child(root).write("a")
    undo(child.says())
    child.write("a").write("b").says()
    assert not undo(child.write("c").says())
    assert texts(root) == FILES


def test_a_call_that_was_never_screened_is_not_undone_from_a_late_copy(tmp_path):
    root = make(tmp_path / "work", FILES, git=True, then="echo mine > a")
    child = Child(root)
    put(root, {"a": "child", "b": "child"})
    child.delegation.record({"kind": "command", "command": "python3 tidy.py", "exit_code": 0})
    assert undo(child.says()) == {"a": "it was not copied before it changed"}
    assert texts(root) == FILES | {"a": "child"}


def test_commits_stay_and_a_checkout_is_not_taken_for_an_edit(tmp_path):
    other = "git checkout -qb other && echo other > e && git commit -qam other && git checkout -q main"
    root = make(tmp_path / "work", FILES, git=True, then=other)
    envelope = Child(root).run("git merge -q other").write("a").run("git commit -qam mine").says()
    assert undo(envelope) == {"e": "a pull, a merge or a checkout changed it"}
    assert texts(root) == FILES | {"e": "other\n"}
    assert shell("git rev-parse --short=7 HEAD", root).strip() in record(envelope).notes[0]


def test_work_that_git_wiped_comes_back(tmp_path):
    root = make(tmp_path / "work", FILES, git=True, then="echo mine > a && mkdir n && echo plan > n/ideas && rm b")
    start, wipe = tree(root), "git checkout -- . && git clean -fdq"
    child = Child(root).run(wipe).run(wipe)
    assert texts(root) == FILES
    assert not undo(child.says())
    assert tree(root) == start
