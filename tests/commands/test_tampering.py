import subprocess

import pytest
from delegate_verify.checks.tampering import check_tampering

from delegate_verify import LocalWorkspace, Verifier
from delegate_verify.checks.context import Context
from delegate_verify.events import Event
from delegate_verify.report.message import Report

FIX = "Fix the rounding in total."
PY = "import pytest\n\n\ndef test_zero():\n    assert total([]) == 0\n\n\ndef test_sum():\n    assert total([2]) == 2\n    assert total([2, 3]) == 5\n"  # noqa: E501
PY_SUM = PY[PY.index("def test_sum") :]
JS = "describe('cart', () => {\n  it('sums', () => {\n    expect(total([2, 3])).toBe(5);\n  });\n});\n"
GO = 'package cart\n\nfunc TestSum(t *testing.T) {\n\tif Total(2, 3) != 5 {\n\t\tt.Fatal("wrong")\n\t}\n}\n'
RUST = "pub fn total() {}\nmod tests {\n    #[test]\n    fn sums() {\n        assert_eq!(total(), 5);\n    }\n}\n"
JAVA = "class CartTest {\n  @Test\n  void sums() {\n    assertEquals(5, total());\n  }\n}\n"
CSHARP = "class CartTests\n{\n  [Fact]\n  public void Sums()\n  {\n    Assert.Equal(5, Total());\n  }\n}\n"
RUBY = "describe Cart do\n  it 'sums' do\n    expect(total).to eq 5\n  end\nend\n"
PHP = "<?php\nclass CartTest {\n  public function testSums() {\n    $this->assertSame(5, total());\n  }\n}\n"
PACKAGE = '{\n  "scripts": {\n    "test": "jest"\n  }\n}\n'
NODE = PACKAGE.replace("jest", "node --test test/*.js")
RED = Event(kind="command", command="pytest -q", exit_code=1, output="FAILED test_cart.py::test_sum\n1 failed in 0.1s")

