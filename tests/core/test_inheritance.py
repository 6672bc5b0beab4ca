import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from delegate_verify import Contract, ContractError, Settings, Task, Verifier
from delegate_verify.contract.inherit import resolve
from delegate_verify.contract.project import Project
from delegate_verify.contract.rules import Rules
from delegate_verify.contract.terms import Layer
from tests.core.scene import Child, codes, put, said

FILE = ".delegate-verify.yaml"


def project(repo, contract, folder=""):
    repo.commit({f"{folder}{FILE}": json.dumps(contract)})


def test_lists_add_up_and_the_last_value_wins(repo):
    project(repo, {"constraints": {"rules": "From the root.", "max_file_size_mb": 1}, "sentinel": "ROOT"})
    project(repo, {"constraints": "From the folder."}, "api/")
    verifier = Verifier({"contract": {"constraints": "From the settings.", "sentinel": "SETTINGS"}})
    call = {"constraints": {"rules": "From the call.", "max_file_size_mb": 5}, "sentinel": "CALL"}
    brief = verifier.begin("Go.", call, cwd=repo.path / "api").brief
    assert all(f"From the {source}." in brief for source in ("settings", "root", "folder", "call"))
    assert "CALL" in brief
    assert "ROOT" not in brief


def test_a_path_must_match_every_layers_allow(repo):
    project(repo, {"boundaries": ["src/**"]})
    child = repo.child({"boundaries": ["*.py"]}).write("src/a.py").write("src/a.md").write("b.py")
    assert [path.name for path in repo.path.rglob("[ab].*")] == ["a.py"]
    assert len(child.refusals) == 2


def test_the_smaller_size_limit_wins(repo):
    project(repo, {"constraints": {"max_file_size_mb": 0.001}})
    envelope = repo.child({"constraints": {"max_file_size_mb": 9}}).write("big.txt", "x" * 2000).says()
    assert codes(envelope) == ["max_file_size_mb"]


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [("git_branch", "a", "b"), ("working_directory", "a", "b"), ("file_path_convention", "absolute", "relative")],
)
def test_a_conflict_names_both_sources(repo, name, first, second):
    project(repo, {"constraints": {name: first}})
    with pytest.raises(ContractError, match=f"{name}.*{FILE}.*this call"):
        repo.child({"constraints": {name: second}})


def test_a_working_directory_can_be_narrowed_but_not_widened(repo):
    project(repo, {"constraints": {"working_directory": "src"}})
    assert f"{repo.path}/src/ui." in repo.child({"constraints": {"working_directory": "src/ui"}}).delegation.brief
    assert f"{repo.path}/src." in repo.child({"constraints": {"working_directory": "."}}).delegation.brief


def test_waivers(repo):
    checks = [{"type": "file", "path": "a", "id": "free"}, {"type": "git", "clean": True, "id": "held", "locked": True}]
    project(repo, {"verify": checks, "boundaries": {"deny": "prod/"}})
    assert repo.child().says().status == "failure"
    envelope = repo.child({"waive": {"free": "Not today."}}).says()
    assert (envelope.status, envelope.warnings) == ("success", ["The check free was waived: Not today."])
    with pytest.raises(ContractError, match="locked"):
        repo.child({"waive": {"held": "Please."}})
    with pytest.raises(ContractError, match="cannot be waived"):
        repo.child({"waive": {"boundaries": "Please."}})


@pytest.mark.parametrize("tracked", [True, False])
def test_a_deeper_file_applies_only_to_changes_beneath_it(repo, tracked):
    contract = {"verify": {"type": "file", "path": "CHANGES"}, "boundaries": {"deny": "keys/**"}}
    put(repo.path, {f"api/{FILE}": json.dumps(contract)})
    if tracked:
        repo.commit({})
    assert repo.child().write("keys/a").says().status == "success"
    assert codes(repo.child().write("api/a.txt").says()) == ["file.exists"]
    assert repo.child().write("api/b.txt").write("api/CHANGES").says().status == "success"
    assert repo.child().write("api/keys/a").refusals


