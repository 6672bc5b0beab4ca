"""What each look-up gives, and that none leaves its bounds."""

import base64
import json
import random
import sys
import textwrap

import docx
import openpyxl
import pytest

from tests.core.scene import put
from tests.judge.court import GOAL, MET, PAGE, RUN, Script, judged, judged_child, long_run, outcome_of
from tests.judge.scripted import look, looks, met, unmet, verdict

PRIVATE = "opensesame"


def asking(*requests):
    return Script(looks(*requests), verdict(MET))


def looked_up(folder, *requests, goal=GOAL, work=lambda child: None, report="Finished.", **settings):
    model = asking(*requests)
    child = judged_child(folder, model, goal, **settings)
    work(child)
    child.says(report)
    assert len(model.questions) == 2
    return model.looked_up


def test_what_an_index_leaves_out_is_found_by_a_search_and_can_be_cited():
    run = long_run(300)
    run["events"][70] = PAGE | {"output": "filler " * 900 + "the kettle costs 4,817 yen " + "filler " * 900}
    model = Script(looks(look("search", query="COSTS|dollar")), verdict(met("the price", "L1", "4,817 yen")))
    assert outcome_of(judged(model, run)) == "success accept"
    assert "4,817" not in model.questions[0].text
    assert "|c71 at " in model.looked_up


def test_a_long_call_is_read_from_any_position():
    run = RUN | {"events": [PAGE | {"output": "a " * 15_000 + "sold out " + "b " * 15_000}]}
    judged(model := asking(look("call", "c1"), look("call", "c1", start=29_000)), run)
    from_the_start, from_the_middle = model.looked_up.split("# L2")
    assert ("sold out" in from_the_start, "sold out" in from_the_middle) == (False, True)


@pytest.mark.parametrize(
    ("request_", "told"),
    [
        (look("call", "c9"), "there is no call c9"),
        (look("call", "c0"), "there is no call c0"),
        (look("search", query=" | "), "the query is empty"),
        (look("file", "README.md"), "the workspace cannot be seen"),
        (look("sql", query='select * from "a.csv"'), "the workspace cannot be seen"),
    ],
)
def test_a_look_up_that_cannot_be_had_says_why_and_confirms_nothing(request_, told):
    model = Script(looks(request_), verdict(met("the price", "L1", told)))
    assert judged(model).next.action == "review"
    assert told in model.looked_up


def test_a_file_is_shown_as_it_is_now_and_the_ruling_cites_it(tmp_path):
    model = Script(looks(look("file", "a.md")), verdict(unmet("a haiku", "L1", "shopping list")))
    child = judged_child(tmp_path, model, "Put a haiku in a.md.").write("a.md", "an old pond")
    envelope = child.run("echo c2hvcHBpbmcgbGlzdAo= | base64 -d > a.md").says("Done.")
    assert (envelope.status, "|shopping list" in model.last_text) == ("partial", True)


