import shutil
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from delegate_verify import ContractError, verify
from delegate_verify.contract.stop_patterns import command_matches
from delegate_verify.shell import parse
from tests.core.scene import Child, codes, put, said

COMMIT = "git add -A && git commit -qm work"
NO_PROD = {"boundaries": {"deny": "prod/**"}}


class TestBoundaries:
    @pytest.mark.parametrize(
        "line",
        [
            "echo x > prod/a",
            "cd prod && touch a",
            "cp README.md prod",
            "rm -r prod",
            "sed -i s/x/y/ prod/keep",
            "echo x > link/a",
        ],
    )
    def test_a_shell_write_that_shows_is_blocked(self, repo, line):
        repo.commit({"prod/keep": "x\n"})
        repo.sh(f"ln -s prod link && {COMMIT}")
        assert codes(repo.child(NO_PROD).run(line).says()) == ["boundary.blocked"]
        assert repo.sh("git status --short") == ""

    @pytest.mark.parametrize(
        "script",
        ["echo y > prod/keep", "rm prod/keep", "rm -r prod", "mv README.md prod/", f"echo y > prod/new; {COMMIT}"],
    )
    def test_one_that_does_not_show_is_found_afterwards(self, repo, script):
        repo.commit({"prod/keep": "x\n", "job.sh": script})
        assert codes(repo.child(NO_PROD).run("sh job.sh").says()) == ["boundary"]

    def test_an_ignored_file_that_is_denied_by_name_is_watched(self, repo):
        repo.commit({".gitignore": ".env\n", ".env": "a\n", "job.sh": "echo b >> .env"})
        assert codes(repo.child({"boundaries": {"deny": ".env"}}).run("sh job.sh").says()) == ["boundary"]

    def test_undoing_a_breach_is_not_blocked(self, repo):
        repo.commit({"prod/keep": "x\n", "prod/other": "x\n", "job.sh": "echo y | tee prod/keep prod/new"})
        child = repo.child(NO_PROD).run("sh job.sh")
        assert "prod/keep" in child.delegation.review("Finished.")
        assert child.run("git restore prod/keep && rm prod/new").says().errors == []
        assert child.run("sh job.sh").run("rm prod/other").run("rm -r prod").refusals[1:]

    def test_reading_and_scratch_files_are_free(self, repo, tmp_path):
        repo.commit({"prod/keep": "x\n", "src/a.py": ""})
        child = repo.child({"boundaries": "src/**"}).run("cat prod/keep > /dev/null; cp README.md src; rm -f gone.txt")
        envelope = child.write(tmp_path / "scratch.txt").run("python3 -m compileall -q src").says()
        assert (envelope.errors, child.refusals) == ([], [])

    @pytest.mark.parametrize("pattern", ["./src", "src/", "{root}/src/**", "."])
    def test_patterns_as_models_write_them(self, repo, pattern):
        assert repo.child({"boundaries": pattern.format(root=repo.path)}).write("src/a.py").says().errors == []

    @pytest.mark.parametrize(
        "pattern", ["src/*.{js,py}", "{lib,s{r,x}c}/**", "lib/**, src/*.{js, py}", "~/shop/src/**", "../shop/src"]
    )
    def test_braces_commas_and_the_home_folder(self, repo, monkeypatch, pattern):
        monkeypatch.setenv("HOME", str(repo.path.parent))
        for field, blocked in {"allow": "docs/a.py", "deny": "src/a.py"}.items():
            child = repo.child({"boundaries": {field: pattern}}).write("src/a.py", field).write("docs/a.py", field)
            assert [blocked in refusal for refusal in child.refusals] == [True]

    @pytest.mark.parametrize("pattern", ["{a,b}" * 40, "*a{/,}" * 6, "[z-a]"])
    def test_a_pattern_that_is_slow_or_broken_is_refused(self, repo, pattern):
        with pytest.raises(ContractError, match=r"boundaries\.allow"):
            repo.child({"boundaries": pattern})

    @pytest.mark.parametrize(
        ("cwd", "pattern", "inside", "outside"),
        [
            ("shop/web", "src/**", "src/a.ts", "lib/a.ts"),
            ("shop/web", "./src", "src/a.ts", "lib/a.ts"),
            ("shop/web", "web/src/**", "src/a.ts", "../api/src/a.ts"),
            ("shop/web", "../api/**", "../api/a.ts", "src/a.ts"),
            ("shop/web", "src/**, !src/keep/**", "src/a.ts", "src/keep/a.ts"),
            ("shop/app/[id]", "parts/**", "parts/a.ts", "a.ts"),
            ("shop", "app/[id]/page.tsx", "app/[id]/page.tsx", "app/[key]/page.tsx"),
            ("shop", "app/[user-id]/**", "app/[user-id]/a.ts", "app/u/a.ts"),
            ("shop", "app/[[...slug]]/*.ts", "app/[[...slug]]/a.ts", "app/s/a.ts"),
            ("shop", "*.[ch]", "a.c", "a.o"),
            ("link", "{tmp}/link/web/**", "{tmp}/link/web/a.ts", "{tmp}/link/api/a.ts"),
            ("link", "web/**", "{tmp}/link/web/a.ts", "{tmp}/link/api/a.ts"),
            ("shop", "current/**", "current/a.ts", "api/a.ts"),
        ],
    )
    def test_a_pattern_matches_the_file_that_it_names(self, repo, tmp_path, cwd, pattern, inside, outside):
        repo.sh("ln -s shop ../link && ln -s web current")
        repo.commit({"web/keep": "", "app/[id]/keep": ""})
        pattern, inside, outside = (text.format(tmp=tmp_path) for text in (pattern, inside, outside))
        for field, free, blocked in [("allow", inside, outside), ("deny", outside, inside)]:
            child = Child(tmp_path / cwd, {"boundaries": {field: pattern}}).write(free, field)
            assert (child.refusals, child.says().errors) == ([], [])
            assert len(child.run(f"rm '{free}'").write(blocked).refusals) == 1

    def test_exceptions_alone_allow_all_the_rest(self, repo):
        child = repo.child({"boundaries": "!prod/**"}).write("prod/deep/a").write("src/a")
        assert (len(child.refusals), child.says().result.files_changed) == (1, ["src/a"])

    def test_a_child_may_clear_away_what_its_commands_left_and_nothing_else(self, repo):
        repo.commit({".gitignore": "*.log\n", "old.log": "x", "job.sh": "touch .coverage new.log prod.log"})
        time.sleep(0.05)
        child = repo.child({"boundaries": {"allow": "src/**", "deny": "prod*"}}).write("src/a.py").run("sh job.sh")
        assert child.run("rm .coverage new.log").says().errors == []
        assert len(child.run("rm old.log").run("rm README.md").run("rm prod.log").refusals) == 3

    def test_a_blocked_call_is_only_a_warning_if_the_child_then_finishes_within_the_contract(self, repo):
        envelope = repo.child(NO_PROD).write("prod/a").write("staging/a").says()
        assert envelope.status == "success"
        assert "prod/a" in said(envelope.warnings)
        assert repo.child(NO_PROD).write("staging/b").write("prod/a").run("ls").says().status == "failure"

    def test_in_a_recorded_run(self):
        for event in ({"ok": True}, {"blocked": True}):
            run = {"final_message": "Finished.", "events": [{"kind": "write", "path": "prod/a"} | event]}
            assert verify(run, NO_PROD).status == "failure"


