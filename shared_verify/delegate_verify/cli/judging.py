"""The judge at the command line, where there is no host model and it is asked only with `--judge`."""

from __future__ import annotations

from delegate_verify.contract.settings import Settings, load_settings, settings_file
from delegate_verify.errors import InputError


def settings_for(*, with_judge: bool) -> Settings:
    settings = load_settings()
    if with_judge and not settings.judge_url:
        raise InputError(f"--judge needs an OpenAI-compatible endpoint: set judge_url in {settings_file()}")
    mode = "off" if not with_judge else "always" if settings.judge == "off" else settings.judge
    return settings.model_copy(update={"judge": mode})