def test_a_broken_project_file_refuses_only_work_that_it_governs(repo):
    repo.commit({f"old/{FILE}": "verfy: []"})
    assert repo.child().write("a.txt").says().status == "success"
    envelope = repo.child().write("old/a.txt").says()
    assert (envelope.status, codes(envelope)) == ("partial", [])
    with pytest.raises(ContractError, match=f"old/{FILE}.*verfy"):
        Child(repo.path / "old")


def test_a_projects_own_profile_can_start_from_a_built_in_one(repo):
    profiles = {"code": {"profile": "code", "constraints": "Add types."}, "a": {"profile": "b"}, "b": {"profile": "a"}}
    project(repo, {"profile": "review", "profiles": profiles})
    brief = repo.child({"profile": "code"}).delegation.brief
    assert "Add types." in brief
    assert "run the tests" in brief
    assert "change no files" not in brief
    with pytest.raises(ContractError, match="starts from itself"):
        repo.child({"profile": "a"})


def test_sticky_limits_hold_for_that_parent_alone_and_outlive_the_process(repo):
    contract = {"boundaries": {"deny": "prod/**"}, "verify": "make it", "sticky": True}
    repo.child(contract, parent="chat")
    later = repo.child(parent="chat")
    assert later.write("prod/a").refusals
    assert "make it" not in later.delegation.brief
    assert not repo.child(parent="other").write("prod/b").refusals


def test_limits_pass_down_through_nested_delegations_and_checks_do_not(repo):
    outer = repo.child({"boundaries": ["docs/**"], "verify": {"type": "file", "path": "docs/b.md"}}, session="middle")
    inner = repo.child(verifier=outer.verifier, parent="middle")
    innermost = repo.child({"boundaries": ["**"]}, verifier=outer.verifier, parent=inner.delegation)
    assert innermost.write("src/a.py").refusals
    assert innermost.says().status == "failure"
    assert inner.run("mkdir docs && seq 2 | split -l 1 - docs/").says().status == "success"
    envelope = outer.write("docs/b.md").says()
    assert envelope.result.files_changed == ["docs/aa", "docs/ab", "docs/b.md"]
    assert innermost.delegation.id in said(inner.delegation.envelope.warnings)


@pytest.mark.parametrize("where", ["goal", "context", "contract"])
def test_a_parent_outside_any_repository_names_the_project_by_path(repo, tmp_path, where):
    project(repo, {"boundaries": {"deny": "prod/**"}})
    (tmp_path / "desk").mkdir()
    call = {
        "goal": {"goal": f"Tidy {repo.path}."},
        "context": {"context": f"See `{repo.path}/README.md`."},
        "contract": {"contract": {"constraints": {"working_directory": str(repo.path)}}},
    }[where]
    child = Child(tmp_path / "desk", **call).write(repo.path / "prod/a").write(repo.path / "b")
    assert len(child.refusals) == 1
    assert child.says().result.files_changed == ["b"]


def test_a_child_that_edits_its_rules_changes_nothing_and_fails(repo, home):
    project(repo, {"boundaries": {"deny": "prod/**"}})
    child = repo.child().write(FILE, "{}").write("prod/a")
    assert sorted(codes(child.says())) == ["boundary.blocked", "rules_edited"]
    assert (
        repo.child(goal=f"Add a size limit to {FILE}.").write(FILE, "constraints: {max_file_size_mb: 1}").says().errors
        == []
    )
    child = repo.child({"verify": {"type": "file", "path": "a"}}).write(home / "config.yaml", "checks: {file: 'off'}")
    assert sorted(codes(child.says())) == ["file.exists", "rules_edited"]


def test_the_hosts_block_overrides_the_settings_file_key_by_key(home):
    put(home, {"config.yaml": "mode: observe\ncontract: {constraints: From the file.}\n"})
    assert "From the file." in Verifier({"mode": "enforce"}).begin("Go.").brief


def test_a_bad_setting_is_named_and_the_others_still_hold(home):
    put(home, {"config.yaml": "alow_hosts: [a]\ncontract: {constraints: Still here.}\n"})
    delegation = Verifier().begin("Go.")
    envelope = delegation.finish("Gone.")
    assert "Still here." in delegation.brief
    assert (envelope.status, codes(envelope)) == ("partial", [])
    assert "'allow_hosts'" in envelope.errors[0]


