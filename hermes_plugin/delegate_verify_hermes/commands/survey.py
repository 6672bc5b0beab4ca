"""Describes the Python environment that runs it. Hermes's interpreter runs this file, so it must stand alone."""

import hashlib
import json
import sys
from importlib import import_module, metadata
from importlib.util import find_spec
from pathlib import Path

PACKAGES = ("delegate_verify", "delegate_verify_hermes")


def _version(distribution: str) -> str:
    """Returns the installed version of a distribution, or nothing if it is not installed."""
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return ""


def _package_folder(name: str) -> Path | None:
    """Returns the folder from which this Python would import a package, or None if it has no such package."""
    spec = find_spec(name)
    return Path(spec.origin).resolve().parent if spec and spec.origin else None


def fingerprint() -> str:
    """Returns a hash of our packages' files, which tells two builds of one version apart. Empty if one is missing."""
    digest = hashlib.sha256()
    for name in PACKAGES:
        folder = _package_folder(name)
        if folder is None:
            return ""
        for file in sorted(folder.rglob("*")):
            if file.is_file() and "__pycache__" not in file.parts:
                digest.update(file.read_bytes())
    return digest.hexdigest()


def _import_error() -> str:
    """Imports the core, the adapter and their compiled libraries. Returns the first error, or nothing."""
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
        "location": str(_package_folder("delegate_verify_hermes") or ""),
        "import_error": _import_error(),
        "has_pip": find_spec("pip") is not None,
    }
    print(json.dumps(facts if find_spec("hermes_cli") else None))
