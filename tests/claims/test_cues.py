"""A phrase is tried only on text that holds a cue, so wording that needs none would never be read."""

import re
from re import _parser

import pytest

from delegate_verify.reading.phrases import languages

# These are decided by a lookaround or a word boundary, which the walk below does not follow.
UNFOLLOWED = {"checks_subject", "crossed_out", "about_self"}


def merged(choices):
    return {ending: text for texts in choices for ending, text in texts.items()}


def examples_without_a_cue(pattern, cues):
    """Follows every path through the pattern, keeping one example for each start of a cue that a path can end in."""
    starts = {cue[:length] for cue in cues for length in range(len(cue))}

    def add(texts, letter):
        longer = {}
        for ending, text in texts.items():
            if not (ending := ending + letter).endswith(tuple(cues)):
                longer[next(ending[at:] for at in range(len(ending) + 1) if ending[at:] in starts)] = text + letter
        return longer

    def follow(items, texts):
        for operation, value in items:
            if operation is _parser.LITERAL:
                texts = add(texts, chr(value))
            elif operation is _parser.IN and all(kind is _parser.LITERAL for kind, _ in value):
                texts = merged([add(texts, chr(letter)) for _, letter in value])
            elif operation in (_parser.IN, _parser.ANY, _parser.NOT_LITERAL):
                texts = add(texts, "§")
            elif operation is _parser.BRANCH:
                texts = merged([follow(branch, texts) for branch in value[1]])
            elif operation is _parser.SUBPATTERN:
                texts = follow(value[3], texts)
            elif str(operation).endswith("REPEAT"):
                texts = follow(value[2], texts) | ({} if value[0] else texts)
        return texts

    return list(follow(_parser.parse(pattern, re.ASCII), {"": ""}).values())


def test_the_walk_finds_wording_that_has_no_cue():
    assert examples_without_a_cue(r"tests (?:all )?(?:pass|are green)", ["pass"]) == ["tests are green"]
    assert examples_without_a_cue(r"tests (?:all )?(?:pass|are green)", ["pass", "green"]) == []


@pytest.mark.parametrize("language", languages())
def test_every_wording_of_a_phrase_holds_one_of_its_cues(language):
    uncued = {
        name: examples
        for name in language.cues.keys() - UNFOLLOWED
        for pattern in language.patterns(name)
        if (examples := examples_without_a_cue(pattern.source, language.cues[name]))
    }
    assert uncued == {}


@pytest.mark.parametrize("language", languages())
def test_every_pattern_compiles_and_needs_the_words_that_it_waits_for(language):
    patterns = [pattern for name in language.phrases for pattern in language.patterns(name)]
    assert all(pattern.regex for pattern in patterns)
    cued = [pattern for pattern in patterns if pattern.cues != [""]]
    assert cued
    assert [pattern.source for pattern in cued if examples_without_a_cue(pattern.source, pattern.cues)] == []


@pytest.mark.parametrize("language", languages())
def test_the_cues_of_the_actions_cover_those_of_each(language):
    each = [cue for name in ("commit", "hash", "branch", "push", "upload", "work") for cue in language.cues[name]]
    assert [cue for cue in each if not any(shared in cue for shared in language.cues["action"])] == []
