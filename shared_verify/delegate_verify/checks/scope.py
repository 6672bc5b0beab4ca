"""Which of a contract's layers and rules apply to the work that a child has done."""

from __future__ import annotations

from delegate_verify.checks.context import Context
from delegate_verify.contract.layer import Layer
from delegate_verify.contract.rules import Rules


def rules_for(context: Context) -> Rules:
    """Returns the contract's boundaries and stops, with their patterns read from the best known project root."""
    if context.site:
        return Rules(context.contract, context.site.root, context.site.workspace.temp_folders)
    root = context.contract.root or context.facts.cwd
    if not root:
        root = next((event.cwd for event in context.events if event.cwd.startswith("/")), "")
    return Rules(context.contract, root)


def layers_in_force(context: Context) -> list[Layer]:
    """Returns the layers that apply. A dormant project file does once the child has changed something beneath it."""
    return [
        layer
        for layer in context.contract.layers
        if not layer.dormant or any(layer.covers(change.path) for change in context.changed)
    ]


def changed_outside_scratch(context: Context) -> list[str]:
    """Returns the paths that the child changed, leaving out temporary files, which it may always write."""
    rules = rules_for(context)
    return [change.path for change in context.changed if not rules.is_scratch(change.path)]
