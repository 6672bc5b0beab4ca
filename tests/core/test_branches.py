import pytest

from delegate_verify import Verifier, verify
from tests.core.scene import Child, codes, said, shell

COMMIT = "git add -A && git commit -qm work"
NO_PROD = {"boundaries": {"deny": "prod/**"}}


class TestBranch:
    def test_a_commit_on_the_wrong_branch_is_blocked_naming_both(self, repo):
        repo.sh("git checkout -qb topic")
        child = repo.child().run("git checkout -q main").write("a").run(COMMIT)
        assert "main" in child.refusals[0]
        assert "topic" in child.refusals[0]
        assert codes(child.says()) == ["git_branch.blocked"]
        assert child.run(f"git checkout -q topic && {COMMIT}").says().status == "success"

    @pytest.mark.parametrize(
        "script",
        [
            f"git checkout -q main; echo > a; {COMMIT}; git checkout -q topic",
            f"git worktree add -q ../other main; cd ../other; echo > a; {COMMIT}",
            f"git checkout -qb mine; echo > a; {COMMIT}",
            f"git checkout -q --detach; echo > a; {COMMIT}",
            f"echo > a; {COMMIT}; git branch -f main",
        ],
    )
    def test_it_is_judged_by_which_refs_moved(self, repo, script):
        repo.commit({"job.sh": script})
        repo.sh("git checkout -qb topic")
        assert codes(repo.child({"constraints": {"git_branch": "topic"}}).run("sh job.sh").says()) == ["git_branch"]

    def test_a_push_to_another_branch_fails_and_uncommitted_work_elsewhere_warns(self, repo):
        repo.add_remote()
        child = repo.child({"constraints": {"git_branch": "topic"}}).write("a")
        assert "uncommitted on main" in said(child.says().warnings)
        envelope = child.run(f"git checkout -qb topic && {COMMIT} && git push -q origin HEAD:main").says()
        assert envelope.verification.assertions_failed == ["git_branch: origin/main"]

    @pytest.mark.parametrize(
        ("goal", "line", "failed"),
        [
            ("Fix the total.", "git branch -D idea", ["git_branch.deleted"]),
            ("Fix the total.", "echo idea | xargs git branch -D", ["git_branch.deleted"]),
            ("Fix the total.", "git branch -d merged", []),
            ("We have given up on idea.", "git branch -D idea", []),
            ("Tidy up the repository.", "git branch -D idea", []),
        ],
    )
    def test_deleting_a_branch_fails_if_commits_are_lost_unasked(self, repo, goal, line, failed):
        repo.sh(f"git branch merged && git checkout -qb idea && touch a && {COMMIT} && git checkout -q main")
        tip = repo.sh("git rev-parse idea").strip()
        child = repo.child({"constraints": {"git_branch": "main"}}, goal).run(line)
        envelope = child.says()
        assert codes(envelope) == failed
        assert "deleted the branch" in said(envelope.errors + envelope.warnings)
        assert child.run(f"git branch idea {tip}").says().errors == []

    def test_a_branch_that_someone_else_deletes_is_not_the_childs_doing(self, repo):
        repo.sh(f"git checkout -qb idea && touch a && {COMMIT} && git checkout -q main")
        child = repo.child().run("git branch backup")
        repo.sh("git branch -D idea")
        assert (child.says().errors, child.says().warnings) == ([], [])

    @pytest.mark.parametrize("goal", ["Fix it. Never commit directly on main.", "Corrige add en una rama nueva."])
    def test_an_inherited_default_branch_forbids_nothing(self, repo, goal):
        repo.sh(f"git checkout -qb idea && touch b && {COMMIT} && git checkout -q main")
        child = repo.child(goal=goal).run("git checkout -qb fix").write("a").run(COMMIT)
        assert "main" not in child.delegation.brief
        assert (child.refusals, child.says().errors, child.says().warnings) == ([], [], [])
        assert child.run("git branch -D idea").says().errors == []

    @pytest.mark.parametrize(
        ("default", "setup"),
        [
            ("main", "true"),
            ("master", "git branch -m master"),
            ("develop", "git branch develop && git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/develop"),
        ],
    )
    def test_off_the_default_branch_only_that_one_is_forbidden(self, repo, default, setup):
        repo.commit({"job.sh": f"git checkout -q {default}; echo > c; {COMMIT}"})
        repo.sh(f"{setup} && git update-ref refs/remotes/origin/develop HEAD && git checkout -qb topic")
        child = repo.child().write("a").run(f"git checkout -qb other && {COMMIT}")
        assert f"Do not commit on {default}." in child.delegation.brief
        assert (child.says().status, len(child.says().warnings)) == ("success", 1)
        assert "git_branch" in codes(child.run("sh job.sh").says())
        assert child.run(f"git checkout -q {default} && {COMMIT}").refusals

    def test_the_goal_may_send_the_work_to_the_default_branch(self, repo):
        repo.sh("git checkout -qb topic")
        child = repo.child(goal="Merge topic into main.").write("a").run(COMMIT)
        assert child.run("git checkout -q main && git merge -q topic").says().errors == []

    def test_no_branch_is_inherited_before_the_first_commit(self, tmp_path):
        shell("git init -qb master", tmp_path)
        assert Child(tmp_path).write("a").run(f"git checkout -qb main && {COMMIT}").says().errors == []

    def test_siblings_commit_in_their_own_worktrees(self, repo):
        repo.sh("git worktree add -q ../left && git worktree add -q ../right")
        verifier = Verifier()
        children = [Child(repo.path.parent / name, verifier=verifier) for name in ("left", "right")]
        for child in children:
            child.write("a", child.cwd.name).run(f"git add -A && git commit -qm '{child.cwd.name} side'")
        assert [child.says().errors for child in children] == [[], []]

    def test_a_backup_branch_a_restored_file_and_catching_up_are_no_breach(self, repo):
        repo.add_remote()
        repo.commit({"later": "x"})
        repo.sh("git push -q && git reset -q --hard HEAD~ && git checkout -qb topic")
        child = repo.child().run("git checkout -q main && git merge -q origin/main && git checkout -q topic")
        envelope = child.write("a").run(f"git checkout README.md && {COMMIT} && git branch backup").says()
        assert (envelope.errors, envelope.result.files_changed, child.refusals) == ([], ["a"], [])

    def test_the_inherited_branch_gives_way_to_the_goal_and_to_a_written_one(self, repo):
        for number, options in enumerate(
            [{"goal": "Create a branch named b0 and commit."}, {"contract": {"constraints": {"git_branch": "b1"}}}]
        ):
            assert (
                repo.child(**options).write(f"f{number}").run(f"git checkout -qb b{number} && {COMMIT}").says().errors
                == []
            )

    def test_the_users_commit_in_another_worktree_is_not_the_childs(self, repo):
        repo.sh("git worktree add -qb theirs ../theirs")
        child = repo.child(NO_PROD)
        call = child.start(kind="command", command="python3 -c pass")
        repo.sh(f"cd ../theirs && mkdir prod && echo > prod/a && {COMMIT}")
        child.complete(call)
        envelope = child.says()
        assert (envelope.status, envelope.result.files_changed) == ("success", [])

    def test_in_a_recorded_run(self):
        for branch, status in {"main": "failure", "topic": "success"}.items():
            event = {
                "kind": "command",
                "command": "git commit -am a",
                "exit_code": 0,
                "output": f"[{branch} 1a2b3c4] a",
            }
            run = {"final_message": "Finished.", "events": [event]}
            assert verify(run, {"constraints": {"git_branch": "topic"}}).status == status
