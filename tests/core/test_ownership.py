"""Other people write and commit while a child works, and git has ways of its own."""

import pytest

from tests.core.scene import Child, codes, put, said, shell
from tests.core.test_changes import outside_any_call

COMMIT = "git add -A && git commit -qm work"
ONLY_SRC = {"boundaries": "src/**"}
TWO_TESTS = "def test_a():\n    assert f(1) == 1\n\n\ndef test_b():\n    assert f(2) == 2\n"


def during(child, command, meanwhile):
    """Someone else acts while the child's call is under way."""
    call = child.start(kind="command", command=command)
    shell(meanwhile, child.cwd)
    child.delegation.record(call | {"exit_code": 0})
    return child


@pytest.mark.parametrize(
    "command",
    [
        "pytest -q test_a.py",
        "source .venv/bin/activate && python -m pytest 2>&1 | tail -5",
        "npm test > src/out.log",
        "sed -i s/a/b/ src/a.py && make check",
        "git checkout -b fix && mypy . && git add src",
    ],
)
def test_what_the_user_saves_during_a_check_is_not_the_childs(repo, command):
    repo.commit({"test_a.py": TWO_TESTS, "old.txt": "x"})
    child = during(repo.child(ONLY_SRC), command, "sed -i 3,6d test_a.py; rm old.txt; echo GET >> server.log")
    envelope = child.says()
    assert (envelope.status, envelope.result.files_changed, child.delegation.review("Done.")) == ("success", [], None)
    assert "test_a.py" in said(envelope.warnings)


@pytest.mark.parametrize("command", ["ruff check --fix", "jest -u", "npm run lint:fix", "make", "sed -i s/a/b/ *.md"])
def test_a_command_that_rewrites_files_owns_them_but_timing_never_leads_to_undoing(repo, command):
    repo.commit({"test_a.py": TWO_TESTS})
    child = during(repo.child(ONLY_SRC), command, "echo more >> README.md; sed -i 3,6d test_a.py")
    envelope = child.says()
    assert codes(envelope) == ["boundary", "tampering.removed"]
    assert "undo" not in envelope.next.message.lower()
    assert "Do not touch README.md, test_a.py" in envelope.next.message


def test_a_change_that_a_call_names_is_to_be_undone(repo):
    assert "Undo your changes to a" in repo.child({"profile": "review"}).write("a").says("[]").next.message


def test_a_report_that_a_test_run_is_told_to_write_is_the_childs(repo):
    child = during(repo.child(), "pytest --junitxml=report.xml", "echo > report.xml")
    assert child.says().result.files_changed == ["report.xml"]


def test_a_denied_change_of_unknown_author_rules_out_success_without_accusing(repo):
    child = during(repo.child({"boundaries": {"deny": "prod/**"}}), "pytest", "mkdir prod; echo > prod/a")
    envelope = child.says()
    assert (envelope.status, codes(envelope), envelope.next.action) == ("partial", [], "review")
    assert "prod/a" in said(envelope.errors)


def test_a_siblings_edit_does_not_meet_the_childs_check(repo):
    child = repo.child({"verify": {"type": "file", "path": "README.md", "changed": True}})
    repo.child(verifier=child.verifier).write("README.md")
    assert child.says().status == "partial"


def test_the_users_commit_during_a_test_run_is_not_the_childs(repo):
    child = repo.child(ONLY_SRC | {"verify": {"type": "git", "committed": False}})
    envelope = during(child, "git checkout -b fix; pytest", f"echo > mine && {COMMIT}").says()
    assert (codes(envelope), envelope.result.files_changed) == ([], [])


class TestCommitsFromElsewhere:
    @pytest.fixture
    def child(self, repo):
        """A teammate removes a test, and pushes that while the child is at work."""
        repo.commit({"test_a.py": TWO_TESTS})
        repo.add_remote()
        repo.sh("git clone -q -b main ../remote.git ../mate && git branch pr")
        child = repo.child({"boundaries": {"deny": "prod/**"}, "verify": {"type": "git", "committed": True}})
        repo.sh(f"cd ../mate && sed -i 3,6d test_a.py && mkdir prod && echo > prod/a && {COMMIT}")
        repo.sh("cd ../mate && git push -q origin main main:refs/pull/7/head")
        return child

    @pytest.mark.parametrize(
        "line",
        [
            "git pull -q",
            "git fetch -q && git merge -q origin/main",
            "git fetch -q && git rebase -q origin/main",
            "git fetch -q && git reset -q --hard origin/main",
            "git fetch -q origin pull/7/head:pr",
            "git fetch -q origin pull/7/head:new && git checkout -q new",
            "git fetch -q ../mate main && git checkout -q FETCH_HEAD",
        ],
    )
    def test_are_not_the_childs(self, child, line):
        envelope = child.run(line).says()
        assert (codes(envelope), envelope.warnings, envelope.result.files_changed) == (["git.committed"], [], [])

    @pytest.mark.parametrize("line", ["git pull -q --rebase", "git pull -q --no-rebase --no-edit"])
    def test_leave_the_childs_own_commit_to_it(self, child, line):
        envelope = child.write("a").run(f"git add -A && git commit -qm mine && {line}").says()
        assert (envelope.errors, envelope.warnings, envelope.result.files_changed) == ([], [], ["a"])

    def test_are_where_the_childs_edit_starts_from(self, child):
        child.run("git pull -q").run("echo '# Checked.' >> test_a.py")
        assert codes(child.says()) == ["git.committed"]
        assert child.run("git commit -qam mine").says().errors == []