def test_checks_turns_a_code_down_or_off_but_a_project_cannot_lift_a_boundary(repo):
    contract = {"verify": {"type": "file", "path": "a"}}
    warned = repo.child(contract, settings={"checks": {"file.exists": "warn"}}).says()
    silent = repo.child(contract, settings={"checks": {"file": False}}).says()
    assert (warned.status, len(warned.warnings), silent.status, silent.warnings) == ("success", 1, "success", [])
    project(repo, {"checks": {"boundary": "off", "file": "off"}})
    assert codes(repo.child(contract | {"boundaries": {"deny": "b"}}).write("b").says()) == ["boundary.blocked"]


NAMES = st.sampled_from(["a", "b", "c.py"])
PATTERNS = st.lists(
    st.builds(
        lambda prefix, parts: prefix + "/".join(parts),
        st.sampled_from(["", "/", "!"]),
        st.lists(NAMES | st.sampled_from(["*", "**", "*.py"]), min_size=1, max_size=3),
    ),
    max_size=3,
)
BOUNDARIES = st.fixed_dictionaries({"allow": PATTERNS, "deny": PATTERNS})


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.lists(BOUNDARIES, min_size=2, max_size=4), st.lists(NAMES, min_size=1, max_size=3))
def test_a_later_layer_never_widens_a_boundary(boundaries, parts):
    layers = [Layer(str(n), Contract.model_validate({"boundaries": one})) for n, one in enumerate(boundaries)]

    def is_allowed(stack):
        resolved = resolve(Task("Go."), Settings(), Project("/p", "/p"), [], stack, None)
        return Rules(resolved, "/p").crossed_boundary("/p/" + "/".join(parts)) is None

    assert is_allowed(layers) <= is_allowed(layers[:-1])


def test_a_child_cannot_loosen_the_project_for_its_own_child(repo):
    repo.commit({".delegate-verify.yaml": "boundaries: {deny: [prod/**]}"})
    outer = repo.child().write(".delegate-verify.yaml", "{}")
    assert repo.child(verifier=outer.verifier, parent=outer.delegation).write("prod/a").refusals


ERRAND_RULES = 'stop_when: {tool: "*send*"}\nboundaries: {deny: Taxes/}\nverify: {type: file, path: absent.md}\n'


@pytest.mark.parametrize(
    ("start", "goal", "contract"),
    [
        (".", "Remind Acme.", None),
        ("Invoices/2026", "Remind Acme.", None),
        (".", "Remind Acme of what {repo}/README.md says.", None),
        ("Invoices", "Remind Acme.", "constraints: {{working_directory: {repo}}}"),
    ],
)
def test_a_plain_folders_limits_hold_in_its_subfolders_and_when_the_task_names_a_repository(
    repo, tmp_path, start, goal, contract
):
    office = tmp_path / "office"
    put(office, {".delegate-verify.yaml": ERRAND_RULES, "Invoices/2026/a.txt": "a"})
    child = Child(office / start, contract and contract.format(repo=repo.path), goal.format(repo=repo.path))
    assert "Stop and report before calling the tool: *send*" in child.delegation.brief
    child.write(office / "Taxes/2026.txt").use("mcp__mail__send_email", to="jo@acme.test")
    assert len(child.refusals) == 2
    assert not (office / "Taxes").exists()
    assert child.says().next.action == "ask_user"


def test_a_repository_inherits_nothing_from_the_folders_above_it(repo):
    put(repo.path.parent, {".delegate-verify.yaml": ERRAND_RULES})
    assert "*send*" not in repo.child().delegation.brief


def test_an_invalid_file_above_a_plain_folder_is_refused_by_name(tmp_path):
    put(tmp_path / "office", {".delegate-verify.yaml": "stop_wen: x", "Invoices/a.txt": "a"})
    with pytest.raises(ContractError, match=r"office.*stop_wen"):
        Child(tmp_path / "office/Invoices")