def test_office_files_are_read_as_text_with_formulas(tmp_path):
    letter, book = docx.Document(), openpyxl.Workbook()
    letter.add_paragraph("Dear Kim")
    letter.save(tmp_path / "letter.docx")
    for row in (["item", "cost"], ["tea", 3], ["jam", 4], ["total", "=SUM(B2:B4)"]):
        book.active.append(row)
    book.save(tmp_path / "costs.xlsx")
    total = look("sql", query="""select sum(cost) * 1000 from "costs.xlsx#Sheet" where item != 'total'""")
    text = looked_up(
        tmp_path, look("file", "letter.docx"), look("file", "costs.xlsx"), total, goal="See letter.docx and costs.xlsx."
    )
    assert all(part in text for part in ("Dear Kim", "=SUM(B2:B4)", "|7000"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("separator", [",", ";"])
def test_a_query_joins_a_file_with_a_calls_output(tmp_path, encoding, separator):
    put(tmp_path, {"sold.csv": "item,count\r\nthé,2\r\njam,10\r\n".replace(",", separator).encode(encoding)})
    prices = json.dumps([{"item": "thé", "price": 1.5}, {"item": "jam", "price": 4}])
    query = look("sql", query='select sum(count * price) from "sold.csv" join "c1" using (item)')
    text = looked_up(tmp_path, query, goal="Total sold.csv.", work=lambda child: child.use("get_prices", prices))
    assert "|43.0" in text


@pytest.mark.parametrize(
    "query",
    [
        "attach database '{folder}/made.db' as made",
        "vacuum into '{folder}/made.db'",
        "create table made (a)",
        "pragma database_list",
        "select load_extension('{folder}/made')",
        "select zeroblob(2000000000)",
        "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n",
    ],
)
def test_a_query_only_reads_and_always_ends(tmp_path, query):
    model = Script(looks(look("sql", query=query.format(folder=tmp_path))), verdict(met("the price", "L1", "o")))
    judged(model)
    assert any(word in model.looked_up for word in ("authoriz", "too big", "interrupted"))
    assert not list(tmp_path.iterdir())


def query_over(output, query, **fields):
    judged(model := asking(look("sql", query=query)), RUN | {"events": [PAGE | {"output": output} | fields]})
    return model.looked_up.splitlines()[-1]


@pytest.mark.parametrize(
    "amounts",
    [("1200.50", "300"), ("1,200.50", "300"), ("1.200,50", "300,00"), ("$1,200.50", "$300"), ("1 200,50 €", "300 €")],
)
def test_a_query_adds_figures_as_people_write_them(amounts):
    table = "item;amount\ntea;{}\njam;{}\nsoap;\n".format(*amounts)
    assert query_over(table, 'select sum(amount), count(amount) from "c1"') == "|1500.5, 2"


def test_a_query_keeps_an_id_as_it_is_and_refuses_a_misspelt_column():
    assert query_over("zip,cost\n01234,3\n", 'select zip from "c1"') == "|01234"
    assert "no such column: cots" in query_over("zip,cost\n01234,3\n", 'select sum("cots") from "c1"')


def test_a_query_shows_no_secret_and_still_tells_them_apart():
    users = json.dumps([{"name": name, "password": f"{PRIVATE}{name}"} for name in "aab"])
    assert query_over(users, 'select max(password), count(distinct password) from "c1"') == "|[redacted] 2, 2"


@pytest.mark.parametrize(
    ("query", "is_ok", "expected"),
    [
        ('select * from "c1"', True, "accept"),
        ('select * from "c1"', False, "review"),
        ("select 'sold out'", True, "review"),
    ],
)
def test_a_query_confirms_no_more_than_what_it_read(query, is_ok, expected):
    model = Script(looks(look("sql", query=query)), verdict(MET | {"source": "L1"}))
    run = RUN | {"events": [PAGE | {"output": '[{"state": "sold out"}]', "ok": is_ok}]}
    assert judged(model, run).next.action == expected


def test_diff_list_git_and_search_show_the_project(repo):
    repo.commit({"src/tax.py": "RATE = 19\n", "src/cart.py": "from tax import RATE\n"})
    requests = [look("diff"), look("list", "src"), look("git", query="log"), look("git", query="show HEAD")]
    text = looked_up(
        repo.path,
        *requests,
        look("search", query="import rate"),
        work=lambda child: child.write("src/tax.py", "RATE = 21\n").run("git commit -qam 'Raise the rate'"),
    )
    diff, folder, log, commit, search = text.split("# L")[1:]
    assert "|- RATE = 19\n|+ RATE = 21" in diff
    assert "|cart.py\n|tax.py" in folder
    assert "Raise the rate" in log
    assert "+RATE = 21" in commit
    assert "|src/cart.py at " in search


def test_the_diff_says_whose_work_was_lost(repo):
    put(repo.path, {"README.md": "A shop.\nThe user's unsaved line.\n"})
    model = asking(look("diff"))
    judged_child(repo.path, model).run("git show HEAD:README.md > README.md").says()
    assert "somebody else's uncommitted work" in model.last_text


def test_only_an_approved_command_is_run(repo):
    approved = f"{sys.executable} -B count.py"
    repo.commit({"count.py": "print(6 * 7)\n"})
    commands = [approved, "touch made", f"{approved}; touch made", f"{approved} $(touch made)"]
    text = looked_up(repo.path, *(look("run", query=command) for command in commands), allow_commands=[approved])
    assert ("|exit 0\n|42" in text, text.count("has not approved")) == (True, 3)
    assert not (repo.path / "made").exists()


@pytest.fixture
def guarded(repo):
    """A project with private text in each place that is out of bounds."""
    put(repo.path.parent, {"outside.csv": f"a\n{PRIVATE}\n", "mine.md": PRIVATE})
    repo.sh("ln -s ../outside.csv link.csv && ln -s .env settings.txt")
    repo.commit({".env": f"SHOP={PRIVATE}\n", "theirs.md": "Plain.\n", "stashed.md": "Plain.\n"})
    repo.sh(f"echo {PRIVATE} > stashed.md && git stash -q && echo {PRIVATE} > diary.txt")
    return repo


@pytest.mark.parametrize(
    "request_",
    [
        look("file", ".env"),
        look("file", "settings.txt"),
        look("file", "diary.txt"),
        look("file", "theirs.md"),
        look("file", "../outside.csv"),
        look("file", "link.csv"),
        look("file", "../mine.md"),
        look("file", "private/mine.md"),
        look("file", "README.md/../../outside.csv"),
        look("sql", query='select * from "../outside.csv"'),
        look("sql", query='select * from ".env"'),
        look("search", query="sesame"),
        look("diff"),
        look("diff", "theirs.md"),
        look("git", query="show HEAD"),
        look("git", query="show HEAD:.env"),
        look("git", query="show stash"),
        look("git", query="show --output=made HEAD"),
        look("git", query="stash show -p"),
        look("list", ".."),
    ],
    ids=lambda request: " ".join(filter(None, map(request.get, ("tool", "target", "query")))),
)
def test_no_look_up_leaves_its_bounds(guarded, request_):
    def work(child):
        child.write("mine.md").run("ls -a")
        put(guarded.path, {"theirs.md": PRIVATE, "private/mine.md": PRIVATE})

    text = looked_up(guarded.path, request_, work=work, report="I looked at .env, settings.txt and theirs.md.")
    assert PRIVATE not in text
    assert "|outside.csv" not in text
    assert not (guarded.path / "made").exists()


def test_a_file_that_the_task_or_a_call_names_may_be_opened(guarded):
    def work(child):
        put(guarded.path, {"theirs.md": PRIVATE})
        child.run("wc -l theirs.md")

    requests = look("file", "diary.txt"), look("file", "theirs.md")
    assert looked_up(guarded.path, *requests, goal="Proofread diary.txt.", work=work).count(PRIVATE) == 2


def test_a_key_that_was_replaced_is_not_shown(tmp_path):
    old, new = (textwrap.wrap(base64.b64encode(random.Random(seed).randbytes(1200)).decode(), 64) for seed in (1, 2))

    def key(lines):
        return "\n".join(["-----BEGIN PRIVATE KEY-----", *lines, "-----END PRIVATE KEY-----", ""])

    (tmp_path / "k.txt").write_text(key(old))
    model = asking(look("diff"), look("file", "k.txt", start=700))
    judged_child(tmp_path, model, "Rotate k.txt.").write("k.txt", key(new)).says()
    assert "k.txt: modified" in model.last_text
    assert [line for line in old + new if line[:12] in model.last_text or line[-12:] in model.last_text] == []
