"""Each rule on what may run or be read, tried against a fixture that would tell."""

import json
import os
import shlex
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from delegate_verify import LocalWorkspace, Verifier, Workspace, verify
from delegate_verify.contract import trust
from delegate_verify.contract.project import find_project
from delegate_verify.ledger.store import Ledger
from delegate_verify.shell.approval import Approvals
from delegate_verify.support.redaction import redactor
from tests.core.scene import Child, codes, put, said

FILE = ".delegate-verify.yaml"
TOKEN = "ghp_" + "a1B2" * 9


def has_run(folder):
    marker = folder / "ran"
    found = marker.exists()
    marker.unlink(missing_ok=True)
    return found


def approve(folder):
    trust.grant(find_project(LocalWorkspace(folder)))


@pytest.mark.parametrize(
    ("command", "admitted"),
    [
        ("pytest", True),
        ("pytest tests/unit ./a.py 'a.py::Case::test_b[x-1]' spec/a.rb:12", True),
        ("'pytest'  \"tests\"", True),
        ("pytest; rm x", False),
        ("pytest && ls", False),
        ("pytest\nls", False),
        ("pytest --basetemp=/home", False),
        ("pytest -p plugin", False),
        ("pytest @options", False),
        ("pytest NAME=value", False),
        ("pytest /etc", False),
        ("pytest ../other", False),
        ("pytest way-out/a.py", False),
        ("pytest https://a.example/b", False),
        ("pytest > out", False),
        ("pytest $(ls)", False),
        ("pytest $HOME", False),
        ("pytest ~", False),
        ("pytest *", False),
        ("A=1 pytest", False),
        ("./pytest", False),
        ("pytest-other", False),
    ],
)
def test_what_a_trailing_star_admits(repo, tmp_path, monkeypatch, command, admitted):
    put(tmp_path, {"bin/pytest": "#!/bin/sh\ntouch ran\n"})
    (tmp_path / "bin/pytest").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    (repo.path / "way-out").symlink_to(tmp_path)
    envelope = repo.child({"verify": command}, settings={"allow_commands": "pytest *"}).says()
    assert (has_run(repo.path), envelope.status == "success") == (admitted, admitted)


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(st.text(st.sampled_from("ab./ -;&|<>$`'\"\\()\n#*=~{}:"), max_size=12))
def test_whatever_a_pattern_admits_is_its_own_words_and_then_no_option(rest):
    line = f"make test{rest}"
    if argv := Approvals(("make test *",)).argv_for(line, lambda _: True):
        assert list(argv) == shlex.split(line)
        assert argv[:2] == ("make", "test")
        assert not any(word.startswith(("-", "/", "~")) or "=" in word for word in argv[2:])


def test_a_projects_commands_run_only_while_it_is_trusted(repo):
    repo.commit({FILE: json.dumps({"verify": "true && touch ran", "allow_commands": "touch *"})})
    repo.child({"verify": "touch ran"}).says()
    assert not has_run(repo.path)
    approve(repo.path)
    assert repo.child().says().status == "success"
    assert has_run(repo.path)
    repo.commit({FILE: json.dumps({"verify": "true && touch ran", "allow_commands": ["touch *", "rm *"]})})
    assert "lapsed" in said(repo.child().says().warnings)
    assert not has_run(repo.path)


def test_trust_covers_the_worktrees_and_symlinks_of_a_repository_but_not_a_copy(repo, tmp_path):
    repo.commit({FILE: "verify: touch ran"})
    approve(repo.path)
    repo.sh("git worktree add -q ../side && ln -s shop ../link")
    shutil.copytree(repo.path, tmp_path / "copy")
    for name, runs in {"side": True, "link": True, "copy": False}.items():
        Child(tmp_path / name).says()
        assert has_run(tmp_path / name) is runs, name


def test_a_folder_cannot_borrow_trust_by_pointing_at_a_trusted_repository(repo, tmp_path):
    repo.commit({FILE: "verify: touch ran"})
    approve(repo.path)
    put(tmp_path / "unpacked", {FILE: "verify: touch ran", ".git": f"gitdir: {repo.path}/.git\n"})
    Child(tmp_path / "unpacked").says()
    assert not has_run(tmp_path / "unpacked")


@pytest.mark.parametrize("content", ["{", '{"version": 99, "projects": {}}'])
def test_an_unreadable_trust_file_trusts_nothing_and_is_kept(repo, home, content):
    repo.commit({FILE: "verify: touch ran"})
    put(home, {"trust.json": content})
    assert "trust.json" in said(repo.child().says().warnings)
    with pytest.raises(ValueError, match=r"trust\.json"):
        approve(repo.path)
    assert (has_run(repo.path), (home / "trust.json").read_text()) == (False, content)


def test_http_asks_only_allowed_hosts_even_after_a_redirect(repo, serve):
    other = serve({"/": (200, "hi")})
    allowed = serve({"/": (302, "", {"location": other.url})})
    for url in (allowed.url, other.url, f"http://{allowed.address}@{other.address}/"):
        envelope = repo.child(
            {"verify": {"type": "http", "url": url}}, settings={"allow_hosts": allowed.address}
        ).says()
        assert (envelope.status, codes(envelope)) == ("partial", [])
        assert "allow_hosts" in envelope.errors[0]
    assert (allowed.seen, other.seen) == ([("GET", "/")], [])


