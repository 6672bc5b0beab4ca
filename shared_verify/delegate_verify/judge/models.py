"""Chooses the model that judges. By default, text goes only to a provider that already has the job."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from delegate_verify.contract.settings import Settings
from delegate_verify.judge.addresses import host_of, is_local_address
from delegate_verify.judge.question import Ask

# Ollama serves these from the local address, and runs them in its own cloud.
_CLOUD_TAGS = (":cloud", "-cloud")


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
        """True if it runs on the user's own machine or network, in which case no remote model judges by default."""
        return is_local_address(self.url) and not self.name.endswith(_CLOUD_TAGS)


@dataclass
class Models:
    """The models of one delegation, as far as its host has named them."""

    ask: Ask | None = None
    """The host's usual way to ask, for when it has named no model."""
    parent: Model | None = None
    children: list[Model] = field(default_factory=list)
    """Those of the agents whose calls the judge is shown."""

    def note_child(self, model: Model) -> None:
        """Adds a child's model as a candidate for the judge, in place of any with the same name and address."""
        others = [known for known in self.children if (known.name, known.url) != (model.name, model.url)]
        self.children = [*others, model]

    def choose(self, settings: Settings) -> Model | None:
        """Returns the model to ask, or None if there is none. One with no `ask` lacks a grant."""
        if settings.judge_url:
            return _at_the_endpoint(settings.judge_url, settings.judge_model)
        if settings.judge_model:
            # The name is one of the parent's provider, so the parent's way to ask comes first.
            ask = self.parent.ask if self.parent and self.parent.ask else self.ask
            return Model(settings.judge_model, ask=ask) if ask else None
        in_use = [self.parent, *self.children] if self.parent else self.children
        if not in_use:
            return Model("your host's own model", ask=self.ask) if self.ask else None
        # What a local model was shown stays local, even if no local model can be asked.
        allowed = [model for model in in_use if model.is_local] or in_use
        return next((model for model in allowed if model.ask), allowed[0])

    def may_read_the_user(self, settings: Settings) -> bool:
        """True if the judge may see the user's messages: they named its model, or it is the parent's provider's."""
        if settings.judge_url or settings.judge_model or not self.children:
            return True
        chosen, parent = self.choose(settings), self.parent
        if chosen is None or parent is None:
            return False
        return chosen is parent or bool(parent.url and chosen.url == parent.url)


def _at_the_endpoint(url: str, model_name: str) -> Model:
    """Returns the model behind the `judge_url` setting."""
    # Only a judge at its own endpoint needs httpx, which is slow to import.
    from delegate_verify.judge.endpoint import ask_endpoint

    name = f"{model_name} at {host_of(url)}" if model_name else host_of(url)
    return Model(name, url, partial(ask_endpoint, url))
