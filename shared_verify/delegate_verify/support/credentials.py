"""Recognises a file that holds credentials, by its name or by how its text starts."""

from __future__ import annotations

import re
from fnmatch import translate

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

_ANY_NAME = re.compile("|".join(map(translate, _NAMES)))
_STARTS = (
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY",
    r"PuTTY-User-Key-File",
    r"machine \S+\s+login \S+\s+password ",  # .netrc
    r"\[Interface\]\s[^\[]*^PrivateKey ?=",  # WireGuard
    r"\[[\w -]+\]\s+aws_(?:access_key_id|secret_access_key) ?=",
    r"\{\s*\"type\": ?\"(?:service_account|authorized_user)\"",  # Google Cloud
    r"\{\s*\"auths\": ?\{",  # Docker
    r"apiVersion: v1\s+(?:kind: (?:Secret|Config)\s|clusters:)",  # Kubernetes
)
# The number that a reading tool puts before each line.
_LINE_NUMBER = re.compile(r"(?m)^ *+\d{1,6}[|\t→]")
_LEADING_COMMENTS = r"(?:\s*+(?:#.*+|---$))*+\s*+"
_CREDENTIAL_TEXT = re.compile(rf"(?m){_LEADING_COMMENTS}(?:{'|'.join(_STARTS)})")


def is_credential_file(path: str) -> bool:
    """True if the file's name or folder shows that it holds credentials. A sample such as `.env.example` does not."""
    *folders, name = path.lower().split("/")
    if name.endswith(_SAMPLES):
        return False
    if not _FOLDERS.isdisjoint(folders):
        return True
    if name == "config" and folders[-1:] == [".git"]:
        return True  # A repository's own settings may hold a token in the address of a remote.
    stem, _, suffix = name.lstrip(".").partition(".")
    if stem in _STEMS and suffix.rpartition(".")[2] in _DATA_SUFFIXES:
        return True
    return _ANY_NAME.match(name) is not None


def holds_credentials(text: str) -> bool:
    """True if the text starts as a credential file does, whatever its name. Code that only quotes one does not."""
    start = _LINE_NUMBER.sub("", text[:2_000])
    return _CREDENTIAL_TEXT.match(start) is not None
