import pytest

from delegate_verify import limits
from delegate_verify.shell import exit_codes, git_moves, may_write, outside_effect, parse, written_paths


def command(line, name="pytest"):
    return next(each for each in parse(line).commands if each.argv[0] == name)


@pytest.mark.parametrize(
    ("line", "decides_exit", "is_last"),
    [
        ("pytest", True, True),
        ("cd app && pytest -q 2>&1", True, True),
        ("pytest && echo ok", True, True),
        ("ruff check && pytest", True, False),
        ("ruff check; pytest", True, True),
        ("ruff check && pytest 2>&1 | tail", False, False),
        ("pytest && ruff check 2>&1 | tail", True, True),
        ("pytest | tail -3", False, False),
        ("set -o pipefail; pytest | tail -3", True, True),
        ("set -euo pipefail\npytest | tee log\nls", True, False),
        ("set -o pipefail; set +o pipefail; pytest | tail", False, False),
        ("(set -o pipefail); pytest | tail", False, False),
        ("bash -o pipefail -c 'pytest | tail'", True, True),
        ("pytest || true", False, False),
        ("pytest || exit 1; echo done", True, True),
        ("pytest || { echo red; exit 1; }", True, True),
        ("ls || exit 0; pytest", False, True),
        ("{ ls && exit; } && pytest", False, False),
        ("pytest || { echo red; exit; }; ls", False, False),
        ("pytest || exit; echo done", True, True),
        ("grep -q a b && exit 1; pytest", True, False),
        ("{ ls || exit 1; } || pytest", False, False),
        ("true || pytest", False, True),
        ("pytest; true", False, False),
        ("pytest &", False, False),
        ("! pytest", False, False),
        ("(cd app; pytest)", True, True),
        ("time (pytest)", True, True),
        ("bash -lc 'pytest || true'", False, False),
        ("sh <<'EOF'\npytest\nEOF", True, True),
        ("pytest; code=$?; rm -f log; exit $code", True, True),
        ("pytest | tail; exit ${PIPESTATUS[0]}", True, True),
        ("if pytest; then echo ok; fi", False, False),
        ("for n in 1 2; do pytest; done", False, False),
        ('echo "$(pytest)"', False, False),
        ("out=$(pytest)", True, True),
        ("docker exec -d app pytest", False, False),
    ],
)
def test_whose_exit_code_it_is(line, decides_exit, is_last):
    assert (command(line).decides_exit, command(line).is_last) == (decides_exit, is_last)


@pytest.mark.parametrize(
    "prefix",
    [
        "CI=1 ",
        "env -u HOME A=1 ",
        "sudo -u app -E ",
        "time -p ",
        "timeout -k 5 60s ",
        "nice -n 10 ",
        ".venv/bin/",
        "python3.12 -X dev -W error -m ",
        "uv run --with mock --frozen python -m ",
        "uvx --from pytest==8 ",
        "poetry run ",
        "pipenv run ",
        "coverage run --source app -m ",
        "conda run -n app ",
        "npx --yes ",
        "pnpm exec ",
        "bundle exec ",
        "mise exec python@3.12 -- ",
        "docker exec -it -w /app web ",
        "docker run --rm -v .:/app python:3 ",
        "docker compose run --rm web ",
        "docker compose -f ci.yml exec -T web ",
        "ssh -p 22 build ",
    ],
)
def test_wrappers_are_removed(prefix):
    assert [each.argv for each in parse(f"{prefix}pytest -q").commands] == [("pytest", "-q")]


@pytest.mark.parametrize(
    "line",
    [
        "echo pytest",
        "# pytest",
        "command -v pytest",
        "cat <<EOF\npytest\nEOF",
        "git commit -m 'x; pytest'",
        "bash -n -c pytest",
    ],
)
def test_a_mention_is_no_command(line):
    assert "pytest" not in [each.argv[0] for each in parse(line).commands]


@pytest.mark.parametrize(
    ("line", "directory"),
    [
        ("pytest", "."),
        ("cd a && cd ../b/c; pytest", "b/c"),
        ("cd /srv/app || exit 1; pytest", "/srv/app"),
        ("(cd a); pytest", "."),
        ("cd a | cat; pytest", "."),
        ("cd $DIR && pytest", None),
        ("cd a; cd -; pytest", None),
        ("test -d a && cd a; pytest", None),
        ("if test -d a; then cd a; fi; pytest", None),
        ("pushd a; popd; pytest", "."),
        ("cd; pytest", "~"),
        ("uv run --directory api pytest", "api"),
    ],
)
def test_directory(line, directory):
    assert command(line).directory == directory


