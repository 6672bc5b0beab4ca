"""The JSON Schemas, generated from the models. `make schemas` writes them, and a test keeps them in step."""

from __future__ import annotations

import io
import json
import sys
from pathlib import Path
from typing import Any, get_args

from pydantic.json_schema import models_json_schema
from ruamel.yaml import YAML

from delegate_verify.codes import reference_page
from delegate_verify.contract.check import WrittenCheck, check_types
from delegate_verify.contract.model import Boundaries, Constraints, Contract, ProjectFile
from delegate_verify.contract.settings import Settings
from delegate_verify.envelope.model import Envelope
from delegate_verify.events import Run
from delegate_verify.support.fields import Written

_DRAFT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
_JSON_TYPES = {
    "output_schema": "object",
    "max_result_tokens": "integer",
    "max_tool_calls": "integer",
    "waive": "object",
    "sticky": "boolean",
}
_HERMES_MANIFEST = "hermes_plugin/delegate_verify_hermes/plugin.yaml"
_HERMES_TYPES = {
    "string": "str",
    "boolean": "bool",
    "integer": "int",
    "number": "float",
    "array": "list",
    "object": "dict",
}
_OPENCLAW_MANIFEST = "openclaw_adapter/delegate_verify_openclaw/plugin/openclaw.plugin.json"
_OPENCLAW_LAUNCH = {
    "python": {"type": "string", "description": "A Python that has the delegate-verify package."},
    "home": {"type": "string", "description": "The folder for the ledger, unless DELEGATE_VERIFY_HOME is set."},
}


def _built_in_checks() -> dict[str, type[WrittenCheck]]:
    return {name: one for name, one in sorted(check_types().items()) if one.__module__.startswith(f"{__package__}.")}


def _field_names(model: type[Written], without: Any = ()) -> str:
    names = []
    for name, field in model.model_fields.items():
        choices = [
            choice for part in get_args(field.annotation) for choice in get_args(part) if isinstance(choice, str)
        ]
        if name not in without:
            names.append(f"{name}={'|'.join(choices)}" if choices and model is Constraints else name)
    return ",".join(names)


def argument_schema() -> dict[str, Any]:
    """A digest with none of the unions that some providers refuse. The whole schema costs thousands of tokens."""
    checks = " ".join(
        f"{name}({_field_names(one, WrittenCheck.model_fields)})" for name, one in _built_in_checks().items()
    )
    shapes = {
        "constraints": {"type": "object", "description": _field_names(Constraints)},
        "boundaries": {"type": "object", "description": f"{_field_names(Boundaries)}: path globs"},
        "stop_when": {"type": "array", "items": {"type": "object"}, "description": "{path|command|tool|text}"},
        "verify": {"type": "array", "items": {"type": "object"}, "description": f"{{type,...}}: {checks}"},
    }
    properties = {
        name: shapes.get(name) or {"type": _JSON_TYPES.get(name, "string"), "description": field.description}
        for name, field in Contract.model_fields.items()
    }
    return {"type": "object", "description": "Optional. Checked against evidence.", "properties": properties}


def project_file_schema() -> dict[str, Any]:
    """For editors. It admits the shorthands, which the models expand before their fields are validated."""
    checks = list(_built_in_checks().values())
    models: list[type[Written]] = [ProjectFile, *checks]
    references, schema = models_json_schema([(model, "validation") for model in models])
    definitions: dict[str, dict[str, Any]] = schema["$defs"]
    text = {"type": "string"}
    third_party = {
        "type": "object",
        "required": ["type"],
        "properties": {"type": {"not": {"enum": [*_built_in_checks()]}}},
    }
    definitions["WrittenCheck"] = {"anyOf": [text, *(references[check, "validation"] for check in checks), third_party]}

    def one_or_many(*choices: Any) -> dict[str, Any]:
        return {"anyOf": [*choices, {"type": "array", "items": {"anyOf": list(choices)}}]}

    for name in ("Contract", "ProjectFile"):
        fields = definitions[name]["properties"]
        fields["verify"] = fields["verification"] = one_or_many({"$ref": "#/$defs/WrittenCheck"})
        fields["stop_when"] = one_or_many(text, {"$ref": "#/$defs/Stop"})
        fields["constraints"] = one_or_many(text, {"$ref": "#/$defs/Constraints"})
        fields["boundaries"] = {"anyOf": [one_or_many(text), {"$ref": "#/$defs/Boundaries"}]}
    return _DRAFT | definitions.pop("ProjectFile") | {"$defs": definitions}


def _setting_schemas() -> dict[str, dict[str, Any]]:
    """A contract has too many shorthands for a host's form, so only the core checks its inside."""
    properties = Settings.model_json_schema()["properties"]
    return {
        name: {"type": "object"} if "$ref" in schema else {key: schema[key] for key in schema if key != "title"}
        for name, schema in properties.items()
    }


def hermes_manifest(root: Path) -> str:
    """The adapter's own manifest with the settings added, for the root, where `hermes plugins install` looks."""
    settings = {}
    for name, schema in _setting_schemas().items():
        types = [choice["type"] for choice in schema.get("anyOf", [schema])]
        settings[name] = {"type": _HERMES_TYPES["array" if "array" in types else types[0]]}
        extras = {
            "default": schema.get("default"),
            "choices": schema.get("enum"),
            "description": schema.get("description"),
        }
        settings[name] |= {key: value for key, value in extras.items() if value is not None}
    # Hermes reads YAML 1.1, where a bare `off` is false.
    yaml, text = YAML(), io.StringIO()
    yaml.version, yaml.width = (1, 1), 120
    yaml.dump({"config_schema": settings}, text)
    written = (root / _HERMES_MANIFEST).read_text(encoding="utf-8")
    generated = text.getvalue().partition("---\n")[2]
    return f"# Generated by `make schemas` from {_HERMES_MANIFEST}.\n{written}{generated}"


def openclaw_config_schema() -> dict[str, Any]:
    """OpenClaw does not start on a config that breaks this, so a misspelt key is left for the core to report.

    It has no defaults, because OpenClaw would fill them in, and they would override the user's config.yaml.
    """
    properties = {}
    for name, schema in _setting_schemas().items():
        schema.pop("default", None)
        properties[name] = {"anyOf": [schema["items"], schema]} if "items" in schema else schema
    return {"type": "object", "additionalProperties": True, "properties": _OPENCLAW_LAUNCH | properties}


def public_schemas() -> dict[str, dict[str, Any]]:
    """The schemas for users, by name. They need no file of the repository."""
    return {
        "contract": project_file_schema(),
        "envelope": _DRAFT | Envelope.model_json_schema(),
        "run": _DRAFT | Run.model_json_schema(),
    }


def generated_files(root: Path = Path(__file__).parents[2]) -> dict[str, str]:
    """Each file's text, by its path in the repository."""
    schemas = {
        "shared_verify/delegate_verify/contract/argument.json": argument_schema(),
        **{f"docs/schemas/{name}.json": schema for name, schema in public_schemas().items()},
        _OPENCLAW_MANIFEST: json.loads((root / _OPENCLAW_MANIFEST).read_bytes())
        | {"configSchema": openclaw_config_schema()},
    }
    texts = {path: json.dumps(schema, indent=2) + "\n" for path, schema in schemas.items()}
    return texts | {"docs/codes.md": reference_page(), "plugin.yaml": hermes_manifest(root)}


if __name__ == "__main__":
    for name, content in generated_files(Path(sys.argv[1])).items():
        Path(sys.argv[1], name).write_text(content, encoding="utf-8")
