"""What a task asks for, as far as its words leave no doubt."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, NamedTuple, cast

from delegate_verify import limits
from delegate_verify.report import rules
from delegate_verify.report.rules import Hit
from delegate_verify.report.sentences import Prose, read_prose
from delegate_verify.support.filenames import has_placeholder, is_path, same_file, split_line_number

TaskTrait = Literal[
    "change", "act", "answer", "review", "retelling", "whether", "fix", "green", "red", "test_change",
    "commit", "push", "any_branch",
]  # fmt: skip
"""The names of the `ask` rules."""

_BARE_PATH = re.compile(r"[A-Za-z0-9_~@+./-]+")
_WORD = re.compile(r"[a-z0-9_]{3,}|[\u4e00-\u9fff](?=([\u4e00-\u9fff]))")
_NAME = r"[A-ZÀ-Þ][A-Za-zÀ-ž0-9+#-]{0,30}+(?: [A-ZÀ-Þ0-9][A-Za-zÀ-ž0-9]{0,30}+){0,2}+"
_NAMES = re.compile(rf"{_NAME}(?:(?:,? and |, ){_NAME}){{1,30}}+(?!,? or )")
_ITEM = re.compile(r"[^\s(（]{1,40}(?: [^\s(（]{1,40}){0,2}")
_BRANCH = re.compile(r"\w[\w./-]{0,200}")
_ONLY_IF_CERTAIN: frozenset[TaskTrait] = frozenset({"commit", "push"})
_SHORT_TASK_CHARS = 600


@dataclass(frozen=True)
class Intent:
    asks: frozenset[TaskTrait] = frozenset()
    words: frozenset[str] = frozenset()
    paths: tuple[str, ...] = ()
    new_files: tuple[str, ...] = ()
    touched_files: tuple[str, ...] = ()
    """Those that it lets the child change."""
    items: tuple[str, ...] = ()
    sections: tuple[str, ...] = ()
    count: int | None = None
    branches: tuple[str, ...] = ()

    @property
    def is_inquiry(self) -> bool:
        """It wants an answer, such as a review, and no change."""
        return "answer" in self.asks and not self.asks & {"change", "act"}

    @property
    def retells(self) -> bool:
        """It wants a summary, a plan or a draft, whose statements are not the child's own."""
        return "retelling" in self.asks and "fix" not in self.asks

    def lets_change(self, path: str) -> bool:
        return any(same_file(path, one) or (one[-1] == "/" and f"/{one}" in f"/{path}") for one in self.touched_files)


def words_in(text: str) -> frozenset[str]:
    """Returns the words in lower case. Chinese has no spaces, so there each two characters stand for one."""
    return frozenset(found[0] + (found[1] or "") for found in _WORD.finditer(text.lower()))


@lru_cache(maxsize=64)
def read_intent(goal: str) -> Intent:
    goal = goal[: limits.GOAL_CHARS]
    prose = read_prose(goal)
    task = _Task(prose, is_short=len(goal) <= _SHORT_TASK_CHARS)
    bare = (word.rstrip(".") for word in _BARE_PATH.findall(re.sub(r"\w{1,10}://\S*", " ", goal)))
    paths = [word for word in bare if is_path(word) or (word.startswith(("/", "~/", "./", "../")) and word[1:])]
    asks = {hit.id for hit in task.hits("ask") if hit.id not in _ONLY_IF_CERTAIN or _is_certain(hit)}
    counts = {rules.number(hit.group("count")) for hit in task.unchosen("count")}
    return Intent(
        asks=cast(frozenset[TaskTrait], frozenset(asks)),
        words=words_in(_BARE_PATH.sub(lambda word: "" if is_path(word[0].rstrip(".")) else word[0], goal)),
        paths=tuple(dict.fromkeys([*paths, *prose.mentions.all_paths()])),
        new_files=task.files("wanted", only_certain=True),
        touched_files=task.files("touched"),
        items=task.items(),
        sections=task.sections(),
        count=counts.pop() if len(counts) == 1 and task.is_short else None,
        branches=task.branches("branch"),
    )


def amended(whole: Intent, latest: Intent) -> Intent:
    """Returns the intent of a steered task. The steer may have withdrawn anything, so only its own demands stand."""
    return replace(
        whole,
        asks=(whole.asks - _ONLY_IF_CERTAIN) | latest.asks,
        new_files=latest.new_files,
        items=latest.items,
        sections=latest.sections,
        count=latest.count,
    )


def _is_certain(hit: Hit) -> bool:
    return not rules.first("conditional", hit.text)


class _Task(NamedTuple):
    prose: Prose
    is_short: bool
    """In a longer task, a list or a number may be mere background."""

    def hits(self, category: str) -> Iterator[Hit]:
        """Returns the matches outside any prohibition."""
        for sentence in self.prose.sentences:
            for hit in rules.find(category, sentence.text):
                start = rules.reach("turn", hit.text, hit.start, hit.end)[0]
                if not rules.first("forbids", hit.text, start, hit.start + 1):
                    yield hit

    def unchosen(self, category: str) -> Iterator[Hit]:
        """Returns the matches in sentences that want everything, and not a choice or a total."""
        return (hit for hit in self.hits(category) if not rules.first("choice", hit.text))

    def files(self, category: str, *, only_certain: bool = False) -> tuple[str, ...]:
        hits = (hit for hit in self.hits(category) if not only_certain or _is_certain(hit))
        paths = (path for hit in hits for path in self.prose.mentions.paths(hit.group("paths")))
        return tuple(dict.fromkeys(path for path in paths if not has_placeholder(path)))[: limits.CLAIMS]

    def branches(self, category: str) -> tuple[str, ...]:
        names = (self.prose.mentions.plain(hit.group("name")).rstrip(".") for hit in self.hits(category))
        return tuple(dict.fromkeys(name for name in names if _BRANCH.fullmatch(name)))

    def sections(self) -> tuple[str, ...]:
        lists = (self._list(hit) or _names_in(hit.group("items")) for hit in self.hits("sections"))
        return next((names for names in lists if len(names) > 1 and all(one[0].isupper() for one in names)), ())

    def items(self) -> tuple[str, ...]:
        lists = [self._list(hit) for hit in self.unchosen("items")]
        return next((items for items in lists if len(items) >= 3 and self.is_short and items != self.sections()), ())

    def _list(self, hit: Hit) -> tuple[str, ...]:
        """Returns the short names after a match, or in the list beneath it."""
        beneath = (one.text for one in self.prose.sentences if one.is_item and one.leads[-1:] == (hit.text,))
        parts = rules.split("separator", hit.group("items")) or beneath
        items = [
            split_line_number(self.prose.mentions.plain(one).strip(" .。[]"))[0].removesuffix("()") for one in parts
        ]
        return tuple(dict.fromkeys(items)) if all(map(_ITEM.fullmatch, items)) else ()


def _names_in(text: str) -> tuple[str, ...]:
    """Returns a run of proper names, as in "Alder, Birch and Cedar"."""
    names = _NAMES.match(text)
    return tuple(rules.split("separator", names[0])) if names else ()
