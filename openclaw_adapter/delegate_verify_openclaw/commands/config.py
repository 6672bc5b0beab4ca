"""OpenClaw's config file: what it says about the plugin, and the edits that turn the plugin on and off."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import json5

from delegate_verify import InputError
from delegate_verify.hosts.api import replace_file
from delegate_verify_openclaw.commands import json5_edit
from delegate_verify_openclaw.commands.places import PLUGIN_ID
from delegate_verify_openclaw.commands.plugin_files import MANIFEST, SHIPPED
from delegate_verify_openclaw.commands.versions import PROMPT_PERMISSIONS

ENTRY = ("plugins", "entries", PLUGIN_ID)
HOOKS = (*ENTRY, "hooks")
ALLOW = ("plugins", "allow")
DENY = ("plugins", "deny")
_LAUNCH_KEYS = ("python", "home")
_MOST_INCLUDE_LEVELS = 10


def _read_text(path: Path) -> str:
    """Returns a file's text with its line ends unchanged. Raises `InputError` if it cannot be read as UTF-8."""
    try:
        return path.read_bytes().decode()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise _invalid(path, error) from None


def _parse(text: str, path: Path) -> Any:
    """Returns the value of a config file's text. Plain JSON is tried first, since the JSON5 parser is very slow."""
    if not text.strip():
        return {}
    try:
        with suppress(ValueError):
            return json.loads(text)
        return json5.loads(text)
    except (ValueError, RecursionError) as error:
        raise _invalid(path, error) from None


def _invalid(path: Path, error: Exception) -> InputError:
    """Returns the error to raise for an OpenClaw config file that cannot be decoded or parsed."""
    return InputError(f"{path} is not valid JSON5 in UTF-8 ({error}); `openclaw doctor` can help")


