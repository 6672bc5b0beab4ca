"""A program written against a released version keeps working. Names may be added, and none taken away."""

import json
from pathlib import Path

import pytest

from delegate_verify.codes import CODES
from tests.core.scene import Repo
from tests.released.surface import surface

RELEASED = json.loads(Path(__file__).with_name("released.json").read_text())


@pytest.fixture
def today(tmp_path):
    return surface(Repo(tmp_path / "repo").path)


def test_every_released_name_and_flag_is_there(today):
    released = RELEASED["surface"]
    assert [(owner, name) for owner in released for name in released[owner] if name not in today.get(owner, {})] == []
    assert released.keys() <= today.keys()


def test_every_released_call_still_fits(today):
    for owner, members in RELEASED["surface"].items():
        for name, old in members.items():
            new = today[owner][name] or []
            positional = [one[:2] for one in old or () if one[1].startswith("POSITIONAL")]
            assert [one[:2] for one in new[: len(positional)]] == positional, (owner, name)
            required = {one[0] for one in old or () if not one[2]}
            assert {one[0] for one in old or ()} <= {one[0] for one in new}, (owner, name)
            assert {one[0] for one in new if not one[2]} <= required, (owner, name)


def test_every_released_finding_code_is_in_the_table():
    assert [code for code in RELEASED["codes"] if code not in CODES] == []
