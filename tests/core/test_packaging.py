"""The distribution, installed as a user would install it."""

import json
import runpy
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path
from unittest.mock import Mock

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from delegate_verify.contract.settings import Settings
from delegate_verify.support.documents import parse_yaml
from delegate_verify_hermes import dependencies
from delegate_verify_openclaw.commands.plugin_files import shipped_files
from tests.core.scene import put, run_python, shell
from tests.sources import output_of, published

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
MANIFEST = parse_yaml((ROOT / "plugin.yaml").read_text())
THIRD_PARTY = {
    "pyproject.toml": """
[project]
name = "word-count-check"
version = "1"
entry-points.delegate_verify.words = "word_count_check"
entry-points.delegate_verify.broken = "no_such_module"
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
""",
    "word_count_check.py": """
from typing import Literal
from delegate_verify import Check, Outcome, Verdict, hookimpl

class Words(Check):
    type: Literal["words"] = "words"
    least: int

    def evaluate(self, context):
        seen = len(context.report.prose.split())
        verdict = Verdict.PASSED if seen >= self.least else Verdict.SHORT
        return Outcome(verdict, "words.few", "the report", f"it has {seen} words")

@hookimpl
def delegate_verify_checks():
    return [Words]
""",
}


def pip(*arguments):
    done = subprocess.run([sys.executable, "-m", "pip", *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
def test_a_third_party_check_from_its_own_package(tmp_path, monkeypatch):
    put(tmp_path / "source", THIRD_PARTY)
    pip("install", "--target", tmp_path / "site", tmp_path / "source")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    code = """
from delegate_verify import verify
print(verify({"final_message": "Too few."}, {"verify": {"type": "words", "least": 3}}).to_json())
"""
    done = run_python(code)
    assert json.loads(done.stdout)["verification"]["assertions_failed"] == ["words.few: the report"]
    assert "no_such_module" in done.stderr


@pytest.mark.slow
def test_the_wheel_and_a_git_install_work_beside_hermes(tmp_path, monkeypatch):
    # Or else each command would compile every library anew.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    pip("wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    shell(f"{sys.executable} -m venv --without-pip env", tmp_path)
    python, uv = tmp_path / "env/bin/python", Path(sys.executable).with_name("uv")
    sources = [[next(tmp_path.glob("*.whl")), "hermes-agent==0.19.0"]]
    if (ROOT / ".git").exists():
        sources.append(["--force-reinstall", "--no-deps", f"git+file://{ROOT}"])
    for number, source in enumerate(sources):
        output_of(uv, "pip", "install", "--python", python, *source, cwd=tmp_path)
        output_of(uv, "pip", "check", "--python", python, cwd=tmp_path)
        assert "failure" in shell("env/bin/delegate-verify demo", tmp_path)
        project = tmp_path / f"project-{number}"
        project.mkdir()
        for words in (["init"], ["explain"], ["schema", "run"], ["report"]):
            output_of(python.with_name("delegate-verify"), *words, cwd=project)
        site = next(tmp_path.glob("env/lib/*/site-packages"))
        assert (site / "delegate_verify_hermes/plugin.yaml").is_file()
        assert list(site.glob("delegate_verify_openclaw/**/openclaw.plugin.json"))


@pytest.mark.slow
def test_uvx_runs_the_demo_with_nothing_cloned(tmp_path):
    uvx, url = Path(sys.executable).with_name("uvx"), published(tmp_path / "origin").as_uri()
    command = ["--python", sys.executable, "--from", f"git+{url}", "delegate-verify", "demo"]
    assert "failure" in output_of(uvx, *command, cwd=tmp_path)


def test_the_root_manifest_declares_what_the_root_module_registers(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    ctx = Mock()
    runpy.run_path(str(ROOT / "__init__.py"))["register"](ctx)
    registered = {"hooks": ctx.register_hook, "middleware": ctx.register_middleware, "tools": ctx.register_tool}
    for kind, method in registered.items():
        names = {call.kwargs.get("name") or call.args[0] for call in method.call_args_list}
        assert set(MANIFEST.get(f"provides_{kind}", [])) == names, kind
    assert list(MANIFEST["config_schema"]) == list(Settings.model_fields)


def test_every_manifest_has_the_projects_version():
    files = shipped_files()
    assert MANIFEST["version"] == json.loads(files["package.json"])["version"] == PROJECT["version"]
    assert f'"version": "{PROJECT["version"]}"' in files["launch.js"].decode()


def test_each_dependency_has_an_upper_bound_and_is_looked_for_on_hermes():
    required = [Requirement(line) for line in PROJECT["dependencies"]]
    assert all(any(clause.operator == "<" for clause in each.specifier) for each in required)
    providers = packages_distributions()
    looked_for = {canonicalize_name(name) for each in dependencies.MODULES for name in providers[each.split(".")[0]]}
    assert {canonicalize_name(each.name) for each in required} <= looked_for
    assert dependencies.warning() == ""


def test_importing_the_package_imports_nothing_heavy():
    code = "import sys, delegate_verify, delegate_verify.contract.argument; print(*sys.modules)"
    assert set(run_python(code).stdout.split()).isdisjoint({"pydantic", "pluggy", "git", "tree_sitter", "sqlite3"})
