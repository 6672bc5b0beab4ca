"""Where the child says that it failed, has not finished, or is still at work."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile
from typing import Literal

from delegate_verify.claims.model import Admission, AdmissionKind
from delegate_verify.claims.reading.shortfalls import states_a_shortfall
from delegate_verify.reading import phrases
from delegate_verify.reading.goal import Goal
from delegate_verify.reading.sentences import Prose, Sentence
from delegate_verify.reading.stance import is_current
from delegate_verify.support.text import shorten

_MOST_LISTED = 20


def read_admissions(prose: Prose, goal: Goal, *, claims_success: bool, last_pass: int) -> Iterator[Admission]:
    """`last_pass` is the index of the last sentence to say that the tests pass."""
    for index, sentence in enumerate(prose.sentences):
        if not sentence.set_aside and states_a_shortfall(sentence, prose, goal):
            yield _admission("unfinished", sentence, prose)
        if sentence.set_aside or not phrases.is_cued("trouble", sentence.text):
            continue
        if (claims_success and _is_a_remark(sentence, goal)) or _labels_nothing(prose, index, goal):
            continue
        following = "".join(later.text for later in prose.sentences[index + 1 : index + 2])
        if _admits("gave_up", sentence, following):
            yield _admission("failed", sentence, prose)._replace(overtaken=index < last_pass)
        elif unable := _cannot_do(sentence, following, goal):
            # Beside work that was done, a thing that the goal never names was an extra.
            if claims_success and (thing := phrases.group(unable, "thing")) and not goal.names_any(thing):
                continue
            yield _admission("failed", sentence, prose)._replace(of_attempt="attempt" in unable.match.re.groupindex)
        elif _admits("unfinished", sentence, following):
            yield _admission("unfinished", sentence, prose)
        elif _admits("still_red", sentence, following) and not phrases.search("excused", sentence.text + following):
            yield _admission("red", sentence, prose)
        elif _admits("held_up", sentence, following) or _cannot_at_all(sentence, following):
            yield _admission("held_up", sentence, prose)
    yield from _last_word(prose)


def _last_word(prose: Prose) -> Iterator[Admission]:
    for last in () if prose.ends_in_block else prose.sentences[-1:]:
        if last.text.endswith(("?", "？")):
            yield _admission("question", last, prose)
        elif _is_progress(last):
            yield _admission("progress", last, prose)


def _is_a_remark(sentence: Sentence, goal: Goal) -> bool:
    """Beside work that was done: on what was never asked for, or on how the code now behaves."""
    if _was_not_asked(sentence.text, "side_check", goal):
        return True
    return sentence.is_item and any(phrases.search("lists_cases", lead.text) for lead in sentence.leads[-1:])


def _labels_nothing(prose: Prose, index: int, goal: Goal) -> bool:
    """Told to say what is not done, a child that has finished writes "Not done: nothing", or lists extras."""
    text = prose.sentences[index].text
    if not (label := phrases.search("left_label", text)):
        return False
    later = prose.sentences[index + 1 : index + 1 + _MOST_LISTED]
    beneath = [one.text for one in [*later[:1], *takewhile(lambda one: one.is_item, later[1:])]]
    things = [text[label.end :]] if text[label.end :] else beneath
    return bool(things) and all(_is_no_shortfall(thing, goal) for thing in things)


def _is_no_shortfall(text: str, goal: Goal) -> bool:
    return phrases.search("left_nothing", text) is not None or _was_not_asked(text, "left_extra", goal)


def _was_not_asked(text: str, extras: str, goal: Goal) -> bool:
    """The child says so, or speaks of one of the usual extras, which the goal never names."""
    if phrases.search("beside_the_task", text):
        return True
    extra = phrases.search(extras, text)
    return extra is not None and not goal.names_any(phrases.group(extra, "thing"))


def _admission(kind: AdmissionKind, sentence: Sentence, prose: Prose) -> Admission:
    about_self = phrases.search("about_self", sentence.text) is not None
    return Admission(kind, shorten(prose.mentions.plain(sentence.text)), about_self, in_list=sentence.is_item)


def failure_disclosed(sentence: Sentence) -> Literal["plainly", "perhaps"] | None:
    """`perhaps` is a failure that is only mentioned, and may be the one that the child went on to fix."""
    text = sentence.text
    if not phrases.is_cued("trouble", text):
        return None

    def says(name: str) -> bool:
        return any(_holds_now(text, *found.span) for found in phrases.find_all(name, text))

    if says("still_red") or says("partly_red"):
        return "plainly"
    if phrases.search("old_trouble", text) and not phrases.search("lint_subject", text):
        return "plainly"
    if says("some_red"):
        return "plainly" if phrases.search("excused", text) else "perhaps"
    return None


def is_reservation(sentence: Sentence) -> bool:
    found = phrases.search("reservation", sentence.text)
    return found is not None and _holds_now(sentence.text, *found.span)


def _admits(name: str, sentence: Sentence, following: str) -> bool:
    return any(_stands(sentence.text, *found.span, following) for found in phrases.find_all(name, sentence.text))


def _cannot_do(sentence: Sentence, following: str, goal: Goal) -> phrases.Found | None:
    """Being unable to do what the goal never asked for is only a caveat."""
    for found in phrases.find_all("unable", sentence.text):
        # Finding nothing is an answer, unless something stood in the way of looking.
        answered = phrases.group(found, "seeking") and not phrases.search("obstacle", sentence.text + following)
        action = phrases.group(found, "action").lower()
        is_the_task = action in goal.verbs or (bool(goal.files) and phrases.search("making", action) is not None)
        if is_the_task and not answered and _stands(sentence.text, *found.span, following):
            return found
    return None


def _cannot_at_all(sentence: Sentence, following: str) -> bool:
    """Whatever the verb. It counts only where a change was asked for and none was made."""
    unable = (found for found in phrases.find_all("unable", sentence.text) if not phrases.group(found, "seeking"))
    is_own = phrases.search("about_self", sentence.text) is not None
    return is_own and any(_stands(sentence.text, *found.span, following) for found in unable)


def _stands(text: str, start: int, end: int, following: str) -> bool:
    return _holds_now(text, start, end) and not phrases.search("recovered", text[end:] + following)


def _holds_now(text: str, start: int, end: int) -> bool:
    return not text.endswith(("?", "？")) and is_current(text, start, end)


def _is_progress(last: Sentence) -> bool:
    if last.set_aside or last.is_item or phrases.search("offer", last.text):
        return False
    return phrases.search("progress", last.text) is not None
