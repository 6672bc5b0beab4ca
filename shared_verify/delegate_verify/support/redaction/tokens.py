"""Finds secrets by their own form, such as a token's prefix, or by the fixed words before them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from delegate_verify.support.redaction.names import (
    Span,
    is_no_example,
    is_no_placeholder,
    is_no_word,
    looks_like_a_password,
)


def _is_generated(value: str) -> bool:
    """True if the value looks machine-generated: it has a long run of letters with digits, or of random case."""
    if not is_no_example(value):
        return False
    long_runs = re.findall(r"[A-Za-z0-9]{16,}", value)
    return any(not run.isalpha() for run in long_runs) or _looks_random(value)


def _looks_random(value: str) -> bool:
    """True if the value jumps between capitals, small letters and digits more often than names and paths do."""
    kinds = [(character.isupper(), character.islower()) for character in value]
    jumps = sum(kind != following for kind, following in pairwise(kinds))
    return _mixes_cases(value) and jumps > len(value) * 0.47


def _mixes_cases(value: str) -> bool:
    """True if capitals and small letters each make up over a fifth of the value, as they do in a random key."""
    return min(sum(map(str.isupper, value)), sum(map(str.islower, value))) > len(value) / 5


class _Rule(NamedTuple):
    """One way to recognise a secret."""

    hint: str
    """The pattern is compiled and tried only for text that holds this, in any case."""
    pattern: str
    """Its first group is what comes before the secret, and its second group is the secret."""
    accepts: Callable[[str], bool] = is_no_placeholder
    """A further test that the secret must pass."""


def _tokens(prefixes: str, rest: str, accepts: Callable[[str], bool] = is_no_example) -> list[_Rule]:
    """Returns a rule for each of the space-separated prefixes, for tokens that go on with the pattern `rest`."""
    return [_Rule(prefix.lower(), rf"(?<![\w-])()({re.escape(prefix)}{rest})", accepts) for prefix in prefixes.split()]


_KEY_HEADER = r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----"
# What stands between a key's lines when it is quoted, escaped or shown with line numbers.
_KEY_GAP = r"(?:[\s\"'>,#|]|\\[nr]|\d{1,6}[|:\t→]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,100}+){0,60}+"
_BASE64 = "[A-Za-z0-9+/=]"
_KEY_END = rf"(?:{_KEY_GAP}{_BASE64}++){{1,2}}(?={_KEY_GAP}-----END)"
_AUTHORIZATION = r"(?i)(authorization\\?[\"']?: ?\\?[\"']?(?:bearer|basic|token) )([\w.~+/=-]{8,}+)"
_URL_PASSWORD = r"(://[^\s/:@]{0,100}+:)([^\s/@]{1,200}+)(?=@)"
_CURL_USER = r"((?:\s-u|\s--user)[ =][\"']?[\w.@-]{1,100}+:)((?!\d++\s)[^\s\"'$]{4,200}+)"
# These two finish a pattern whose first group is still open. The secret is a command's argument, quoted or bare, or
# the last of a call's two or three arguments.
_ARGUMENT = r"[\"']?)((?<=\")[^\"\n]{1,200}+|(?<=')[^'\n]{1,200}+|[^\s\"'`-][^\s\"'`]{0,200}+)"
_LAST_OF_SEVERAL = r"s?(?: ?= ?)?\((?:[^(),\n]{1,200}+, ?){1,2}[\"'])([^\s\"']{6,200}+)(?=[\"']\))"

_SURE = [
    _Rule("private key", rf"({_KEY_HEADER}{_KEY_GAP})((?:{_KEY_GAP}{_BASE64}{{40,}}+)++(?:{_KEY_END})?)"),
    *_tokens("sk- glpat- gsk_ xai-", r"[\w-]{20,}+", _is_generated),
    *_tokens("sk_live_ sk_test_ rk_live_ rk_test_ whsec_", r"[A-Za-z0-9]{16,}+"),
    *_tokens("ghp_ gho_ ghu_ ghs_ ghr_ hf_ npm_", r"[A-Za-z0-9]{30,}+"),
    *_tokens("github_pat_ AIza pypi-AgE", r"[\w-]{30,}+", _is_generated),
    *_tokens("xoxa- xoxb- xoxe- xoxp- xoxr- xoxs-", r"\d[\w-]{10,}+"),
    *_tokens("AKIA ASIA", r"[A-Z0-9]{16}\b"),
    *_tokens("SG.", r"[\w-]{20,}+\.[\w-]{20,}+"),
    *_tokens("eyJ", r"[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*+"),
    _Rule(":aa", r"(?<![\w-])()(\d{8,10}:AA[\w-]{30,}+)"),
    _Rule("hooks.slack", r"(hooks\.slack\.com/services/)([\w/]{20,}+)", is_no_example),
    _Rule("://", _URL_PASSWORD, is_no_word),
    _Rule("authorization", _AUTHORIZATION, _is_generated),
]
_LIKELY = [
    _Rule("private key", rf"({_KEY_HEADER}\s)([A-Za-z0-9+/=\n]++)(?=-----END)"),
    *_tokens("sk- glpat- sk_live_ rk_live_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"[\w-]{20,}+", is_no_word),
    _Rule("://", r"(://[^\s/:@]{0,100}+:)([^\s/\"',]{1,200})(?=@)"),
    _Rule("://", r"(://)([^\s/:@\"']{10,200}+)(?=@)", looks_like_a_password),
    _Rule("@tcp(", r"(\w:)([^\s:]{1,100}?)(?=@tcp\()"),
    _Rule("jdbc:oracle", r"(jdbc:oracle:\w{1,10}:\w{1,100}+/)([^\s@]{1,200}+)(?=@)"),
    _Rule("sig", r"(?i)([?&](?:sig|(?:x-amz-|x-goog-)?signature)=)([\w%+/=.-]{12,500}+)"),
    _Rule("/webhooks/", r"(/api/webhooks/\d{1,30}+/)([\w.-]{12,200}+)"),
    *(
        _Rule(call, rf"(?i)({call}{_LAST_OF_SEVERAL}", is_no_word)
        for call in ("login", "auth", "connection", "credential")
    ),
    _Rule(" / ", r"(@[\w.-]{3,100}+ / )(\S{8,100}+)", looks_like_a_password),
    # A line of a PostgreSQL password file.
    _Rule(":", r"(?m)^([\w.*-]{1,100}+:(?:\d{4,5}|\*):[A-Za-z*][\w-]{0,63}+:[A-Za-z*][\w-]{0,63}+:)(\S{4,200}+)$"),
    _Rule("authorization", _AUTHORIZATION),
    _Rule("bearer ", r"(?i)(\bbearer )([\w.~+/=-]{16,}+)", is_no_word),
    _Rule("cookie:", r"(?i)(\bcookie: ?)([\w.-]{1,100}+=[^\n\"']{8,4000}+)"),
    _Rule("pass=", r"(?i)(\bpass=[\"']?)([^\s\"']{6,200}+)"),
    _Rule("curl", _CURL_USER),
    _Rule("mysql", rf"(\bmysql[^\n|;&]{{0,200}}? -p{_ARGUMENT}"),
    _Rule("mariadb", rf"(\bmariadb[^\n|;&]{{0,200}}? -p{_ARGUMENT}"),
    _Rule("sshpass", rf"(\bsshpass -p ?{_ARGUMENT}"),
    _Rule("redis-cli", rf"(\bredis-cli[^\n|;&]{{0,200}}? -a {_ARGUMENT}"),
    _Rule(" login ", rf"( login (?:[^\n|;&]{{0,200}}? )?(?:-p|password) {_ARGUMENT}", is_no_word),
    _Rule("identified by", rf"(?i)(identified (?:with \w{{1,40}}+ )?by {_ARGUMENT}"),
    _Rule("password '", rf"(?i)(\bpassword (?='){_ARGUMENT}"),
]
_IN_A_LONG_WORD = [
    # A line of a key, also behind the mark of a diff. The next rule would stop at a slash.
    _Rule("", rf"(?m)^([+-]? ?)({_BASE64}{{60,80}}+)$", _mixes_cases),
    _Rule("", r"(?<![A-Za-z0-9+_-])()([A-Za-z0-9+_-]{32,4000}+)", _looks_random),
]
# A card's number, as one run of digits or in the usual groups.
_CARD = r"[2-6](?<![\w./#-].)\d{3}(?:\d{10,12}|(?: \d{4}){3}|(?:-\d{4}){3}|[ -]\d{6}[ -]\d{4,5})(?![\w/-]|\.\d)"
# The prefixes and lengths that card issuers use.
_ISSUED = r"(?:4\d|5[1-5]|2[2-7]|6[025]|35)\d{14}|3[47]\d{13}|3[068]\d{12}"
# Text that ends by calling the next number something else: `order no. `, `trackingId: `.
_LABELS_AN_ID = (
    r"(?:(?<![a-z])ids?|I[dD]s?|(?i:order|ref|reference|tracking|invoice|ticket|account|time|stamp|seed))"
    r"(?i:\W|_|number|no)*$"
)


def sure_tokens(text: str) -> Iterator[Span]:
    """Yields the spans that can be nothing but a secret, such as a private key or a token with a known prefix."""
    return _matches(_SURE, text)


def likely_tokens(text: str) -> Iterator[Span]:
    """Yields the spans that are probably secret by their form: passwords in commands, random words, card numbers."""
    yield from _matches(_LIKELY, text)
    may_have_a_long_word = len(text) > 10_000 or any(len(word) >= 32 for word in text.split())
    if may_have_a_long_word:
        yield from _matches(_IN_A_LONG_WORD, text)
    for found in re.finditer(_CARD, text):
        if is_a_card_number(found[0], label=text[max(found.start() - 30, 0) : found.start()]):
            yield found.span()


def is_a_card_number(number: str, label: str) -> bool:
    """True if the number passes the Luhn check, has an issuer's prefix, and is not called an id by `label`.

    The check digit alone is not enough, since one in ten numbers has the right one.
    """
    digits = number.replace(" ", "").replace("-", "")
    if not re.fullmatch(_ISSUED, digits) or re.search(_LABELS_AN_ID, label[-30:]):
        return False
    luhn_sum = 0
    for place, digit in enumerate(map(int, reversed(digits))):
        weighted = digit * 2 if place % 2 else digit
        luhn_sum += weighted // 10 + weighted % 10
    return luhn_sum % 10 == 0


def _matches(rules: list[_Rule], text: str) -> Iterator[Span]:
    """Yields the span of each secret that one of the rules finds in the text."""
    lowered = text.lower()
    for rule in rules:
        if rule.hint not in lowered:
            continue
        for found in re.finditer(rule.pattern, text):
            if rule.accepts(found[2]):
                yield found.span(2)
