"""Telling a file that holds credentials by its name, or by how it starts."""

from __future__ import annotations

import re
from fnmatch import translate
from functools import cache, lru_cache

_NAMES = (
    ".env", ".env.*", "*.env", ".envrc", ".netrc", "_netrc", ".pgpass", ".my.cnf", ".npmrc", ".pypirc", ".htpasswd",
    ".git-credentials", ".s3cfg", ".vault-token", "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.pem", "*.key",
    "*.p12", "*.pfx", "*.jks", "*.keystore", "*.kdbx", "*.ppk", "*.tfvars", "*.tfstate", "kubeconfig", "credentials",
    "shadow", "auth.json", "auth-profiles.json", "token.json", "cookies.txt", "client_secret*.json",
    "service?account*.json", "*credentials.json", "*.tfvars.json", "*.tfstate.backup", "*.kubeconfig", "*.ovpn", "*.p8",
    "*.keytab", "*.secret", "*.token", ".dev.vars", ".dockercfg", ".boto", ".smbcredentials", "pgpass.conf",
    "rclone.conf", "wg[0-9].conf",
)  # fmt: skip
_STEMS = ("credentials", "secret", "secrets", "passwords")
_DATA_SUFFIXES = ("json", "yaml", "yml", "toml", "ini", "cfg", "conf", "xml", "txt", "csv", "properties")
_FOLDERS = frozenset({".ssh", ".aws", ".gnupg", ".kube", ".docker", ".azure", ".password-store", ".secrets"})
_SAMPLES = (".example", ".sample", ".template", ".dist", ".pub")
# Each has a word that is quicker to search for.
_STARTS = {
    "PRIVATE KEY": r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY",
    "PuTTY": r"PuTTY-User-Key-File",
    "machine ": r"machine \S+\s+login \S+\s+password ",
    "[Interface]": r"\[Interface\]\s[^\[]*^PrivateKey ?=",
    "aws_": r"\[[\w -]+\]\s+aws_(?:access_key_id|secret_access_key) ?=",
    '"type"': r"\{\s*\"type\": ?\"(?:service_account|authorized_user)\"",
    '"auths"': r"\{\s*\"auths\": ?\{",
    "apiVersion": r"apiVersion: v1\s+(?:kind: (?:Secret|Config)\s|clusters:)",
}
_LINE_NUMBER = r"(?m)^ *+\d{1,6}[|\t→]"
_COMMENTS = r"(?:\s*+(?:#.*+|---$))*+\s*+"
_CREDENTIAL_TEXT = rf"(?m){_COMMENTS}(?:{'|'.join(_STARTS.values())})"


@lru_cache(maxsize=1_024)
def is_credential_file(path: str) -> bool:
    *folders, name = path.lower().split("/")
    if name.endswith(_SAMPLES):
        return False
    # A repository's own settings may hold a token in the address of a remote.
    if not _FOLDERS.isdisjoint(folders) or (folders[-1:], name) == ([".git"], "config"):
        return True
    stem, _, suffix = name.lstrip(".").partition(".")
    if stem in _STEMS and suffix.rpartition(".")[2] in _DATA_SUFFIXES:
        return True
    return _any_name().match(name) is not None


def holds_credentials(text: str) -> bool:
    """Returns whether a text starts as a credential file does, whatever its name. Code that quotes one does not."""
    start = text[:2_000]
    if not any(hint in start for hint in _STARTS):
        return False
    return re.match(_CREDENTIAL_TEXT, re.sub(_LINE_NUMBER, "", start)) is not None


@cache
def _any_name() -> re.Pattern[str]:
    return re.compile("|".join(map(translate, _NAMES)))
