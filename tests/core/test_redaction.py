"""What a parent is given loses only sure secrets, and what is stored loses every likely one. All are made up."""

import json
from pathlib import Path

import pytest

from delegate_verify import Verifier, verify
from delegate_verify.support.redaction import redactor, sure_redactor

BEGIN, END = (f"{'-' * 5}{word} RSA PRIVATE KEY{'-' * 5}" for word in ("BEGIN", "END"))
RANDOM = "q7Zr2LmX9vTb4KpW8sNd3HyC6fJg1AeU"
KEY_LINES = [BEGIN, RANDOM * 2, RANDOM[::-1] * 2, "tAil9w==", END]


@pytest.mark.parametrize(
    "text",
    [
        "token = tokens[0]; token: uint32_t; secret: Uint8Array; token = oauth2_scheme",
        "postgresql://user:${DB_PASS}@db/app or postgres://user:password@localhost",
        "Password: Argon2id hashed, and cost_per_token: 1.5e-06",
        "Authorization: Basic authentication is used, or Authorization: Bearer YOUR_ACCESS_TOKEN_1",
        "class sk-loading-spinner-container-2 and xoxb-your-bot-token and ghp_" + "x" * 36,
        f"1. A fixture starts with {BEGIN} and should go.\n2. SQL injection in the login form.",
        f"It runs from {BEGIN} to {END}, as usual.",
        f"The order is {RANDOM}.",
    ],
)
def test_ordinary_text_reaches_the_parent_whole(text):
    envelope = verify({"final_message": text})
    assert (envelope.result.summary, envelope.warnings) == (text, [])


def test_ordinary_data_reaches_the_parent_whole():
    data = {"login": {"password": "Passwort"}, "next_page_token": "CAoQAA2b9"}
    assert verify({"final_message": json.dumps(data)}).result.data == data


@pytest.mark.parametrize(
    "secret",
    [
        f"sk-ant-api03-{RANDOM}",
        f"ghp_{RANDOM}abcd",
        f"https://shop:{RANDOM}@db/shop",
        f"Authorization: Bearer {RANDOM}",
        "\n".join(KEY_LINES),
        "\\n".join(KEY_LINES),
        "\n".join(f"  {number}|{line}" for number, line in enumerate(KEY_LINES)),
        "\n".join(KEY_LINES[:2]),
    ],
)
def test_a_sure_secret_is_taken_out_with_a_warning(secret):
    envelope = verify({"final_message": f"I saw {secret}\nThe rest stays."})
    assert not any(part in envelope.to_json() for part in (RANDOM, RANDOM[::-1], "tAil"))
    assert envelope.result.summary.endswith("\nThe rest stays.")
    assert (envelope.status, ["[redacted]" in warning for warning in envelope.warnings]) == ("success", [True])


def test_a_path_in_the_environment_is_no_secret(monkeypatch, tmp_path):
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path))
    assert sure_redactor()(f"See {tmp_path}.") == f"See {tmp_path}."


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("DB_PASS={}", "Hx7rT2qPzz91"),
        ("SECRET_KEY_BASE={}", "aa11bb22cc33dd44ee55"),
        ("ENCRYPTION_KEY={}", "f00dfeed1234abcd5678"),
        ("DB_PASSWORD=/{}", "9xkQ2mmZp11"),
        ("ADMIN_PASSWORD=${}", "2xkQ2mmZp77"),
        ("PGPASSWORD=a&{} psql", "83927461"),
        ("password: {}", "correcthorsebattery"),
        ("password = 'correct {}'", "horse battery"),
        ("api_key    = {}", "aligned9key8value7"),
        ('{{\\"clientSecret\\": \\"{}\\"}}', "tulipfield"),
        ("https://a.example/?page=2&access_token={}&b=1", "9f8e7d6c5b4a"),
        ("X-Api-Key: {}", "9f8e7d6c5b4a"),
        ("Cookie: sid={}", "9f8e7d6c5b4a"),
        ("<password>{}</password>", "tulipfield"),
        ("数据库密码：{}", "tulipfield"),
        ("mysql -uroot -p{}", "S3cr3tPw9"),
        ("sshpass -p '{}' ssh host", "tulip field"),
        ("docker login -u me -p {}", "tulip4field"),
        ("tool --api-key {}", "abc123def456ghi"),
        ("a vendor's new format: zz_{}", RANDOM),
    ],
)
def test_a_likely_secret_is_not_stored(line, secret):
    assert secret not in redactor()(line.format(secret))


@pytest.mark.parametrize(
    "text",
    [
        "--- PASS: TestCheckout (0.00s)\n12 passed: tests/test_token.py::test_refresh PASSED",
        "password_file: /run/db and token_type: bearer and key: PROJ-1234 and author: someone1234",
        "AbstractSingletonProxyFactoryBean2Test in src/main/java, id 123e4567-e89b-12d3-a456-426614174000",
        "mysql -u root -p shop && mkdir -p build && echo the password is wrong",
    ],
)
def test_evidence_stays_readable_when_stored(text):
    assert redactor()(text) == text


def test_the_stored_envelope_loses_what_the_parent_kept_and_says_so(home):
    given = Verifier().begin("Read the config.").finish('It has DB_PASS=Hx7rT2qPzz91.\n{"password": 83927461}')
    assert ("Hx7rT2qPzz91" in given.result.summary, given.warnings) == (True, [])
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"Hx7rT2qPzz91" not in stored
    assert b"83927461" not in stored
    assert "stored copy" in Verifier().find(given.id).warnings[0]


def test_the_file_that_a_parent_is_sent_to_loses_only_sure_secrets():
    text = "Password: Argon2id hashed.\n" * 1_000
    envelope = Verifier().begin("Review.").finish(f"{text}ghp_{RANDOM}")
    assert Path(envelope.result.full_report).read_text() == f"{text}[redacted]"
