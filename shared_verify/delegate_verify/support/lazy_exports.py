"""Lets a module export names that are imported only when they are first used.

A host loads the plugin for every command, and `setup` runs before the dependencies are installed. So the two modules
that adapters import must cost nothing and need no library, which rules out a package such as lazy_loader.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from importlib import import_module
from pathlib import Path


def lazy_exports(module_name: str, module_file: str) -> tuple[list[str], Callable[[str], object]]:
    """Returns `__all__` and `__getattr__` for a module, from the imports in its `if TYPE_CHECKING:` block."""
    source = ast.parse(Path(module_file).read_bytes())
    (block,) = (statement for statement in source.body if isinstance(statement, ast.If))
    imports = [statement for statement in block.body if isinstance(statement, ast.ImportFrom)]
    origins = {alias.name: str(statement.module) for statement in imports for alias in statement.names}

    def get_attribute(name: str) -> object:
        """Imports an exported name from the module that defines it, at the moment when it is asked for."""
        if name not in origins:
            raise AttributeError(f"module {module_name!r} has no attribute {name!r}")
        return getattr(import_module(origins[name]), name)

    return sorted(origins), get_attribute