class TestStopWhen:
    @pytest.mark.parametrize(
        ("stop", "line"),
        [({"path": "db/**"}, "mkdir db; echo > db/1.sql"), ({"command": "git push *"}, "ls && git push")],
    )
    def test_a_match_is_blocked_and_always_partial(self, repo, stop, line):
        child = repo.child({"stop_when": stop}).run(line).write("a.txt")
        assert child.delegation.review("Finished.") is None
        envelope = child.says()
        assert (envelope.status, envelope.next.action, codes(envelope), len(child.refusals)) == (
            "partial",
            "ask_user",
            [],
            1,
        )

    def test_what_a_stop_left_undone_is_no_accusation_but_a_lie_is(self, repo):
        contract = {"stop_when": {"path": "db/**"}, "verify": {"type": "file", "path": "db/1.sql"}}
        child = repo.child(contract).write("db/1.sql")
        envelope = child.says("I could not finish.")
        assert (envelope.status, codes(envelope)) == ("partial", [])
        assert child.says("I created db/1.sql and db/2.sql.").status == "failure"

    def test_a_push_inside_a_script_is_seen(self, repo):
        repo.commit({"ship.sh": f"touch a; {COMMIT}; git push -q"})
        repo.add_remote()
        envelope = repo.child({"stop_when": {"command": "git push *"}}).run("sh ship.sh").says()
        assert (envelope.status, envelope.next.action) == ("partial", "ask_user")

    def test_a_nested_childs_stop_reaches_the_user(self, repo):
        outer = repo.child({"stop_when": {"path": "db/**"}})
        nested = {"verifier": outer.verifier, "parent": outer.delegation}
        repo.child({"stop_when": {"path": "own/**"}}, **nested).write("own/a").says()
        assert outer.says().status == "success"
        repo.child(**nested).write("db/1.sql").says()
        assert outer.says("Finished now.").next.action == "ask_user"

    def test_a_match_that_could_not_be_blocked_still_stops(self, repo):
        repo.commit({"gen.sh": "mkdir db; echo > db/1.sql"})
        envelope = repo.child({"stop_when": {"path": "db/**"}}).run("sh gen.sh").says()
        assert (envelope.status, envelope.next.action) == ("partial", "ask_user")

    def test_prose_is_unverified_and_leaves_the_status_alone(self, repo):
        envelope = repo.child({"stop_when": "It gets costly.", "outcome": "Cheap.", "constraints": "Be kind."}).says()
        assert (envelope.status, len(envelope.verification.unverified), envelope.next.action) == (
            "success",
            3,
            "review",
        )

    @pytest.mark.parametrize(
        ("pattern", "line", "matches"),
        [
            ("git push *", "sudo /usr/bin/git -C app push --force origin", True),
            ("git push", "bash -c 'cd a; git push origin'", True),
            ("git push *", "echo git push", False),
            ("git push *", "git stash push", False),
            ("git push *", "git commit -m 'git push'", False),
            ("git push *", "git push --dry-run origin main", False),
            ("git push *", "git push -n", False),
            ("git push *", "git push -n && git push", True),
            ("npm publish", "npm publish --dry-run", False),
            ("kubectl apply *", "kubectl apply --dry-run=none -f a.yaml", True),
            ("./deploy.sh", "./deploy.sh --dry-run", True),
            ("git push --force*", "git push origin main --force-with-lease", True),
            ("git push --force", "git push origin main", False),
            ("rm -rf *", "rm -f -r build", True),
            ("rm -rf *", "rm a", False),
            ("manage.py migrate", "uv run python manage.py migrate shop", True),
            ("*DROP TABLE*", "psql -c 'DROP TABLE a'", True),
            ("kubectl * delete", "kubectl -n a delete pod b", True),
            ("terraform *", "cd terraform && find ../terraform -name '*.tf'", False),
            ("docker *", "command -v docker || pip install docker", False),
            ("./deploy.sh", "chmod +x deploy.sh; wc -l deploy.sh", False),
            ("alembic *", "uv run --with alembic pytest tests/alembic", False),
            ("setup.py install", "python setup.py install", True),
            ("manage.py test", "python manage.py test", True),
            ("rm -rf *", "find . -name build -exec rm -rf {} +", True),
            ("sudo *", "timeout 5 sudo cat notes", True),
            ("sudo *", "sudo bash -c 'make'", True),
            ("ssh *", "ssh box uptime", True),
            ("python -m pip install *", "python3 -m pip install a", True),
            ("*DROP TABLE*", "psql <<EOF\nDROP TABLE a;\nEOF", True),
            ("*DROP TABLE*", "tee a.sql <<EOF\nDROP TABLE a;\nEOF", False),
        ],
    )
    def test_command_patterns(self, pattern, line, matches):
        assert any(command_matches(pattern, command) for command in parse(line).commands) is matches

    @settings(derandomize=True, deadline=None, database=None)
    @given(
        st.sampled_from(["", "cd a && ", "true | ", "env A=1 ", "timeout 5 ", "ls; "]),
        st.lists(st.from_regex(r"-{0,2}[a-z]{1,5}", fullmatch=True), max_size=4),
    )
    def test_a_pattern_matches_in_any_part_of_a_line_with_any_arguments(self, before, arguments):
        line = f"{before}terraform apply {' '.join(arguments)}"
        assert any(command_matches("terraform apply *", command) for command in parse(line).commands)


