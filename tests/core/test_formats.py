"""Counting records and reading the structure of files."""

import json

import pytest

from delegate_verify.errors import UndecidableError
from delegate_verify.support.formats import records_in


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
