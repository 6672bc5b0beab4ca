"""Whose model the judge asks. By default, text goes only to a provider that already has the job."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple
from urllib.parse import urlsplit

from delegate_verify.contract.settings import Settings
from delegate_verify.judge.question import Ask

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class Model(NamedTuple):
    """A model that an agent runs on, and the host's way to ask it."""

    name: str
    url: str = ""
    """The provider's base URL, if the host knows it."""
    ask: Ask | None = None
    """None if the host allows no call to this model without a grant."""
    how_to_allow: str = ""
    """One sentence that tells the user how to give that grant."""

    @property
    def is_local(self) -> bool:
        return urlsplit(self.url).hostname in _THIS_MACHINE


@dataclass
class Models:
    """The models of one delegation, as far as its host has named them."""

    ask: Ask | None = None
    """The host's usual way to ask."""
    parent: Model | None = None
    children: list[Model] = field(default_factory=list)
    """Those of the agents whose calls the judge is shown."""

    def note_child(self, model: Model) -> None:
        self.children = [*(known for known in self.children if known[:2] != model[:2]), model]

    def choose(self, settings: Settings) -> Model | None:
        """Returns the model to ask, or None if there is none."""
        if settings.judge_url:
            from delegate_verify.judge.endpoint import ask_endpoint

            place = urlsplit(settings.judge_url).hostname or ""
            name = f"{settings.judge_model} at {place}" if settings.judge_model else place
            return Model(name, settings.judge_url, partial(ask_endpoint, settings.judge_url))
        usual = Model(settings.judge_model or "your host's own model", ask=self.ask) if self.ask else None
        if settings.judge_model:
            return usual
        if self.parent and self.parent.is_local:
            return self.parent
        return next((child for child in self.children if child.is_local), self.parent or usual)
