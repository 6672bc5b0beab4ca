"""Children that share one tree."""

from tests.core.scene import Repo, codes

SUITE = "import unittest, calc\nclass Add(unittest.TestCase):\n    def test_one(self): assert calc.ONE == 1\n"


def test_a_red_run_amid_a_siblings_edits_does_not_make_a_claimed_pass_true(tmp_path, monkeypatch):
    monkeypatch.setenv("DELEGATE_VERIFY_HOME", str(tmp_path / "home"))
    repo = Repo(tmp_path / "repo")
    repo.commit({"calc.py": "ONE = 1\n", "test_calc.py": SUITE})
    child = repo.child().write("logo.py", "")
    repo.child(verifier=child.verifier).write("calc.py", "ONE = 22\n")
    envelope = child.run("python3 -m unittest").says("All tests pass.")
    assert codes(envelope) == ["claim.tests"]
