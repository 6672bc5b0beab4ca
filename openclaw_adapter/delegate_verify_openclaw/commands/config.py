"""OpenClaw's config file: what it says about the plugin, and the edits that turn the plugin on and off."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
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


def _read(path: Path) -> tuple[str, Any]:
    try:
        # Bytes, so that line ends come back as they were.
        text = path.read_bytes().decode()
        try:
            return text, json.loads(text)
        except ValueError:
            return text, json5.loads(text) if text.strip() else {}
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON5 in UTF-8 ({error}); `openclaw doctor` can help") from None


def _merged(first: Any, second: Any) -> Any:
    if isinstance(first, dict) and isinstance(second, dict):
        return first | {key: _merged(first.get(key), value) for key, value in second.items()}
    return first + second if isinstance(first, list) and isinstance(second, list) else second


def _with_includes(value: Any, path: Path, level: int = 0) -> Any:
    if not isinstance(value, dict):
        return value
    own = {key: _with_includes(inner, path, level) for key, inner in value.items() if key != "$include"}
    names = value.get("$include", [])
    if names and level == _MOST_INCLUDE_LEVELS:
        raise InputError(f"{path} includes itself, or its includes nest too deeply")
    included: Any = {}
    for name in names if isinstance(names, list) else [names]:
        file = path.parent / str(name)
        included = _merged(included, _with_includes(_read(file)[1], file, level + 1))
    return _merged(included, own) if own else included


def _at(value: Any, path: Sequence[str]) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


@dataclass(frozen=True)
class Config:
    """`values` has the included files merged in, as OpenClaw does it: lists add up, and the including file wins."""

    path: Path
    text: str
    values: dict[str, Any]

    @classmethod
    def load(cls, path: Path) -> Config:
        text, values = _read(path) if path.exists() else ("", {})
        if not isinstance(values, dict):
            raise InputError(f"{path} should hold an object; `openclaw doctor` can help")
        return cls(path, text if text.strip() else "{\n}\n", _with_includes(values, path))

    def get(self, *path: str) -> Any:
        return _at(self.values, path)

    def settings(self) -> Any:
        """The plugin's `config` block, without the keys that only say how to start Python."""
        block = self.get(*ENTRY, "config")
        return {key: block[key] for key in block if key not in _LAUNCH_KEYS} if isinstance(block, dict) else block

    def refused_values(self) -> list[str]:
        """What in the plugin's `config` block breaks the manifest's schema, and so would stop the gateway."""
        from jsonschema import Draft202012Validator

        validator = Draft202012Validator(json.loads((SHIPPED / MANIFEST).read_bytes())["configSchema"])
        # OpenClaw fills in `${VARIABLE}` before it validates.
        errors = [
            each for each in validator.iter_errors(self.get(*ENTRY, "config") or {}) if "${" not in str(each.instance)
        ]
        return [f"{'.'.join([*ENTRY, 'config', *map(str, error.path)])}: {error.message}" for error in errors]

    def lists_plugin(self, path: Sequence[str]) -> bool:
        return isinstance(names := self.get(*path), list) and PLUGIN_ID in names

    def switches_off(self, permissions: Sequence[str] = ()) -> list[tuple[str, ...]]:
        """The settings that have to be true and are not. `permissions` names more of them, under `hooks`."""
        needed: list[tuple[str, ...]] = [(*HOOKS, name) for name in ("allowConversationAccess", *permissions)]
        needed.append((*ENTRY, "enabled"))
        denied = [(*HOOKS, name) for name in PROMPT_PERMISSIONS if self.get(*HOOKS, name) is False]
        return [path for path in (*needed, *denied) if self.get(*path) is not True]

    def is_left_out(self) -> bool:
        """An empty allow list admits every plugin."""
        return bool(self.get(*ALLOW)) and not self.lists_plugin(ALLOW)

    def edits_needed(self, launch: Mapping[str, str] | None = None, permissions: Sequence[str] = ()) -> list[str]:
        """What `with_plugin` does, in words for a person."""
        edits = [f"set {'.'.join(path)} to true" for path in self.switches_off(permissions)]
        edits += [f"set {'.'.join(path)} to {json.dumps(value)}" for path, value in self._differing(launch).items()]
        edits += [f"add {PLUGIN_ID} to plugins.allow"] * self.is_left_out()
        return edits + [f"take {PLUGIN_ID} out of plugins.deny"] * self.lists_plugin(DENY)

    def _differing(self, launch: Mapping[str, str] | None) -> dict[tuple[str, ...], str]:
        wanted = {(*ENTRY, "config", key): value for key, value in (launch or {}).items()}
        return {path: value for path, value in wanted.items() if self.get(*path) != value}

    def with_plugin(self, launch: Mapping[str, str] | None = None, permissions: Sequence[str] = ()) -> str:
        """`launch` holds values for the keys `python` and `home`."""
        text = json5_edit.remove_item(self.text, DENY, PLUGIN_ID)
        for path in self.switches_off(permissions):
            text = json5_edit.put(text, path, True)
        for path, value in self._differing(launch).items():
            text = json5_edit.put(text, path, value)
        return json5_edit.add_item(text, ALLOW, PLUGIN_ID) if self.is_left_out() else text

    def without_plugin(self) -> str:
        """The user's own settings for the plugin stay."""
        text = self.text
        # Emptying the list would let every other plugin in.
        if self.get(*ALLOW) != [PLUGIN_ID]:
            text = json5_edit.remove_item(text, ALLOW, PLUGIN_ID)
        for path in (("config", "python"), ("hooks",), ("enabled",)):
            text = json5_edit.remove(text, (*ENTRY, *path))
        return text

    def save(self, text: str) -> None:
        """A running gateway watches the file, so it must never see a part of it."""
        json5.loads(text)
        replace_file(self.path, text.encode())
