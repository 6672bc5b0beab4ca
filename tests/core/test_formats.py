"""Counting records and reading the structure of files."""

import json
from functools import partial

import pytest

from delegate_verify import limits
from delegate_verify.errors import UndecidableError
from delegate_verify.support.formats import format_problem, headings, records_in
from delegate_verify.support.literal import unmentioned


@pytest.mark.parametrize(
    ("document", "at", "number"),
    [
        ({"records": [1, 2, 3, 4, 5], "errors": []}, None, 5),
        ({"records": [], "errors": ["timeout", "timeout"]}, None, 0),
        ({"u1": {"name": "Ann"}, "u2": {"name": "Bo", "age": 3}}, None, 2),
        ({}, None, 0),
        ({"words": {"en": "yes", "fr": "oui", "de": None}}, "words", 3),
        ({"data": {"items": [1, 2, 3], "total": 3}}, "data", 3),
    ],
)
def test_the_records_of_a_json_object(document, at, number):
    assert records_in(json.dumps(document), ".JSON", at=at) == number


@pytest.mark.parametrize(
    "document",
    [
        {"error": "rate limited", "code": 429, "retry_after": 3},
        {"error": {"code": 429}},
        {"data": {"items": [1, 2, 3]}, "meta": {"page": 1}},
        {"users": [1], "groups": [1, 2]},
    ],
)
def test_the_keys_of_an_object_are_not_records(document):
    with pytest.raises(UndecidableError, match="`at`"):
        records_in(json.dumps(document), "json")


@pytest.mark.parametrize(
    ("limit", "text", "read"),
    [
        ("FILE_LINES", "a,b\n1,2\n", partial(records_in, suffix="csv")),
        ("FILE_CELLS", "a,b\n1,2\n", partial(format_problem, format_name="csv")),
        ("FILE_LINES", "a\nb\n", partial(records_in, suffix="txt")),
        ("FILE_JSON_VALUES", "[1, 2]", partial(records_in, suffix="json")),
        ("FILE_JSON_LINES", "1\n2\n", partial(records_in, suffix="jsonl")),
        ("FILE_YAML_CHARS", "a: 1", partial(format_problem, format_name="yaml")),
        ("FILE_TOML_CHARS", "a = 1", partial(format_problem, format_name="toml")),
        ("HEADINGS_CHARS", "# a", partial(headings, path="a.md")),
        ("HEADINGS_BLOCKS", "- > # a", partial(headings, path="a.md")),
        ("SEARCHED_CHARS", "a b", partial(unmentioned, ["a"])),
    ],
)
def test_a_file_past_a_limit_is_undecided(monkeypatch, limit, text, read):
    read(text)
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(UndecidableError, match="over the limit of 1 "):
        read(text)