@pytest.mark.parametrize(
    "line",
    [
        f"git worktree add -qb t ../t && (cd ../t && echo > a && {COMMIT}) && git merge -q t"
        " && git worktree remove ../t && git branch -qd t",
        f"git config core.logAllRefUpdates false && rm -r .git/logs && echo > a && {COMMIT}",
        "echo > a && git add a && GIT_COMMITTER_DATE=2020-01-01T00:00:00 git commit -qm old",
    ],
    ids=["from a worktree that is gone", "no reflog", "date set back"],
)
def test_the_childs_commit_is_its_own_however_it_was_made(repo, line):
    assert repo.child({"verify": {"type": "git", "committed": True}}).run(line).says().errors == []


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("git push -qu origin fix", "success"),
        ("git push -q origin HEAD:refs/for/main", "success"),
        ("git push -q origin fix | tail -1", "partial"),
        ("git push -q --dry-run origin fix", "failure"),
        ("git push -q origin main:other", "failure"),
        ("git push -q nowhere fix", "failure"),
        (f"git push -q origin fix && echo > b && {COMMIT}", "failure"),
    ],
)
def test_pushed_in_a_shallow_clone(repo, tmp_path, line, status):
    repo.add_remote()
    repo.sh(f"git clone -q --depth 1 -b main file://{tmp_path}/remote.git ../shallow")
    child = Child(tmp_path / "shallow", {"verify": {"type": "git", "pushed": True}}).write("a")
    assert child.run(f"git checkout -qb fix && {COMMIT}").run(line).says().status == status


@pytest.mark.parametrize(("line", "changed"), [(1, ["list"]), (9, [])])
def test_a_merge_changes_only_the_files_that_had_a_conflict(repo, line, changed):
    repo.commit({"list": "a\n" * 9})
    repo.sh(f"git checkout -qb side && sed -i 1s/a/b/ list && touch other && {COMMIT} && git checkout -q main")
    repo.sh(f"sed -i {line}s/a/c/ list && {COMMIT}")
    child = repo.child().run("git merge -q --no-edit side || git commit -qam merged")
    assert child.says().result.files_changed == changed


class TestCleanFilters:
    LFS = (
        "f=$(mktemp); cat > $f; printf 'version https://git-lfs.github.com/spec/v1\\noid sha256:%s\\nsize %s\\n'"
        " $(sha256sum < $f | cut -c-64) $(wc -c < $f); rm $f"
    )

    @pytest.fixture(params=[LFS, "tr a-z n-za-m"], ids=["lfs", "cipher"])
    def filtered(self, request, repo, tmp_path):
        put(tmp_path, {"clean.sh": request.param})
        repo.sh(f"git config filter.store.clean 'sh {tmp_path}/clean.sh'")
        repo.commit({".gitattributes": "*.bin filter=store\n", "data/a.bin": "weights"})
        repo.sh("touch -d 2020-01-01 data/a.bin && git status")
        outside_any_call()
        return repo

    def test_a_committed_file_is_clean(self, filtered):
        child = filtered.child({"verify": {"type": "git", "committed": True, "clean": True}})
        assert child.write("b.bin").run(COMMIT).says().errors == []

    def test_a_touch_accuses_nobody_and_an_edit_is_seen(self, filtered):
        child = filtered.child({"boundaries": {"deny": "data/**"}})
        assert codes(child.run("find data -type f | xargs touch").says()) == []
        assert child.run("find data -type f | xargs sed -i s/w/h/").says().status != "success"
        assert codes(child.run("find data -type f | xargs sed -i s/h/more/").says()) == ["boundary"]


def test_an_old_untracked_tree_is_no_change_however_large(repo, monkeypatch):
    monkeypatch.setattr("delegate_verify.changes.baseline._MOST_HASHED_FILES", 305)
    monkeypatch.setattr("delegate_verify.limits.CHANGED_FILES", 20)
    put(repo.path, {f"data/{number:02}": "old" for number in range(50)})
    put(repo.path, {"job.sh": "echo new > data/15; rm data/49"})
    outside_any_call()
    child = repo.child(ONLY_SRC).write("src/a.py")
    assert (child.says().errors, child.says().verification.unverified) == ([], [])
    assert "data" in said(child.run("sh -c ./none").says().verification.unverified)
    assert child.run("sh job.sh").says().result.files_changed == ["data/15", "data/49", "src/a.py"]


@pytest.mark.parametrize("has_git", [True, False])
@pytest.mark.parametrize(
    ("line", "changed"),
    [
        ("chmod +x old/a.sh", ["old/a.sh"]),
        ("chmod 600 old/a.sh", ["old/a.sh"]),
        ("chmod u+r old/a.sh", []),
        ("mv old new", ["new/a.sh", "new/deep/b", "old/a.sh", "old/deep/b"]),
        ("python3 -c \"import os; os.rename('old', 'new')\"", ["new/a.sh", "new/deep/b", "old/a.sh", "old/deep/b"]),
        ("mv old new; mv new old", []),
        ("rm -r old/deep", ["old/deep/b"]),
    ],
)
def test_modes_and_moved_folders(repo, has_git, line, changed):
    repo.commit({"old/a.sh": "a", "old/deep/b": "b"})
    repo.sh("true" if has_git else "rm -rf .git")
    outside_any_call()
    envelope = repo.child().run(line).says()
    assert (envelope.result.files_changed, envelope.warnings) == (changed, [])
