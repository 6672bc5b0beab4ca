"""Which names hold secrets, and which values under such a name are one."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Literal

Kind = Literal["password", "key", "code", "card"]
"""Any word could be a password. A key is generated, a code is a few digits, and a card is its number."""
Span = tuple[int, int]

PASSWORD_WORDS = (
    "passw(?:or)?d|passphrase|passcode|passwort|kennwort|wachtwoord|contraseña|senha|mot.de.passe"
    "|пароль|密码|密碼|口令|パスワード|비밀번호"
)
CODE_WORDS = "pin(?:.code)?|t?otp(?:.code)?|cv[vc]2?|(?:one.time|verification|security|2fa|mfa|sms).code|验证码"
_KINDS: dict[Kind, str] = {
    "password": rf"{PASSWORD_WORDS}|masterauth|(?<![a-z])psk$"
    r"|(?:secret|(?:._|require|store|key|bind|root)(?:pass|pwd?))(?![a-z])",
    "key": r"(?:token|(?:api|access|private|_)key|(?:api_?key|api_token|credential)s?)(?![a-z])"
    r"|(?<![a-z])(?:auth|salt|pwd?)(?![a-z])|^pass$|密钥",
    "code": rf"(?<![a-z])(?:{CODE_WORDS})$",
    "card": r"(?<![a-z])(?:card|cc)_?(?:number|num|no)$",
}
PART_OF_A_NAME = (
    r"p(?:ass(?!ed|ing|es)|w|sk|in(?!g))|se(?:cret|nha|curity.?code)|salt|token|ke(?:y|nnwort)"
    r"|c(?:red|v[vc]|ard.?n|ontrase)|auth(?!or)|otp|wachtwoord|пароль|密[码碼钥]|口令|パスワード|비밀번호"
)
"""A cheap first sieve, for lower-cased text."""
_ABOUT_A_SECRET = (
    r"_(?:file|path|dir|url|name|type|id|length|count|env|field|policy|sock|method|at|ttl|expiry|error|label|ref)$"
    r"|(?:page|next|sync|max)_token$"
    r"|(?:issue|project|idempotency|cache|primary|foreign|sort|partition|object|public|parent)_keys?$"
)
_PLACEHOLDER = r"\$(?:[{(]|[A-Za-z_]+$|[A-Z][A-Z\d_]*$)|\{[{\w]|<\w|%[(s]|\[redacted|\*\*\*|\.\.\.|…"
_PROGRAM_TEXT = (
    r"[A-Za-z_]\w*(?:\.[A-Za-z_]+)+|[A-Za-z_][\w.]*[(\[].*|[\[{(].*|[A-Z]+(?:_[A-Z]+)+"
    r"|(?i:true|false|null|none|string|undefined|required|optional|await|password)"
)


def may_name_a_secret(text: str) -> bool:
    """Returns False for most text that has no word for a secret, and is quick."""
    return re.search(rf"{PART_OF_A_NAME}|code|log(?:ged)? ?in|sign ?in|验证码", text.lower()) is not None


@lru_cache(maxsize=1_024)
def kind_of_secret(name: str) -> Kind | None:
    """Returns what a variable, a key or a column of this name holds, if that is secret."""
    words = _words_of(name)
    if re.search(_ABOUT_A_SECRET, words):
        return None
    return next((kind for kind, pattern in _KINDS.items() if re.search(pattern, words)), None)


@lru_cache(maxsize=1_024)
def kind_of_field(label: str) -> Kind | None:
    """Returns the same for a field's label or selector. "Password field" holds one, and "Password reset" does not."""
    words = re.sub(r"(?<=.)_(?:field|input|box|textbox|confirm|again|for|\d)(?![b-z]{2}\b).*", "", _words_of(label))
    is_the_last_word = any(re.search(rf"(?:{pattern})$", words) for pattern in _KINDS.values())
    return kind_of_secret(words if is_the_last_word else label if label.isupper() else "")


def is_secret(name: str, value: str, *, may_be_code: bool = True) -> bool:
    """Returns whether this value under this name is a secret. `may_be_code` is for text that may be a program."""
    kind = kind_of_secret(name)
    if kind is None or (may_be_code and is_program_text(value)):
        return False
    return fits(kind, value) or (kind == "key" and name.isupper() and _could_be_a_key(value))


def fits(kind: Kind, value: str) -> bool:
    """Returns whether the value has the shape of this kind of secret."""
    if kind == "code":
        return re.fullmatch(r"\d{3,10}|\d{3}[ -]\d{3}", value) is not None
    if kind == "card":
        return re.fullmatch(r"\d[\d -]{11,22}", value) is not None
    if kind == "key":
        return _could_be_a_key(value) and (len(value) >= 20 or is_no_word(value))
    return len(value) >= 4 and is_filled_in(value)


def is_program_text(value: str) -> bool:
    return re.fullmatch(_PROGRAM_TEXT, value) is not None


def is_filled_in(value: str) -> bool:
    """False for a variable or a placeholder, which stands where a secret would."""
    return not re.match(_PLACEHOLDER, value)


def is_no_example(value: str) -> bool:
    return is_filled_in(value) and not re.search(r"(?i)xxxxx|example|your[_-]", value)


def is_no_word(value: str) -> bool:
    return is_no_example(value) and not re.fullmatch(r"[A-Za-z_-]+", value)


def looks_made_up(value: str) -> bool:
    """Returns whether it mixes letters with digits or signs, as a password does and no word, path or address."""
    if len(value) < 6 or not is_no_example(value) or is_program_text(value):
        return False
    if re.search(r"\s|://|:.*:|^[~.]{0,2}/|\.[a-z]{2,4}(?::\d+)?$", value):
        return False
    return bool(re.search(r"[A-Za-z]", value) and re.search(r"[\d!#$%^&*@+]", value))


def _could_be_a_key(value: str) -> bool:
    return len(value) >= 8 and is_filled_in(value) and not re.search(r" |^[~.]*/[a-z_/.-]+$", value)


def _words_of(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})|[\W_]+", "_", name[:200]).strip("_").lower()
