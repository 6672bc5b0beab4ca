"""Where the child says that it failed, has not finished or is still at work, and what it discloses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, cast

from delegate_verify.contract.intent import Intent, deed_of, words_in
from delegate_verify.report import rules
from delegate_verify.report.claims import Admission, Disclosure, Topic
from delegate_verify.report.rules import Hit
from delegate_verify.report.sentences import Prose, Sentence

_TEST_NAME = re.compile(r"\b[Tt]est(?:_\w+|[A-Z]\w+)")
_FILLER = words_in("the and for that this with from any all not you your was were did has have because")
_THE_WHOLE = re.compile(r"(?i)(?:finish(?:ed)?|proceed|continue|get to (?!see))\b|完成")
_GET_TO_PASS = re.compile(r"(?i)(?:get|make) .* (?:pass|work)")
_ANY_TASK = re.compile(r"(?:complete|fix|(?:re)?solve|do|help|assist|fulfil+)(?:e?d)?$|修复|解决")
_FINDS = re.compile(r"f(?:i|ou)nd|locat|retriev|determin|obtain|fetch")
_LONGEST_APOLOGY = len("Unfortunately, ")
_VAGUE = re.compile(
    r"(?i)\s*(?:with )?(?:$|(?:it|this|that|them|without|because|due|as)\b|这"
    r"|(?:the|your) (?:task|request|issue|bug|problem|file))"
)


def read_admissions(prose: Prose, intent: Intent) -> Iterator[Admission]:
    following = [one.text for one in prose.sentences[1:]] + [""]
    for sentence, then in zip(prose.sentences, following, strict=False):
        text, words = sentence.text, prose.mentions.plain(sentence.text)
        if _is_listed_as_left(sentence, words, intent) or _is_a_fraction_of_the_task(text, then, intent):
            yield Admission("unfinished", sentence=words)
        for hit in () if sentence.is_aside else rules.find("admission", text):
            if rules.is_current(hit) and not any(rules.first("recovered", one) for one in (text[hit.end :], then)):
                yield from _admission(hit, prose, intent)
    for last in () if prose.ends_in_block or intent.retells else prose.sentences[-1:]:
        if not (last.is_aside or last.is_item or rules.first("offer", last.text)) and rules.first(
            "progress", last.text
        ):
            yield Admission("progress", sentence=prose.mentions.plain(last.text))


def read_disclosures(prose: Prose) -> Iterator[Disclosure]:
    for sentence in prose.sentences:
        hits = [hit for hit in rules.find("disclosure", sentence.text) if rules.is_current(hit)]
        for topic in {hit.id for hit in hits if hit.id != "red" or not _is_about_other_code(hit, prose)}:
            words = prose.mentions.plain(sentence.text)
            names = _TEST_NAME.findall(words) if topic == "red" else prose.mentions.paths(sentence.text)
            yield Disclosure(cast(Topic, topic), words_in(words), tuple(names), sentence=words)


def _is_about_other_code(hit: Hit, prose: Prose) -> bool:
    """In "if `load` fails" the subject is a function, and neither a test nor a command."""
    subject = "".join(prose.mentions.of_kind("code", hit.text[hit.start]))
    return bool(subject) and " " not in subject and not rules.first("kind", subject)


def is_part_of_the_task(left: str, intent: Intent) -> bool:
    """Told to say what is not done, a child that has finished writes "nothing", or lists what nobody asked for."""
    return not rules.first("extra", left) and (not intent.is_known or _shares_a_word(left, intent))


def _admission(hit: Hit, prose: Prose, intent: Intent) -> Iterator[Admission]:
    words, is_own = prose.mentions.plain(hit.text), rules.first("self", hit.text) is not None
    verb, what = hit.group("verb").lower(), prose.mentions.plain(hit.group("what"))
    is_about_others = not is_own and hit.id != "unable" and (intent.is_inquiry or intent.retells)
    if (is_about_others and hit.id != "hindered") or rules.first("extra", hit.text):
        return
    if hit.id in ("gave_up", "unfinished"):
        yield Admission("failed" if hit.id == "gave_up" else "unfinished", sentence=words, is_own=is_own)
        return
    if hit.id == "still":
        yield from [Admission("unfinished", "tests", sentence=words)] * bool(intent.asks & {"fix", "green"})
        return
    deeds = {order.deed for order in intent.orders} | ({"create"} if intent.new_files else set())
    is_the_deed = rules.first("deed", verb) and deed_of(verb) in deeds
    is_the_search = "answer" in intent.asks and _FINDS.match(verb)
    is_ordered = any(verb[:4] == one[:4] for one in intent.verbs) or is_the_deed or is_the_search
    # Finding none is an answer, and a thing that the task never names was an extra.
    is_shared = _shares_a_word(what, intent) and " any" not in what
    # "I did not fix it" is a choice, and is about the task only if that was to fix.
    is_any_task = _ANY_TASK.match(verb) and not (hit.id == "omitted" and verb.startswith("fix"))
    is_the_task = (is_ordered or is_any_task) and (is_shared or _VAGUE.match(what))
    kind: Literal["failed", "unfinished"] = "unfinished" if hit.id in ("omitted", "undone") else "failed"
    if is_the_deed and kind == "unfinished" and intent.orders and all(one.is_conditional for one in intent.orders):
        return
    if _GET_TO_PASS.match(verb + what):
        yield Admission(kind, "tests", sentence=words, is_own=is_own)
    elif is_the_task or _THE_WHOLE.match(verb + what) or (_is_all_it_says(hit, prose) and " any" not in what):
        yield Admission(kind, "try" if hit.id == "failed" else "task", sentence=words, is_own=is_own)
    elif is_the_deed and intent.orders:
        yield Admission(kind, "action", sentence=words, is_own=is_own)
    elif hit.id in ("unable", "hindered"):
        yield Admission(kind, "subject" if is_shared else "other", sentence=words, is_own=is_own)


def _is_all_it_says(hit: Hit, prose: Prose) -> bool:
    """Whether the reply is one sentence about what the child could not do, with no result beside it."""
    is_alone = len(prose.sentences) == 1 and not prose.blocks and hit.id in ("unable", "hindered")
    is_alone &= hit.group("verb") not in ("think", "see", "fault")
    return is_alone and hit.start <= _LONGEST_APOLOGY and not rules.first("turn", hit.text, hit.end)


def _shares_a_word(text: str, intent: Intent) -> bool:
    stems = {word[:5] for word in intent.words - _FILLER}
    return any(word[:5] in stems for word in words_in(text)) or any(path in text for path in intent.paths)


def _is_listed_as_left(sentence: Sentence, words: str, intent: Intent) -> bool:
    label = rules.first("not_done", sentence.text)
    is_beneath = any(rules.first("not_done", lead) for lead in sentence.leads[-1:])
    return bool(label or is_beneath) and is_part_of_the_task(words[label.end if label else 0 :], intent)


def _is_a_fraction_of_the_task(text: str, then: str, intent: Intent) -> bool:
    """As in "2 of the 5 are converted", where the task is to convert and nothing accounts for the rest."""
    hit = rules.first("fraction", text) if "change" in intent.asks else None
    if hit is None or any(one.id == "unneeded" for part in (text, then) for one in rules.find("disclosure", part)):
        return False
    count, total = (rules.number(hit.group(name)) or 0 for name in ("count", "total"))
    is_the_deed = any(f"{verb.removesuffix('e')}ed" in words_in(text) for verb in intent.verbs)
    return count < total and is_the_deed
