from pathlib import Path

import pytest

from delegate_verify.contract.settings import Settings
from delegate_verify.errors import InputError
from delegate_verify.support.documents import parse_yaml
from delegate_verify_hermes.commands.config_file import ConfigFile

BEFORE = "# Mine\nmodel:   {default: 'x'}   # odd spacing\napprovals:\n    mode: off\n\n"
AFTER = "\n# The terminal\nterminal:\n  volumes:\n  - /a\n"


def edited(folder, text, enabled=True):
    (folder / "config.yaml").write_bytes(text.encode())
    config = ConfigFile(folder)
    config.write(config.with_plugin(enabled))
    return (folder / "config.yaml").read_bytes().decode()


def test_the_example_has_every_setting_at_its_default():
    plugins = parse_yaml((Path(__file__).parents[2] / "config.example.yaml").read_text())["plugins"]
    settings = plugins["entries"]["delegate-verify"]["settings"]
    assert plugins["enabled"] == ["delegate-verify"]
    assert list(settings) == list(Settings.model_fields)
    assert Settings.model_validate(settings).model_dump() == Settings().model_dump()


@pytest.mark.parametrize(
    ("block", "wanted"),
    [
        ("plugins:\n  enabled:\n  - other # why\n", "plugins:\n  enabled:\n  - other # why\n  - delegate-verify\n"),
        ("plugins:\n    enabled:\n      - a\n", "plugins:\n    enabled:\n      - a\n      - delegate-verify\n"),
        ("plugins:\n  enabled: [other]  # why\n", "plugins:\n  enabled: [other, delegate-verify] # why\n"),
        ("plugins:\n", "plugins:\n  enabled:\n    - delegate-verify\n"),
        (
            "plugins: {enabled: [delegate-verify], disabled: [delegate-verify]}\n",
            "plugins: {enabled: [delegate-verify], disabled: []}\n",
        ),
    ],
)
def test_only_the_plugins_block_changes(tmp_path, block, wanted):
    assert edited(tmp_path, BEFORE + block + AFTER) == BEFORE + wanted + AFTER


@pytest.mark.parametrize("text", ["", "# Only a comment", BEFORE, BEFORE.replace("\n", "\r\n")])
def test_a_file_without_the_block_gains_one(tmp_path, text):
    assert edited(tmp_path, text).startswith(text)
    assert ConfigFile(tmp_path).is_enabled


def test_disabling_keeps_other_plugins_and_the_settings(tmp_path):
    text = "plugins:\n  enabled:\n    - other\n  entries:\n    delegate-verify:\n      settings: {mode: observe}\n"
    assert edited(tmp_path, edited(tmp_path, text), enabled=False) == text


def test_a_file_in_braces_and_aliases_keep_their_meaning(tmp_path):
    assert parse_yaml(edited(tmp_path, '{"a": 1}')) == {"a": 1, "plugins": {"enabled": ["delegate-verify"]}}
    assert "*mine" in edited(tmp_path, "a: &mine {b: 1}\nplugins:\n  entries: *mine\n")


def test_a_symlink_and_its_targets_mode_are_kept(tmp_path):
    target = tmp_path / "dotfiles.yaml"
    target.touch(0o640)
    (tmp_path / "config.yaml").symlink_to(target)
    edited(tmp_path, "a: 1\n")
    assert "delegate-verify" in target.read_text()
    assert target.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    "text", ["a: [", "- a list", "plugins: 3", "plugins: {enabled: other}", "a: &s [x]\nplugins: {enabled: *s}"]
)
def test_a_file_that_cannot_be_changed_safely_is_left_alone(tmp_path, text):
    with pytest.raises(InputError, match=r"config\.yaml"):
        edited(tmp_path, text)
    assert (tmp_path / "config.yaml").read_text() == text
