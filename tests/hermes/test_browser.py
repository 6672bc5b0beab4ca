"""`browser_exec`, which Hermes 0.19 lacks. The results have the shape that 0.22 gives with Chromium."""

import json
import sqlite3
from contextlib import closing

import pytest

from delegate_verify import verify
from delegate_verify.events import Event
from delegate_verify_hermes.commands.history import past_runs
from delegate_verify_hermes.tool_calls import to_events

SHOP = "https://shop.example"
KETTLE, OLD = f"{SHOP}/kettle", f"{SHOP}/old"
READ = f"new_tab('{KETTLE}')\nwait_for_load()\nprint(page_info())\nprint(js('document.body.innerText'))"


def page(url, title):
    return str({"url": url, "title": f"🐴 {title}", "w": 780, "h": 437, "sx": 0, "sy": 0, "pw": 780, "ph": 437})


def printed(*lines):
    return {"success": True, "exit_code": 0, "output": "".join(f"{line}\n" for line in lines)}


def crashed(line, error):
    trace = f'Traceback (most recent call last):\n  File "<string>", line {line}, in <module>\n{error}'
    return {"success": False, "exit_code": 1, "output": "", "stderr": trace}


def events(code, result=None):
    return [Event.model_validate(event) for event in to_events("browser_exec", {"code": code}, result)]


def fetches(code, result):
    return [(event.url, event.ok, event.status) for event in events(code, result) if event.kind == "fetch"]


@pytest.mark.parametrize(
    ("title", "text", "status"), [("404 Not Found", "Not Found", "failure"), ("Kettle | Shop", "49 EUR", "success")]
)
def test_a_page_gets_the_verdict_that_it_gets_by_browser_navigate(title, text, status):
    def judged(*call):
        report = f"The kettle costs 49 EUR, according to {KETTLE}."
        envelope = verify({"goal": "Look up the kettle's price.", "final_message": report, "events": to_events(*call)})
        return json.loads(envelope.to_json().replace(call[0], "the tool")) | {"id": ""}

    navigated = judged("browser_navigate", {"url": KETTLE}, {"url": KETTLE, "title": title, "snapshot": text})
    scripted = judged("browser_exec", {"code": READ}, printed(page(KETTLE, title), text))

    assert scripted == navigated
    assert scripted["status"] == status


@pytest.mark.parametrize(
    ("code", "urls"),
    [
        (f"goto_url(url='{KETTLE}')", [KETTLE]),
        (f"shop = '{SHOP}'\nprint(http_get(shop + '/old'))", [OLD]),
        (f"names = ['kettle', 'old']\nfor name in names:\n    goto_url(f'{SHOP}/{{name}}')", [KETTLE, OLD]),
        (f"url = '{SHOP}'\nurl += '/old'\ngoto_url(url)", []),
        ("url = url + url\ngoto_url(url)", []),
        (f"# goto_url('{KETTLE}')\nprint(\"new_tab('{OLD}')\")\nnew_tab()", []),
    ],
)
def test_an_address_counts_if_the_source_tells_it(code, urls):
    assert [event.url for event in events(code) if event.kind == "fetch"] == urls


def test_each_page_has_its_own_outcome_and_text_and_a_redirect_has_both_addresses():
    code = f"for url in ('{OLD}', '{SHOP}/gone'):\n    goto_url(url)\n    print(page_info())"
    result = printed(page(KETTLE, "Kettle"), "49 EUR", f"Now: {page(f'{SHOP}/gone', '404 Not Found')}")
    assert fetches(code, result) == [(OLD, True, None), (f"{SHOP}/gone", False, 404), (KETTLE, True, None)]
    assert ["49 EUR" in event.output for event in events(code, result)] == [True, False, True]


