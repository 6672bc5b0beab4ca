"""Finds secrets that a sentence gives, such as "log in with the password ..."."""

from __future__ import annotations

import re
from collections.abc import Iterator

from delegate_verify.support.redaction.names import (
    CODE_WORDS,
    PASSWORD_WORDS,
    Span,
    fits,
    looks_like_a_password,
    lower_keeping_offsets,
    text_at,
)

_IS = r"(?:is(?: now| still)?|was|to|as|of|will be|should be|ist|lautet|est|es|é|-|–|—)"
# ` for the staging server`
_WHOSE = r"(?: (?:for|of|on|für|pour|de|para)(?: [^\s,;]{1,60}){1,4}?)?"
# What joins the word for a secret to its value. Chinese and Japanese need no space before the value.
_LINK = rf"(?:{_WHOSE} {_IS}:? | ?(?:[改设]?为|是|は|는) ?|(?:,|['’]s)? \(?|(?=[!-~])(?<![ -~]))"
# A value in quotes (group 1) or a bare one (group 2).
_VALUE = r"(?:[\"'“‘«「]([^\"'”’»」\n]{4,100}+)[\"'”’»」]|[`*]{0,2}+([!#-&(-\[\]-_a-~]{4,100}+))"
# `the password for admin is VALUE`
_PASSWORD = rf"(?:{PASSWORD_WORDS}|\bpwd?|\bkey(?= is)|api key|\btoken|\bsecret){_LINK}{_VALUE}"
_PASSWORD_HINTS = ("pass", "pw", "key", "token", "secret", *PASSWORD_WORDS.split("|"))
# `verification code: 123 456`
_CODE = rf"(?<![a-z])(?:{CODE_WORDS})(?: {_IS})?[是为]?[:：]? ?(\d{{3}} \d{{3}}|\d{{3,8}}+)(?![a-z\d]|[.-]\d)"
# `use VALUE as the password`
_BEFORE_ITS_NAME = rf" [\"'`]?([^\s\"'`]{{6,100}}+)[\"'`]? (?:as|is|in|into) (?:the |my |your )?(?:{PASSWORD_WORDS})"
# `log in as admin / VALUE`
_LOGIN = (
    r"(?:log ?in|sign ?in|logged in|credentials|creds)\b[^\n]{0,60}?[ (][\w.@+-]{2,60}+(?: / |:| with )([!-~]{6,100}+)"
)
# `the password is WORD.`
_PLAIN_WORD = (
    rf"(?:(?:{PASSWORD_WORDS}){_WHOSE} (?:is|to|ist|lautet|est|es)|(?:with|using|and)(?: the)? password)"
    r" ([a-z-]{4,60}+)(?=[.,;)](?:\s|$)| and | to | then |\n|$)"
)
# Words that follow "the password is" without being the password.
_DESCRIBES_A_PASSWORD = (
    r".*(?:ed|ing)|wrong|(?:in)?correct|(?:in)?valid|empty|blank|weak|strong|unknown|optional|secret|right|null|none"
    r"|set|reset|field|fields|manager|hash|below|above|here|there|policy|login|input|change|again|first|only|too"
)


def stated_secrets(text: str) -> Iterator[Span]:
    """Yields the spans of passwords and codes in sentences, where they cannot be mistaken for the next word."""
    lowered = lower_keeping_offsets(text)
    for found in _matches(_PASSWORD, _PASSWORD_HINTS, lowered):
        is_a_password = not found[0].startswith(("api key", "key", "token", "secret", "pw"))
        is_quoted = bool(found[1]) and found[1] == found[1].strip()
        value = found.span(1 if found[1] else 2)
        if is_a_password and is_quoted and fits("password", text_at(text, value)):
            yield value
        else:
            yield from _if_like_a_password(text, value, shortest=6 if is_a_password else 8)
    for found in _matches(_CODE, ("pin", "otp", "cv", "code", "验证码"), lowered):
        yield found.span(1)
    for found in _matches(_BEFORE_ITS_NAME, _PASSWORD_HINTS, lowered):
        yield from _if_like_a_password(text, found.span(1), shortest=6)
    for found in _matches(_LOGIN, ("log", "sign", "cred"), lowered):
        yield from _if_like_a_password(text, found.span(1), shortest=8)


def stated_words(task: str) -> Iterator[str]:
    """Yields the passwords that a task states as plain words, as in "the password is swordfish".

    This suits only a task's text. Elsewhere, an error message would look the same.
    """
    for found in re.finditer(_PLAIN_WORD, task, re.IGNORECASE):
        if not re.fullmatch(_DESCRIBES_A_PASSWORD, found[1].lower()):
            yield found[1]


def _matches(pattern: str, hints: tuple[str, ...], lowered: str) -> Iterator[re.Match[str]]:
    """Yields the pattern's matches, but only in text that holds one of the hints, which is far quicker to rule out."""
    if any(hint in lowered for hint in hints):
        yield from re.finditer(pattern, lowered)


def _if_like_a_password(text: str, span: Span, shortest: int) -> Iterator[Span]:
    """Yields the span, less closing punctuation, if its text is long enough and looks like a password.

    Digits alone count only where `shortest` is 6, which callers give when the sentence plainly names a password.
    """
    value = text_at(text, span).rstrip(".,;:)*?")
    if len(value) < shortest:
        return
    is_numeric_password = value.isdigit() and shortest <= 6
    if is_numeric_password or looks_like_a_password(value):
        start, _ = span
        yield start, start + len(value)