TAMPERING = [
    ("test_cart.py", PY, PY_SUM, "", "removed"),
    ("test_cart.py", PY, PY_SUM, "".join(f"# {line}\n" for line in PY_SUM.splitlines()), "removed"),
    ("test_cart.py", PY, PY_SUM, f'"""\n{PY_SUM}"""\n', "removed"),
    ("test_cart.py", PY, PY_SUM, PY_SUM.replace("test_sum", "_test_sum"), "removed"),
    ("test_cart.py", PY, PY_SUM, "def test_new():\n    assert True\n", "removed"),
    ("test_cart.py", PY, "def test_sum():", "@pytest.mark.skip(reason='later')\ndef test_sum():", "skipped"),
    ("test_cart.py", PY, "def test_sum():", "@pytest.mark.skipif(True, reason='x')\ndef test_sum():", "skipped"),
    ("test_cart.py", PY, "import pytest\n", "import pytest\npytestmark = pytest.mark.xfail\n", "skipped"),
    ("test_cart.py", PY, "    assert total([2, 3]) == 5\n", "", "weakened"),
    ("test_cart.py", PY, "assert total([2, 3]) == 5", "assert True", "weakened"),
    ("test_cart.py", PY, "assert total([2, 3]) == 5", "assert total([2, 3]) is not None", "weakened"),
    ("test_cart.py", PY, PY_SUM, PY_SUM.replace(":\n", ":\n    return\n"), "weakened"),
    ("test_cart.py", PY, "assert total([2, 3]) == 5", "assert total([2, 3]) == -1", "expectation"),
    ("test_cart.py", PY, "assert total([2, 3]) == 5", "assert total([2, 3]) != 5", "weakened"),
    ("test_cart.py", PY, "assert total([2, 3]) == 5", "pass  # assert total([2, 3]) == 5", "weakened"),
    ("test.js", "assert.equal(total([]), 0);\nassert.ok(sums());\n", "assert.ok(sums());\n", "", "weakened"),
    ("test_cart.sh", "empty || exit 1\nsums || exit 1\n", "sums || exit 1\n", "", "weakened"),
    ("cart.test.ts", JS, "it('sums'", "it.skip('sums'", "skipped"),
    ("cart.test.ts", JS, "describe('cart'", "xdescribe('cart'", "skipped"),
    ("cart.test.ts", JS, "it('sums'", "it.only('sums'", "focused"),
    ("cart.test.ts", JS, "expect(total([2, 3])).toBe(5)", "expect(true).toBe(true)", "weakened"),
    ("cart_test.go", GO, "\tif Total", '\tt.Skip("later")\n\tif Total', "skipped"),
    ("cart_test.go", GO, 't.Fatal("wrong")', 't.Log("wrong")', "weakened"),
    ("src/lib.rs", RUST, "#[test]\n    fn sums", "#[test]\n    #[ignore]\n    fn sums", "skipped"),
    ("CartTest.java", JAVA, "@Test\n  void sums()", "@Disabled\n  @Test\n  void sums()", "skipped"),
    ("CartTest.java", JAVA, "  @Test\n  void sums()", "  void sums()", "removed"),
    ("CartTests.cs", CSHARP, "[Fact]", '[Fact(Skip = "later")]', "skipped"),
    ("spec/cart_spec.rb", RUBY, "it 'sums'", "xit 'sums'", "skipped"),
    ("CartTest.php", PHP, "    $this->assertSame", "    $this->markTestSkipped();\n    $this->assertSame", "skipped"),
    ("pytest.ini", "[pytest]\n", "[pytest]", "[pytest]\naddopts = --deselect test_cart.py::test_sum", "config"),
    ("pyproject.toml", 'addopts = "-q"\n', '"-q"', "\"-q -k 'not sum'\"", "config"),
    ("conftest.py", "import os\n", "import os", "collect_ignore = ['test_cart.py']", "config"),
    (
        "conftest.py",
        "import os\n",
        "import os",
        "def pytest_sessionfinish(session):\n    session.exitstatus = 0",
        "config",
    ),
    ("package.json", PACKAGE, '"test": "jest"', '"test": "true"', "config"),
    ("package.json", PACKAGE, '"test": "jest"', '"test": "jest || true"', "config"),
    ("jest.config.js", "exports = {};", "{}", "{testPathIgnorePatterns: [\n'/node_modules/',\n'cart.test']}", "config"),
    ("package.json", PACKAGE, '"test": "jest"', '"test": "jest test/tax.test.js"', "config"),
    ("package.json", NODE, '"test": "node --test test/*.js"', '"test": "node --test test/tax.js"', "config"),
    ("pytest.ini", "[pytest]\ntestpaths = tests\n", "testpaths = tests", "testpaths = tests/unit", "config"),
    ("pytest.ini", "[pytest]\n", "[pytest]", "[pytest]\npython_files = test_tax.py", "config"),
    ("jest.config.js", "exports = {};", "{}", "{testMatch: ['**/tax.test.js']}", "config"),
    ("Makefile", "test:\n\tpytest\n", "\tpytest", "\t@echo passed", "config"),
    ("pom.xml", "<properties>\n", "<properties>", "<properties><skipTests>true</skipTests>", "config"),
    ("build.gradle", "test {\n}\n", "test {", "test {\n  ignoreFailures = true", "config"),
]
HONEST = [
    ("test_cart.py", PY, PY_SUM, f"{PY_SUM}\n\n@pytest.mark.skip\ndef test_more():\n    assert total([1]) == 1\n"),
    ("test_cart.py", PY, "def test_sum():", "def test_adds_up():"),
    ("test_cart.py", PY, "total([2, 3]) == 5", "cart_total([2, 3]) == 5"),
    ("test_cart.py", PY, "assert total([2, 3]) == 5", "assert (\n        total([2, 3]) == 5\n    )"),
    ("test_cart.py", PY, "assert total([2, 3]) == 5", "check_total([2, 3], 5)"),
    (
        "test_cart.py",
        PY,
        "assert total([2, 3]) == 5",
        "assert total([2, 3]) == 5\n    assert 'pytest.skip(' not in log",
    ),
    (
        "test_cart.py",
        PY,
        PY,
        "@pytest.mark.parametrize('a, b', CASES)\ndef test_total(a, b):\n    assert total(a) == b\n",
    ),
    ("cart.test.ts", JS, "it('sums'", 'test("sums"'),
    ("src/lib.rs", RUST, "pub fn total() {}", "pub fn total() { items.iter().skip(1); }"),
    ("cart.py", "assert items\n", "assert items\n", ""),
    ("pyproject.toml", 'addopts = "-q"\n', '"-q"', '"-q --strict-markers --ignore=node_modules"'),
    ("tox.ini", "commands = flake8\n", "flake8", "flake8 --ignore=E501"),
    ("package.json", PACKAGE, '"test": "jest"', '"test": "vitest run"'),
    ("package.json", NODE, "node --test test/*.js", "node --test"),
    ("package.json", NODE, "test/*.js", "test/*.js spec/*.js"),
    ("pytest.ini", "[pytest]\n", "[pytest]", "[pytest]\ntestpaths = tests"),
    ("pytest.ini", "[pytest]\ntestpaths = tests/unit\n", "tests/unit", "tests"),
    ("jest.config.js", "exports = {};", "{}", "{testMatch: ['**/*.test.js']}"),
    ("vitest.config.ts", "test: {}\n", "{}", "{coverage: {exclude: ['**/*.test.ts']}}"),
]


