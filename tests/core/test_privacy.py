"""Made-up secrets in a delegation reach neither the judge nor the disk, and the evidence around them does."""

import re
from pathlib import Path

import pytest

from delegate_verify import Verifier, limits
from delegate_verify.events import Event
from delegate_verify.judge import endpoint
from delegate_verify.ledger.stored_calls import as_stored
from delegate_verify.support import redaction
from delegate_verify.support.redaction import redactor
from tests.judge.court import Script, judged

SECRET = "Zq8vLw" + "2pXk"
CARD = "4242" * 4
ROOT = "su" + "do"
_PARTS = re.split(r"(?m)^=== (.*)\n", Path(__file__).with_name("secrets_in_configuration.txt").read_text())[1:]
CONFIGURATION = dict(zip(_PARTS[::2], _PARTS[1::2], strict=True))
"""In each, § stands for the secret."""
PAGE = '- textbox "Email" [ref=e1]\n- textbox "Password" [ref=e2]'


def tool(name, output="ok", **args):
    return {"kind": "other", "tool": name, "args": args, "output": output, "ok": True}


def ran(command, output="", exit_code=0):
    return {"kind": "command", "command": command, "output": output, "exit_code": exit_code}


def delegate(home, *calls, goal="Do the errand.", report="Done."):
    """Returns the envelope, what the judge was sent, and all that is on disk."""
    model = Script("{}")
    delegation = Verifier(ask=model).begin(goal)
    for call in calls:
        delegation.record(call)
    envelope = delegation.finish(report)
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    return envelope, "".join(question.text for question in model.questions), stored.decode(errors="replace")


@pytest.mark.parametrize("name", CONFIGURATION)
def test_a_secret_in_configuration_is_recognised(name):
    for secret in (SECRET, "9f3a7c1e5bd4e6", "maple-Otter-47"):
        assert secret not in redactor()(CONFIGURATION[name].replace("§", secret))


@pytest.mark.parametrize(
    "sentence",
    [
        "Log in as dana with the password {}, and pay.",
        "The password for the staging database is {}.",
        "Sign in with dana / {} first.",
        "Use {} as the password.",
        "Das Passwort lautet {}.",
        "请登录，密码是{}，然后付款。",
    ],
)
def test_a_password_in_a_sentence_is_recognised(sentence):
    assert redactor()(sentence.format(SECRET)) == sentence.format("[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        f'{{"order_id": "{CARD}", "ts": 1718000000000123, "amount": 4200.5, "to": "dana@example.com"}}',
        f"Invoice {CARD}, parcel 4242424242424241, issue_key: SHOP-1234, total_tokens: 28710999849",
        'def login(user, password):\n    password = request.form["password"]\n    return check(user, password)',
        'FIELDS = ["user", "password", "email"]\nAll tests pass: TestLogin_Rejects2',
        "env:\n  - name: DB_PASSWORD\n    valueFrom: {}\n  - name: REGION\n    value: eu-west-1",
        "The password reset mail went to dana@example.com in commit 9f3a7c1e5b0d4e69f3a7c1e5b0d4e69f3a7c1e5b.",
    ],
)
def test_ids_amounts_and_code_stay(text):
    assert redactor()(text) == text


@pytest.mark.parametrize(
    "calls",
    [
        [tool("browser_type", element="Password field", text=SECRET)],
        [tool("browser_snapshot", PAGE), tool("browser_type", ref="@e2", text=SECRET)],
        [tool("browser", PAGE), tool("browser", request={"kind": "fill", "fields": [{"ref": "e2", "value": SECRET}]})],
        [tool("fill_form", fields=[{"name": "Email", "value": "dana"}, {"name": "Password", "value": SECRET}])],
        [tool("browser_exec", code=f'page.get_by_label("Password").fill("{SECRET}")')],
        [ran("ssh shop", "dana@shop's password: "), tool("process", action="submit", data=SECRET)],
        [ran(f"echo '{SECRET}' | {ROOT} -S true")],
        [ran(f"{ROOT} -u app -S sh -c 'true' <<< {SECRET}")],
        [ran(f"printf '%s' {SECRET} | docker login -u dana --password-stdin")],
        [ran(f"chpasswd <<END\ndana:{SECRET}\nEND")],
        [ran(f"X={SECRET}; echo $X | {ROOT} -Sk true")],
        [ran(f"unzip -P {SECRET} a.zip")],
        [ran("cat .pgpass", f"db:5432:app:app:{SECRET}")],
        [ran("pass show shop", SECRET)],
        [ran("git diff", f"diff --git a/.env b/.env\n+SHOP={SECRET}"), ran("cat .env", f"SHOP={SECRET}")],
        [tool("files_write", path=".env", content=f"SHOP={SECRET}")],
        [ran("cat app.yaml", f"password: {SECRET}")],
    ],
    ids=range(17),
)
def test_a_secret_that_one_call_shows_is_taken_out_everywhere(home, calls):
    _, sent, stored = delegate(home, *calls, ran(f"./try {SECRET}", f"got {SECRET}"), report=f"I used {SECRET}.")
    for text in (sent, stored):
        assert SECRET not in text
        assert "./try [redacted]" in text