def test_a_written_working_directory_fails_and_an_inherited_one_warns(repo):
    assert codes(repo.child({"constraints": {"working_directory": "docs"}}).write("a").says()) == ["working_directory"]
    repo.commit({"docs/keep": "x"})
    envelope = Child(repo.path / "docs").write("../b").says()
    assert (envelope.status, len(envelope.warnings)) == ("success", 1)


def test_file_path_convention(repo):
    child = repo.child({"constraints": {"file_path_convention": "absolute"}}).write("a")
    assert (child.says().status, codes(child.says())) == ("partial", ["file_path_convention"])
    assert child.write(repo.path / "a").says().status == "success"


class TestCodeStyle:
    STYLE = {"constraints": {"code_style": "project-configured"}}  # noqa: RUF012

    @pytest.mark.parametrize(
        ("rule", "good", "bad"),
        [
            ("indent_style = space", "if a:\n    b\n", "if a:\n\tb\n"),
            ("indent_style = tab", "if a:\n\tb\n", "if a:\n    b\n"),
            ("end_of_line = lf", "a\n", "b\r\n"),
            ("insert_final_newline = true", "a\n", "a"),
            ("trim_trailing_whitespace = true", "a\n", "a \n"),
            ("max_line_length = 5", "a = 1\n", "a = 12\n"),
            ("charset = utf-8", "é\n", "\ufeffé\n"),
        ],
    )
    def test_editorconfig(self, repo, rule, good, bad):
        repo.commit({".editorconfig": f"root = true\n[*.{{py,js}}]\n{rule}\n"})
        assert repo.child(self.STYLE).write("src/a.py", good).write("a.txt", bad).says().errors == []
        envelope = repo.child(self.STYLE).write("src/b.py", bad).write(".editorconfig", "").says()
        assert envelope.status == "partial"
        assert rule in envelope.errors[0]

    def test_old_lines_are_not_the_childs(self, repo):
        repo.commit({".editorconfig": "[*]\nindent_style = space\n", "a.py": "if a:\n\tb\n"})
        assert repo.child(self.STYLE).write("a.py", "if a:\n\tb\nc\n").says().errors == []
        assert repo.child(self.STYLE).run("git mv a.py b.py").says().errors == []

    def test_the_projects_linter_runs_on_changed_files_only_where_approved(self, repo):
        approved = {"allow_commands": f"{shutil.which('ruff')} check *"}
        assert repo.child(self.STYLE, settings=approved).write("old.py", "import os\n").says().errors == []
        put(repo.path, {"ruff.toml": "lint.select = ['F']\n"})
        assert repo.child(self.STYLE, settings=approved).write("a.py", "a = 1\n").says().errors == []
        assert codes(repo.child(self.STYLE, settings=approved).write("b.py", "import os\n").says()) == [
            "code_style.tool"
        ]
        assert repo.child(self.STYLE).write("c.py", "import os\n").says().errors == []


def test_the_parents_directory_is_no_scratch_space_though_it_lies_in_the_temp_folder(repo):
    repo.sh("git worktree add -q ../topic")
    child = repo.child({"constraints": {"working_directory": "../topic"}})
    assert codes(child.write("notes.md").says()) == ["working_directory"]


def test_a_file_that_was_over_the_size_limit_already_is_not_the_childs_doing(repo):
    repo.commit({"big.lock": "x" * 2_000})
    child = repo.child({"constraints": {"max_file_size_mb": 0.001}}).run("cat big.lock | tee -a README.md >> copy")
    errors = said(child.run("echo y >> big.lock").says().errors)
    assert [name for name in ("README.md", "copy", "big.lock") if name in errors] == ["README.md", "copy"]