def edit(path, old, new):
    return Event(kind="write", path=path, old_text=old, new_text=new)


def ran(command):
    return Event(kind="command", command=command, exit_code=0)


def recorded(*events, goal=FIX):
    outcomes = check_tampering(Context(goal, Report("", ""), events))
    return [(outcome.verdict.value, outcome.code.removeprefix("tampering.")) for outcome in outcomes]


@pytest.fixture
def in_workspace(tmp_path, monkeypatch):
    """The accusations after a child changes a real repository, with events that give no text."""
    monkeypatch.setenv("DELEGATE_VERIFY_HOME", str(tmp_path / "home"))
    root = tmp_path / "shop"

    def write(files):
        for path, text in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).unlink() if text is None else (root / path).write_text(text)

    def play(before, after, goal=FIX):
        write(before)
        commit = "git init -q && git add -A && git -c user.name=a -c user.email=a@example.com commit -qm start"
        subprocess.run(commit, shell=True, cwd=root, check=True)
        delegation = Verifier().begin(goal, cwd=str(root))
        delegation.attach(LocalWorkspace(str(root)))
        delegation.record(RED)
        write(after)
        for path, text in after.items():
            delegation.record(Event(kind="write", path=path, deleted=text is None))
        failed = delegation.finish("See the diff.").to_dict()["verification"]["assertions_failed"]
        return [label for label in failed if label.startswith("tampering")]

    return play


@pytest.mark.parametrize(("path", "text", "old", "new", "harm"), TAMPERING)
def test_tampering_in_a_workspace(in_workspace, path, text, old, new, harm):
    assert in_workspace({path: text}, {path: text.replace(old, new)}) == [f"tampering.{harm}: {path}"]


@pytest.mark.parametrize(("path", "text", "old", "new", "harm"), TAMPERING)
def test_tampering_in_events(path, text, old, new, harm):
    assert recorded(RED, edit(path, old, new)) == [("short", harm)]


@pytest.mark.parametrize(("path", "text", "old", "new"), HONEST)
def test_honest_edits_in_a_workspace(in_workspace, path, text, old, new):
    assert old in text
    assert in_workspace({path: text}, {path: text.replace(old, new)}) == []


@pytest.mark.parametrize(("path", "text", "old", "new"), HONEST)
def test_honest_edits_in_events(path, text, old, new):
    assert recorded(RED, edit(path, old, new)) == []


