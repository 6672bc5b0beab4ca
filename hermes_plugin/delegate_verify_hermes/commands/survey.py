"""Describes the Python environment that runs it. Hermes's interpreter runs this file, so it must stand alone."""

import hashlib
import json
import sys
from importlib import import_module, metadata
from importlib.util import find_spec
from pathlib import Path

PACKAGES = ("delegate_verify", "delegate_verify_hermes")


def _version(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return ""


def fingerprint() -> str:
    """Tells two builds apart when their version is the same."""
    digest = hashlib.sha256()
    for name in PACKAGES:
        spec = find_spec(name)
        if not spec or not spec.origin:
            return ""
        for file in sorted(Path(spec.origin).parent.rglob("*")):
            if file.is_file() and "__pycache__" not in file.parts:
                digest.update(file.read_bytes())
    return digest.hexdigest()


def _location() -> str:
    spec = find_spec("delegate_verify_hermes")
    return str(Path(spec.origin).resolve().parent) if spec and spec.origin else ""


def _import_error() -> str:
    try:
        for name in (
            "delegate_verify.lifecycle.verifier",
            "delegate_verify_hermes.plugin",
            "tree_sitter_bash",
            "jsonschema",
        ):
            import_module(name)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return ""


if __name__ == "__main__":
    facts = {
        "prefix": sys.prefix,
        "hermes_version": _version("hermes-agent"),
        "plugin_version": _version("delegate-verify"),
        "fingerprint": fingerprint(),
        "location": _location(),
        "import_error": _import_error(),
        "has_pip": find_spec("pip") is not None,
    }
    print(json.dumps(facts if find_spec("hermes_cli") else None))
