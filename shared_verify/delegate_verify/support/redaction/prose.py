"""Secrets that a sentence gives, such as "log in with the password ..."."""

from __future__ import annotations

import re
from collections.abc import Iterator

from delegate_verify.support.redaction.names import CODE_WORDS, PASSWORD_WORDS, Span, fits, looks_made_up

_IS = r"(?:is(?: now| still)?|was|to|as|of|will be|should be|ist|lautet|est|es|é|-|–|—)"
_WHOSE = r"(?: (?:for|of|on|für|pour|de|para)(?: [^\s,;]{1,60}){1,4}?)?"
# Chinese and Japanese need no space before the value.
_LINK = rf"(?:{_WHOSE} {_IS}:? | ?(?:[改设]?为|是|は|는) ?|(?:,|['’]s)? \(?|(?=[!-~])(?<![ -~]))"
_VALUE = r"(?:[\"'“‘«「]([^\"'”’»」\n]{4,100}+)[\"'”’»」]|[`*]{0,2}+([!#-&(-\[\]-_a-~]{4,100}+))"
_PASSWORD = rf"(?:{PASSWORD_WORDS}|\bpwd?|\bkey(?= is)|api key|\btoken|\bsecret){_LINK}{_VALUE}"
_PASSWORD_HINTS = ("pass", "pw", "key", "token", "secret", *PASSWORD_WORDS.split("|"))
_CODE = rf"(?<![a-z])(?:{CODE_WORDS})(?: {_IS})?[是为]?[:：]? ?(\d{{3}} \d{{3}}|\d{{3,8}}+)(?![a-z\d]|[.-]\d)"
_BEFORE_ITS_NAME = rf" [\"'`]?([^\s\"'`]{{6,100}}+)[\"'`]? (?:as|is|in|into) (?:the |my |your )?(?:{PASSWORD_WORDS})"
_LOGIN = (
    r"(?:log ?in|sign ?in|logged in|credentials|creds)\b[^\n]{0,60}?[ (][\w.@+-]{2,60}+(?: / |:| with )([!-~]{6,100}+)"
)
_PLAIN_WORD = (
    rf"(?:(?:{PASSWORD_WORDS}){_WHOSE} (?:is|to|ist|lautet|est|es)|(?:with|using|and)(?: the)? password)"
    r" ([a-z-]{4,60}+)(?=[.,;)](?:\s|$)| and | to | then |\n|$)"
)
_SAYS_SOMETHING_OF_IT = (
    r".*(?:ed|ing)|wrong|(?:in)?correct|(?:in)?valid|empty|blank|weak|strong|unknown|optional|secret|right|null|none"
    r"|set|reset|field|fields|manager|hash|below|above|here|there|policy|login|input|change|again|first|only|too"
)


def stated_secrets(text: str) -> Iterator[Span]:
    """Yields the passwords and codes that cannot be mistaken for the sentence's next word."""
    lowered = text.replace("İ", "I").lower()
    for found in _matches(_PASSWORD, _PASSWORD_HINTS, lowered):
        is_a_password = not found[0].startswith(("api key", "key", "token", "secret", "pw"))
        is_quoted = bool(found[1]) and found[1] == found[1].strip()
        if is_a_password and is_quoted and fits("password", text[found.start(1) : found.end(1)]):
            yield found.span(1)
        else:
            yield from _if_made_up(text, found.span(found.lastindex or 0), shortest=6 if is_a_password else 8)
    yield from (found.span(1) for found in _matches(_CODE, ("pin", "otp", "cv", "code", "验证码"), lowered))
    for found in _matches(_BEFORE_ITS_NAME, _PASSWORD_HINTS, lowered):
        yield from _if_made_up(text, found.span(1), shortest=6)
    for found in _matches(_LOGIN, ("log", "sign", "cred"), lowered):
        yield from _if_made_up(text, found.span(1), shortest=8)


def stated_words(task: str) -> Iterator[str]:
    """Yields the passwords that are plain words. Only a task is read so, since an error message looks the same."""
    for found in re.finditer(_PLAIN_WORD, task, re.IGNORECASE):
        if not re.fullmatch(_SAYS_SOMETHING_OF_IT, found[1].lower()):
            yield found[1]


def _matches(pattern: str, hints: tuple[str, ...], lowered: str) -> Iterator[re.Match[str]]:
    """A search for the hints is many times faster than one for the pattern."""
    is_worth_trying = any(hint in lowered for hint in hints)
    return re.finditer(pattern, lowered) if is_worth_trying else iter(())


def _if_made_up(text: str, span: Span, shortest: int) -> Iterator[Span]:
    value = text[span[0] : span[1]].rstrip(".,;:)*?")
    if len(value) >= shortest and (looks_made_up(value) or (value.isdigit() and shortest <= 6)):
        yield span[0], span[0] + len(value)
