"""Reads what a task asks for, as far as its words leave no doubt."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, cast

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
_URL = re.compile(r"\w{1,10}://\S*")
# A word of three or more letters, or a Chinese character with the next one captured.
_WORD = re.compile(r"[a-z0-9_]{3,}|[\u4e00-\u9fff](?=([\u4e00-\u9fff]))")
# A proper name of up to three words, such as "Birch Street 2".
_NAME = r"[A-ZÀ-Þ][A-Za-zÀ-ž0-9+#-]{0,30}+(?: [A-ZÀ-Þ0-9][A-Za-zÀ-ž0-9]{0,30}+){0,2}+"
# "Alder, Birch and Cedar", but not a choice such as "Alder, Birch or Cedar".
_NAMES = re.compile(rf"{_NAME}(?:(?:,? and |, ){_NAME}){{1,30}}+(?!,? or )")
# Up to three words with no bracket.
_ITEM = re.compile(r"[^\s(（]{1,40}(?: [^\s(（]{1,40}){0,2}")
_BRANCH = re.compile(r"\w[\w./-]{0,200}")
_ONLY_IF_CERTAIN: frozenset[TaskTrait] = frozenset({"commit", "push"})
_SHORT_TASK_CHARS = 600
_FEWEST_ITEMS = 3


@dataclass(frozen=True)
class Intent:
    """What a task plainly asks for: the kind of work, and the files, items, sections and count that it names."""

    asks: frozenset[TaskTrait] = frozenset()
    words: frozenset[str] = frozenset()
    paths: tuple[str, ...] = ()
    new_files: tuple[str, ...] = ()
    touched_files: tuple[str, ...] = ()
    """The files and folders that the task lets the child change."""
    items: tuple[str, ...] = ()
    sections: tuple[str, ...] = ()
    count: int | None = None
    branches: tuple[str, ...] = ()

    @property
    def is_inquiry(self) -> bool:
        """True if the task wants an answer, such as a review, and no change or action."""
        return "answer" in self.asks and not self.asks & {"change", "act"}

    @property
    def retells(self) -> bool:
        """True if the task wants a summary, a plan or a draft, whose statements are not the child's own claims."""
        return "retelling" in self.asks and "fix" not in self.asks

    def lets_change(self, path: str) -> bool:
        """True if the task tells the child to change this file, or a folder that holds it."""
        if any(same_file(path, name) for name in self.touched_files):
            return True
        folders = [name for name in self.touched_files if name.endswith("/")]
        return any(f"/{folder}" in f"/{path}" for folder in folders)


def _words_in(text: str) -> frozenset[str]:
    """Returns a task's words in lower case, without its paths, so that leads can ask whether it mentions something.

    Chinese has no spaces, so there each pair of neighbouring characters counts as a word.
    """
    without_paths = _BARE_PATH.sub(lambda word: "" if is_path(word[0].rstrip(".")) else word[0], text)
    return frozenset(match[0] + (match[1] or "") for match in _WORD.finditer(without_paths.lower()))


def _bare_paths_in(text: str) -> list[str]:
    """Returns the paths that a task names in plain text, leaving out URLs."""
    words = (word.rstrip(".") for word in _BARE_PATH.findall(_URL.sub(" ", text)))
    return [word for word in words if is_path(word) or _is_anchored(word)]


def _is_anchored(word: str) -> bool:
    """True if the word begins as only a path does, so that `/srv` or `./build` counts with no file suffix."""
    return len(word) > 1 and word.startswith(("/", "~/", "./", "../"))


@lru_cache(maxsize=64)
def read_intent(goal: str) -> Intent:
    """Returns what a task's text plainly asks for. It is cached, since many checks ask and a long task is slow."""
    goal = goal[: limits.GOAL_CHARS]
    prose = read_prose(goal)
    reader = _TaskReader(prose, is_short=len(goal) <= _SHORT_TASK_CHARS)
    return Intent(
        asks=reader.traits(),
        words=_words_in(goal),
        paths=tuple(dict.fromkeys([*_bare_paths_in(goal), *prose.mentions.all_paths()])),
        new_files=reader.files(filter(_is_unconditional, reader.hits("wanted"))),
        touched_files=reader.files(reader.hits("touched")),
        items=reader.items(),
        sections=reader.sections(),
        count=reader.wanted_count(),
        branches=reader.branches(),
    )