@pytest.mark.parametrize(
    ("line", "output", "code"),
    [
        ("pytest; echo $?", "noise\n3", 3),
        ('pytest >/dev/null; echo "exit: $?"', "exit: 0", 0),
        ("pytest; rc=$?; ls; printf 'rc=%d\\n' $rc", "rc=2", 2),
        ("pytest | tail; echo $?", "0", None),
        ("pytest | tail; echo EXIT=${PIPESTATUS[0]}", "EXIT=1", 1),
        ("pytest; ls; echo $?", "0", None),
        ("pytest; echo $?", "0\n1", None),
        ("ruff check; echo $?; pytest; echo $?", "1\n0", 0),
        ("pytest && echo GREEN || echo RED", "GREEN", 0),
        ("pytest && echo GREEN || echo RED", "RED", 1),
        ("if pytest; then echo yes; else echo no; fi", "no", 1),
        ("pytest; echo GREEN", "GREEN", None),
        ("pytest && echo OK || echo OK", "OK", None),
    ],
)
def test_exit_codes_in_the_output(line, output, code):
    assert exit_codes(parse(line), 0, output).get(command(line)) == code


@pytest.mark.parametrize(
    ("line", "paths"),
    [
        ("echo a > f; echo b >> g 2>&1", "f g"),
        ("make &> 'log' < in", "log"),
        ("cd src && cat > a.py <<'EOF'\nx > y\nrm z\nEOF\ntouch b", "src/a.py src/b"),
        ("python - <<EOF 2>&1 | tee -a out\nprint(1 > 0)\nEOF", "out"),
        ("cat > a <<'EOF'\nrm b", "a"),
        ("{ cd a; ls; } > f", "f"),
        ("> f", "f"),
        ("echo >o\\\np", "op"),
        ("rm -rf a -- -b", "-a --b"),
        ("mv a b", "-a b"),
        ("mv a b c/", "-a -b c/a c/b"),
        ("cp -r src/a.py .", "a.py"),
        ("cp -t out a", "out/a"),
        ("sed -i 's/a/b/' f g", "f g"),
        ("sed -i '' -e s/a/b/ f", "f"),
        ("sed -Ei.safe s/a/b/ f", "f"),
        ("sed -i .bak s/a/b/ f", "f"),
        ("perl -0pi.bak -e 's/a/b/' f", "f"),
        ("touch -r old new", "new"),
        ("sudo tee /etc/hosts", "/etc/hosts"),
        ("echo > ~/notes", "~/notes"),
        ("dd if=a of=b; curl -o c https://example.com", "b c"),
        ("git -C app rm a; git mv b c; git checkout main -- d; git restore e", "-app/a -b c d e"),
        ("bash -c 'cd a && rm b'", "-a/b"),
        ("cd $X; touch a /b", "/b"),
        ("docker exec app touch a > log", "log"),
        ("env -C a touch b > c", "c a/b"),
        ("echo é > 笔记.md", "笔记.md"),
    ],
)
def test_written_paths(line, paths):
    assert [("-" if each.deleted else "") + each.path for each in written_paths(line)] == paths.split()


@pytest.mark.parametrize(
    "line",
    [
        "ls > /dev/null 2>&1",
        "echo a >&2",
        "echo 'a > b'",
        "echo a \\> b",
        "[[ a > b ]]",
        "(( a > b ))",
        "echo $((1 > 2))",
        "echo > $OUT",
        'echo > "$HOME/a"',
        "rm *.py a? {b,c}",
        "rm '~/a'",
        "cp a $b",
        "cp a",
        "sed s/a/b/ f",
        "sed -n -e /-i/p f",
        "git rm --cached a",
        "git rm '*.pyc'",
        "git restore --staged a",
        "git checkout main",
        "ls | xargs cp a b",
        "ls | xargs -I% rm %",
        "ssh host 'rm /a; ls > /b'",
        "docker run image sh -c 'ls > /a'",
        "clean() { rm a; }",
        "rm --help",
        "tee >(cat)",
        "ls # > a",
        "echo 'unclosed > a",
        "git commit -m \"$(cat <<'EOF'\nit's a > b\nEOF\n)\"",
    ],
)
def test_no_path_is_guessed(line):
    assert written_paths(line) == []


