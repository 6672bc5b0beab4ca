"""Reading a drafted answer. Whatever is not quoted truly is dropped."""

from __future__ import annotations

import re
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, ValidationError

from delegate_verify import limits
from delegate_verify.contract.draft import THE_TASK, THE_USER, TYPED, Block, Draft, Item, Rule, limits_for
from delegate_verify.contract.layer import Layer
from delegate_verify.contract.model import Contract
from delegate_verify.contract.task import Task
from delegate_verify.errors import UndecidableError
from delegate_verify.judge.drafting.prompt import INSTRUCTIONS, Material, wording_of
from delegate_verify.judge.excerpts import Excerpts
from delegate_verify.judge.json_answer import Number, Text, entries, only_object
from delegate_verify.judge.messages import ELISION, OwnWords, on_one_line, passage_in
from delegate_verify.support.fields import as_list
from delegate_verify.support.text import shorten

_MOST_ITEMS = 8
_MOST_BLOCKS = 12
_LONGEST_ITEM = 200
_MOST_ENTRIES = 200
# A pattern with no letter in it would block everything, and one with `!` could undo another.
_BLOCK = re.compile(r"\s*(path|command|tool)\s*:\s*+(?!!)(?=.*\w)(.{1,200})")


class _Entry(BaseModel):
    """Any entry of the answer. Each kind fills only some of the fields."""

    rule: Number = 0
    what: Text = ""
    quote: Text = ""
    exception: Text = ""
    blocks: Annotated[list[Any], BeforeValidator(as_list)] = []


class Drafted(NamedTuple):
    drafts: list[Draft]
    """One for each task."""
    rules: list[Rule]
    """The known rules that still hold, with any further blocks, and the new ones."""
    new_rules: list[Rule]
    ended: list[Rule]
    has_misquoted: bool
    """True if a new rule was dropped whose words stand nowhere, so that the messages are worth another reading."""


def read_draft(answer: str, material: Material, excerpts: Excerpts) -> Drafted:
    """Returns the drafts and rules in a model's answer, or raises `UndecidableError` if it is no draft."""
    value = only_object(answer, ("tasks", "rules", "ended"), INSTRUCTIONS).value
    if "tasks" not in value:
        raise UndecidableError("its answer holds no tasks")
    reader = _Reader(material, excerpts)
    for entry in _entries(value.get("rules")):
        reader.add_rule(entry)
    for entry in _entries(value.get("ended")):
        reader.end_rule(entry)
    answers = as_list(value["tasks"])
    # With one entry too few or too many, any of them may be another task's.
    if len(answers) != len(material.tasks):
        answers = [None] * len(material.tasks)
    drafts = [reader.draft_for(task, written) for task, written in zip(material.tasks, answers, strict=True)]
    return Drafted(drafts, list(reader.rules.values()), reader.new_rules(), reader.ended, reader.has_misquoted)


