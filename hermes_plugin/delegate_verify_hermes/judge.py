"""The judge's way to the model that an agent runs on."""

from __future__ import annotations

from contextvars import Context, copy_context
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from .shapes import Json

if TYPE_CHECKING:
    from delegate_verify import Model, Question, Response


@dataclass(frozen=True)
class AgentModel:
    """An agent's model, as of its latest request."""

    llm: Any
    """The plugin's `ctx.llm`."""
    name: str
    url: str
    api_mode: str
    context: Context = field(default_factory=copy_context)
    """The agent's own. Hermes takes the provider, the key and the profile from its caller's."""

    def for_the_core(self) -> Model:
        from delegate_verify import Model

        return Model(self.name, self.url, self.ask)

    def ask(self, question: Question) -> Response:
        """Asks for plain text, since some providers refuse a request that has a JSON Schema."""
        send = self._ask_the_judge_model if question.model else self._ask_its_own_model
        try:
            # Only one thread at a time can be in a context, and siblings share this one.
            return self.context.copy().run(send, question)
        except Exception as error:
            raise _for_the_core(error) from None

    def _ask_its_own_model(self, question: Question) -> Response:
        """Uses the client behind `ctx.llm`, which would itself pass a failed request on to any provider with a key."""
        from delegate_verify import UndecidableError
        from delegate_verify.hosts.api import read_completion

        client, model = import_module("agent.auxiliary_client").get_text_auxiliary_client()
        if client is None:
            raise UndecidableError("Hermes has no model set up")
        server = _server_of(str(client.base_url))
        if self.url.startswith("http") and server != _server_of(self.url):
            raise UndecidableError(f"Hermes would ask {server} in place of {_server_of(self.url)}, so nothing was sent")
        completion = client.chat.completions.create(model=model, messages=_messages(question), timeout=question.timeout)
        response = read_completion(completion, server)
        # On this wire Hermes leaves the cached tokens out of its count.
        return response._replace(prompt_tokens=None) if self.api_mode == "anthropic_messages" else response

    def _ask_the_judge_model(self, question: Question) -> Response:
        """Goes through `ctx.llm`, where Hermes checks the user's grant."""
        from delegate_verify import Response, UndecidableError

        try:
            answer = self.llm.complete(_messages(question), model=question.model, timeout=question.timeout)
        except PermissionError as error:
            raise UndecidableError(f"Hermes refused judge_model: {error}") from None
        usage = answer.usage
        prompt_tokens = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens
        return Response(answer.text, usage.total_tokens or None, prompt_tokens or None)


def ask_the_default_model(llm: Any, question: Question) -> Response:
    """Asks the active profile's model. Its URL is looked up first, so that no other provider can stand in for it."""
    provider = import_module("hermes_cli.runtime_provider").resolve_runtime_provider()
    return AgentModel(llm, "", provider.get("base_url") or "", provider.get("api_mode") or "").ask(question)


def _messages(question: Question) -> list[Json]:
    return [{"role": "system", "content": question.instructions}, {"role": "user", "content": question.text}]


def _server_of(url: str) -> str:
    """Returns the host, with its port unless that is the usual one."""
    parts = urlsplit(url)
    return parts.hostname or "" if parts.port in (None, 80, 443) else f"{parts.hostname}:{parts.port}"


def _for_the_core(error: Exception) -> Exception:
    """Translates the errors of OpenAI's and Anthropic's libraries, so that the core can tell which may pass."""
    import httpx

    from delegate_verify.hosts.api import ProviderError

    status = getattr(error, "status_code", None)
    if isinstance(status, int):
        headers = getattr(getattr(error, "response", None), "headers", {})
        return ProviderError(str(error), status, headers.get("retry-after"))
    if isinstance(error.__cause__, httpx.ReadError | httpx.WriteError | httpx.RemoteProtocolError):
        return ConnectionResetError(f"the provider dropped the connection: {error.__cause__}")
    return error
