"""Tells the words that a person typed from what Hermes puts around them or sends in their place."""

from __future__ import annotations

import html
import re
from typing import NamedTuple

from . import versions
from .shapes import as_text

INLINED_FILE = "[Content of "
ATTACHED_CONTEXT = "--- Attached Context ---"
ITERATION_CAP = "You've reached the maximum number of tool-calling iterations"

_SKILL = "[IMPORTANT: The user has invoked the "
# Hermes opens a message of its own with a bracket, but for these.
_PROMPTS_WITH_NO_BRACKET = re.compile(
    f"{ITERATION_CAP}|You just executed tool calls but|Continue from the compressed conversation|Cronjob Response:"
    r"|Set up the '.{1,200}' automation for me \(automation blueprint"
)
# People open with a bracket too, as in [urgent], [OPS-12], [IMPORTANT: be brief] or a Markdown link.
_PERSONS_BRACKET = re.compile(r"\[(?!(?i:system|assistant|user|tool|kanban)\])[\w#.-]+\]|\[IMPORTANT: |\[[^\]\n]+\]\(")
# A notice such as "[IMPORTANT: Background process proc_1 completed ...". One that a later version adds is told by its
# shape: it begins a line, and does not close on it.
_HERMESS_NOTICE = (
    r'\[IMPORTANT: (?:(?:\d+ b|B)ackground (?:process|subagent)|Watch.pattern|MCP servers have|The "[^"\n]*" skill'
    r"|The user (?:has invoked|launched)|The following skill|You are running as)"
    r"|(?m:^\[IMPORTANT: [^\]\n]*$)"
)
# What Hermes puts before the typed words, such as '[Replying to: "..."]'. A description or a quotation is taken to
# its last possible end, since what it holds may imitate that end.
_BEFORE_THE_WORDS = re.compile(
    r"\[The user (?:attached|sent) an image.*image_url: [^\n]*\](?:\n\n|\Z)"
    r"|\[(?:The user attached|The user sent|Replying to|Thread context).*\](?:\n\n|\Z)"
    r"|\[(?:User attached file|Subject): [^\n]*\]\n",
    re.DOTALL,
)
# The start of what Hermes puts after the typed words, such as "--- Attached Context ---".
_AFTER_THE_WORDS = re.compile(
    rf"\n\n(?:--- Context Warnings ---|{ATTACHED_CONTEXT}|\[Image attached|\[Slack Block Kit|📎 )"
    rf"|\[END OF PRIOR CONTEXT|\[CONTEXT COMPACTION|\[ASYNC DELEGATION |\[Your active task list|{_HERMESS_NOTICE}"
)


class Words(NamedTuple):
    """The user's part of a message, letter for letter as Hermes stores it."""

    typed: str
    joined: str = ""
    """The lines that Hermes joined to the typed text, which may have been forwarded."""
    is_escaped: bool = False
    """True on Slack, which writes `>`, `<` and `&` as HTML does."""

    def for_the_core(self) -> str:
        """Returns the words as plain text, with the joined lines set as a quotation so that they make no rule."""
        text = self.typed + self.joined.replace("\n", "\n> ")
        return html.unescape(text) if self.is_escaped else text


def own_words(message: str) -> str:
    """Returns the part of a message that its sender typed. Nothing, if that cannot be told from the rest."""
    text = message.strip()
    if text.startswith(_SKILL):
        text = _cut_after_the_words(text, start=len(_SKILL))
        return as_text(versions.call("agent.skill_commands", "extract_user_instruction_from_skill_message", text))
    preamble = _BEFORE_THE_WORDS.match(text)
    text = _cut_after_the_words(text)
    if INLINED_FILE in text:
        return ""
    if preamble:
        text = text[preamble.end() :].lstrip()
    if text.startswith("[") and not _PERSONS_BRACKET.match(text):
        return ""
    return "" if _PROMPTS_WITH_NO_BRACKET.match(text) else text.strip()


def _cut_after_the_words(text: str, start: int = 0) -> str:
    """Returns the text up to Hermes's first addition after `start`: a file, a preview, or a message of its own."""
    addition = _AFTER_THE_WORDS.search(text, start)
    return text[: addition.start()] if addition else text