class _Reader:
    """Reads the entries of one drafted answer, and keeps only those that quote the user or the task truly."""

    def __init__(self, material: Material, excerpts: Excerpts) -> None:
        self._material, self._excerpts = material, excerpts
        self._said = OwnWords(material.messages, excerpts)
        self.rules = dict(enumerate(material.rules, 1))
        """By the number that the answer knows each by."""
        self.ended: list[Rule] = []
        self.has_misquoted = False

    def add_rule(self, entry: _Entry) -> None:
        """Takes a new rule that is quoted truly, or further blocks for a known one."""
        blocks, known = _blocks(entry), self.rules.get(entry.rule)
        if known and (not entry.quote or _overlap(entry.quote, known.quote)):
            self.rules[entry.rule] = known.with_blocks(blocks)
            return
        quote, message_number = self._wording_of_a_rule(entry.quote)
        if not quote:
            self.has_misquoted |= bool(entry.quote) and not self._stands_anywhere(entry.quote)
            return
        # With no number of its own, no task can name the rule. It gets a negative one, and every task is told of it.
        has_its_own_number = entry.rule > 0 and known is None
        number = entry.rule if has_its_own_number else -len(self.rules) - 1
        self.rules[number] = Rule(quote, THE_USER, blocks, message_number)

    def new_rules(self) -> list[Rule]:
        """Returns the rules that the answer adds to the known ones."""
        return [rule for number, rule in self.rules.items() if not 1 <= number <= len(self._material.rules)]

    def end_rule(self, entry: _Entry) -> None:
        """Ends a rule of the conversation, if the entry quotes the user against it."""
        rule = self.rules.get(entry.rule)
        if rule and not _is_from_a_file(rule) and self._words_that_lift(rule, entry.quote):
            self.ended.append(self.rules.pop(entry.rule))

    def draft_for(self, task: Task, written: Any) -> Draft:
        """Returns a task's checklist and rules from its entry. With no entry, the task is told of every rule."""
        if not isinstance(written, dict):
            return Draft((), self._layers({number: _Entry() for number in self.rules}))
        wording = on_one_line(self._excerpts.redact(wording_of(task)[: limits.GOAL_CHARS]))
        items = (self._item(entry, wording) for entry in _entries(written.get("checklist")))
        checklist = tuple(dict.fromkeys(item for item in items if item))[:_MOST_ITEMS]
        return Draft(checklist, self._layers({entry.rule: entry for entry in _entries(written.get("rules"))}))

    def _layers(self, bearing: dict[int, _Entry]) -> tuple[Layer, ...]:
        """Returns every rule as a layer of the task's contract. `bearing` has the rules that the model linked to it.

        The other rules are not told to the child but still block, or a task could talk the model out of them.
        """
        layers = []
        for number, rule in self.rules.items():
            entry = bearing.get(number, _Entry())
            may_bear = number in bearing or number < 0 or rule.source == TYPED
            # A written rule is in the brief already, and keeps its own wording.
            is_told = may_bear and not _is_from_a_file(rule)
            exception = self._words_that_lift(rule, entry.exception)
            layers.append(rule.with_blocks(_blocks(entry)).as_layer(is_told=is_told, exception=exception))
        return tuple(layer for layer in layers if layer.contract.model_fields_set)

    def _item(self, entry: _Entry, task_wording: str) -> Item | None:
        """Returns a checklist item with its quotation, or None if that is in neither the task nor the user's words."""
        what = shorten(self._excerpts.redact(entry.what), _LONGEST_ITEM)
        if not what:
            return None
        if quote := passage_in(entry.quote, task_wording):
            return Item(what, shorten(quote, _LONGEST_ITEM), THE_TASK)
        if quote := self._said.find(entry.quote)[0]:
            return Item(what, shorten(quote, _LONGEST_ITEM), THE_USER)
        return None

    def _wording_of_a_rule(self, quote: str) -> tuple[str, int]:
        """Returns the user's own wording of a rule and the number of its message, or ("", 0) if it is misquoted.

        The quotation may join passages of several messages, and of a known rule that they correct.
        """
        whole, number = self._said.find(quote)
        if whole:
            return whole, number
        passages = []
        for part in filter(str.strip, ELISION.split(quote[: limits.CHAT_RULE_CHARS])):
            passage, number_of_the_part = self._said.find(part)
            in_known_rules = (passage_in(part, rule.quote) for rule in self._material.rules)
            passages.append(passage or next(filter(None, in_known_rules), ""))
            number = max(number, number_of_the_part)
        return (" ... ".join(passages), number) if number and all(passages) else ("", 0)

    def _words_that_lift(self, rule: Rule, quote: str) -> str:
        """Returns the user's wording of a quotation that lifts a rule, or "" if it is older or is the rule itself."""
        passage, number = self._said.find(quote)
        is_the_rule = number == rule.first_message and passage in rule.quote
        return passage if number >= rule.first_message and not is_the_rule else ""

    def _stands_anywhere(self, quote: str) -> bool:
        """True if the quotation is in any message, task or known rule. If not, the model misquoted the user."""
        texts = [*self._material.texts, *(rule.quote for rule in self._material.rules)]
        return any(passage_in(quote, text) for text in texts)


def _entries(written: Any) -> list[_Entry]:
    """Returns the readable entries of a list in the model's answer, and drops the rest."""
    return entries(written, _Entry, _MOST_ENTRIES)[0]


def _is_from_a_file(rule: Rule) -> bool:
    """True for a rule from the settings or a project file, which no message can end."""
    return rule.source not in (THE_USER, TYPED)


def _overlap(first: str, second: str) -> bool:
    """True if either quotation is a part of the other, so that both mean the same rule."""
    return bool(passage_in(first, second) or passage_in(second, first))


def _blocks(entry: _Entry) -> tuple[Block, ...]:
    """Returns the valid blocks of an entry, which the model writes as "path:GLOB", "command:WORDS" or "tool:NAME"."""
    matches = (_BLOCK.fullmatch(str(written).strip()) for written in entry.blocks[:_MOST_BLOCKS])
    blocks = [Block(match[1], match[2]) for match in matches if match]  # type: ignore[arg-type]
    return tuple(filter(_is_valid, blocks))


def _is_valid(block: Block) -> bool:
    """True if a path, command or tool that the model wants blocked makes a valid contract."""
    try:
        Contract.model_validate(limits_for([block]))
    except ValidationError:
        return False
    return True
