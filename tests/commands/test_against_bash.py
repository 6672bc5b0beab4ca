"""The shell layer against what bash itself does, with harmless commands in a scratch folder."""

import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from delegate_verify.shell import may_write, parse, plain_words, written_paths

seeded = settings(max_examples=150, deadline=None, derandomize=True, database=None)

PIECES = [*"ab1 \t\n'\"\\$`*?[]{},~=:#!%^@+.-;()é\u00a0\r", "''", '"a b"', "'$a'", "$a", "a", " ", " "]
NAMES = [
    "a",
    "'b c'",
    '"d"',
    "e\\ f",
    "g'h'",
    "$u",
    "i$u",
    "{j,k}",
    "l*",
    "$'m'",
    "sub/n",
    "1",
    "o\\\np",
    "é",
    '"q\\r"',
]


def bash(line, folder):
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(folder), "u": "unknown", "a": "expanded"}
    return subprocess.run(
        ["bash", "-c", line], cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=30
    )


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=7).map(lambda pieces: "show x" + "".join(pieces)).filter(plain_words))
def test_plain_words_are_the_words_that_bash_passes(line):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "xa").touch()
        shown = bash(f"show() {{ printf '%s\\0' show \"$@\"; }}\n{line}", folder)
    assert tuple(shown.stdout.decode().split("\0")[:-1]) == plain_words(line)


@pytest.mark.parametrize(
    "line",
    [
        *(
            f"pytest {tail}"
            for tail in ("; ls", "&& ls", "| cat", "&", "\nls", "\rls", "> a", "< a", "# a", "a\\ b", "\0")
        ),
        *(
            f"pytest {word}"
            for word in ("$A", '"$A"', "`ls`", "$(ls)", "*", "a?", "[a]", "{a,b}", "~", "a=~", "=ls", "'a")
        ),
        *("", "A=1 pytest", "A+=1 pytest", "time pytest", "! pytest", "(pytest)", "%1", "pytest\u00a0a"),
    ],
)
def test_anything_more_than_words_is_refused(line):
    assert plain_words(line) is None


def test_quoted_words_are_plain():
    assert plain_words("""pytest -k "a and b" 'x.py::t[1]' '' HEAD~1\n""") == (
        ("pytest", "-k", "a and b", "x.py::t[1]", "", "HEAD~1")
    )


FORMS = [
    "echo > @", "echo x 2>@ y", ">@ echo", "touch @", "echo | tee @", "cp seed @", "echo '>' @", "echo \\> @",
    "cat <<E >@\n> no\nE\n:", "cat <<'E' 2>&1 | cat\ntouch @\nE\n:", "cat <<-E\n\ttouch @\n\tE\n:", "(cd sub; touch @)",
    "{ echo; } >> @", "echo $(touch @)", "echo \"touch @\"", "[[ a > @ ]] || :", "bash -c 'touch z' @", "cat <<< @",
    "cd sub | touch @", "f() { touch @; }", "echo 1>&2 @", "x=1 >@", "echo a\n> @", "sed s/i/j/ seed @",
    "ls # > @\n:",
]  # fmt: skip
writes = st.builds(lambda form, name: form.replace("@", name), st.sampled_from(FORMS), st.sampled_from(NAMES))


@seeded
@given(st.lists(writes, min_size=1, max_size=3), st.sampled_from(["; ", "\n"]))
def test_every_path_named_is_really_written(commands, separator):
    line = separator.join(commands)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sub/sub").mkdir(parents=True)
        Path(folder, "seed").touch()
        if b"syntax error" in bash(line, folder).stderr:
            return
        made = {str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file()} - {"seed"}
    assert {each.path for each in written_paths(line)} <= made
    assert may_write(line) or not made


def scripts(inner):
    joined = st.builds("{} {} {}".format, inner, st.sampled_from(["&&", "||", ";", "|", "2>&1 |", "2>&1 &&"]), inner)
    forms = ["( @ )", "{ @; }", "( ! @ )", "( set -e; @ )", "( set -o pipefail; @ )", "if @; then true; fi"]
    forms += ["{ @ || exit 1; }", "{ @ || exit 0; }", "{ @ && exit; }", "( @; r=$?; true; exit $r )"]
    return joined | joined | st.builds(lambda form, text: form.replace("@", text), st.sampled_from(forms), inner)


@seeded
@given(st.recursive(st.sampled_from(["job N 0", "job N 0", "job N 3"]), scripts, max_leaves=6))
def test_what_an_exit_code_proves_is_true(template):
    line = "".join(f"{part}{index}" for index, part in enumerate(template.split("N")[:-1])) + template.split("N")[-1]
    with tempfile.TemporaryDirectory() as folder:
        code = bash(f'job() {{ : > "$1"; return "$2"; }}\n{line}', folder).returncode
        ran = {path.name for path in Path(folder).iterdir()}
    for command in parse(line).commands:
        if command.argv[0] == "job" and (command.is_last if code else command.decides_exit):
            assert command.argv[1] in ran
            assert (command.argv[2] == "0") == (code == 0)
