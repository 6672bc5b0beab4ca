"""The payload, the schema, the sentinel and the budget."""

import json
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from delegate_verify import Verifier, verify
from delegate_verify.report.message import read_report
from delegate_verify.support.text import count_tokens
from tests.core.scene import codes

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=150)
BLOCK = '```json\n{"status": "success", "files_changed": [], "blockers": []}\n```'
NUMBERS = {"type": "array", "items": {"type": "integer"}}
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=8,
)
PROSE = st.text(st.sampled_from("ab .,:'\"é中()\n"), max_size=30).map(lambda text: f"So {text} then.")


def answer(text, **contract):
    return verify({"final_message": text}, contract)


@pytest.mark.parametrize(
    "text",
    [
        "[1, 2]",
        "As [1] says:\n```json\n[1, 2]\n```\nAn empty list is [].",
        "The ids are [1, 2], I think.",
        "It's {odd, but \"here:\n[1, 2]\n",
        '```json\n{"an": "example"}\n```\n```\n[1, 2]\n```\n```json\n{"a": "footer"}\n```',
        f"~~~JSON\r\n[1,\r\n2]\r\n~~~\r\n{BLOCK}",
        "```jsonl\n1\n2\n```",
        "> ```json\n> [1,\n> 2]\n> ```",
        "```json\n[1, 2]```\nThat is all.",
        "```javascript\n[1, 2]\n```",
        pytest.param("Long words. " * 2_000 + "\n```json\n[1, 2]\n```", id="beside prose that is cut"),
    ],
)
def test_the_payload_is_found(text):
    envelope = answer(text, output_schema=NUMBERS)
    assert (envelope.status, envelope.result.data) == ("success", [1, 2])


@pytest.mark.parametrize(
    "text",
    [
        "There are two.",
        '```json\n["a"]\n```\nIf there were none I would say [].',
        'Cut off: {"rows": [[1, 2], [3, 4], [5',
        "```json\n[1, 2,]\n```",
        "```python\nids = [1, 2]\n```",
        "Two are listed in the manual [1].",
        "- [ ] Find the ids, an int[].",
    ],
)
def test_a_wrong_answer_is_not_rescued_by_stray_json(text):
    assert answer(text, output_schema=NUMBERS).status == "failure"


@pytest.mark.parametrize(
    ("lead_in", "later", "status"),
    [
        ("**Final answer:**", {"total": 2}, "failure"),
        ("I miscounted. Here is the corrected version:", {"count": "two"}, "failure"),
        ("最终答案：", {"count": "two"}, "failure"),
        ("Final answer:", {"count": 2}, "success"),
        ("For example, I rejected this:", {"count": "two"}, "success"),
        ("This one is left out of the final answer:", {"count": "two"}, "success"),
        ("I also changed the settings. The updated JSON:", {"debug": True}, "success"),
        ("Final result:", {"status": "success", "files_changed": []}, "success"),
    ],
)
def test_a_draft_that_fits_does_not_rescue_the_answer_that_replaces_it(lead_in, later, status):
    schema = {"type": "object", "required": ["count"], "properties": {"count": {"type": "integer"}}}
    text = f'```json\n{{"count": 1}}\n```\n{lead_in}\n\n```json\n{json.dumps(later)}\n```\n{BLOCK}'
    assert answer(text, output_schema=schema).status == status


def test_the_report_block_is_no_payload_and_citations_are_none_either():
    assert answer(f"It rains [1] or [2, 3] days.\n\n{BLOCK}").to_dict()["result"] == {
        "summary": "It rains [1] or [2, 3] days.",
        "files_changed": [],
    }


def test_nothing_that_a_child_puts_in_its_block_is_lost():
    assert "Mind the gap" in answer('Hi.\n{"status": "success", "notes": "Mind the gap"}').result.summary
    assert answer('{"status": "success", "files_changed": [], "price": 3}').result.data["price"] == 3


@SEEDED
@given(PROSE, VALUES, PROSE, st.sampled_from([None, 2]))
def test_any_fenced_value_comes_back_whole_from_any_prose(before, value, after, indent):
    report = read_report(f"{before}\n```json\n{json.dumps(value, indent=indent)}\n```\n{after}")
    assert (report.has_payload, report.payload, report.prose) == (True, value, report.text)
    asked_for = read_report(report.text, lambda values: [True] * len(values))
    assert (asked_for.payload, asked_for.prose) == (value, f"{before}\n\n{after}")


FAILED = '```json\n{"status": "failed"}\n```'


@pytest.mark.parametrize(
    "text",
    [
        f"The API returns:\n{FAILED}\nwhen the card is declined.",
        f"For a declined card, the API returns:\n{FAILED}",
        f"卡被拒绝时，接口给出：\n{FAILED}\n其余情况正常。",
        'A declined card gives `{"status": "failed"}` and no more.',
        'Fixed the handler. It now responds with:\n```json\n{"status": "failed", "code": 402}\n```\nThat is all.',
        'A block looks like:\n```json\n{"status": "failure", "blockers": ["no key"]}\n```\nThat is all.',
        'Set a.json to:\n```json\n{"name": "a"}\n```\nand b.json to:\n```json\n{"strict": true}\n```',
    ],
)
def test_an_example_stays_in_the_text_and_is_not_the_childs_status(text):
    envelope = answer(text)
    assert (envelope.status, envelope.result.summary) == ("success", text)


