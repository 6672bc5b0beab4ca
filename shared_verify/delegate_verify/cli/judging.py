"""The judge at the command line: `--judge`, the offer at `install`, and the proof in `doctor`."""

from __future__ import annotations

import io
from collections.abc import Iterator
from urllib.parse import urlsplit

from delegate_verify.cli import terminal
from delegate_verify.contract.settings import Settings, load_settings, read_settings, settings_file
from delegate_verify.errors import InputError
from delegate_verify.home import home_folder, write_private
from delegate_verify.hosts.base import Diagnosis
from delegate_verify.hosts.files import replace_file
from delegate_verify.judge.question import Ask
from delegate_verify.support.documents import read_text

_OFFER = """\
The judge is a model that reads what rules cannot, such as a dropped requirement or a wrong figure. We recommend `auto`:
it is asked only when the rules cannot confirm a task. That costs one call of about 2,000 tokens, and at most 6,000.
The task, the report, tool output and changed files go to {where}, less what looks like a secret.
Turn it on?"""
_ASKED = "judge-was-offered"
_SAMPLE = "# TASK\nCount the files.\n\n# REPORT\nThere are 2.\n\n# CALLS, 1 in all\n[1] command ls => a.txt b.txt"


def settings_for(*, with_judge: bool) -> Settings:
    """Returns the settings for `check` and `audit`, which have no host model and ask only with `--judge`."""
    settings = load_settings()
    if with_judge and not settings.judge_url:
        raise InputError(f"--judge needs an OpenAI-compatible endpoint: set judge_url in {settings_file()}")
    mode = "off" if not with_judge else "always" if settings.judge == "off" else settings.judge
    return settings.model_copy(update={"judge": mode})


def offer_the_judge(*, is_wanted: bool, may_ask: bool) -> None:
    """Asks once, and only a person who has not set `judge` already."""
    settings, asked = read_settings()[0], home_folder() / _ASKED
    if not is_wanted and may_ask and "judge" not in settings.model_fields_set and not asked.exists():
        is_wanted = terminal.confirm(_OFFER.format(where=_where(settings)))
        write_private(asked, "")
    if is_wanted and settings.judge == "off":
        _turn_on()
        terminal.say(f"The judge is on, as `judge: auto` in {settings_file()}. It asks {_where(settings)}.")
    elif settings.judge == "off":
        terminal.note("The judge is off. `delegate-verify install --judge` turns it on.")


def _where(settings: Settings) -> str:
    return urlsplit(settings.judge_url).hostname or "" if settings.judge_url else "your host's own model"


def _turn_on() -> None:
    """Keeps the file's comments and layout."""
    from ruamel.yaml import YAML

    path, yaml, text = settings_file(), YAML(), io.StringIO()
    load_settings()  # A file that cannot be read whole is left as it is.
    written = read_text(path) if path.exists() else ""
    yaml.preserve_quotes = True
    if document := yaml.load(written):
        document["judge"] = "auto"
        yaml.dump(document, text)
    else:
        text.write(f"{written}\njudge: auto\n".lstrip("\n"))
    replace_file(path, text.getvalue().encode())


def diagnose_judge(settings: Settings, ask: Ask | None, *, prove: bool) -> Iterator[Diagnosis]:
    from delegate_verify.judge.answer import read_answer
    from delegate_verify.judge.asking import describe_trouble
    from delegate_verify.judge.consult import Judge
    from delegate_verify.judge.instructions import INSTRUCTIONS, SCHEMA
    from delegate_verify.judge.models import Models
    from delegate_verify.judge.question import Question

    if settings.judge == "off":
        yield Diagnosis("ok", "The judge is off, so no model is asked.")
    elif not prove:
        yield Diagnosis("ok", f"The judge is set to {settings.judge}, and asks {_where(settings)}. It was not tried.")
    else:
        judge = Judge(settings, Models(ask))
        try:
            read_answer(judge.put(Question(INSTRUCTIONS, _SAMPLE, SCHEMA, settings.judge_model, 60))[0], _SAMPLE)
            yield Diagnosis("ok", f"The judge answered one small call to {_where(settings)} in {judge.seconds:.1f} s.")
        except Exception as error:
            fix = "Check judge_model, judge_url and DELEGATE_VERIFY_JUDGE_KEY. Until then the rules alone decide."
            yield Diagnosis("problem", f"The judge does not work: {describe_trouble(error)}", fix)
