"""The base of every pydantic model here."""

from __future__ import annotations

import threading
from typing import Any

from pydantic import BaseModel, ConfigDict

_building = threading.RLock()


class LazyModel(BaseModel):
    model_config = ConfigDict(defer_build=True)

    @classmethod
    def model_rebuild(cls, **options: Any) -> bool | None:
        """A model is built on first use, which a batch's children reach together, and pydantic takes no lock."""
        options["_parent_namespace_depth"] = 0
        with _building:
            return super().model_rebuild(**options)
