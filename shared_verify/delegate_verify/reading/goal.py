"""What a goal unambiguously asks for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from delegate_verify import limits
from delegate_verify.reading import phrases
from delegate_verify.reading.sentences import Prose, Sentence, read_prose
from delegate_verify.reading.stance import stretch
from delegate_verify.support.cached import cached_property
from delegate_verify.support.filenames import base_name, has_placeholder, is_path, same_file, split_line_number

_WORD = re.compile(r"[A-Za-z0-9_~@+./-]+")
_PLAIN_WORD = re.compile(r"\w{1,40}", re.ASCII)
_BRANCH = re.compile(r"\w[\w./-]{0,200}")
_NAME = r"[A-ZÀ-Þ][A-Za-zÀ-ž0-9+#-]{0,30}+(?: [A-ZÀ-Þ0-9][A-Za-zÀ-ž0-9]{0,30}+){0,2}+"
_NAMES = re.compile(rf"{_NAME}(?:(?:,? and |, |[、和]){_NAME}){{2,30}}+(?!,? or )")
_SHORT_GOAL_CHARS = 600
_ITEM = re.compile(r"[^\s(（]{1,40}(?: [^\s(（]{1,40}){0,2}")


class Goal:
    """Each answer is worked out when first asked for, since most delegations need few of them."""

    def __init__(self, text: str) -> None:
        self._text = text[: limits.GOAL_CHARS]

    @cached_property
    def paths(self) -> tuple[str, ...]:
        words = (word.rstrip(".") for word in _WORD.findall(re.sub(r"\w{1,10}://\S*", " ", self._text)))
        bare = [word for word in words if is_path(word) or (word.startswith(("/", "~/", "./", "../")) and word[1:])]
        set_off = [path for sentence in self._sentences for path in self._prose.mentions.paths(sentence.text)]
        return tuple(dict.fromkeys(bare + set_off))

    @cached_property
    def branches(self) -> tuple[str, ...]:
        """Those that it asks to use or create."""
        return self._branches_in(self._asked("goal_branch"))

    @cached_property
    def new_branches(self) -> tuple[str, ...]:
        """Those that must exist afterwards."""
        return self._branches_in(self._demanded("goal_new_branch"))

    @cached_property
    def allows_any_branch(self) -> bool:
        """It asks for work on branches that it does not name: a merge, a rebase, a pull request."""
        return any(not self.branches or "branch" not in found.match[0] for found in self._asked("goal_any_branch"))

    def asks_to_change(self, path: str) -> bool:
        return any(
            same_file(path, named) or (named.endswith("/") and f"/{named}" in f"/{path}") for named in self._touched
        )

    @cached_property
    def asks_to_change_tests(self) -> bool:
        return any(self._asked("goal_tests"))

    @cached_property
    def expects_failure(self) -> bool:
        return self._says("goal_failure")

    @cached_property
    def asks_for_change(self) -> bool:
        return any(self._asked("goal_change"))

    @cached_property
    def is_inquiry(self) -> bool:
        """It wants an answer, such as a review, and no change."""
        return not self.asks_for_change and self._says("goal_inquiry")

    @cached_property
    def is_review(self) -> bool:
        """It opens by asking for a review, so any orders after that may be the ones that the author was given."""
        return any(phrases.search("goal_review", sentence.text) for sentence in self._sentences[:1])

    @cached_property
    def retells(self) -> bool:
        """It wants a summary, a translation or a draft, whose statements are not the child's own."""
        return self._says("goal_retell") and not self.asks_for_change

    @cached_property
    def wants_tests_to_pass(self) -> bool:
        return self._says("goal_green")

    @cached_property
    def wants_a_fix(self) -> bool:
        return self.wants_tests_to_pass or self._says("goal_fix")

    @cached_property
    def asks_to_run(self) -> bool:
        return any(self._asked("goal_run"))

    @cached_property
    def asks_to_send(self) -> bool:
        return any(self._asked("goal_send"))

    @cached_property
    def asks_to_commit(self) -> bool:
        return any(self._demanded("goal_commit"))

    @cached_property
    def asks_for_an_edit(self) -> bool:
        """Of what is already there, so no reply can be the work."""
        return self.wants_a_fix or (bool(self.paths) and any(self._asked("goal_edit")))

    @cached_property
    def asks_to_fetch(self) -> bool:
        return "://" in self._text and any(self._asked("goal_fetch"))

    @cached_property
    def asks_to_push(self) -> bool:
        return any(self._demanded("goal_push"))

    @cached_property
    def may_need_no_change(self) -> bool:
        """It asks for none, or only on a condition."""
        return all(phrases.search("goal_conditional", found.text) for found in self._asked("goal_change"))

    @cached_property
    def wants_a_snippet(self) -> bool:
        """It asks for a piece of code, and names no place for it."""
        return self._says("goal_snippet") and not self.paths

    @cached_property
    def is_chronicle(self) -> bool:
        """It asks for an account of changes, such as a changelog entry."""
        return self._says("goal_chronicle") and not self.wants_a_fix

    @cached_property
    def asks_about_outcome(self) -> bool:
        """It wants to know how something goes, so a refusal may be the answer."""
        return self._says("goal_outcome")

    @cached_property
    def brings_material(self) -> bool:
        """It holds the text to work on, so the reply itself may be the work."""
        return self._prose.has_block or self._says("goal_material")

    @cached_property
    def seeks_sources(self) -> bool:
        return self._says("goal_sources")

    @cached_property
    def allows_memory(self) -> bool:
        return any(self._asked("goal_memory"))

    @cached_property
    def verbs(self) -> frozenset[str]:
        return frozenset(phrases.group(found, "action").lower() for found in self._asked("goal_verb"))

    @cached_property
    def files(self) -> tuple[str, ...]:
        """Those that must exist afterwards."""
        wanted: dict[str, None] = {}
        for sentence in self._sentences if phrases.is_cued("goal_file", self._text) else ():
            text = sentence.text
            named = self._prose.mentions.paths(text)
            if not named:
                continue
            if wanted and phrases.search("goal_removal", text):
                wanted = {path: None for path in wanted if path not in named}
            for found in phrases.find_all("goal_file", text):
                if sentence.set_aside or phrases.search("goal_optional", text):
                    break
                described = phrases.search("goal_relative", text, 0, found.start + 1)
                loose = phrases.search("goal_loose", text, 0, found.end + len(", or "))
                if not (described or loose or phrases.search("goal_removal", text, found.end)):
                    wanted |= dict.fromkeys(self._prose.mentions.paths(phrases.group(found, "paths")))
        return tuple(path for path in wanted if not has_placeholder(path))[: limits.CLAIMS]

    def names_any(self, words: str) -> bool:
        return any(word[:5] in self._text.lower() for word in words.lower().split() if len(word) > 2)

    def orders(self, thing: str) -> bool:
        """Whether a word stands in an order to change something, and the order is not for a mere stub."""
        for found in self._asked("goal_change"):
            order = found.text[found.end : stretch("turn", found.text, *found.span)[1]]
            if thing.lower() in _PLAIN_WORD.findall(order.lower()) and not phrases.search("goal_partly", order):
                return True
        return False

    def counts(self, total: int) -> bool:
        """Whether it speaks of that many things, or of all of them."""
        words = _PLAIN_WORD.findall(self._text.lower())
        is_counted = total in map(phrases.number, words) or total in (len(self.items), len(self.paths))
        return is_counted or self._says("goal_every")

    def allows_empty(self, path: str) -> bool:
        return base_name(path) in ("__init__.py", ".gitkeep") or self._says("goal_empty")

    @cached_property
    def items(self) -> tuple[str, ...]:
        """An enumerated list, all of which the answer must cover."""
        for index, sentence in enumerate(self._sentences):
            parts = self._list_in(index) or self._names_in(sentence.text)
            items = [split_line_number(self._prose.mentions.plain(part).strip(" .。"))[0] for part in parts]
            if len(items) >= 3 and all(_ITEM.fullmatch(item) for item in items):
                return tuple(dict.fromkeys(items))
        return ()

    @cached_property
    def count(self) -> int | None:
        """How many records the answer must hold."""
        asked = [
            found
            for found in self._asked("goal_count")
            if "stated" not in found.match.re.groupindex or self._says("goal_all")
        ]
        counts = {phrases.number(phrases.group(found, "count")) for found in asked}
        return (
            counts.pop() if len(counts) == 1 and not (self._says("goal_choice") or self._says("goal_derives")) else None
        )

    @cached_property
    def _prose(self) -> Prose:
        return read_prose(self._text)

    @property
    def _sentences(self) -> list[Sentence]:
        return self._prose.sentences

    @cached_property
    def _touched(self) -> list[str]:
        masked = (phrases.group(found, "paths") + phrases.group(found, "place") for found in self._asked("goal_touch"))
        return self._prose.mentions.paths("".join(masked))

    def _branches_in(self, matches: Iterator[phrases.Found]) -> tuple[str, ...]:
        names = (self._prose.mentions.plain(phrases.group(found, "branch")).rstrip(".") for found in matches)
        return tuple(dict.fromkeys(name for name in names if _BRANCH.fullmatch(name) and not has_placeholder(name)))

    def _says(self, name: str) -> bool:
        return phrases.is_cued(name, self._text) and any(phrases.search(name, one.text) for one in self._sentences)

    def _asked(self, name: str) -> Iterator[phrases.Found]:
        """Matches outside any prohibition."""
        for sentence in self._sentences if phrases.is_cued(name, self._text) else ():
            for found in phrases.find_all(name, sentence.text):
                first = stretch("turn", sentence.text, *found.span)[0]
                if not phrases.search("goal_forbids", sentence.text, first, found.start):
                    yield found

    def _demanded(self, name: str) -> Iterator[phrases.Found]:
        """Those of `_asked` that are not left to the child's choice."""
        return (found for found in self._asked(name) if not phrases.search("goal_optional", found.text))

    def _list_in(self, index: int) -> list[str]:
        text = self._sentences[index].text
        found = phrases.search("goal_list", text)
        if found is None or not _wants_all(text[: found.match.start("items")]):
            return []
        if inline := phrases.group(found, "items").strip():
            return phrases.split("goal_separator", inline)
        return [one.text for one in self._sentences[index + 1 :] if one.leads and one.leads[-1].text == text]

    def _names_in(self, text: str) -> list[str]:
        """A run of proper names, as in "compare Alder, Birch and Cedar". In a long brief it may be mere background."""
        if len(self._text) > _SHORT_GOAL_CHARS or not (names := _NAMES.search(text)):
            return []
        for found in phrases.find_all("goal_names", text[: names.end()]):
            if (names := _NAMES.match(text, found.end)) and _wants_all(text):
                return phrases.split("goal_separator", names[0])
        return []


def _wants_all(text: str) -> bool:
    return not (phrases.search("goal_choice", text) or phrases.search("goal_rubric", text))


@lru_cache(maxsize=64)
def read_goal(goal: str) -> Goal:
    return Goal(goal)