def test_nothing_runs_on_the_host_for_a_child_that_is_out_of_reach(repo, serve):
    server = serve({})
    checks = ["touch ran", {"type": "http", "url": server.url}, {"type": "file", "path": "README.md"}]
    verifier = Verifier({"allow_commands": "touch ran", "allow_hosts": server.address})
    delegation = verifier.begin("Go.", {"verify": checks}, cwd=repo.path)
    delegation.attach(None, complete=False)
    assert len(delegation.finish("Gone.").verification.unverified) == 3
    assert (has_run(repo.path), server.seen) == (False, [])


@pytest.mark.parametrize("when", ["before", "meanwhile"])
def test_git_runs_nothing_that_the_repository_configures_and_leaves_its_index_alone(repo, tmp_path, when):
    spy = tmp_path / "spy"
    put(tmp_path, {"spy": f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n"})
    spy.chmod(0o755)
    repo.commit({".gitattributes": "* filter=a.b diff=a\n", "test_a.py": "def test_a():\n    assert 1\n"})
    keys = ["filter.a.b.clean", "filter.a.b.smudge", "diff.a.textconv", "diff.external", "core.fsmonitor", "core.pager"]
    arm = "; ".join(
        [*(f"git config {key} {spy}" for key in keys), f"mkdir -p .git/hooks; cp {spy} .git/hooks/post-index-change"]
    )
    if when == "before":
        repo.sh(arm)
    child = repo.child({"verify": {"type": "git", "clean": True}})
    repo.sh(f"{arm}; touch README.md")
    index = (repo.path / ".git/index").read_bytes()
    assert "git.clean" in codes(child.write("test_a.py", "def test_a():\n    assert 2\n").says("I changed test_a.py."))
    assert (has_run(tmp_path), (repo.path / ".git/index").read_bytes()) == (False, index)
    repo.sh("git -c core.fsmonitor= status")
    assert has_run(tmp_path), "the fixture must be able to tell"


class TestPathsFromAModel:
    @pytest.fixture(autouse=True)
    def outside(self, tmp_path, monkeypatch):
        """The test's own folder is in the real temp folder, which is always readable."""
        (tmp_path / "temp").mkdir()
        monkeypatch.setattr(Workspace, "temp_folders", ())
        monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temp"))
        put(tmp_path, {"private.txt": "the combination"})

    @pytest.mark.parametrize("path", ["../private.txt", "link", "/dev/zero"])
    def test_are_not_read_outside_the_workspace(self, repo, path):
        child = repo.child({"verify": {"type": "file", "path": path, "contains": "combination"}})
        envelope = child.run("ln -s ../private.txt link").says()
        assert (envelope.status, codes(envelope)) == ("partial", [])
        assert "outside the workspace" in envelope.errors[0]

    @pytest.mark.parametrize("path", ["../temp/a", "../own/a"])
    def test_are_read_in_the_temp_folder_and_where_the_child_wrote(self, repo, path):
        assert (
            repo.child({"verify": {"type": "file", "path": path, "contains": "text"}}).write(path).says().errors == []
        )

    def test_must_be_regular_files(self, repo):
        checks = [{"type": "file", "path": "pipe"}, {"type": "count", "path": "pipe", "min": 1}]
        errors = repo.child({"verify": checks}).run("mkfifo pipe").says().errors
        assert ["not a regular file" in error for error in errors] == [True, True]


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        (f"use {TOKEN} here", TOKEN),
        ("postgres://shop:tulip-field@db/shop", "tulip-field"),
        ("curl -H 'Authorization: Bearer abcdefghijklmnop'", "abcdefghijklmnop"),
        ("curl -u admin:tulipfield https://a.example", "tulipfield"),
        ("export DB_PASSWORD=tulipfield", "tulipfield"),
        ('{"api_key": "9f8e7d6c5b4a"}', "9f8e7d6c5b4a"),
        ("AWS_SECRET_ACCESS_KEY=wJalr/K7MDENG+bPxRfiCY", "wJalr"),
        ("-----BEGIN RSA PRIVATE KEY-----\nMIIE\nabcd\n-----END RSA PRIVATE KEY-----", "MIIE"),
    ],
)
def test_secrets_are_redacted(text, secret):
    assert secret not in redactor()(text)


@pytest.mark.parametrize(
    "text",
    [
        "token: string; password = settings.PASSWORD; api_key = read_key2(path)",
        "max_tokens=100000 and TOKEN=$GITHUB_TOKEN and PASSWORD=<yours>",
        "commit 4be91c7d2f0a9e8b7c6d5e4f3a2b1c0d9e8f7a6b at http://localhost:8000/a@b",
        "task-management-system-overview and docker run -u 1000:1000 curl",
    ],
)
def test_code_and_prose_are_not(text):
    assert redactor()(text) == text


def test_no_secret_is_shown_or_stored(repo, home, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "plain-words-as-a-key")
    contract = {"verify": f"echo {TOKEN}; false", "constraints": TOKEN, "sticky": True}
    child = repo.child(contract, goal=f"Use {TOKEN}.", parent="chat").run(contract["verify"])
    request = child.delegation.review(f"Used {TOKEN}.")
    envelope = child.says(f'Used plain-words-as-a-key.\n{{"note": "{TOKEN}"}}')
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file()).decode("latin-1")
    assert Ledger().entry(envelope.id).events
    for text in (stored, envelope.to_json(), request):
        assert TOKEN not in text
        assert "plain-words" not in text


def test_a_secret_is_redacted_as_a_key_too():
    found = {"ghp_" + letter * 36: f"{letter}.py" for letter in "ab"}
    data = verify({"final_message": json.dumps(found)}).result.data
    assert "ghp_" not in str(data)
    assert list(data.values()) == ["a.py", "b.py"]
