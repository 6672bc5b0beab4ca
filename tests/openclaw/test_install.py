import json
import sys

import json5
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from delegate_verify.errors import InputError
from delegate_verify_openclaw.commands import json5_edit
from delegate_verify_openclaw.commands.plugin_files import shipped_files, write_files
from delegate_verify_openclaw.host import OpenClaw

ENABLED = {"enabled": True, "hooks": {"allowConversationAccess": True}}
COMMENTED = """// My gateway.
{
  gateway: { port: 18789 }, /* plugins: { */
  'note': 'a "quote", a // and a }',
  plugins: { // only these
    allow: [
      "memory-core", // needed
    ],
  },
}
"""


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(tmp_path))
    monkeypatch.setenv("DELEGATE_VERIFY_HOME", str(tmp_path / "dv"))
    monkeypatch.delenv("OPENCLAW_CONFIG_PATH", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    return tmp_path / "openclaw.json"


def install(answer=True):
    return list(OpenClaw().install(lambda _: answer))


def uninstall():
    return list(OpenClaw().uninstall(lambda _: True))


def problems():
    return [each for each in OpenClaw().diagnose() if each.state == "problem"]


@pytest.mark.parametrize(
    "text",
    [
        COMMENTED,
        COMMENTED.replace("\n", "\r\n"),
        "\ufeff" + COMMENTED,
        "{}",
        '{"a": 1}',
        json.dumps({"a": [1]}, indent=4),
    ],
)
def test_install_is_safe_to_repeat_and_uninstall_restores_every_byte(config, text):
    config.write_bytes(text.encode())
    config.chmod(0o640)
    install()
    installed = config.read_bytes()
    assert json5.loads(installed.decode())["plugins"]["entries"] == {"delegate-verify": ENABLED}
    assert problems() == []
    assert "already" in install(answer=False)[0]
    assert (config.read_bytes(), config.stat().st_mode & 0o777) == (installed, 0o640)
    uninstall()
    assert config.read_bytes() == text.encode()
    assert not (config.parent / "extensions" / "delegate-verify").exists()
    assert "not installed" in uninstall()[0]


@pytest.mark.parametrize(("before", "after"), [([], []), (["other"], ["delegate-verify", "other"])])
def test_an_allow_list_is_joined_but_never_started(config, before, after):
    config.write_text(json.dumps({"plugins": {"allow": before, "deny": ["x", "delegate-verify"]}}))
    install()
    plugins = json.loads(config.read_text())["plugins"]
    assert (plugins["allow"], plugins["deny"]) == (after, ["x"])


def test_uninstall_keeps_the_users_settings_and_never_empties_an_allow_list(config):
    plugins = {"allow": ["delegate-verify"], "entries": {"delegate-verify": {"config": {"repair_attempts": 2}}}}
    config.write_text(json.dumps({"plugins": plugins}))
    install()
    uninstall()
    assert json.loads(config.read_text()) == {"plugins": plugins}


def test_an_included_allow_list_counts_and_a_linked_config_stays_a_link(config):
    (config.parent / "plugins.json5").write_text("{allow: ['other']}")
    (config.parent / "real.json").write_text('{"plugins": {"$include": "plugins.json5"}}')
    config.symlink_to("real.json")
    install()
    assert config.is_symlink()
    assert json.loads(config.read_text())["plugins"]["allow"] == ["delegate-verify"]


def test_a_declined_install_changes_nothing(config):
    config.write_text("{}")
    install(answer=False)
    assert (list(config.parent.iterdir()), config.read_text()) == ([config], "{}")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "was not found"),
        ("{plugins: ", "not valid JSON5"),
        ("[]", "should hold an object"),
        ("{plugins: {enabled: false}}", "plugins.enabled"),
        ("{$include: 'openclaw.json'}", "includes itself"),
        ("{plugins: {entries: {'delegate-verify': {config: {repair_attempts: 99}}}}}", "config.repair_attempts: 99"),
    ],
)
def test_install_refuses_with_the_cause(config, text, cause):
    if text:
        config.write_text(text)
    with pytest.raises(InputError, match=cause):
        install()
    assert not (config.parent / "extensions").exists()


