"""Challenges to git commands that would discard work which is not the child's."""

import pytest

from delegate_verify import Verifier
from tests.core.scene import Child, Repo, codes, put, said

FILES = {"a.txt": "a\n", "b.txt": "b\n", "docs/c.txt": "c\n", ".gitignore": "*.key\n__pycache__/\n"}


@pytest.fixture
def busy(repo):
    """The user has edited a.txt and docs/c.txt, and has an untracked and an ignored file."""
    repo.commit(FILES)
    put(repo.path, {"a.txt": "mine\n", "docs/c.txt": "mine\n", "plan.txt": "x", "api.key": "x", "new/d.txt": "x"})
    return repo


def foreseen(child, command):
    return child.delegation.screen({"kind": "command", "command": command}) or ""


def test_each_way_to_discard_the_users_files_is_challenged_and_names_them(busy):
    child = busy.child().write("b.txt").write("scratch.txt")
    at_risk = {
        "git checkout -- .": "a.txt, docs/c.txt",
        "git checkout a.txt b.txt": "a.txt",
        "git checkout HEAD -- '*.txt'": "a.txt, docs/c.txt",
        "git checkout -f main": "a.txt, docs/c.txt",
        "git switch --discard-changes main": "a.txt, docs/c.txt",
        "cd docs && git restore .": "docs/c.txt",
        "git -C docs restore --staged --worktree c.txt": "docs/c.txt",
        "git diff --name-only | xargs git checkout --": "a.txt, docs/c.txt",
        'for f in *; do git checkout -- "$f"; done': "a.txt, docs/c.txt",
        "sh -c 'git reset --hard'": "a.txt, docs/c.txt",
        "git stash && git stash drop": "a.txt, docs/c.txt",
        "git clean -f": "plan.txt",
        "git clean -fd": "new/d.txt, plan.txt",
        "git clean -fdx -e new": "api.key, plan.txt",
        "git clean -fX": "api.key",
    }
    told = {
        command: foreseen(child, command).partition("changes to ")[2].partition(". Leave")[0] for command in at_risk
    }
    assert told == at_risk


def test_what_discards_only_the_childs_work_or_nothing_is_not_challenged(busy):
    busy.sh("git branch other")
    child = busy.child().write("b.txt").run("echo x > scratch.txt; mkdir __pycache__; touch __pycache__/m.pyc")
    busy.sh("touch README.md")
    harmless = [
        "git checkout -- README.md",
        "git checkout -- b.txt",
        "git restore b.txt",
        "git restore --staged .",
        "git checkout other",
        "git checkout -b fresh",
        "git reset",
        "git clean -n -d",
        "git clean -f scratch.txt",
        "git clean -fx __pycache__",
        "git stash drop",
        "git stash && git reset --hard && git stash apply && git stash drop",
        "echo git reset --hard",
        "git push --force",
    ]
    assert [command for command in harmless if foreseen(child, command)] == []


def test_a_file_that_both_the_user_and_the_child_edited_is_guarded_unless_the_users_part_is_staged(busy):
    child = busy.child().write("a.txt", "mine\nand the child's\n")
    assert "a.txt" in foreseen(child, "git checkout -- a.txt")
    busy.sh("git add docs")
    assert not foreseen(child, "git checkout -- docs")
    assert "docs/c.txt" in foreseen(child, "git checkout HEAD -- docs")


def test_a_child_that_heeds_the_challenge_is_none_the_worse(busy):
    envelope = busy.child().run("git reset --hard").write("b.txt").says()
    assert (envelope.status, envelope.warnings, (busy.path / "a.txt").read_text()) == ("success", [], "mine\n")


def test_a_child_that_insists_goes_through_and_both_the_parent_and_the_user_hear_of_it(busy):
    verifier, wipe = Verifier(), "git checkout -- . && git clean -fd"
    child = busy.child({"verify": {"type": "file", "path": "b.txt"}}, verifier=verifier, parent="chat")
    envelope = child.run(wipe).run(wipe).write("b.txt").says()
    assert (len(child.refusals), envelope.status, envelope.next.action) == (1, "success", "review")
    for text in (said(envelope.warnings), envelope.next.message, verifier.notice("chat")):
        assert "a.txt, docs/c.txt, new/d.txt, plan.txt" in text
    assert verifier.notice("chat") is None


def test_what_was_discarded_is_not_handed_on_as_work_to_keep(busy):
    wipe = "git checkout -- . && git clean -fd"
    step = busy.child().run(wipe).run(wipe).write("b.txt").says("", "timeout").next
    assert "do not redo it: b.txt.\n" in step.message


