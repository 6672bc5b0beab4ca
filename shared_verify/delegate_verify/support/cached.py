"""A property that is worked out once."""

from __future__ import annotations

import functools
import sys
from typing import TYPE_CHECKING

__all__ = ["cached_property"]

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property
else:

    class cached_property(functools.cached_property):
        """Python 3.11's own has one lock for all instances, so a check that hung in it would stall other children."""

        def __get__(self, instance: object, owner: type | None = None) -> object:
            """Computes the value without a lock, and stores it on the instance, where later reads find it first."""
            if instance is None:
                return self
            value = instance.__dict__[self.attrname] = self.func(instance)
            return value
