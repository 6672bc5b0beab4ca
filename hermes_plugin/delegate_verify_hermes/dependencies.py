"""Notices missing dependencies without importing any. Hermes 0.19 installs none for a plugin that it clones."""

from __future__ import annotations

from importlib.util import find_spec

from .standby import RESTART

MODULES = (
    "chardet",
    "docx",
    "editorconfig",
    "git",
    "httpx",
    "jinja2",
    "json5",
    "jsonschema",
    "markdown_it",
    "openpyxl",
    "pathspec",
    "pluggy",
    "pptx",
    "psutil",
    "pydantic",
    "pypdf",
    "referencing",
    "rich",
    "ruamel.yaml",
    "tenacity",
    "tree_sitter",
    "tree_sitter_bash",
    "zstandard",
)


def _is_installed(module: str) -> bool:
    """True if the module can be found. It is not imported."""
    try:
        return find_spec(module) is not None
    except (ImportError, ValueError):
        return False


def warning() -> str:
    """Returns a warning that names the missing dependencies, or nothing if they are all installed."""
    missing = ", ".join(module for module in MODULES if not _is_installed(module))
    if not missing:
        return ""
    return (
        f"delegate-verify is enabled, but Hermes's Python lacks modules that it needs ({missing}), so subagents are "
        f"NOT being verified. To install them, run `hermes delegate-verify setup`. Then {RESTART}."
    )