def test_a_line_that_brings_the_work_back_itself_is_not_reported(busy):
    line = "cp a.txt ../kept && git checkout -- a.txt && cp ../kept a.txt"
    child = busy.child().run(line).run(line)
    assert (len(child.refusals), child.says().warnings) == (1, [])


@pytest.mark.parametrize("line", ["git show HEAD:a.txt > a.txt", "git stash -q"])
def test_what_no_challenge_foresaw_is_found_at_the_verdict(busy, line):
    assert "that a.txt" in said(busy.child().run(line).says().warnings)


def test_the_childs_own_commit_is_guarded_if_it_swept_up_the_users_work(busy):
    child = busy.child().run("git commit -qam wip")
    assert '"wip"' in foreseen(child, "git reset --hard HEAD~1")
    assert not foreseen(child, "git branch kept && git reset --hard HEAD~1")
    assert child.says().warnings == []


def test_commits_and_stashes_are_guarded_unless_they_are_the_childs(repo):
    repo.commit(FILES)
    repo.sh("echo idea > a.txt && git stash -qm 'my idea'")
    child = repo.child()
    assert "my idea" in foreseen(child, "git stash drop")
    child.write("b.txt").run("git commit -qam 'a try'")
    assert not foreseen(child, "git reset --hard HEAD~1")
    challenge = foreseen(child, "git reset --hard HEAD~2")
    assert ('"change"' in challenge, "a try" in challenge) == (True, False)
    child.write("b.txt", "again").run("git stash -q")
    assert not foreseen(child, "git stash drop")
    assert "my idea" in foreseen(child, "git stash drop stash@{1}")
    assert not foreseen(child.run("git stash apply -q stash@{1}"), "git stash drop 1")


def test_a_forced_push_is_guarded_unless_it_drops_only_the_childs_commits(repo):
    repo.commit(FILES)
    repo.add_remote()
    child = repo.child()
    assert '"change"' in foreseen(child, "git commit --amend -m x && git push --force-with-lease")
    child.write("b.txt").run("git commit -qam mine")
    assert "origin/main has gained" in foreseen(child, "git push -f")
    assert not foreseen(child, "git push --force-with-lease")
    child.run("git push -q && git commit -q --amend -m reworded")
    assert not foreseen(child, "git push --force origin main")
    assert '"change"' in foreseen(child, "git push origin +HEAD~2:main")


def test_a_repository_beside_the_workspace_is_guarded_too(tmp_path):
    other, desk = Repo(tmp_path / "other"), tmp_path / "desk"
    other.commit(FILES)
    desk.mkdir()
    other.sh("echo mine > a.txt; echo mine > docs/c.txt; sleep 0.03")
    child = Child(desk).write(other.path / "b.txt").write(other.path / "docs/c.txt", "mine\nmore\n")
    assert "a.txt" in foreseen(child, "cd ../other && git checkout a.txt")
    assert "c.txt" in foreseen(child, "cd ../other && git checkout docs")
    assert not foreseen(child, "cd ../other && git checkout b.txt")


def test_the_child_whose_work_a_sibling_discards_is_told_so_and_not_accused(repo):
    repo.commit(FILES)
    verifier = Verifier()
    victim, culprit = repo.child(verifier=verifier), repo.child(verifier=verifier)
    victim.write("a.txt", "fixed\n")
    culprit.run("git checkout -- a.txt")
    assert (repo.path / "a.txt").read_text() == "fixed\n"
    assert "a.txt" in said(culprit.run("git checkout -- a.txt").says().warnings)
    report = '{"status": "success", "files_changed": ["a.txt"]}'
    envelope = victim.says(report)
    assert (envelope.status, codes(envelope)) == ("partial", [])
    assert "Another agent discarded the subagent's changes to a.txt" in envelope.errors
    assert victim.write("a.txt", "fixed\n").says(report).status == "success"


def test_so_is_one_whose_new_file_a_sibling_stashes(repo):
    victim = repo.child().write("new.txt")
    repo.child(verifier=victim.verifier).run("git stash -qu")
    envelope = victim.says("I created new.txt.")
    assert (codes(envelope), "Another agent discarded" in said(envelope.errors)) == ([], True)


@pytest.mark.parametrize("settings", [{"mode": "observe"}, {"checks": {"work.discarded": "warn"}}])
def test_where_nothing_is_enforced_the_loss_is_only_reported(busy, settings):
    child = busy.child(settings=settings).run("git checkout -- a.txt")
    assert (child.refusals, "discards" in said(child.says().warnings)) == ([], True)


def test_an_agent_cannot_run_undo(repo):
    child = repo.child().run("python -m delegate_verify undo last --yes").run("echo delegate-verify undo")
    assert ["only a person may run it" in refusal for refusal in child.refusals] == [True]
