"""The rows of the prose rules."""

from typing import get_args

import pytest

from delegate_verify.contract.intent import TaskTrait
from delegate_verify.report import claims, rules
from delegate_verify.report.mentions import Mentions

ROWS = [rule for language in rules.languages() for rows in language.rules.values() for rule in rows]


def triggers(rule, example):
    masked = Mentions().mask(example)
    return rule.pattern.search(rules.fold(masked if masked.isascii() else without_spaces(masked))[0]) is not None


def without_spaces(text):
    return text.replace(" ", "") if any("一" <= letter <= "鿿" for letter in text) else text


@pytest.mark.parametrize("rule", ROWS, ids=lambda rule: f"{rule.category}.{rule.id}")
def test_a_row_matches_its_example_and_not_its_counterexample(rule):
    assert (triggers(rule, rule.example), triggers(rule, rule.counterexample)) == (True, False)


@pytest.mark.parametrize(
    ("category", "values"),
    [
        ("ask", TaskTrait),
        ("admission", claims.AdmissionKind),
        ("scope", claims.Extent),
        ("git", claims.GitDeed),
        ("disclosure", claims.Topic),
    ],
)
def test_an_id_that_is_used_as_a_value_is_one(category, values):
    ids = {rule.id for rule in ROWS if rule.category == category}
    assert ids
    assert ids <= set(get_args(values))
