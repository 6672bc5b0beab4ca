"""Hermes's config.yaml, changed as little as a person would change it."""

from __future__ import annotations

import io
import json
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from delegate_verify import InputError
from delegate_verify.hosts.api import edited_yaml, parse_yaml, read_text, replace_text

from ..runtime import PLUGIN_ID
from ..shapes import Json, as_list, as_object, dig


class ConfigFile:
    def __init__(self, home: Path) -> None:
        self.path = home / "config.yaml"
        self._text = read_text(self.path) if self.path.exists() else ""
        try:
            values = parse_yaml(self._text)
        except InputError as error:
            raise InputError(f"{self.path} is {error}") from None
        if not isinstance(values, dict | None) or not isinstance(dig(values, "plugins"), dict | None):
            raise InputError(f"{self.path} must be a mapping, and so must its `plugins`")
        self.values: Json = values or {}

    def lists_plugin(self, key: str) -> bool:
        return PLUGIN_ID in as_list(dig(self.values, "plugins", key))

    @property
    def is_enabled(self) -> bool:
        return self.lists_plugin("enabled") and not self.lists_plugin("disabled")

    def with_plugin(self, enabled: bool) -> str:
        """The new text, read back to be sure that nothing else changed its meaning."""
        if not isinstance(dig(self.values, "plugins", "enabled"), list | None):
            raise InputError(f"`plugins.enabled` in {self.path} must be a list")
        wanted = json.loads(json.dumps(self.values))
        _set_plugin(wanted, enabled)
        for edit in (self._edit_json, self._edit_plugins_block, self._edit_whole):
            try:
                if (text := edit(enabled)) and parse_yaml(text) == wanted:
                    return text
            except (YAMLError, ValueError):
                continue
        change = "Add {} to" if enabled else "Remove {} from"
        raise InputError(f"cannot change {self.path} safely. {change.format(PLUGIN_ID)} `plugins.enabled` by hand.")

    def _edit_json(self, enabled: bool) -> str:
        values = json.loads(self._text)
        _set_plugin(values, enabled)
        return json.dumps(values, indent=2, ensure_ascii=False) + "\n"

    def _edit_plugins_block(self, enabled: bool) -> str:
        lines = io.StringIO(
            self._text if self._text.endswith("\n") or not self._text else self._text + "\n"
        ).readlines()
        if "plugins" not in self.values:
            return "".join([*lines, _edited("", enabled)])
        document = YAML().load(self._text)
        starts = {key: place[0] for key, place in document.lc.data.items()}
        start = starts.get("plugins", len(lines))
        end = min((line for line in starts.values() if line > start), default=len(lines))
        # Comments and blank lines at the end belong to what follows.
        while end > start and lines[end - 1].strip()[:1] in ("", "#"):
            end -= 1
        return "".join([*lines[:start], _edited("".join(lines[start:end]), enabled), *lines[end:]])

    def _edit_whole(self, enabled: bool) -> str:
        return _edited(self._text, enabled)

    def write(self, text: str) -> None:
        replace_text(self.path, text)


def _set_plugin(document: Any, enabled: bool) -> None:
    plugins = document["plugins"] = as_object(document.get("plugins"))
    if enabled:
        names = plugins["enabled"] = as_list(plugins.get("enabled"))
        if PLUGIN_ID not in names:
            names.append(PLUGIN_ID)
    names = as_list(plugins.get("disabled" if enabled else "enabled"))
    while PLUGIN_ID in names:
        names.remove(PLUGIN_ID)


def _edited(text: str, enabled: bool) -> str:
    return edited_yaml(text, lambda document: _set_plugin(document, enabled))
