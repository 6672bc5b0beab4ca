"""The Python end of the plugin, called without a gateway."""

from delegate_verify_openclaw.bridge import Bridge


def test_each_message_reaches_the_core_once(tmp_path, monkeypatch):
    monkeypatch.setenv("DELEGATE_VERIFY_HOME", str(tmp_path))
    methods = Bridge(lambda *_: None).methods()
    for count in (2, 2, 3):
        methods["hear"]("chat", [(str(number), "Go on.") for number in range(count)])
    assert "your last 3 messages" in methods["chat"]("chat", "rules")
