"""Asks Hermes's default model from outside Hermes, by running this module in Hermes's own Python."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from importlib import import_module

from delegate_verify import Question, Response, UndecidableError
from delegate_verify.hosts.api import ProviderError

from ..faults import describe
from ..judge import ask_the_default_model
from ..runtime import PLUGIN_ID
from ..shapes import Json, as_object
from .locate import find_installation, hermes_home


def ask(question: Question) -> Response:
    """Puts the question to the active profile's model in a subprocess, and raises here whatever error it met there."""
    done = subprocess.run(
        [str(find_installation().python), "-P", "-m", __name__],
        input=json.dumps(question._asdict()).encode(),
        env=os.environ | {"HERMES_HOME": str(hermes_home())},
        capture_output=True,
        timeout=question.timeout,
    )
    answer = as_object(_last_line(done.stdout))
    if "text" in answer:
        return Response(**answer)
    if "status" in answer:
        raise ProviderError(answer["error"], answer["status"], answer["retry_after"])
    if answer.get("was_reset"):
        raise ConnectionResetError(answer["error"])
    raise UndecidableError(answer.get("error") or f"Hermes's Python failed: {_last_line(done.stderr)}")


def _last_line(output: bytes) -> str:
    """Returns the last line of a subprocess's output, where its JSON answer or its error is."""
    return output.decode("utf-8", "replace").strip().rpartition("\n")[2]


def _answer_inside_hermes() -> Json:
    """Asks Hermes's model the question on standard input. Returns its response, or the error, as fields for JSON."""
    try:
        import_module("hermes_cli.env_loader").load_hermes_dotenv()
        llm = import_module("agent.plugin_llm").PluginLlm(plugin_id=PLUGIN_ID)
        return ask_the_default_model(llm, Question(**json.load(sys.stdin)))._asdict()
    except ProviderError as error:
        return {"error": str(error), "status": error.status, "retry_after": error.retry_after}
    except (UndecidableError, ConnectionResetError) as error:
        return {"error": str(error), "was_reset": isinstance(error, ConnectionResetError)}
    except Exception as error:
        return {"error": describe(error)}


if __name__ == "__main__":
    print(f"\n{json.dumps(_answer_inside_hermes())}")
