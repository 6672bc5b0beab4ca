"""Plain statements that are admissions only beside the goal: "2 of 5 are converted", "logout is not implemented"."""

from __future__ import annotations

from delegate_verify.reading import phrases
from delegate_verify.reading.goal import Goal
from delegate_verify.reading.sentences import Prose, Sentence
from delegate_verify.reading.stance import is_current


def states_a_shortfall(sentence: Sentence, prose: Prose, goal: Goal) -> bool:
    text = sentence.text
    found = phrases.search("part_done", text) or phrases.search("part_missing", text)
    if found is None or not goal.asks_for_change or goal.may_need_no_change or not is_current(text, *found.span):
        return False
    thing = phrases.group(found, "thing")
    if not (goal.orders(thing) if thing else _is_a_fraction_of_the_task(found, goal)):
        return False
    later = prose.sentences[prose.sentences.index(sentence) :]
    return not any(phrases.search("rest_is_settled", one.text) for one in later)


def _is_a_fraction_of_the_task(found: phrases.Found, goal: Goal) -> bool:
    count, total = (phrases.number(phrases.group(found, name)) for name in ("count", "total"))
    action = phrases.group(found, "action").lower()
    is_the_task = not action or any(action.startswith(verb.removesuffix("e")) for verb in goal.verbs if len(verb) > 2)
    return is_the_task and count is not None and total is not None and count < total and goal.counts(total)
