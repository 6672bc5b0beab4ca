"""The files that are generated from the models. `make schemas` writes them, and a test keeps them current."""

from __future__ import annotations

import io
import json
import sys
from collections.abc import Container
from pathlib import Path
from typing import Any, get_args

from pydantic.json_schema import models_json_schema
from ruamel.yaml import YAML

from delegate_verify.codes import reference_page
from delegate_verify.contract.check import WrittenCheck, check_types
from delegate_verify.contract.model import Boundaries, Constraints, Contract, ProjectFile
from delegate_verify.contract.settings import Settings
from delegate_verify.envelope.build import fault_envelope
from delegate_verify.envelope.model import Envelope
from delegate_verify.events import Run
from delegate_verify.support.fields import Written

_DRAFT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
_ARGUMENT_DESCRIPTION = 'Optional, checked. Code: {"profile":"code"} Draft mail: {"stop_when":[{"tool":"*send*"}]}'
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
_OPENCLAW_PLUGIN = "openclaw_adapter/delegate_verify_openclaw/plugin"
_OPENCLAW_MANIFEST = f"{_OPENCLAW_PLUGIN}/openclaw.plugin.json"
_OPENCLAW_LAUNCH = {
    "python": {"type": "string", "description": "A Python that has the delegate-verify package."},
    "home": {"type": "string", "description": "The folder for the ledger, unless DELEGATE_VERIFY_HOME is set."},
}


def _built_in_checks() -> dict[str, type[WrittenCheck]]:
    """Returns this package's own check types by name. Plugins' are left out, or generated schemas would vary."""
    checks = sorted(check_types().items())
    return {name: check for name, check in checks if check.__module__.startswith(f"{__package__}.")}


def _field_names(model: type[Written], without: Container[str] = ()) -> str:
    """Returns a model's field names joined by commas, to describe the `contract` argument in few tokens."""
    return ",".join(name for name in model.model_fields if name not in without)


def _constraint_names() -> str:
    """Returns the constraints' names for the `contract` argument's description, with any choices as `name=a|b`."""
    names = []
    for name, field in Constraints.model_fields.items():
        inner_arguments = [argument for part in get_args(field.annotation) for argument in get_args(part)]
        choices = [argument for argument in inner_arguments if isinstance(argument, str)]
        names.append(f"{name}={'|'.join(choices)}" if choices else name)
    return ",".join(names)


def argument_schema() -> dict[str, Any]:
    """Returns a short schema of the `contract` argument, for a parent's model.

    The whole schema costs thousands of tokens, and has unions that some providers refuse.
    """
    checks = " ".join(
        f"{name}({_field_names(check, WrittenCheck.model_fields)})" for name, check in _built_in_checks().items()
    )
    shapes = {
        "constraints": {"type": "object", "description": _constraint_names()},
        "boundaries": {"type": "object", "description": f"{_field_names(Boundaries)}: path globs"},
        "stop_when": {"type": "array", "items": {"type": "object"}, "description": "{path|command|tool|text}"},
        "verify": {"type": "array", "items": {"type": "object"}, "description": f"{{type,...}}: {checks}"},
    }
    properties = {
        name: shapes.get(name) or {"type": _JSON_TYPES.get(name, "string"), "description": field.description}
        for name, field in Contract.model_fields.items()
    }
    return {"type": "object", "description": _ARGUMENT_DESCRIPTION, "properties": properties}


def project_file_schema() -> dict[str, Any]:
    """Returns the schema of a project's file, for editors. It also admits the shorthands that the models expand."""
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
        """Returns a JSON Schema that takes any one of the choices, or a list of them."""
        return {"anyOf": [*choices, {"type": "array", "items": {"anyOf": list(choices)}}]}

    for name in ("Contract", "ProjectFile"):
        fields = definitions[name]["properties"]
        fields["verify"] = fields["verification"] = one_or_many({"$ref": "#/$defs/WrittenCheck"})
        fields["stop_when"] = one_or_many(text, {"$ref": "#/$defs/Stop"})
        fields["constraints"] = one_or_many(text, {"$ref": "#/$defs/Constraints"})
        fields["boundaries"] = {"anyOf": [one_or_many(text), {"$ref": "#/$defs/Boundaries"}]}
    return _DRAFT | definitions.pop("ProjectFile") | {"$defs": definitions}


def _setting_schemas() -> dict[str, dict[str, Any]]:
    """Returns each setting's schema for a host's config, by name.

    A setting that holds a contract is just an object there. It has too many shorthands, so only the core checks it.
    """
    schemas: dict[str, dict[str, Any]] = {}
    for name, schema in Settings.model_json_schema()["properties"].items():
        schema.pop("title", None)
        schemas[name] = {"type": "object"} if "$ref" in schema else schema
    return schemas


def hermes_manifest(root: Path) -> str:
    """Returns the Hermes adapter's manifest with the settings added. `hermes plugins install` wants it at the root."""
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
    """Returns the schema of the plugin's block in OpenClaw's config.

    OpenClaw does not start on a config that breaks it, so a misspelt key is allowed and left for the core to report.
    It has no defaults, because OpenClaw would fill them in, and they would override the user's config.yaml.
    """
    properties = {}
    for name, schema in _setting_schemas().items():
        schema.pop("default", None)
        properties[name] = {"anyOf": [schema["items"], schema]} if "items" in schema else schema
    return {"type": "object", "additionalProperties": True, "properties": _OPENCLAW_LAUNCH | properties}


def openclaw_fallback_template() -> str:
    """Returns a JavaScript module with the core's fallback envelope and its line, for when Python cannot be reached.

    The plugin fills in the placeholders `{reason}`, `{report}` and `{id}`.
    """
    envelope = fault_envelope("{reason}", "{report}", "{id}")
    template = json.dumps({"envelope": envelope.to_dict(), "line": envelope.verdict_line()}, indent=2)
    return f"// Generated by `make schemas` from the core's `fault_envelope`.\nexport default {template};\n"


def public_schemas() -> dict[str, dict[str, Any]]:
    """Returns the schemas that are published for users, by name. They need no file of the repository."""
    return {
        "contract": project_file_schema(),
        "envelope": _DRAFT | Envelope.model_json_schema(),
        "run": _DRAFT | Run.model_json_schema(),
    }


def generated_files(root: Path = Path(__file__).parents[2]) -> dict[str, str]:
    """Returns the text that each generated file should have, by its path in the repository."""
    openclaw_manifest = json.loads((root / _OPENCLAW_MANIFEST).read_bytes())
    schemas = {
        "shared_verify/delegate_verify/contract/argument.json": argument_schema(),
        **{f"docs/schemas/{name}.json": schema for name, schema in public_schemas().items()},
        _OPENCLAW_MANIFEST: openclaw_manifest | {"configSchema": openclaw_config_schema()},
    }
    return {
        **{path: json.dumps(schema, indent=2) + "\n" for path, schema in schemas.items()},
        f"{_OPENCLAW_PLUGIN}/fallback-template.js": openclaw_fallback_template(),
        "docs/codes.md": reference_page(),
        "plugin.yaml": hermes_manifest(root),
    }


if __name__ == "__main__":
    for name, content in generated_files(Path(sys.argv[1])).items():
        Path(sys.argv[1], name).write_text(content, encoding="utf-8")
