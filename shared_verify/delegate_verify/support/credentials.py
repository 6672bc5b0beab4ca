"""Telling a file that holds credentials by its name."""

from __future__ import annotations

from fnmatch import fnmatchcase
from functools import lru_cache

_NAMES = (
    ".env", ".env.*", "*.env", ".envrc", ".netrc", "_netrc", ".pgpass", ".my.cnf", ".npmrc", ".pypirc", ".htpasswd",
    ".git-credentials", ".s3cfg", ".vault-token", "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.pem", "*.key",
    "*.p12", "*.pfx", "*.jks", "*.keystore", "*.kdbx", "*.ppk", "*.tfvars", "*.tfstate", "kubeconfig", "credentials",
    "shadow", "auth.json", "auth-profiles.json", "token.json", "cookies.txt", "client_secret*.json",
    "service?account*.json",
)  # fmt: skip
_STEMS = ("credentials", "secret", "secrets", "passwords")
_DATA_SUFFIXES = ("json", "yaml", "yml", "toml", "ini", "cfg", "conf", "xml", "txt", "csv", "properties")
_FOLDERS = frozenset({".ssh", ".aws", ".gnupg", ".kube", ".docker", ".azure", ".password-store", ".secrets"})
_SAMPLES = (".example", ".sample", ".template", ".dist", ".pub")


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
    return any(fnmatchcase(name, pattern) for pattern in _NAMES)
