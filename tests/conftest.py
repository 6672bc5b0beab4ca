from urllib.parse import urlsplit

import pytest

from delegate_verify.judge import endpoint


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's own state or git configuration."""
    folder = tmp_path_factory.mktemp("state") / "home"
    monkeypatch.setenv("DELEGATE_VERIFY_HOME", str(folder))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    for who in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{who}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{who}_EMAIL", "test@example.test")
    return folder


@pytest.fixture(autouse=True)
def no_real_model(monkeypatch):
    """The judge has no key, and can reach only an endpoint on this machine."""
    ask = endpoint.ask_endpoint

    def ask_nearby(url, question):
        if urlsplit(url).hostname != "127.0.0.1":
            strays.append(url)
            raise AssertionError(url)
        return ask(url, question)

    strays = []
    monkeypatch.delenv(endpoint.KEY_VARIABLE, raising=False)
    monkeypatch.setattr(endpoint, "ask_endpoint", ask_nearby)
    yield
    assert not strays
