"""One question to the judge's model from outside Hermes. Run as a module, in Hermes's Python, this asks it."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from importlib import import_module

from delegate_verify import Question, Response, UndecidableError

from .. import judge
from ..runtime import PLUGIN_ID
from ..shapes import as_object
from ..verdict import describe
from .locate import find_installation, hermes_home


def ask(question: Question) -> Response:
    done = subprocess.run(
        [str(find_installation().python), "-P", "-m", __name__],
        input=json.dumps(question._asdict()).encode(),
        env=os.environ | {"HERMES_HOME": str(hermes_home())},
        capture_output=True,
        timeout=question.timeout,
    )
    answer = as_object(_last_line(done.stdout))
    if "text" not in answer:
        raise UndecidableError(answer.get("error") or f"Hermes's Python failed: {_last_line(done.stderr)}")
    return Response(**answer)


def _last_line(output: bytes) -> str:
    return output.decode("utf-8", "replace").strip().rpartition("\n")[2]


def _ask_inside_hermes() -> None:
    try:
        import_module("hermes_cli.env_loader").load_hermes_dotenv()
        llm = import_module("agent.plugin_llm").PluginLlm(plugin_id=PLUGIN_ID)
        answer = judge.ask(llm, Question(**json.load(sys.stdin)))._asdict()
    except Exception as error:
        answer = {"error": str(error) if isinstance(error, UndecidableError) else describe(error)}
    print(f"\n{json.dumps(answer)}")


if __name__ == "__main__":
    _ask_inside_hermes()