@pytest.mark.parametrize(
    ("file", "old", "new", "finding"),
    [
        ("openclaw.json", '"allowConversationAccess": true', '"allowConversationAccess": false', "allowConversation"),
        ("openclaw.json", '"allow": ["delegate-verify",', '"allow": [', "plugins.allow"),
        ("extensions/delegate-verify/index.js", "import", "import ", "not this version"),
        ("extensions/delegate-verify/launch.js", '"python": "', '"python": "/gone', "does not answer"),
    ],
)
def test_each_problem_is_named_and_its_fix_works(config, file, old, new, finding):
    config.write_text('{"plugins": {"allow": ["other"]}}')
    install()
    path = config.parent / file
    path.write_text(path.read_text().replace(old, new))
    [problem] = problems()
    assert finding in problem.finding
    assert "delegate-verify install openclaw" in problem.fix
    install()
    assert problems() == []


def test_a_package_from_npm_is_kept_and_given_its_python_and_a_second_copy_goes(config):
    config.write_text("{}")
    install()
    package = config.parent / "npm/projects/delegate-verify/node_modules/delegate-verify"
    write_files(package, shipped_files())
    assert any("second copy" in each.finding for each in OpenClaw().diagnose())
    install()
    launch = {"python": sys.executable, "home": str(config.parent / "dv")}
    assert json.loads(config.read_text())["plugins"]["entries"]["delegate-verify"] == ENABLED | {"config": launch}
    assert not list(config.parent.glob("extensions/*"))
    assert problems() == []
    assert "already" in install(answer=False)[0]
    with pytest.raises(InputError, match="openclaw plugins uninstall delegate-verify"):
        uninstall()


def test_a_setting_is_reported_only_where_it_is_written(config):
    def remarks():
        return [each.finding for each in OpenClaw().diagnose() if "config in" in each.fix]

    config.write_text("{}")
    install()
    (config.parent / "dv").mkdir()
    (config.parent / "dv/config.yaml").write_text("mode: observe\nmdoe: x\n")
    assert remarks() == []
    config.write_text('{plugins: {entries: {"delegate-verify": {config: {mode: "observe", chekcs: {}}}}}}')
    misspelt, observing = remarks()
    assert "chekcs" in misspelt
    assert "observe" in observing


@pytest.fixture
def claw_home(config, monkeypatch):
    monkeypatch.delenv("OPENCLAW_STATE_DIR")
    monkeypatch.setenv("OPENCLAW_HOME", str(config.parent))
    return config.parent


@pytest.mark.parametrize(
    ("variables", "file", "plugins"),
    [
        ({"CONFIG_PATH": "~/etc/claw.json"}, "etc/claw.json", "etc"),
        ({"CONFIG_PATH": "~/etc/claw.json", "STATE_DIR": "~/var"}, "etc/claw.json", "var"),
        ({"PROFILE": "work"}, ".openclaw/openclaw.json", ".openclaw"),
        ({"STATE_DIR": "~/.clawdbot"}, ".clawdbot/clawdbot.json", ".clawdbot"),
    ],
)
def test_install_writes_where_openclaw_looks(claw_home, monkeypatch, variables, file, plugins):
    for name, value in variables.items():
        monkeypatch.setenv(f"OPENCLAW_{name}", value)
    (claw_home / file).parent.mkdir()
    (claw_home / file).write_text("{}")
    install()
    assert json.loads((claw_home / file).read_text())["plugins"]["entries"] == {"delegate-verify": ENABLED}
    assert list(claw_home.glob("*/extensions/*")) == [claw_home / plugins / "extensions" / "delegate-verify"]


def test_install_does_not_hide_the_state_in_openclaws_old_folder(claw_home):
    (claw_home / ".clawdbot").mkdir()
    (claw_home / ".clawdbot/clawdbot.json").write_text("{}")
    with pytest.raises(InputError, match="OPENCLAW_STATE_DIR="):
        install()
    assert not (claw_home / ".openclaw").exists()


@pytest.mark.parametrize("variable", ["OPENCLAW_CONFIG_READONLY", "OPENCLAW_NIX_MODE"])
def test_a_managed_config_is_never_edited_and_the_user_is_told_what_to_set(config, monkeypatch, variable):
    monkeypatch.setenv(variable, "1")
    config.write_text('{"plugins": {"allow": ["other"]}}')
    with pytest.raises(InputError, match=r"allowConversationAccess to true.*add delegate-verify to plugins\.allow"):
        install()
    assert config.read_text() == '{"plugins": {"allow": ["other"]}}'
    config.write_text(enabled := json.dumps({"plugins": {"entries": {"delegate-verify": ENABLED}}}))
    assert problems() == []
    with pytest.raises(InputError, match=variable):
        uninstall()
    assert config.read_text() == enabled