def _merged(first: Any, second: Any) -> Any:
    """Merges two values as `$include` does: objects by key, lists end to end, and otherwise `second` wins."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first | {key: _merged(first.get(key), value) for key, value in second.items()}
    if isinstance(first, list) and isinstance(second, list):
        return first + second
    return second


def _with_includes(value: Any, path: Path, level: int = 0) -> Any:
    """Returns a value from the file at `path`, with each `$include` replaced by the files that it names."""
    if not isinstance(value, dict):
        return value
    own = {key: _with_includes(inner, path, level) for key, inner in value.items() if key != "$include"}
    names = value.get("$include", [])
    if names and level == _MOST_INCLUDE_LEVELS:
        raise InputError(f"{path} includes itself, or its includes nest too deeply")
    included: Any = {}
    if not isinstance(names, list):
        names = [names]
    for name in names:
        file = path.parent / str(name)
        included = _merged(included, _with_includes(_parse(_read_text(file), file), file, level + 1))
    return _merged(included, own) if own else included


@dataclass(frozen=True)
class Config:
    """OpenClaw's config. `text` is the main file as it is written, and `values` has the included files merged in."""

    path: Path
    text: str
    values: dict[str, Any]

    @classmethod
    def load(cls, path: Path) -> Config:
        """Reads the config file. A missing or blank file counts as an empty object."""
        text = _read_text(path) if path.exists() else ""
        values = _parse(text, path)
        if not isinstance(values, dict):
            raise InputError(f"{path} should hold an object; `openclaw doctor` can help")
        return cls(path, text if text.strip() else "{\n}\n", _with_includes(values, path))

    def get(self, *path: str) -> Any:
        """Returns the value under a path of keys, or None if there is none."""
        value: Any = self.values
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def settings(self) -> Any:
        """Returns the plugin's `config` block, without the keys that only say how to start Python."""
        block = self.get(*ENTRY, "config")
        if not isinstance(block, dict):
            return block
        return {key: value for key, value in block.items() if key not in _LAUNCH_KEYS}

    def refused_values(self) -> list[str]:
        """Returns a line for each setting that breaks the plugin's schema, and so would stop the gateway."""
        # jsonschema is slow to import, and `audit` and `check` read the config without it.
        from jsonschema import Draft202012Validator

        validator = Draft202012Validator(json.loads((SHIPPED / MANIFEST).read_bytes())["configSchema"])
        refused = []
        for error in validator.iter_errors(self.get(*ENTRY, "config") or {}):
            # OpenClaw fills in `${VARIABLE}` before it validates.
            if "${" not in str(error.instance):
                setting = ".".join([*ENTRY, "config", *map(str, error.path)])
                refused.append(f"{setting}: {error.message}")
        return refused

    def lists_plugin(self, path: Sequence[str]) -> bool:
        """True if the list at this path, such as `plugins.allow`, names the plugin."""
        names = self.get(*path)
        return isinstance(names, list) and PLUGIN_ID in names

    def settings_to_turn_on(self, permissions: Sequence[str] = ()) -> list[tuple[str, ...]]:
        """Returns the paths of the settings that must be true and are not. `permissions` names more, under `hooks`."""
        needed: list[tuple[str, ...]] = [(*HOOKS, name) for name in ("allowConversationAccess", *permissions)]
        needed.append((*ENTRY, "enabled"))
        denied = [(*HOOKS, name) for name in PROMPT_PERMISSIONS if self.get(*HOOKS, name) is False]
        return [path for path in (*needed, *denied) if self.get(*path) is not True]

    def is_left_out(self) -> bool:
        """True if OpenClaw's `plugins.allow` list keeps our plugin from loading. An empty list admits every plugin."""
        return bool(self.get(*ALLOW)) and not self.lists_plugin(ALLOW)

    def edits_needed(self, launch: Mapping[str, str] | None = None, permissions: Sequence[str] = ()) -> list[str]:
        """Returns the edits that `with_plugin` would make, in words for a person who must make them by hand."""
        edits = [f"set {'.'.join(path)} to true" for path in self.settings_to_turn_on(permissions)]
        edits += [
            f"set {'.'.join(path)} to {json.dumps(value)}" for path, value in self._launch_changes(launch).items()
        ]
        if self.is_left_out():
            edits.append(f"add {PLUGIN_ID} to plugins.allow")
        if self.lists_plugin(DENY):
            edits.append(f"take {PLUGIN_ID} out of plugins.deny")
        return edits

    def _launch_changes(self, launch: Mapping[str, str] | None) -> dict[tuple[str, ...], str]:
        """Returns those of the wanted `python` and `home` values that the config does not have yet, by their path."""
        wanted = {(*ENTRY, "config", key): value for key, value in (launch or {}).items()}
        return {path: value for path, value in wanted.items() if self.get(*path) != value}

    def with_plugin(self, launch: Mapping[str, str] | None = None, permissions: Sequence[str] = ()) -> str:
        """Returns the file's text with the plugin enabled and given its permissions.

        `launch` holds values for the plugin's keys `python` and `home`.
        """
        text = json5_edit.remove_item(self.text, DENY, PLUGIN_ID)
        for path in self.settings_to_turn_on(permissions):
            text = json5_edit.put(text, path, True)
        for path, value in self._launch_changes(launch).items():
            text = json5_edit.put(text, path, value)
        return json5_edit.add_item(text, ALLOW, PLUGIN_ID) if self.is_left_out() else text

    def without_plugin(self) -> str:
        """Returns the text with the plugin's `enabled`, `hooks`, `python` and allow entry gone. Settings stay."""
        text = self.text
        # Emptying the list would let every other plugin in.
        if self.get(*ALLOW) != [PLUGIN_ID]:
            text = json5_edit.remove_item(text, ALLOW, PLUGIN_ID)
        for path in (("config", "python"), ("hooks",), ("enabled",)):
            text = json5_edit.remove(text, (*ENTRY, *path))
        return text

    def save(self, text: str) -> None:
        """Checks that the text parses, and replaces the file in one step, since a running gateway watches it."""
        json5.loads(text)
        replace_file(self.path, text.encode())
