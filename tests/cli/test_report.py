"""The HTML report, as a file and in a real browser."""

import os
import stat
from collections import Counter
from datetime import date, timedelta

import pytest

from delegate_verify.cli.page.trend import trend_of
from tests.cli.browser import find_chromium, open_tab

MARKUP = '</pre></details><img src=x onerror="window.ran=1"><script>window.ran=1</script>{{ 7 * 7 }}'
VISIBLE_ROWS = "[...document.querySelectorAll('details')].filter((row) => row.checkVisibility()).map((row) => row.id)"


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    if not find_chromium():
        pytest.skip("needs chromium or google-chrome on PATH")
    with open_tab(tmp_path_factory.mktemp("profile")) as opened:
        yield opened


@pytest.fixture
def report(cli, tmp_path):
    def write(*arguments):
        assert cli("report", "--output", tmp_path / "report.html", *arguments).code == 0
        return tmp_path / "report.html"

    return write


def test_the_report_is_for_its_owner_and_stays_out_of_the_project(cli, store, home):
    store()
    assert cli("report").out == f"{home / 'report.html'}\n"
    assert stat.S_IMODE((home / "report.html").stat().st_mode) == 0o600


def test_an_empty_report_says_so(report):
    assert "Nothing to show" in report().read_text()


def test_the_report_replaces_nothing_but_a_regular_file(cli, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert [cli("report", "--output", path).code for path in (tmp_path, tmp_path / "pipe")] == [2, 2]
    assert (tmp_path / "pipe").is_fifo()


def test_the_limit_cuts_the_list_and_not_the_figures(report, store):
    older, newer = store("failure", days_ago=1), store()
    page = report("--limit", 1).read_text()
    assert newer in page
    assert older not in page
    assert "2 delegations" in page
    assert "the newest 1" in page


@pytest.mark.parametrize("days", [1, 30, 62, 63, 434, 435, 4000])
def test_the_trend_loses_no_day(days):
    trend = trend_of({date(2026, 3, 1) - timedelta(number): Counter(first_try=1) for number in range(days)})
    assert sum(counts.total() for _, counts in trend.bars) == days
    assert len(trend.bars) <= 62
    assert max(counts.total() for _, counts in trend.bars) <= min(trend.days_per_bar, trend.top)


@pytest.mark.slow
def test_a_models_text_stays_text_and_nothing_is_fetched(tab, report, delegate, store):
    delegate(f"All tests pass. {MARKUP}\u202e", goal=MARKUP, contract={"outcome": MARKUP}, output=f"1 failed\n{MARKUP}")
    store("failure", model=MARKUP, codes=[MARKUP], project=MARKUP, error=MARKUP)
    tab.open(path := report())
    assert tab.evaluate("[window.ran, document.images.length, document.scripts.length]") == [None, 0, 1]
    assert MARKUP + r"\u202e" in tab.evaluate("document.body.textContent")
    assert [sent["request"]["url"] for sent in tab.seen("Network.requestWillBeSent")] == [path.as_uri()]
    assert tab.seen("Log.entryAdded") + tab.seen("Runtime.exceptionThrown") == []
    tab.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))")
    assert tab.evaluate("window.ran") is None


@pytest.mark.slow
def test_it_follows_the_theme_and_fits_a_phone(tab, report, delegate, store):
    store("failure", days_ago=1, model="m" * 200, codes=["c" * 200], error="e" * 500, child_tokens=10**12)
    delegate("All tests pass. " + "x" * 500, goal="y" * 500, output="1 failed in 0.1s\n" + "z" * 500)
    brightness = {}
    for theme in ("light", "dark"):
        tab.open(report(), theme=theme, width=360)
        tab.evaluate("document.querySelector('summary').click()")
        assert tab.evaluate("document.querySelector('pre').checkVisibility()")
        assert tab.evaluate(
            "[...document.querySelectorAll('pre, svg, .goal, select, h3, dd')]"
            ".every((part) => part.getBoundingClientRect().right <= 360)"
        )
        brightness[theme] = int(tab.evaluate(r"getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]"))
    assert brightness["dark"] < 50 < 200 < brightness["light"]


@pytest.mark.slow
def test_thousands_of_rows_can_be_searched_and_followed(tab, report, store):
    parent = store(days_ago=40, goal="Plan it.")
    for number in range(2_500):
        store(days_ago=number % 30, goal=f"Task {number}")
    needle, failure = store(goal="Find the Needle", parent_id=parent), store("failure", goal="Lose the needle")
    tab.open(report("--limit", 0))
    assert len(tab.evaluate(VISIBLE_ROWS)) == 2_503
    assert (
        tab.evaluate(
            "[...document.querySelectorAll('.trend rect')].reduce((sum, bar) => sum + bar.height.baseVal.value, 0)"
        )
        == 2_503
    )
    tab.evaluate("document.querySelector('input').focus()")
    tab.call("Input.insertText", text="needle")
    assert tab.evaluate(VISIBLE_ROWS) == [failure, needle]
    tab.evaluate("const menu = document.querySelector('select'); menu.value = 'unconfirmed'")
    tab.evaluate("menu.dispatchEvent(new Event('input', {bubbles: true}))")
    assert tab.evaluate(VISIBLE_ROWS) == [needle]
    tab.evaluate("const link = document.querySelector('details a')")
    tab.evaluate("new Promise((done) => { addEventListener('hashchange', () => done()); link.click() })")
    assert tab.evaluate("document.querySelector('details[open]').id") == parent
