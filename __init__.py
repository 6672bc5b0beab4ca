"""What Hermes loads when `hermes plugins install` has cloned this repository into its plugins folder."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

_SOURCE_FOLDERS = ("shared_verify", "hermes_plugin", "openclaw_adapter")


def register(ctx: Any) -> None:
    """Puts the clone's source folders first on the import path, and registers the Hermes adapter from there."""
    folders = [str(Path(__file__).resolve().with_name(name)) for name in _SOURCE_FOLDERS]
    sys.path[:0] = [folder for folder in folders if folder not in sys.path]
    import_module("delegate_verify_hermes").register(ctx)
