"""Decides which names hold secrets, and which values under such a name really are secret."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Literal

Kind = Literal["password", "key", "code", "card"]
"""Any word could be a password. A key is generated, a code is a few digits, and a card is its number."""
Span = tuple[int, int]
"""The start and end of a piece of text, as `re.Match.span` gives them."""

PASSWORD_WORDS = (
    "passw(?:or)?d|passphrase|passcode|passwort|kennwort|wachtwoord|contraseña|senha|mot.de.passe"
    "|пароль|密码|密碼|口令|パスワード|비밀번호"
)
CODE_WORDS = "pin(?:.code)?|t?otp(?:.code)?|cv[vc]2?|(?:one.time|verification|security|2fa|mfa|sms).code|验证码"
# The names for each kind of secret, in snake case: `db_pass`, `api_key`, `otp_code`, `card_number`.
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
"""Matches a piece of most names for a secret, in lower-cased text. It finds the places that deserve a closer look."""
# A name that only sounds secret: `password_file`, `token_count`, `next_page_token`, `primary_key`.
_ABOUT_A_SECRET = (
    r"_(?:file|path|dir|url|name|type|id|length|count|env|field|policy|sock|method|at|ttl|expiry|error|label|ref)$"
    r"|(?:page|next|sync|max)_token$"
    r"|(?:issue|project|idempotency|cache|primary|foreign|sort|partition|object|public|parent)_keys?$"
)
# The start of what stands in for a secret: `$TOKEN`, `${token}`, `{{token}}`, `<token>`, `%s`, `***`.
_PLACEHOLDER = r"\$(?:[{(]|[A-Za-z_]+$|[A-Z][A-Z\d_]*$)|\{[{\w]|<\w|%[(s]|\[redacted|\*\*\*|\.\.\.|…"
# An expression rather than a value: `settings.token`, `get_token()`, `[1]`, `API_KEY`, `None`.
_PROGRAM_TEXT = (
    r"[A-Za-z_]\w*(?:\.[A-Za-z_]+)+|[A-Za-z_][\w.]*[(\[].*|[\[{(].*|[A-Z]+(?:_[A-Z]+)+"
    r"|(?i:true|false|null|none|string|undefined|required|optional|await|password)"
)
# The rest of a label after the name of what is entered: `_field`, `_again`, `_for_admin`, `_2`.
_AFTER_A_FIELDS_NAME = r"(?<=.)_(?:field|input|box|textbox|confirm|again|for|\d)(?![b-z]{2}\b).*"
_PHRASE_PATH_OR_ADDRESS = r"\s|://|:.*:|^[~.]{0,2}/|\.[a-z]{2,4}(?::\d+)?$"
_WORD_BREAK = r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})|[\W_]+"


def text_at(text: str, span: Span) -> str:
    """Returns the piece of the text that a span covers, such as a possible secret."""
    start, end = span
    return text[start:end]


def lower_keeping_offsets(text: str) -> str:
    """Returns the text in lower case with every offset unchanged. "İ" is the one letter whose lower case is longer."""
    return text.replace("İ", "I").lower()


def may_name_a_secret(text: str) -> bool:
    """True if the text may hold a word for a secret. This quick test spares most text the slower rules."""
    return re.search(rf"{PART_OF_A_NAME}|code|log(?:ged)? ?in|sign ?in|验证码", text.lower()) is not None


@lru_cache(maxsize=1_024)  # It is asked for each cell of a table and each key of a record.
def kind_of_secret(name: str) -> Kind | None:
    """Returns the kind of secret that a variable, key or column of this name holds, or None if it holds none."""
    words = _snake_case(name)
    if re.search(_ABOUT_A_SECRET, words):
        return None
    return next((kind for kind, pattern in _KINDS.items() if re.search(pattern, words)), None)


@lru_cache(maxsize=1_024)  # Each snapshot of a page repeats its labels.
def kind_of_field(label: str) -> Kind | None:
    """Returns the kind of secret that a form field with this label or selector takes, or None.

    The word for the secret must come last: "Password" and "Password field" take one, and "Password reset" does not.
    """
    words = re.sub(_AFTER_A_FIELDS_NAME, "", _snake_case(label))
    if any(re.search(rf"(?:{pattern})$", words) for pattern in _KINDS.values()):
        return kind_of_secret(words)
    return kind_of_secret(label) if label.isupper() else None


def is_secret(name: str, value: str, *, may_be_program: bool = True) -> bool:
    """True if this value under this name is a secret. With `may_be_program`, an expression like `env.token` is not."""
    kind = kind_of_secret(name)
    if kind is None:
        return False
    if may_be_program and is_program_text(value):
        return False
    if kind == "key" and name.isupper():
        return _could_be_a_key(value)  # Under a name such as API_KEY, even a plain word counts.
    return fits(kind, value)


def fits(kind: Kind, value: str) -> bool:
    """True if the value has the shape of this kind of secret."""
    if kind == "code":
        return re.fullmatch(r"\d{3,10}|\d{3}[ -]\d{3}", value) is not None
    if kind == "card":
        return re.fullmatch(r"\d[\d -]{11,22}", value) is not None
    if kind == "key":
        return _could_be_a_key(value) and (len(value) >= 20 or is_no_word(value))
    return len(value) >= 4 and is_no_placeholder(value)


def is_program_text(value: str) -> bool:
    """True if a value under a secret's name is only code, such as `settings.token` or `None`, and so no secret."""
    return re.fullmatch(_PROGRAM_TEXT, value) is not None


def is_no_placeholder(value: str) -> bool:
    """True if the value may be a real secret, and is no variable or placeholder such as `$TOKEN` or `<token>`."""
    return not re.match(_PLACEHOLDER, value)


def is_no_example(value: str) -> bool:
    """True if the value may be a real secret, and is no placeholder or example such as `your-key` or `xxxxx`."""
    return is_no_placeholder(value) and not re.search(r"(?i)xxxxx|example|your[_-]", value)


def is_no_word(value: str) -> bool:
    """True if the value may be a real secret, and is no placeholder, example or plain words such as `my_token`."""
    return is_no_example(value) and not re.fullmatch(r"[A-Za-z_-]+", value)


def looks_like_a_password(value: str) -> bool:
    """True if the value mixes letters with digits or signs, and is no example, expression, path or address."""
    if len(value) < 6 or not is_no_example(value):
        return False
    if is_program_text(value) or re.search(_PHRASE_PATH_OR_ADDRESS, value):
        return False
    return bool(re.search(r"[A-Za-z]", value) and re.search(r"[\d!#$%^&*@+]", value))


def _could_be_a_key(value: str) -> bool:
    """True if the value is long enough for an API key, and is no placeholder, phrase or path."""
    if len(value) < 8 or not is_no_placeholder(value):
        return False
    return not re.search(r" |^[~.]*/[a-z_/.-]+$", value)


def _snake_case(name: str) -> str:
    """Returns a name such as `dbPassword` or `X-Auth Token` in snake case, as the patterns for secret names expect."""
    return re.sub(_WORD_BREAK, "_", name[:200]).strip("_").lower()