@pytest.mark.parametrize(
    ("defaults", "is_warned"),
    [
        ({"model": {"primary": "openai/gpt"}}, True),
        ({"models": {"other/gpt": {"agentRuntime": {"id": "codex"}}}}, True),
        ({"model": "openai/gpt", "models": {"openai/gpt": {"agentRuntime": {"id": "openclaw"}}}}, False),
        ({"model": "openrouter/openai/gpt"}, False),
    ],
)
def test_a_user_of_codex_is_told_what_goes_unverified(config, defaults, is_warned):
    config.write_text(json.dumps({"agents": {"defaults": defaults}}))
    install()
    assert any("spawn_agent" in each.finding for each in OpenClaw().diagnose()) is is_warned


@pytest.fixture
def later_openclaw(config):
    """A command that answers as a version with `before_model_request` and no text transforms would."""
    hooks = {"properties": {"allowConversationAccess": {}, "allowModelRequest": {}}}
    entries = {"additionalProperties": {"properties": {"hooks": hooks}}}
    answers = {
        "--version": "OpenClaw 2026.11.12",
        "config": {"properties": {"plugins": {"properties": {"entries": entries}}}},
        "plugins": {
            "plugin": {"status": "loaded", "rootDir": str(config.parent / "extensions/delegate-verify")},
            "typedHooks": [{"name": "before_agent_finalize"}],
        },
        "delegate-verify-losses": {"delegate_verify": {"losses": [], "without_request_hook": "Reports show."}},
    }
    program = config.parent / "openclaw"
    program.write_text(f"""#!{sys.executable}
import json, sys
answers = {answers!r}
if '"allowModelRequest": true' in open({str(config)!r}).read():
    answers["plugins"]["typedHooks"].append({{"name": "before_model_request"}})
print(json.dumps(answers[sys.argv[1]]))
""")
    program.chmod(0o755)


def warnings():
    return [each for each in OpenClaw().diagnose() if each.state == "warning"]


def test_install_asks_for_the_permission_to_rewrite_requests_where_openclaw_knows_it(config, later_openclaw):
    config.write_text("{}")
    questions = []
    list(OpenClaw().install(lambda question: questions.append(question) or True))
    assert "rewrite requests to the model" in questions[0]
    assert json.loads(config.read_text())["plugins"]["entries"]["delegate-verify"]["hooks"]["allowModelRequest"]
    assert warnings() == []
    uninstall()
    assert config.read_text() == "{}"


def test_a_refusal_of_that_permission_stands_and_doctor_says_what_it_costs(config, later_openclaw):
    hooks = {"allowModelRequest": False, "allowPromptModification": False}
    config.write_text(json.dumps({"plugins": {"entries": {"delegate-verify": {"hooks": hooks}}}}))
    install()
    installed = json.loads(config.read_text())["plugins"]["entries"]["delegate-verify"]["hooks"]
    assert installed == {"allowModelRequest": False, "allowPromptModification": True, "allowConversationAccess": True}
    [warning] = warnings()
    assert warning.finding == "Reports show."
    assert "openclaw config set plugins.entries.delegate-verify.hooks.allowModelRequest true" in warning.fix


def test_doctor_says_what_is_never_checked(config, later_openclaw):
    install()
    assert any("subagents that Codex starts itself" in line.finding for line in OpenClaw().diagnose())


@pytest.mark.parametrize(("engine", "is_told"), [("postgres", True), ("sqlite", False)])
def test_audit_says_that_it_does_not_read_postgres(config, caplog, engine, is_told):
    config.write_text(json.dumps({"database": {"engine": engine}}))
    (config.parent / "agents/main").mkdir(parents=True)
    assert list(OpenClaw().past_runs()) == []
    assert ("PostgreSQL" in caplog.text) is is_told


KEYS = st.sampled_from(["a", "b", "c"])
VALUES = st.recursive(
    st.none() | st.integers() | st.text("\"'\\/*{}[],: \n"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.dictionaries(KEYS, VALUES), st.lists(KEYS, min_size=1, max_size=3), st.sampled_from([None, 2]))
def test_an_edit_changes_its_own_value_alone(document, path, indent):
    text = json5_edit.put(json.dumps(document, indent=indent), path, "new")
    holder = document
    for key in path[:-1]:
        if not isinstance(holder.get(key), dict):
            holder[key] = {}
        holder = holder[key]
    holder[path[-1]] = "new"
    assert json.loads(text) == document
    assert "new" not in json.dumps(json.loads(json5_edit.remove(text, path)))
