"""Whose a change is, in repositories of every shape."""

import os
import shutil
import time

import pytest

from tests.core.scene import Child, codes, put, run_python, said, shell

NO_PROD = {"boundaries": {"deny": "prod/**"}}
OPAQUE = "python3 -c \"open('{}' + '{}', 'w').write('x')\""


def outside_any_call():
    """File times are trusted only to within a tick of the kernel's clock."""
    time.sleep(0.05)


def test_files_changed_is_observed(repo):
    repo.commit({"gone": "1", "same": "1", "back": "1", "moved": "1"})
    child = repo.child().write("same", "1").write("back", "2").write("back", "1").write("new é.txt").write("scratch")
    envelope = child.run("rm gone scratch && git mv moved there && git add -A && git commit -qm a").write("last").says()
    assert envelope.result.files_changed == ["gone", "last", "moved", "new é.txt", "there"]


def test_earlier_dirt_is_nobodys_until_the_child_changes_it(repo):
    put(repo.path, {"prod/a": "dirty", "b": "dirty", "README.md": "dirty"})
    envelope = repo.child(NO_PROD).write("b", "other").run("git add -A && git commit -qm all").says()
    assert (envelope.errors, envelope.warnings, envelope.result.files_changed) == ([], [], ["b"])


def test_discarding_earlier_dirt_is_a_change(repo):
    put(repo.path, {"README.md": "the user's edit"})
    assert repo.child().run("git show HEAD:README.md > README.md").says().result.files_changed == ["README.md"]


def test_a_change_outside_the_childs_calls_is_a_warning(repo):
    child = repo.child({"boundaries": "src/**"}).run("python3 -c pass")
    outside_any_call()
    put(repo.path, {"prod/a": "by the user"})
    envelope = child.says()
    assert (envelope.status, envelope.result.files_changed) == ("success", [])
    assert "prod/a" in said(envelope.warnings)


def test_siblings_that_take_turns_each_get_their_own(repo):
    first = repo.child()
    second = repo.child(verifier=first.verifier)
    first.run(OPAQUE.format("o", "ne"))
    outside_any_call()
    second.run(OPAQUE.format("t", "wo"))
    envelopes = [first.says(), second.says()]
    assert [(one.result.files_changed, one.warnings) for one in envelopes] == [(["one"], []), (["two"], [])]


def test_overlapping_calls_accuse_nobody(repo):
    first = repo.child({"boundaries": "a/**"})
    second = repo.child({"boundaries": "a/**"}, verifier=first.verifier)
    waiting = first.start(kind="command", command="python3 -c pass")
    second.run(OPAQUE.format("st", "ray"))
    first.complete(waiting)
    for envelope in (first.says(), second.says()):
        assert (envelope.status, envelope.result.files_changed) == ("success", [])
        assert "stray" in said(envelope.warnings)


def test_a_checkout_changes_no_files(repo):
    repo.sh(
        "git checkout -qb old && mkdir prod && echo > prod/a && git add . && git commit -qm a && git checkout -q main"
    )
    envelope = repo.child(NO_PROD).run("git checkout -q old").says()
    assert (envelope.errors, envelope.result.files_changed) == ([], [])


def test_ignored_paths_are_examined_only_where_named(repo):
    repo.commit({".gitignore": "out/\n"})
    child = repo.child().write("out/named").run(OPAQUE.format("out/", "unnamed"))
    assert child.says().result.files_changed == ["out/named"]


@pytest.mark.parametrize(
    "setup",
    [
        "rm -rf .git",
        "rm -rf .git && git init -qb main",
        "git checkout -q --detach",
        "git checkout -qb a && echo a > README.md && git commit -qam a && git checkout -q main"
        " && echo b > README.md && git commit -qam b && ! git rebase a",
        "git init -q ../lib && git -C ../lib commit -q --allow-empty -m a"
        " && git -c protocol.file.allow=always submodule -q add ../lib lib && git commit -qm lib && echo > lib/dirt",
        "git init -q inner && echo > inner/a",
    ],
    ids=["no git", "no commits", "detached", "rebase", "submodule", "nested repository"],
)
def test_every_state_of_a_repository(repo, setup):
    repo.sh(setup)
    contract = NO_PROD | {"verify": {"type": "file", "path": "a.txt", "changed": True}}
    envelope = repo.child(contract).write("a.txt").says()
    assert (envelope.errors, envelope.warnings, envelope.result.files_changed) == ([], [], ["a.txt"])
    assert codes(repo.child(contract).says()) == ["file.changed"]