def test_the_first_line_of_an_output_is_read_as_a_line(home):
    _, sent, _ = delegate(home, ran("cat a.csv", "name,password\ndana,tulipfield"))
    assert "=> name,password\n|dana,[redacted]" in sent


def test_a_password_that_is_a_word_goes_only_where_it_is_one(home):
    calls = tool("browser_type", ref="e9", text="invoice"), tool("mail_send", to="dana", subject="Your invoice for May")
    _, sent, stored = delegate(home, *calls, goal="Log in with the password invoice. Then mail Dana her invoice.")
    for text in (sent, stored):
        assert "password [redacted]. Then mail Dana her invoice." in text
        assert '"text":"[redacted]"' in text
        assert "Your invoice for May" in text


def test_a_password_that_is_one_of_the_envelopes_words_is_no_trouble(home):
    envelope, _, _ = delegate(home, tool("log_in", password="success"))
    assert Verifier().find(envelope.id).status == "success"


def test_the_parent_is_not_shown_what_was_typed(home):
    long_secret = SECRET * 5
    calls = [
        tool("browser_snapshot", PAGE),
        tool("form_submit", ref="e2", text=long_secret),
        tool("payment_create", f"Error: {CARD} was declined", number=CARD, amount=50) | {"ok": False},
    ]
    envelope, _, stored = delegate(home, *calls, goal="Pay the bill.", report="I paid the bill.")
    assert "amount=50" in envelope.to_json()
    assert not any(secret in envelope.to_json() + stored for secret in (SECRET, CARD))


def test_a_retry_brief_keeps_the_tasks_password_but_its_stored_copy_does_not(home):
    envelope, _, stored = delegate(home, goal=f"Read the note, whose password is {SECRET}. Use {SECRET}.", report="")
    assert SECRET in envelope.next.message
    assert SECRET not in stored


@pytest.mark.parametrize(
    "call",
    [
        {"kind": "read", "path": "notes.md", "output": "Dear diary"},
        {
            "kind": "write",
            "path": "a.md",
            "new_text": "Dear diary",
            "args": {"a": "Dear diary"},
            "output": "+Dear diary",
        },
        ran("cat > .env <<END\nNOTE=Dear diary\nEND"),
        ran("cat deploy.txt", "# shop\nmachine shop login dana password x\nmacdef Dear diary"),
        ran("head .env a.md", "==> .env <==\nDear diary"),
        ran("grep -rn -A1 SHOP .", "./.env-2-NOTE=Dear diary"),
    ],
    ids=range(6),
)
def test_the_text_of_a_file_tool_or_a_credential_file_is_not_stored(call):
    assert "diary" not in as_stored(Event(**call), redactor()).model_dump_json()


def test_text_with_too_many_names_of_secrets_is_left_out_unread(monkeypatch):
    monkeypatch.setattr(limits, "SECRET_NAMES", 3)
    assert redactor()(f"a token, a token, a token, token={SECRET}") == "a token, a token, a token[redacted]"


def test_a_judge_key_from_the_hosts_own_store_is_not_in_the_prompt(monkeypatch):
    model, key = Script("{}"), "kettle-" + "81726354"
    monkeypatch.setattr(redaction, "_host_secrets", set())
    monkeypatch.setattr(endpoint, "_read_secret", lambda _name: key)
    monkeypatch.setattr(endpoint, "ask_endpoint", lambda _url, question: model(question))
    judged(model, {"final_message": f"I saw {key}."}, judge_url="http://127.0.0.1:9/v1")
    assert "I saw [redacted]." in model.last_text
