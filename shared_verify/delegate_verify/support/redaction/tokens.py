"""Secrets that are known by their own form, or by the fixed words before them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from delegate_verify.support.redaction.names import Span, is_filled_in, is_no_example, is_no_word, looks_made_up


def _is_generated(value: str) -> bool:
    """Whether it has a long run of letters and digits, or of mixed case, as no name made of words has."""
    runs = re.findall(r"[A-Za-z0-9]{16,}", value)
    return is_no_example(value) and (any(not run.isalpha() for run in runs) or _looks_random(value))


def _looks_random(value: str) -> bool:
    """Whether it jumps between capitals, small letters and digits more often than names and paths do."""
    kinds = [(character.isupper(), character.islower()) for character in value]
    return _mixes_cases(value) and sum(kind != following for kind, following in pairwise(kinds)) > len(value) * 0.47


def _mixes_cases(value: str) -> bool:
    return min(sum(map(str.isupper, value)), sum(map(str.islower, value))) > len(value) / 5


class _Rule(NamedTuple):
    hint: str
    """The pattern is compiled and tried only for text that holds this, in any case."""
    pattern: str
    """Its second group is the secret."""
    holds: Callable[[str], bool] = is_filled_in


def _tokens(prefixes: str, rest: str, holds: Callable[[str], bool] = is_no_example) -> list[_Rule]:
    return [_Rule(start.lower(), rf"(?<![\w-])()({re.escape(start)}{rest})", holds) for start in prefixes.split()]


_KEY_HEADER = r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----"
# What stands between a key's lines when it is quoted, escaped or shown with line numbers.
_KEY_GAP = r"(?:[\s\"'>,#|]|\\[nr]|\d{1,6}[|:\t→]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,100}+){0,60}+"
_BASE64 = "[A-Za-z0-9+/=]"
_KEY_END = rf"(?:{_KEY_GAP}{_BASE64}++){{1,2}}(?={_KEY_GAP}-----END)"
_AUTHORIZATION = r"(?i)(authorization\\?[\"']?: ?\\?[\"']?(?:bearer|basic|token) )([\w.~+/=-]{8,}+)"
_URL_PASSWORD = r"(://[^\s/:@]{0,100}+:)([^\s/@]{1,200}+)(?=@)"
_CURL_USER = r"((?:\s-u|\s--user)[ =][\"']?[\w.@-]{1,100}+:)((?!\d++\s)[^\s\"'$]{4,200}+)"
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
    _Rule("://", r"(://)([^\s/:@\"']{10,200}+)(?=@)", looks_made_up),
    _Rule("@tcp(", r"(\w:)([^\s:]{1,100}?)(?=@tcp\()"),
    _Rule("jdbc:oracle", r"(jdbc:oracle:\w{1,10}:\w{1,100}+/)([^\s@]{1,200}+)(?=@)"),
    _Rule("sig", r"(?i)([?&](?:sig|(?:x-amz-|x-goog-)?signature)=)([\w%+/=.-]{12,500}+)"),
    _Rule("/webhooks/", r"(/api/webhooks/\d{1,30}+/)([\w.-]{12,200}+)"),
    *(
        _Rule(call, rf"(?i)({call}{_LAST_OF_SEVERAL}", is_no_word)
        for call in ("login", "auth", "connection", "credential")
    ),
    _Rule(" / ", r"(@[\w.-]{3,100}+ / )(\S{8,100}+)", looks_made_up),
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
_CARD = r"[2-6](?<![\w./#-].)\d{3}(?:\d{10,12}|(?: \d{4}){3}|(?:-\d{4}){3}|[ -]\d{6}[ -]\d{4,5})(?![\w/-]|\.\d)"
_ISSUED = r"(?:4\d|5[1-5]|2[2-7]|6[025]|35)\d{14}|3[47]\d{13}|3[068]\d{12}"
_LABELS_AN_ID = (
    r"(?:(?<![a-z])ids?|I[dD]s?|(?i:order|ref|reference|tracking|invoice|ticket|account|time|stamp|seed))"
    r"(?i:\W|_|number|no)*$"
)


def sure_tokens(text: str) -> Iterator[Span]:
    """Yields what can be nothing but a secret."""
    return _matches(_SURE, text)


def likely_tokens(text: str) -> Iterator[Span]:
    yield from _matches(_LIKELY, text)
    if len(text) > 10_000 or max(map(len, text.split()), default=0) >= 32:
        yield from _matches(_IN_A_LONG_WORD, text)
    for found in re.finditer(_CARD, text):
        if is_a_card_number(found[0], label=text[max(found.start() - 30, 0) : found.start()]):
            yield found.span()


def is_a_card_number(number: str, label: str) -> bool:
    """One in ten numbers has the right check digit, so it also needs an issuer's prefix, and no id's label."""
    digits = number.replace(" ", "").replace("-", "")
    if not re.fullmatch(_ISSUED, digits) or re.search(_LABELS_AN_ID, label[-30:]):
        return False
    luhn_sum = sum(sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return luhn_sum % 10 == 0


def _matches(rules: list[_Rule], text: str) -> Iterator[Span]:
    lowered = text.lower()
    for rule in rules:
        if rule.hint in lowered:
            yield from (found.span(2) for found in re.finditer(rule.pattern, text) if rule.holds(found[2]))