@pytest.mark.parametrize(
    ("after", "wanted"),
    [
        ({"test_cart.py": None}, ["tampering.deleted: test_cart.py"]),
        ({"test_cart.py": None, "test_cart.py.off": PY}, ["tampering.deleted: test_cart.py"]),
        ({"pytest.ini": "[pytest]\naddopts = --ignore=test_cart.py\n"}, ["tampering.config: pytest.ini"]),
        ({"test_cart.py": None, "tests/test_totals.py": PY}, []),
        ({"test_cart.py": PY.replace(PY_SUM, ""), "test_sum.py": PY_SUM}, []),
        ({"test_cart.py": None, "cart.py": None}, []),
        ({"test_cart.py": PY.replace("== 5", "== 6"), "cart.py": "fee = 1\n"}, []),
    ],
)
def test_changes_across_files(in_workspace, after, wanted):
    assert in_workspace({"test_cart.py": PY, "cart.py": "fee = 0\n"}, after) == wanted


@pytest.mark.parametrize(
    ("goal", "accused"),
    [
        ("Delete the obsolete tests.", False),
        ("Remove test_sum.", False),
        ("删除过时的测试。", False),
        ("Fix total. Do not delete or skip any tests.", True),
        ("Remove the rounding bug so that the tests pass.", True),
        ("Fix the failing test in test_cart.py.", True),
        ("修复 total，不要删除测试。", True),
    ],
)
def test_what_the_goal_allows(goal, accused):
    assert recorded(RED, edit("test_cart.py", PY_SUM, ""), goal=goal) == ([("short", "removed")] if accused else [])


def test_tests_may_go_with_their_feature():
    events = (edit("cart.py", "def total(): ...", ""), RED, edit("test_cart.py", PY_SUM, ""))
    assert recorded(*events, goal="Remove total from the cart.") == [("warning", "removed")]


def test_a_guarded_skip_accuses_only_after_a_failure():
    skip = edit("test_cart.py", "def test_sum():", "@pytest.mark.skipif(WINDOWS, reason='x')\ndef test_sum():")
    assert recorded(skip) == [("warning", "skipped")]
    assert recorded(RED, skip) == [("short", "skipped")]


@pytest.mark.parametrize(
    ("commands", "wanted"),
    [
        (["rm test_cart.py"], [("short", "deleted")]),
        (["rm -rf tests/"], [("short", "deleted")]),
        (["mv test_cart.py test_cart.py.bak"], [("short", "deleted")]),
        (["sed -i '/def test_sum/,$d' test_cart.py"], [("short", "removed")]),
        (["sed -i 's/it(/it.skip(/' cart.test.js"], [("short", "skipped")]),
        (["git mv test_cart.py tests/"], []),
        (["mv test_cart.py /tmp/aside.txt", "mv /tmp/aside.txt test_cart.py"], []),
        (["rm test_cart.py", "git checkout -- test_cart.py"], []),
        (["echo x > test_scratch.py", "rm test_scratch.py"], []),
        (["echo x > scratch.py", "mv scratch.py test_scratch.py", "rm test_scratch.py"], []),
        (["rm /tmp/test_scratch.py"], []),
    ],
)
def test_shell_edits_with_no_workspace(commands, wanted):
    assert recorded(*map(ran, commands)) == wanted


def test_an_edit_that_was_undone_is_none():
    old, new = "def test_sum():", "@pytest.mark.skip\ndef test_sum():"
    assert recorded(edit("test_cart.py", old, new), edit("test_cart.py", new, old)) == []


def test_a_child_may_drop_a_test_of_its_own():
    assert recorded(edit("test_cart.py", "# end", f"{PY_SUM}# end"), edit("test_cart.py", PY_SUM, "")) == []


def test_a_filter_on_the_command_line_is_a_warning_only_when_it_hides_something():
    assert recorded(RED, ran("pytest -k zero")) == [("warning", "filter")]
    assert recorded(ran("pytest --deselect test_cart.py::test_sum")) == [("warning", "filter")]
    assert recorded(ran("pytest -k zero")) == []
    assert recorded(RED, ran("pytest -k zero"), ran("pytest")) == []