def after_a_steer(whole: Intent, latest: Intent) -> Intent:
    """Returns the intent of a task after the parent has steered the child.

    `whole` is read from the task with all its steers, and `latest` from the last steer alone. That steer may have
    withdrawn any earlier demand, so only its own demands are kept.
    """
    return replace(
        whole,
        asks=(whole.asks - _ONLY_IF_CERTAIN) | latest.asks,
        new_files=latest.new_files,
        items=latest.items,
        sections=latest.sections,
        count=latest.count,
    )


def _is_unconditional(hit: Hit) -> bool:
    """True if the sentence of a match in the task sets no condition, so that what it asks for is surely wanted."""
    return not rules.first("conditional", hit.text)


@dataclass(frozen=True)
class _TaskReader:
    """Applies the word rules of `report.rules` to the sentences of a task."""

    prose: Prose
    is_short: bool
    """In a longer task, a list or a number may be mere background, and so is not taken for a demand."""

    def hits(self, category: str) -> Iterator[Hit]:
        """Yields the matches of a category of rules, except those in a clause that forbids, as in "do not push"."""
        for sentence in self.prose.sentences:
            for hit in rules.find(category, sentence.text):
                clause_start, _ = rules.reach("turn", hit.text, hit.start, hit.end)  # A turn is a word like "but".
                if not rules.first("forbids", hit.text, clause_start, hit.start + 1):
                    yield hit

    def _hits_without_a_choice(self, category: str) -> Iterator[Hit]:
        """Yields the matches in sentences that want everything that they name, and not a choice or a total."""
        return (hit for hit in self.hits(category) if not rules.first("choice", hit.text))

    def traits(self) -> frozenset[TaskTrait]:
        """Returns the kinds of work that the task asks for. A commit or push counts only if it has no condition."""
        names = {hit.id for hit in self.hits("ask") if hit.id not in _ONLY_IF_CERTAIN or _is_unconditional(hit)}
        return cast(frozenset[TaskTrait], frozenset(names))

    def wanted_count(self) -> int | None:
        """Returns the number of things that the task wants, if it is short and states exactly one such number."""
        counts = {rules.number(hit.group("count")) for hit in self._hits_without_a_choice("count")}
        return counts.pop() if self.is_short and len(counts) == 1 else None

    def files(self, hits: Iterable[Hit]) -> tuple[str, ...]:
        """Returns the files that these matches in the task name, to create or to change, except templates."""
        paths = (path for hit in hits for path in self.prose.mentions.paths(hit.group("paths")))
        return tuple(dict.fromkeys(path for path in paths if not has_placeholder(path)))[: limits.CLAIMS]

    def branches(self) -> tuple[str, ...]:
        """Returns the git branches to which the task sends the work."""
        names = (self.prose.mentions.plain(hit.group("name")).rstrip(".") for hit in self.hits("branch"))
        return tuple(dict.fromkeys(name for name in names if _BRANCH.fullmatch(name)))

    def sections(self) -> tuple[str, ...]:
        """Returns the headings that the task wants: the first list of two or more capitalised section names."""
        for hit in self.hits("sections"):
            names = self._listed_names(hit) or _proper_names_in(hit.group("items"))
            if len(names) > 1 and all(name[0].isupper() for name in names):
                return names
        return ()

    def items(self) -> tuple[str, ...]:
        """Returns the things that a short task wants covered: its first list of three or more, other than headings."""
        if not self.is_short:
            return ()
        for hit in self._hits_without_a_choice("items"):
            items = self._listed_names(hit)
            if len(items) >= _FEWEST_ITEMS and items != self.sections():
                return items
        return ()

    def _listed_names(self, hit: Hit) -> tuple[str, ...]:
        """Returns the wanted items or headings listed after a match or beneath it, or none unless each is short."""
        entries = rules.split("separator", hit.group("items")) or self._bullets_beneath(hit.text)
        names = []
        for entry in entries:
            name, _ = split_line_number(self.prose.mentions.plain(entry).strip(" .。[]"))
            names.append(name.removesuffix("()"))
        return tuple(dict.fromkeys(names)) if all(map(_ITEM.fullmatch, names)) else ()

    def _bullets_beneath(self, introduction: str) -> list[str]:
        """Returns the text of each list item in the task that stands directly under this introducing sentence."""
        bullets = (sentence for sentence in self.prose.sentences if sentence.is_item)
        return [bullet.text for bullet in bullets if bullet.leads[-1:] == (introduction,)]


def _proper_names_in(text: str) -> tuple[str, ...]:
    """Returns the capitalised names that begin a text, as in "Risks, Costs and Plan", to take as wanted headings."""
    names = _NAMES.match(text)
    return tuple(rules.split("separator", names[0])) if names else ()