@pytest.mark.parametrize(
    ("result", "ok", "status"),
    [
        (printed("Title: 🐴 404 Not Found"), False, 404),
        (printed("Not Found", "", "No such page."), False, 404),
        (printed("🐴 404 Not Found - HTTP | MDN"), True, None),
        (printed("Kettle", "Not Found"), True, None),
        (printed("not found"), True, None),
        (printed(page("chrome-error://chromewebdata/", "shop.example")), False, None),
        (printed("{'frameId': 'A', 'errorText': 'net::ERR_CONNECTION_REFUSED'}"), False, None),
        (printed(str({"url": OLD, "title": "404 Not Found"})), True, None),
        ({"error": "Blocked: unsafe URL"}, False, None),
        (crashed(1, "urllib.error.HTTPError: HTTP Error 503: Service Unavailable"), False, 503),
        (crashed(2, "RuntimeError: JavaScript evaluation failed"), True, None),
        ({"_multimodal": True, "text_summary": json.dumps(printed(page(KETTLE, "502 Bad Gateway")))}, False, 502),
    ],
)
def test_what_was_printed_tells_whether_the_page_opened(result, ok, status):
    code = f"goto_url('{KETTLE}')\nprint(js('document.body.innerText') or 'not found')"
    assert fetches(code, result) == [(KETTLE, ok, status)]


def test_a_page_that_is_printed_twice_does_not_stand_for_the_next():
    code = f"goto_url('{OLD}')\nprint(page_info())\nprint(page_info())\ngoto_url('{KETTLE}')"
    assert fetches(code, printed(*[page(OLD, "404 Not Found")] * 2)) == [(OLD, False, 404), (KETTLE, True, None)]


def test_a_page_after_a_crash_was_never_opened():
    code = f"goto_url('{KETTLE}')\njs('nothing.here')\ngoto_url('{OLD}')"
    assert fetches(code, crashed(2, "RuntimeError")) == [(KETTLE, True, None)]


def test_the_page_that_a_click_led_to_is_not_taken_for_the_one_that_was_opened():
    code = f"goto_url('{KETTLE}')\nclick_at_xy(1, 2)\nprint(page_info())"
    assert fetches(code, printed(page(OLD, "404 Not Found"))) == [(KETTLE, True, None), (OLD, False, 404)]


@pytest.mark.parametrize(
    ("code", "kind", "effect"),
    [
        ("print(page_info())", "other", "reads"),
        ("""js("[...document.querySelectorAll('a[rel=next]:not(.x)')].map(a => a.href)")""", "other", "reads"),
        ("js('document.forms[0].submit()')", "other", None),
        ("js('box.checked = true')", "other", None),
        ("js(str(1))", "other", None),
        ("fill_input('#to', 'Dana')", "other", None),
        ("open('prices.csv', 'w').write(js('document.title'))", "command", None),
    ],
)
def test_a_script_only_reads_unless_it_may_click_type_or_leave_the_browser(code, kind, effect):
    (event,) = events(code, printed("Kettle"))
    assert (event.kind, event.effect, event.output) == (kind, effect, "Kettle\n")


def test_the_history_gives_the_same_fetch(tmp_path):
    call = {"id": "1", "function": {"name": "browser_exec", "arguments": json.dumps({"code": READ})}}
    result = json.dumps(printed(page(KETTLE, "404 Not Found")))
    wrapped = f"<untrusted_tool_result>\nBeware.\n\n{result}\n</untrusted_tool_result>"
    messages = [
        ("user", "Look up the price.", None, None),
        ("assistant", "", json.dumps([call]), None),
        ("tool", wrapped, None, "1"),
        ("assistant", "It is 49 EUR.", None, None),
    ]
    with closing(sqlite3.connect(tmp_path / "state.db")) as database, database:
        database.executescript("""
            CREATE TABLE sessions (id, parent_session_id, source, started_at);
            CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, tool_calls, tool_call_id);
            INSERT INTO sessions VALUES ('child', 'parent', 'subagent', 0);
        """)
        database.executemany("INSERT INTO messages VALUES (NULL, 'child', ?, ?, ?, ?)", messages)

    (run,) = past_runs(tmp_path / "state.db")

    assert [(event.url, event.status) for event in run.events] == [(KETTLE, 404)]
