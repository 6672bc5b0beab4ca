"""Noticing a prompt that the provider cut without saying so. The only sign is its count of the prompt's tokens."""

from __future__ import annotations

import re

from delegate_verify.judge.question import Question
from delegate_verify.support.recent import Recent
from delegate_verify.support.text import count_tokens

# No context is smaller, so a lower count is a stand-in's or leaves out what was cached.
_SMALLEST_CONTEXT = 512
# Ollama keeps as many tokens as its context holds, or half of that and a few more.
_USUAL_CUTS = [2**power for power in range(11, 18)]
_SLACK_TOKENS = 4
_WORD = re.compile(r"[^\x00-/:-@\[-`{-\x7f]+")
_whole_prompts: Recent[tuple[int, int]] = Recent(64)
"""The length and hash of each text that a model has lately read whole."""


def was_cut(question: Question, tokens_read: int | None) -> bool:
    """True if the provider silently cut the prompt, going by the tokens read. An uncut prompt is remembered."""
    if tokens_read is not None and tokens_read >= _SMALLEST_CONTEXT:
        # Every tokenizer spends at least one token on a word.
        fewest_tokens = len(_WORD.findall(_not_yet_cached(question.text)))
        is_at_a_usual_cut = any(abs(tokens_read - size) <= _SLACK_TOKENS for size in _USUAL_CUTS)
        if tokens_read < fewest_tokens or (is_at_a_usual_cut and tokens_read * 1.1 < tokens_sent(question)):
            return True
    fingerprint = len(question.text), hash(question.text)
    _whole_prompts.put(str(fingerprint), fingerprint)
    return False


def tokens_sent(question: Question) -> int:
    """Estimates the tokens in the whole prompt, to compare with the number that the provider says it read."""
    return count_tokens(question.instructions + question.text)


def _not_yet_cached(text: str) -> str:
    """Returns the prompt less any start already sent, which a provider may have cached and left out of its count."""
    cached = (length for length, digest in _whole_prompts.values() if hash(text[:length]) == digest)
    return text[max(cached, default=0) :]
