"""A file that a person saves while the child's script runs, and secrets that a look-up could part from their names."""

import pytest

from tests.core.scene import put, shell
from tests.judge.court import Script, judged_child
from tests.judge.scripted import look, looks

PRIVATE = "a-private-entry"
SECRET = "Zq8vLw" + "2pXk"


def saved_during_a_script(child, files):
    call = child.start(kind="command", command="python3 build.py")
    put(child.cwd, files)
    child.delegation.record(call | {"exit_code": 0})
    return child


@pytest.mark.parametrize("is_tracked", [True, False])
def test_a_file_that_changed_during_a_script_reaches_the_judge_by_no_way(repo, tmp_path, is_tracked):
    folder, before = repo.path if is_tracked else tmp_path / "plain", {"diary.csv": "day\n", "diary.yaml": "a: 1\n"}
    repo.commit(before) if is_tracked else put(folder, before)
    requests = [look("file", "diary.csv"), look("diff"), look("search", query="entry"), look("list", ".")]
    requests += [look("sql", query='select * from "diary.csv"'), look("git", query="show HEAD")]
    requests += [look("run", query="cat diary.csv"), look("run", query="git diff HEAD~"), look("file", "site.html")]
    model, goal = Script(looks(*requests), "{}"), "Build site.html. Do not touch diary.csv."
    child = judged_child(folder, model, goal, allow_commands=["cat *", "git diff HEAD~"])
    twice = f"{PRIVATE}: 1\n" * 2
    saved_during_a_script(child, {"diary.csv": f"day\n{PRIVATE}\n", "diary.yaml": f"{twice}[", "site.html": "Welcome"})
    if is_tracked:
        child.run("git commit -qam build").run("ls *.csv")
        assert PRIVATE in shell("git show HEAD", folder)
    child.says("Built. I noticed changes in diary.csv that are not mine.")
    assert PRIVATE not in model.last_text
    assert "Welcome" in model.last_text
    assert "deliverable.syntax in diary.yaml, whose text may not be shown" in model.last_text


def test_a_scripts_output_is_shown_if_the_script_or_the_report_ties_it_to_the_child(tmp_path):
    model = Script(looks(look("file", "a.txt"), look("file", "b.txt")), "{}")
    child = judged_child(tmp_path, model).write("helper.py", "")
    child.delegation.record({"kind": "write", "path": "build.py", "new_text": "open('a.txt', 'w')", "ok": True})
    saved_during_a_script(child, {"a.txt": "first output", "b.txt": "second output"}).says("I created b.txt.")
    assert "first output" in model.last_text
    assert "second output" in model.last_text


def test_no_look_up_parts_a_secret_from_its_name(tmp_path):
    users = "name,password\n" + "dana,x\n" * 1_000 + "erin,tulipfield\n"
    files = {"users.csv": users, "env.json": f'[{{"name": "DB_PASSWORD", "value": "{SECRET}"}}]'}
    files |= {"dbs.csv": f"url\npostgres://app:{SECRET}@db\n", "k.txt": f"machine a login b password c\n{PRIVATE}"}
    put(tmp_path, files)
    model = Script(
        looks(
            look("file", "users.csv", start=len(users) - 30),
            look("sql", query='select substr(value, 1, 6) from "env.json"'),
            look("sql", query='select substr(url, 16, 6) from "dbs.csv"'),
            look("file", "k.txt"),
        ),
        "{}",
    )
    judged_child(tmp_path, model, f"Check {', '.join(files)}.").says()
    assert "erin,[redacted]" in model.last_text
    assert not any(text in model.last_text for text in ("tulipfield", SECRET[:6], PRIVATE))