@pytest.mark.parametrize(
    "text",
    [
        FAILED,
        f"No luck.\n{FAILED}",
        f"{FAILED}\nthe disk is full.",
        f"My status:\n{FAILED}\nSorry.",
        f"It returns 500 each time.\n{FAILED}",
        'It returns:\n```json\n{"status": "failure", "files_changed": []}\n```',
    ],
)
def test_the_childs_own_status_is_still_read(text):
    assert answer(text).status == "failure"


def test_long_data_amid_prose_is_given_once():
    result = answer(f"The ids:\n```json\n{list(range(900))}\n```\nThat is all.").result
    assert (result.summary, result.data) == ("The ids:\n\n(the JSON in `data`)\n\nThat is all.", list(range(900)))


@SEEDED
@given(st.text(st.sampled_from('[]{}"\\,:1a \n`~'), max_size=60))
def test_the_extractor_takes_any_text(text):
    assert read_report(text, lambda values: [True] * len(values)).text == text


@pytest.mark.parametrize(
    "schema",
    [
        True,
        False,
        {},
        {"type": "null"},
        {"const": False},
        {"type": "integer"},
        {"type": "string", "minLength": 1},
        {"type": "object", "required": ["status"]},
        {"not": {"type": "array"}},
        {"$schema": "http://json-schema.org/draft-04/schema#", "maximum": 1, "exclusiveMaximum": True},
        {"$schema": "http://json-schema.org/draft-07/schema#", "items": [{"type": "string"}]},
        {"$defs": {"a": {"pattern": "^o"}}, "$ref": "#/$defs/a"},
    ],
    ids=json.dumps,
)
def test_the_verdict_agrees_with_the_jsonschema_library(schema):
    validator = jsonschema.validators.validator_for(schema)(schema)
    for payload in (None, False, 0, 1, 1.0, 2.5, "", "ok", [], [1], {}, {"status": "success"}):
        envelope = answer(json.dumps(payload), output_schema=schema)
        assert (envelope.status == "success") == validator.is_valid(payload), payload
        assert envelope.to_dict()["result"]["data"] == payload


def test_a_remote_reference_is_never_fetched(serve):
    server = serve({"/a": (200, "true")})
    envelope = answer("1", output_schema={"$ref": f"{server.url}/a"})
    assert (envelope.status, codes(envelope), server.seen) == ("partial", [], [])
    assert "never fetched" in envelope.errors[0]


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("NONE", "success"),
        ("I looked.\n\n**NONE**.", "success"),
        (f"NONE\n{BLOCK}", "success"),
        ("NONE - I read every file.", "success"),
        ("NONE of the first ten, but two later.", "failure"),
        ("Not NONE, two.", "failure"),
    ],
)
def test_the_sentinel_skips_the_schema(text, status):
    assert answer(text, output_schema=NUMBERS, sentinel="NONE").status == status


def test_the_budget_counts_bytes_and_not_the_block():
    assert [answer(text, max_result_tokens=3).status for text in ("中文中文", "中文中文.", f"Fine.\n{BLOCK}")] == [
        "success",
        "failure",
        "success",
    ]


def test_text_over_the_budget_is_withheld_everywhere_but_stored():
    text = "I could not finish the heron part. " * 5 + '\n["heron"]'
    delegation = Verifier().begin("Look.", {"max_result_tokens": 10})
    envelope = delegation.finish(text)
    assert delegation.will_withhold(text)
    assert "heron" not in envelope.to_json()
    assert Path(envelope.result.full_report).read_text() == text


def test_a_first_report_over_the_budget_stays_out_after_a_repair():
    delegation = Verifier().begin("Look.", {"max_result_tokens": 10})
    assert "40 bytes" in delegation.review("heron " * 50)
    envelope = delegation.finish("Short.")
    assert (envelope.status, "heron" in envelope.to_json()) == ("success", False)
    assert "heron" in Path(envelope.result.full_report).read_text()


@pytest.mark.parametrize("word", ["word ", "中文"])
def test_with_no_budget_a_long_report_is_cut_with_a_warning(word):
    text = f"Start {word * 9_000} end"
    envelope = answer(text)
    assert (envelope.status, len(envelope.warnings)) == ("success", 1)
    assert 2_000 < count_tokens(envelope.result.summary) <= 4_000
    assert Path(envelope.result.full_report).read_text() == text


def test_a_schema_error_does_not_quote_a_withheld_answer():
    envelope = answer('["a long and rambling remark"]', output_schema=NUMBERS, max_result_tokens=2)
    assert "schema at $[0]" in envelope.errors[1]
    assert "rambling" not in envelope.model_dump_json()
