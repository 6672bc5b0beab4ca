"""Reads Hermes's config.yaml, and enables or disables the plugin in it."""

from __future__ import annotations

import io
import json
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.tokens import AliasToken

from delegate_verify import InputError
from delegate_verify.hosts.api import edited_yaml, parse_yaml, read_text, replace_text

from ..runtime import PLUGIN_ID
from ..shapes import Json, as_list, as_object, dig


class ConfigFile:
    """The config.yaml of one profile. Raises `InputError` if Hermes could not load a plugin from it."""

    def __init__(self, home: Path) -> None:
        """Reads and parses a profile's config.yaml, which may be missing. Raises `InputError` if it is malformed."""
        self.path = home / "config.yaml"
        self._text = read_text(self.path) if self.path.exists() else ""
        try:
            values = parse_yaml(self._text)
        except InputError as error:
            raise InputError(f"{self.path} is {error}") from None
        if not isinstance(values, dict | None) or not isinstance(dig(values, "plugins"), dict | None):
            raise InputError(f"{self.path} must be a mapping, and so must its `plugins`")
        self.values: Json = as_object(values)

    def lists_plugin(self, key: str) -> bool:
        """True if the list `plugins.KEY` names our plugin, where `key` is "enabled" or "disabled"."""
        return PLUGIN_ID in as_list(dig(self.values, "plugins", key))

    @property
    def is_enabled(self) -> bool:
        """True if this profile loads our plugin: `plugins.enabled` names it, and `plugins.disabled` does not."""
        return self.lists_plugin("enabled") and not self.lists_plugin("disabled")

    def with_plugin(self, enabled: bool) -> str:
        """Returns the file's text with the plugin enabled or disabled, and every line outside `plugins` as it was.

        The new text is read back, and `InputError` is raised if anything else has changed its meaning.
        """
        if not isinstance(dig(self.values, "plugins", "enabled"), list | None):
            raise InputError(f"`plugins.enabled` in {self.path} must be a list")
        # Unlike a deep copy, this unshares what a YAML alias shares, so that an edit through an alias is noticed.
        wanted = json.loads(json.dumps(self.values))
        _set_plugin(wanted, enabled)
        with suppress(YAMLError, ValueError):
            before, block, after = _split_at_plugins(self._text)
            text = before + edited_yaml(block, partial(_set_plugin, enabled=enabled)) + after
            if parse_yaml(text) == wanted:
                return text
        by_hand = f"Add {PLUGIN_ID} to" if enabled else f"Remove {PLUGIN_ID} from"
        raise InputError(f"cannot change {self.path} safely. {by_hand} `plugins.enabled` by hand.")

    def write(self, text: str) -> None:
        """Replaces config.yaml on disk with this text. The parsed `values` are not refreshed."""
        replace_text(self.path, text)


def _split_at_plugins(text: str) -> tuple[str, str, str]:
    """Splits a config into the text before its top-level `plugins` block, that block, and the text after it.

    A missing block is an empty one at the end. If the block could not be read apart from the rest, as in a file in
    braces or one with aliases, the whole text is the block.
    """
    if text and not text.endswith("\n"):
        text += "\n"
    document = YAML().load(text)
    if document is None:
        return text, "", ""
    if document.fa.flow_style():
        return "", text, ""
    lines = io.StringIO(text).readlines()
    first_lines = {key: position[0] for key, position in document.lc.data.items()}
    start = first_lines.get("plugins", len(lines))
    end = min((line for line in first_lines.values() if line > start), default=len(lines))
    # Comments and blank lines at the end belong to what follows.
    while end > start and lines[end - 1].strip()[:1] in ("", "#"):
        end -= 1
    block = "".join(lines[start:end])
    if any(isinstance(token, AliasToken) for token in YAML().scan(block)):
        return "", text, ""
    return "".join(lines[:start]), block, "".join(lines[end:])


def _set_plugin(document: Any, enabled: bool) -> None:
    """Changes a parsed config in place so that the plugin is enabled, or is no longer listed as enabled."""
    plugins = document["plugins"] = as_object(document.get("plugins"))
    if enabled:
        names = plugins["enabled"] = as_list(plugins.get("enabled"))
        if PLUGIN_ID not in names:
            names.append(PLUGIN_ID)
    contrary_list = as_list(plugins.get("disabled" if enabled else "enabled"))
    while PLUGIN_ID in contrary_list:
        contrary_list.remove(PLUGIN_ID)
