"""Taking secrets out of text: narrowly for a model that must work with it, broadly for storing or sending it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any, NamedTuple

MARK = "[redacted]"


def _is_filled_in(value: str) -> bool:
    """False for a variable or a placeholder, which stands where a secret would."""
    return not re.match(r"\$(?:[{(]|[A-Za-z_]+$|[A-Z][A-Z\d_]*$)|\{[{\w]|<\w|%[(s]|\[redacted|\*\*\*|\.\.\.|…", value)


def _is_no_example(value: str) -> bool:
    return _is_filled_in(value) and not re.search(r"(?i)xxxxx|example|your[_-]", value)


def _is_no_word(value: str) -> bool:
    return _is_no_example(value) and not re.fullmatch(r"[A-Za-z_-]+", value)


def _is_generated(value: str) -> bool:
    """Whether it has a long run of letters and digits, or of mixed case, as no name made of words has."""
    runs = re.findall(r"[A-Za-z0-9]{16,}", value)
    return _is_no_example(value) and (any(not run.isalpha() for run in runs) or _looks_random(value))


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
    """Its first group is kept, and its second is the secret."""
    holds: Callable[[str], bool] = _is_filled_in


def _tokens(prefixes: str, rest: str, holds: Callable[[str], bool] = _is_no_example) -> list[_Rule]:
    return [_Rule(one.lower(), rf"(?<![\w-])()({re.escape(one)}{rest})", holds) for one in prefixes.split()]


_KEY_HEADER = r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----"
# What stands between a key's lines when it is quoted, escaped or shown with line numbers.
_KEY_GAP = r"(?:[\s\"'>,#|]|\\[nr]|\d{1,6}[|:\t→]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,100}+){0,60}+"
_BASE64 = "[A-Za-z0-9+/=]"
_KEY_END = rf"(?:{_KEY_GAP}{_BASE64}++){{1,2}}(?={_KEY_GAP}-----END)"
_AUTHORIZATION = r"(?i)(authorization\\?[\"']?: ?\\?[\"']?(?:bearer|basic|token) )([\w.~+/=-]{8,}+)"
_URL_PASSWORD = r"(://[^\s/:@]{0,100}+:)([^\s/@]{1,200}+)(?=@)"
_CURL_USER = r"((?:\s-u|\s--user)[ =][\"']?[\w.@-]{1,100}+:)((?!\d++\s)[^\s\"'$]{4,200}+)"
_ARGUMENT = r"[\"']?)((?<=\")[^\"\n]{1,200}+|(?<=')[^'\n]{1,200}+|[^\s\"'`-][^\s\"'`]{0,200}+)"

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
    _Rule("hooks.slack", r"(hooks\.slack\.com/services/)([\w/]{20,}+)", _is_no_example),
    _Rule("://", _URL_PASSWORD, _is_no_word),
    _Rule("authorization", _AUTHORIZATION, _is_generated),
]
_LIKELY = [
    _Rule("private key", rf"({_KEY_HEADER}\s)([A-Za-z0-9+/=\n]++)(?=-----END)"),
    *_tokens("sk- glpat- sk_live_ rk_live_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"[\w-]{20,}+", _is_no_word),
    _Rule("://", _URL_PASSWORD),
    _Rule("authorization", _AUTHORIZATION),
    _Rule("bearer ", r"(?i)(\bbearer )([\w.~+/=-]{16,}+)", _is_no_word),
    _Rule("cookie:", r"(?i)(\bcookie: ?)([\w.-]{1,100}+=[^\n\"']{8,4000}+)"),
    _Rule("pass=", r"(?i)(\bpass=[\"']?)([^\s\"']{6,200}+)"),
    _Rule("curl", _CURL_USER),
    _Rule("mysql", rf"(\bmysql[^\n|;&]{{0,200}}? -p{_ARGUMENT}"),
    _Rule("mariadb", rf"(\bmariadb[^\n|;&]{{0,200}}? -p{_ARGUMENT}"),
    _Rule("sshpass", rf"(\bsshpass -p ?{_ARGUMENT}"),
    _Rule("redis-cli", rf"(\bredis-cli[^\n|;&]{{0,200}}? -a {_ARGUMENT}"),
    _Rule(" login ", rf"( login (?:[^\n|;&]{{0,200}}? )?(?:-p|password) {_ARGUMENT}", _is_no_word),
    _Rule("identified by", rf"(?i)(identified by {_ARGUMENT}"),
    _Rule("password '", rf"(?i)(\bpassword (?='){_ARGUMENT}"),
    _Rule("</", r"(?i)(<\w{0,30}(?:password|secret|token|apikey)>)([^<\n]{4,500}+)(?=</)"),
    # A line of a key, also behind the mark of a diff. It comes first, since the next rule stops at a slash.
    _Rule("", rf"(?m)^([+-]? ?)({_BASE64}{{60,80}}+)$", _mixes_cases),
    _Rule("", r"(?<![A-Za-z0-9+_-])()([A-Za-z0-9+_-]{32,4000}+)", _looks_random),
]

# The end of a name that may be a secret's, and what joins it to a value. Only an option takes its value after a space.
_ASSIGNMENT = (
    r"(?i)((?:pass|pwd|secret|token|key|credential|auth|salt|密码|密钥)[\w-]{0,40}+)"
    r"(\\?[\"']?\]?[ \t]{0,40}+(?::=|=>|[=:：](?![=:]))[ \t]{0,40}+| (?!-))(?=\S{4})"
)
_VALUE = r"\\?\"((?:[^\"\\\n]|\\[^\"\n]){1,500}+)\\?\"|'([^'\n]{1,500}+)'|[\"']?((?:[^\s\"'`\\]|\\[^nr\"]){1,500}+)"
_CODE = (
    r"[A-Za-z_]\w*(?:\.[A-Za-z_]+)+|[A-Za-z_][\w.]*[(\[].*|[\[{(].*|[A-Z]+(?:_[A-Z]+)+"
    r"|(?i:true|false|null|none|string|undefined|required|optional|await|password)"
)
_PASSWORD_NAME = r"passw(?:or)?d|passphrase|secret(?![a-z])|._(?:pass|pwd)(?![a-z])|密码"
_KEY_NAME = r"(?:token|(?:api|access|private|_)key|credentials?|(?<![a-z])(?:auth|salt|pwd))(?![a-z])|密钥"
_ABOUT_A_SECRET = r"_(?:file|path|dir|url|name|type|id|length|count|env|field|policy|sock|method)$"


def redactor() -> Callable[[Any], Any]:
    """Gives a function that takes every likely secret out of text or a JSON value. For what is stored or sent away."""
    return partial(_redact, known=_secrets_in_the_environment(), broadly=True)


def sure_redactor() -> Callable[[Any], Any]:
    """The same for what a parent or a child is given, which loses only what can be nothing but a secret."""
    return partial(_redact, known=_secrets_in_the_environment(), broadly=False)


def names_a_secret(name: str) -> bool:
    """Returns whether a field or a column of this name is likely to hold secrets."""
    return _kind_of_secret(name) is not None


def _secrets_in_the_environment() -> list[str]:
    values = (os.environ[name] for name in os.environ if name.upper() != "PWD" and _kind_of_secret(name))
    return [value for value in values if len(value) >= 12 and not os.path.exists(os.path.expanduser(value))]


def _redact(value: Any, name: str = "", *, known: list[str], broadly: bool) -> Any:
    redact = partial(_redact, known=known, broadly=broadly)
    if isinstance(value, dict):
        fields: dict[str, Any] = {}
        for key, inner in value.items():
            shown = redact(key)
            # Two secrets must not become one key.
            fields[f"{shown} {len(fields)}" if shown in fields else shown] = redact(inner, key)
        return fields
    if isinstance(value, list | tuple):
        return [redact(inner, name) for inner in value]
    if broadly and name and isinstance(value, str | int) and is_secret(name, str(value), may_be_code=False):
        return MARK
    if not isinstance(value, str) or len(value) < 10:
        return value
    for secret in known:
        value = value.replace(secret, MARK)
    value = _apply(_SURE, value)
    return _hide_assigned(_apply(_LIKELY, value)) if broadly else value


def _apply(rules: list[_Rule], text: str) -> str:
    lowered = text.lower()
    for rule in rules:
        if rule.hint in lowered:
            text = re.sub(rule.pattern, partial(_hide, rule), text)
    return text


def _hide(rule: _Rule, match: re.Match[str]) -> str:
    return match[1] + MARK if rule.holds(match[2]) else match[0]


def _hide_assigned(text: str) -> str:
    pieces, done = [], 0
    for assignment in re.finditer(_ASSIGNMENT, text):
        if assignment.start() < done:
            continue
        before = text[max(0, assignment.start() - 40) : assignment.start()]
        name = re.split(r"[^\w-]", before)[-1] + assignment[1]
        if assignment[2] == " " and not name.startswith("--"):
            continue
        if (found := re.compile(_VALUE).match(text, assignment.end())) and (group := found.lastindex):
            value = found[group].rstrip(",;)}") if group == 3 else found[group]
            if is_secret(name, value):
                pieces += [text[done : found.start(group)], MARK]
                done = found.start(group) + len(value)
    return "".join([*pieces, text[done:]])


@lru_cache(maxsize=1_024)
def _kind_of_secret(name: str) -> str | None:
    """`password` if any word could be its value, `key` if its value is generated, and None for any other name."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[-. ]", "_", name).lower()
    if re.search(_ABOUT_A_SECRET, words):
        return None
    return "password" if re.search(_PASSWORD_NAME, words) else "key" if re.search(_KEY_NAME, words) else None


def is_secret(name: str, value: str, *, may_be_code: bool = True) -> bool:
    kind = _kind_of_secret(name)
    if not kind or len(value) < 4 or not _is_filled_in(value) or (may_be_code and re.fullmatch(_CODE, value)):
        return False
    if kind == "password":
        return True
    return len(value) >= 8 and " " not in value and (name.isupper() or len(value) >= 20 or _is_no_word(value))
