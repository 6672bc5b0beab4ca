"""A program written against the docs of a release keeps working. Names may be added, and none taken away."""

import json
from pathlib import Path

import pytest

from delegate_verify.codes import CODES, RETIRED
from tests.core.scene import Repo
from tests.released.surface import live_context, surface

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


def test_every_released_finding_code_is_in_the_table_or_retired():
    assert [code for code in RELEASED["codes"] if code not in CODES.keys() | RETIRED] == []
    assert RETIRED.isdisjoint(CODES)


def test_a_check_can_read_the_task_the_report_and_the_facts(tmp_path):
    _, context = live_context(Repo(tmp_path / "repo").path)
    facts = context.facts
    assert context.intent.new_files == ("new.py",)
    assert [claim.sentence for claim in context.claims] == ["All tests pass."]
    assert (facts.history.tests.is_green, facts.edited_code, facts.did_nothing) == (True, True, False)
    assert [(action.call.target, action.state) for action in facts.actions] == [("jo@shop.test", "done")]
    assert facts.web.requests_for("https://shop.test/a")
    assert [facts.seen.has_words(words) for words in ("tea costs", "costs tea")] == [True, False]
    assert [facts.seen.has_number(value, 0.1) for value in (41.5, 42.5)] == [True, False]
    assert [facts.repository.has_branch(name).holds for name in ("main", "other")] == [True, False]
    assert facts.repository.committed().holds is False
