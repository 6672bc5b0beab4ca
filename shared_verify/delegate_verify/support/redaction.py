"""Taking secrets out of text before it is stored or shown."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

MARK = "[redacted]"

_SECRET_NAME = r"(?:secret|token|passw(?:or)?d|passphrase|(?:api|access|private|secret|account)[_-]?key|credentials?)"
# What follows each prefix.
_TOKENS = {
    prefix: rest
    for prefixes, rest in {
        "sk- glpat-": r"[\w-]{20,}+",
        "sk_live_ sk_test_ rk_live_ rk_test_": r"\w{16,}+",
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_": r"\w{20,}+",
        "xoxa- xoxb- xoxe- xoxp- xoxr- xoxs-": r"[\w-]{10,}+",
        "AKIA ASIA": r"[A-Z0-9]{16}\b",
        "AIza pypi-AgE": r"[\w-]{30,}+",
        "hf_ npm_": r"[A-Za-z0-9]{30,}+",
        "SG.": r"[\w-]{20,}+\.[\w-]{20,}+",
        "eyJ": r"[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*+",
    }.items()
    for prefix in prefixes.split()
}
# Each keeps its first group and drops its second. It is compiled and tried only for text that holds its hint.
_PATTERNS = {
    "private key": r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----)((?:[^-]|-(?!----))++)",
    **{prefix.lower(): rf"(?<![\w-])()({re.escape(prefix)}{rest})" for prefix, rest in _TOKENS.items()},
    ":aa": r"(?<![\w-])()(\d{8,10}:AA[\w-]{30,}+)",
    "://": r"(://[^\s/:@]{0,100}+:)([^\s/@]{1,200}+)(?=@)",
    "hooks.slack": r"(hooks\.slack\.com/services/)([\w/]{20,}+)",
    "authorization": r"(?i)(authorization\\?[\"']?: ?\\?[\"']?(?:bearer|basic|token) )([\w.~+/=-]{8,}+)",
    "bearer ": r"(?i)(\bbearer )((?=[a-z_-]{0,40}+\d)[\w.~+/=-]{16,}+)",
    "curl": r"((?:\s-u|\s--user)[ =][\"']?[\w.@-]{1,100}+:)((?!\d++\s)[^\s\"'$]{4,200}+)",
}
_MAY_ASSIGN = re.compile(r"(?:secret|token|pass|key|credential)[a-z]{0,6}+[\\\"' ]{0,3}+[=:]|--(?:password|token) ")
_CODE = re.compile(r"[A-Za-z_]+(?:\.[A-Za-z_]\w*)+|[A-Z_]+|[$<{%\[*(/~.].*|[\d.]{,12}")


@cache
def _assignment() -> re.Pattern[str]:
    return re.compile(
        rf"({_SECRET_NAME}\\?[\"']?(?: ?[=:] ?|(?<=--password) |(?<=--token) )(\\?[\"']?))"
        r"([^\s\"'`,;&\\()]{6,500}+)(?!\()",
        re.IGNORECASE,
    )


@lru_cache(maxsize=1_024)
def _is_secret_name(name: str) -> bool:
    return re.search(rf"{_SECRET_NAME}$", name, re.IGNORECASE) is not None


def _looks_secret(value: str, plainly_assigned: bool) -> bool:
    """`token: string` and `password = settings.PASSWORD` are code, which a parent needs whole."""
    return not _CODE.fullmatch(value) and (plainly_assigned or any(character.isdigit() for character in value))


def _hide_value(match: re.Match[str]) -> str:
    is_password = "passw" in match[1].lower()
    plainly = (is_password and bool(match[2])) or (
        match[1].isupper() and match[1].rstrip("\"'").endswith("=") and " " not in match[1]
    )
    return match[1] + MARK if _looks_secret(match[3], plainly) else match[0]


def redactor() -> Callable[[Any], Any]:
    """Gives a function for text or any JSON value. It also knows the secrets in this process's environment."""
    known = [value for name in filter(_is_secret_name, os.environ) if len(value := os.environ[name]) >= 12]

    def redact(value: Any, name: str = "") -> Any:
        if isinstance(value, dict):
            fields: dict[str, Any] = {}
            for key, inner in value.items():
                shown = _redact_text(key, known)
                # Two secrets must not become one key.
                fields[f"{shown} {len(fields)}" if shown in fields else shown] = redact(inner, key)
            return fields
        if isinstance(value, list | tuple):
            return [redact(inner) for inner in value]
        if not isinstance(value, str) or len(value) < 6:
            return value
        if name and " " not in value and _is_secret_name(name) and _looks_secret(value, "passw" in name.lower()):
            return MARK
        return _redact_text(value, known)

    return redact


def _redact_text(text: str, known: list[str]) -> str:
    if len(text) < 12:
        return text
    for secret in known:
        text = text.replace(secret, MARK)
    lowered = text.lower()
    for hint, pattern in _PATTERNS.items():
        if hint in lowered:
            text = re.sub(pattern, rf"\1{MARK}", text)
    return _assignment().sub(_hide_value, text) if _MAY_ASSIGN.search(lowered) else text
