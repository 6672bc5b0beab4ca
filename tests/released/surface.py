"""Describes the public surface as plain data. `released.json` holds the part that a release's docs have shown."""

import argparse
import dataclasses
import enum
import inspect

import delegate_verify
from delegate_verify import Check, Outcome, Verdict, Verifier
from delegate_verify.cli.parser import build_parser


def parameters(function):
    return [
        [one.name, one.kind.name, one.default is not one.empty]
        for one in inspect.signature(function).parameters.values()
        if one.name not in ("self", "cls")
    ]


def members(thing):
    """Each public attribute that the project defines, with its parameters if it is a method."""
    kind = thing if inspect.isclass(thing) else type(thing)
    own = [base for base in kind.__mro__ if base.__module__.startswith("delegate_verify")]
    names = {name for base in own for name in (*vars(base), *getattr(base, "__annotations__", ()))}
    names |= set(getattr(kind, "model_fields", ())) | set(() if thing is kind else getattr(thing, "__dict__", ()))
    found = {name: inspect.getattr_static(kind, name, None) for name in sorted(names)}
    return {
        name: parameters(value) if inspect.isfunction(value) else None
        for name, value in found.items()
        if not name.startswith(("_", "model_"))
    }


def exported():
    found = {}
    for name in delegate_verify.__all__:
        thing = getattr(delegate_verify, name)
        if inspect.isfunction(thing):
            found[name] = {"()": parameters(thing)}
        elif not inspect.isclass(thing):
            found[name] = {}
        elif issubclass(thing, enum.Enum):
            found[name] = {f"{one.name}={one.value}": None for one in thing} | members(thing)
        else:
            is_called = dataclasses.is_dataclass(thing) or name in ("Verifier", "LocalWorkspace")
            found[name] = members(thing) | ({"()": parameters(thing)} if is_called else {})
    return found


def live_context(repo):
    """Returns a delegation that has finished, and the context that a third-party check was given in it."""
    contexts = []

    class Spy(Check):
        type: str = "spy"

        def evaluate(self, context):
            contexts.append(context)
            return Outcome(Verdict.PASSED, "spy", "")

    delegation = Verifier().begin("Create new.py.", delegate_verify.Contract(verify=[Spy()]), cwd=repo)
    delegation.attach(repo)
    (repo / "new.py").write_text("x = 1\n")
    delegation.record({"kind": "write", "path": "new.py"})
    delegation.record({"kind": "command", "command": "pytest", "exit_code": 0, "output": "1 passed in 0.1s"})
    delegation.record({"kind": "fetch", "url": "https://shop.test/a", "status": 200, "output": "Tea costs 41.5"})
    delegation.record({"kind": "other", "tool": "mail_send", "args": {"to": "jo@shop.test"}, "output": "sent"})
    delegation.finish("All tests pass.")
    (context,) = contexts
    return delegation, context


def reached_from_a_context(repo):
    """What a third-party check can reach, taken from a live delegation."""
    delegation, context = live_context(repo)
    site, facts = context.site, context.facts
    reached = {
        "delegation": delegation,
        "context": context,
        "context.report": context.report,
        "context.site": site,
        "context.site.files": site.files,
        "facts": facts,
        "facts.changed[0]": facts.changed[0],
        "facts.deliverables[0]": facts.deliverables[0],
        "facts.steps[0]": facts.steps[0],
        "facts.tool_runs[0]": facts.tool_runs[0],
        "facts.history": facts.history,
        "facts.history.tests": facts.history.tests,
        "facts.calls[0]": facts.calls[0],
        "facts.actions[0]": facts.actions[0],
        "facts.seen": facts.seen,
        "facts.web": facts.web,
    }
    return {name: members(thing) for name, thing in reached.items()}


def flags():
    (commands,) = (one for one in build_parser()._actions if isinstance(one, argparse._SubParsersAction))
    return {
        f"delegate-verify {name}": {flag: None for one in parser._actions for flag in one.option_strings or [one.dest]}
        for name, parser in commands.choices.items()
    }


def surface(repo):
    return exported() | reached_from_a_context(repo) | flags()