def test_the_first_commit_of_a_repository(tmp_path):
    shell("git init -qb main", tmp_path)
    child = (
        Child(tmp_path, {"verify": {"type": "git", "committed": True}}).write("a").run("git add a; git commit -qm a")
    )
    assert (child.says().errors, child.says().result.files_changed) == ([], ["a"])


def test_a_linked_worktree(repo):
    repo.sh("git worktree add -qb side ../side")
    child = Child(repo.path.parent / "side", {"verify": {"type": "git", "committed": True}})
    assert child.write("a").run("git add a && git commit -qm a").says().errors == []


def test_a_workspace_that_is_deleted_meanwhile_gives_a_verdict(repo):
    child = repo.child({"verify": {"type": "file", "path": "a"}}).write("a")
    shutil.rmtree(repo.path)
    envelope = child.says()
    assert (envelope.status, envelope.result.summary) == ("partial", "Finished.")
    assert "could not be examined" in envelope.errors[0]
    assert Child(repo.path).says().status == "success"


def test_a_home_folder_under_git_is_not_walked(repo, monkeypatch):
    monkeypatch.setenv("HOME", str(repo.path))
    put(repo.path, {"deep/old": "x"})
    child = repo.child().write("deep/named").run(OPAQUE.format("deep/un", "named")).run(OPAQUE.format("t", "op"))
    assert child.says().result.files_changed == ["deep/named", "top"]


def test_a_name_that_is_not_utf8(repo):
    child = repo.child()
    call = child.start(kind="command", command="python3 -c pass")
    os.close(os.open(os.fsencode(repo.path) + b"/caf\xe9", os.O_CREAT))
    child.complete(call)
    envelope = child.says()
    assert (envelope.errors, envelope.warnings, envelope.result.files_changed) == ([], [], ["caf\ufffd"])


def test_a_machine_without_git(repo, monkeypatch):
    monkeypatch.setenv("PATH", "")
    code = """
import sys, delegate_verify
delegation = delegate_verify.Verifier().begin("Go.", {"verify": {"type": "file", "path": "README.md"}}, cwd=sys.argv[1])
delegation.attach(sys.argv[1])
print(delegation.finish("Gone.").status)
"""
    assert run_python(code, repo.path).stdout == "success\n"


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_the_child_hides_from_git_is_seen(repo, flag):
    repo.commit({"prod/a": "old", "prod/same": "x"})
    child = repo.child(NO_PROD).run(OPAQUE.format("prod/", "a")).run(OPAQUE.format("prod/", "same"))
    envelope = child.run(f"cd prod && git update-index {flag} a same").says()
    assert envelope.verification.assertions_failed == ["boundary: prod/a"]


def test_a_true_claim_about_a_file_that_git_overlooks_holds(repo):
    repo.commit({"local.py": "old", "other.py": "old"})
    repo.sh("git update-index --skip-worktree local.py other.py && echo mine > other.py")
    outside_any_call()
    child = repo.child().run(OPAQUE.format("local", ".py"))
    assert child.says("I updated local.py.").errors == []
    assert child.says("I updated other.py.").status == "failure"


@pytest.mark.parametrize("is_tracked", [True, False])
def test_an_edit_through_a_symlink_is_to_what_it_points_at(repo, is_tracked):
    repo.sh("ln -s README.md GUIDE.md" + " && git add -A && git commit -qm link" * is_tracked)
    envelope = repo.child({"boundaries": "README.md"}).write("GUIDE.md").says("I updated GUIDE.md.")
    assert (envelope.errors, envelope.warnings, envelope.result.files_changed) == ([], [], ["README.md"])
