"""Sends the judge's questions to the model that an agent runs on, through Hermes's own client and key."""

from __future__ import annotations

import time
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

import delegate_verify
from delegate_verify import UndecidableError
from delegate_verify.hosts import api

from .shapes import Json, as_text

if TYPE_CHECKING:
    from delegate_verify import Model, Question, Response


_CLIENT_SECONDS = 60.0
"""How long one of Hermes's clients is used again. It holds a key, which may expire or be replaced."""


class _Client(NamedTuple):
    """One of Hermes's API clients, with the model that it was made for."""

    connection: Any
    model: str
    made_at: float


@dataclass
class AgentModel:
    """An agent's model, as of its latest request."""

    llm: Any
    """The plugin's `ctx.llm`."""
    name: str
    url: str
    api_mode: str
    context: Context = field(default_factory=copy_context)
    """The agent's context variables, from which Hermes takes the provider, the key and the profile."""
    _client: _Client | None = None

    def for_the_core(self) -> Model:
        """Returns this model as the core's `Model`, through which the judge can ask it."""
        return delegate_verify.Model(self.name, self.url, self.ask)

    def ask(self, question: Question) -> Response:
        """Sends a question under the agent's profile: to `judge_model` if it names one, or else to the agent's model.

        It asks for plain text, since some providers refuse a request that has a JSON Schema.
        """
        send = self._ask_the_judge_model if question.model else self._ask_its_own_model
        try:
            # Only one thread at a time can be in a context, and siblings share this one.
            return self.context.copy().run(send, question)
        except Exception as error:
            self._client = None
            raise _translated(error) from None

    def _current_client(self) -> _Client:
        """Returns a client for the agent's model. The rounds of a ruling share one, since making one is slow."""
        client = self._client
        if client is None or time.monotonic() - client.made_at > _CLIENT_SECONDS:
            made, model = import_module("agent.auxiliary_client").get_text_auxiliary_client()
            if made is None:
                raise UndecidableError("Hermes has no model set up")
            client = self._client = _Client(made, model, time.monotonic())
        return client

    def _ask_its_own_model(self, question: Question) -> Response:
        """Asks the agent's own model, and refuses if Hermes's client points at another server than the agent's.

        It uses the client behind `ctx.llm`, since `ctx.llm` would pass a failed request on to any provider with a key.
        """
        client, model, _ = self._current_client()
        server = _server_of(str(client.base_url))
        if self.url.startswith("http") and server != _server_of(self.url):
            raise UndecidableError(f"Hermes would ask {server} in place of {_server_of(self.url)}, so nothing was sent")
        completion = client.chat.completions.create(model=model, messages=_messages(question), timeout=question.timeout)
        response = api.read_completion(completion, server)
        if self.api_mode == "anthropic_messages":
            # For this API, Hermes leaves the cached tokens out of its count.
            return response._replace(prompt_tokens=None)
        return response

    def _ask_the_judge_model(self, question: Question) -> Response:
        """Asks the model that `judge_model` names, through `ctx.llm`, where Hermes checks the user's permission."""
        try:
            answer = self.llm.complete(_messages(question), model=question.model, timeout=question.timeout)
        except PermissionError as error:
            raise UndecidableError(f"Hermes refused judge_model: {error}") from None
        usage = answer.usage
        prompt_tokens = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens
        return delegate_verify.Response(answer.text, usage.total_tokens or None, prompt_tokens or None)


def ask_the_default_model(llm: Any, question: Question) -> Response:
    """Puts a judge's question to the profile's model. Its URL is looked up so that no other provider stands in."""
    provider = import_module("hermes_cli.runtime_provider").resolve_runtime_provider()
    model = AgentModel(llm, name="", url=as_text(provider.get("base_url")), api_mode=as_text(provider.get("api_mode")))
    return model.ask(question)


def _messages(question: Question) -> list[Json]:
    """Returns a judge's question as chat messages: its instructions as the system's, and its text as the user's."""
    return [{"role": "system", "content": question.instructions}, {"role": "user", "content": question.text}]


def _server_of(url: str) -> str:
    """Returns the URL's host and any unusual port, to check that a judge's question goes to the agent's own server."""
    parts = urlsplit(url)
    if parts.port in (None, 80, 443):
        return parts.hostname or ""
    return f"{parts.hostname}:{parts.port}"


def _translated(error: Exception) -> Exception:
    """Returns an error of OpenAI's or Anthropic's library as the core's, so that the core can tell whether to retry."""
    # A heavy library, and needed only after a failed request.
    import httpx

    status = getattr(error, "status_code", None)
    if isinstance(status, int):
        headers = getattr(getattr(error, "response", None), "headers", {})
        return api.ProviderError(str(error), status, headers.get("retry-after"))
    if isinstance(error.__cause__, httpx.ReadError | httpx.WriteError | httpx.RemoteProtocolError):
        return ConnectionResetError(f"the provider dropped the connection: {error.__cause__}")
    if isinstance(error.__cause__, httpx.TimeoutException):
        return UndecidableError("it did not answer in time")
    return error