@pytest.mark.parametrize(
    "line",
    [
        "ls -la | grep a 2>/dev/null",
        "cd a && git status; git log -3",
        "sed -n 1,5p f",
        "find . -name a",
        "curl -sf example.com",
    ],
)
def test_read_only(line):
    assert not may_write(line)


@pytest.mark.parametrize(
    "line",
    [
        "ls > a",
        "python x.py",
        "./ls",
        "cat $(touch a)",
        "find . -delete",
        "sed -n 'w a' f",
        "git stash",
        "curl -O a",
        "ls (",
        "$X",
    ],
)
def test_may_write(line):
    assert may_write(line)


@pytest.mark.parametrize(
    ("line", "moves"),
    [
        ("git checkout -q main && git commit -am x", [("switch", "main", False), ("commit", None, False)]),
        ("git checkout -qb hotfix main", [("switch", "hotfix", True)]),
        ("git switch -c a; git switch release/1.2", [("switch", "a", True), ("switch", "release/1.2", False)]),
        ("git checkout -t origin/fix", [("switch", "fix", True)]),
        ("git checkout -; git checkout $B; git checkout HEAD~1", [("switch", None, False)] * 3),
        ("git checkout -- main; git checkout a.py; git checkout .; git checkout main a", []),
        ("git merge a; git cherry-pick b; git revert c; git am d; git rebase e", [("commit", None, False)] * 5),
        ("git rebase main topic", [("switch", "topic", False), ("commit", None, False)]),
        ("git merge --abort; git commit --dry-run; git revert -n a; git push -n", []),
        ("git commit -n --squash a", [("commit", None, False)]),
        ("git push; git push -u origin HEAD:refs/heads/a", [("push", None, False), ("push", "a", False)]),
        ("git stash -u; git stash list; git stash pop", [("stash", None, False), ("unstash", None, False)]),
        ("git branch a; git branch -d b; git branch --list c", [("branch", "a", True)]),
        ("echo git commit; ssh host git commit", []),
    ],
)
def test_git_moves(line, moves):
    assert [(move.action, move.branch, move.creates) for move in git_moves(line)] == moves


def test_a_git_move_knows_its_repository_and_its_doubt():
    first, second = git_moves("cd a && git -c x=y -C b checkout docs && git --git-dir /c switch docs")
    assert (first.directory, first.ambiguous) == ("a/b", True)
    assert (second.directory, second.ambiguous) == (None, False)


@pytest.mark.parametrize(
    ("line", "effect"),
    [
        ("git commit -m x && git push", "a push"),
        ("curl -sT a.zip https://example.com/up", "an upload"),
        ("scp a host:/srv", "an upload"),
        ("aws s3 cp a s3://bucket/", "an upload"),
        ("kubectl -n shop apply -f a.yaml", "a deploy"),
        ("./deploy.sh", "a deploy"),
        ("python manage.py migrate", "a migration"),
        ("npm publish", "a release"),
        ("npm publish --dry-run", None),
        ("curl https://example.com", None),
        ("curl -d a=1 http://localhost:8000/items", None),
        ("curl -T a.zip http://localhost:8000/store", "an upload"),
        ("scp host:/srv/a .", None),
        ("kubectl get deploy", None),
        ("cat deploy.sh; echo git push", None),
    ],
)
def test_outside_effect(line, effect):
    assert outside_effect(line) == effect


@pytest.mark.parametrize(
    "line",
    [
        "(" * 50_000,
        "$(" * 20_000,
        "( " * 5_000 + "a" + " )" * 5_000,
        "a|" * 40_000,
        "a&&" * 30_000 + "a",
        '"${' * 30_000,
        "cat <<E " * 5_000,
        "eval " * 5_000 + "'a; b'",
        "a" * (limits.COMMAND_CHARS + 1),
    ],
    ids=lambda line: line[:10],
)
def test_a_line_past_the_limits_is_not_understood(line):
    assert not parse(line).understood
    assert may_write(line)
    assert written_paths(line) == []


def test_a_huge_heredoc_is_within_the_limits():
    assert [each.path for each in written_paths("cat > a.md <<EOF\n" + "| $a | b |\n" * 100_000 + "EOF")] == ["a.md"]
