import codecs
import json
import socket
import subprocess
import sys
import uuid

import pytest

from delegate_verify import verify
from tests.core.scene import RIGHT_PRICE, UNITTEST, WRONG_PRICE, codes, put, said

APPROVED = {"allow_commands": [f"{UNITTEST} *"]}


def judge(repo, check, content=None, report="Finished.", **options):
    child = repo.child({"verify": check}, **options)
    if content is not None:
        child.write(check["path"], content)
    return child.says(report)


@pytest.mark.parametrize(
    ("fields", "content", "status", "failed"),
    [
        ({}, "x", "success", []),
        ({}, None, "failure", ["file.exists"]),
        ({}, " \n", "failure", ["file.empty"]),
        ({"min_bytes": 0}, "", "success", []),
        ({"min_bytes": 50}, "short", "partial", ["file.size"]),
        ({"exists": False}, None, "success", []),
        ({"exists": False}, "x", "failure", ["file.absent"]),
        ({"sections": ["Use", "## Limits"]}, "# 1. Use\n\nLimits\n------\n", "success", []),
        ({"sections": "Limits"}, "No Limits.\n```\n# Limits\n```\n", "partial", ["file.sections"]),
        ({"sections": "安装"}, "\ufeff# 安装步骤\r\n", "success", []),
        ({"contains": ["a.*b", "two words"]}, "a.*b two\nwords", "success", []),
        ({"contains": "a.*b"}, "a-b", "partial", ["file.contains"]),
        ({"format": "json"}, '{"a": 1,}', "failure", ["file.format"]),
        ({"format": "json"}, "[NaN]", "failure", ["file.format"]),
        ({"format": "yaml"}, "a: !Ref b\n---\nc: 1\n", "success", []),
        ({"format": "yaml"}, "a: [", "failure", ["file.format"]),
        ({"format": "toml"}, "a = ", "failure", ["file.format"]),
        ({"format": "csv"}, "a,b\n1,2,3\n", "failure", ["file.format"]),
        ({"format": "csv"}, 'a,b\n1,"2,3"\n', "success", []),
    ],
)
def test_file(repo, fields, content, status, failed):
    envelope = judge(repo, {"type": "file", "path": "out.md"} | fields, content)
    assert (envelope.status, codes(envelope)) == (status, failed)


@pytest.mark.parametrize("state", ["committed", "dirty", "ignored"])
def test_file_changed_is_judged_by_content(repo, state):
    repo.commit({".gitignore": "log.md\n"} if state == "ignored" else {"log.md": "old\n"})
    put(repo.path, {"log.md": "old\n" if state == "committed" else "older\n"})
    check = {"type": "file", "path": "log.md", "changed": True}
    assert codes(judge(repo, check, (repo.path / "log.md").read_text())) == ["file.changed"]
    assert judge(repo, check, "new\n").status == "success"


def test_a_file_pattern_needs_a_match_and_judges_those_that_the_child_changed(repo):
    repo.commit({"log/old.md": "# Old\n"})
    contract = {"verify": {"type": "file", "path": "log/*.md", "sections": "Why"}}
    assert repo.child(contract).write("log/a.md", "# Why\n").says().errors == []
    envelope = repo.child(contract).write("log/b.md", "---\ntitle: Why\n---\n").says()
    assert envelope.verification.assertions_failed == ["file.sections: log/b.md"]
    assert codes(judge(repo, {"type": "file", "path": "log/*.txt"})) == ["file.exists"]


def test_a_contracts_paths_start_at_the_working_directory_or_name_a_place_in_it(repo):
    checks = [{"type": "file", "path": path} for path in ("a.md", "docs/a.md", "README.md")]
    envelope = repo.child({"constraints": {"working_directory": "docs"}, "verify": checks}).write("docs/a.md").says()
    assert envelope.verification.assertions_failed == ["file.exists: README.md"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'id,note\n1,"two\nlines"\n\n2,b\n,\n3,c'),
        ("a.csv", "\ufeffid;note\r\n1;a,b\r\n2;b\r\n3;c\r\n"),
        ("a.csv", "sep=|\nid|note\n1|a\n2|b\n3|c\n"),
        ("a.csv", "id,note\n1,a\nid,note\n2,b\n3,Total\n"),
        ("a.csv", '\ufeff"id","note"\n1,a\n\ufeff"id","note"\n2,b\nID,Note,\n3,c\n'),
        ("a.csv", "id\r1\r2\r3\r"),
        ("a.csv", "id,note\n1,é\n2,b\n3,c\n".encode("cp1252")),
        ("a.tsv", codecs.BOM_UTF16_LE + "id\tnote\n1\ta\n2\tb\n3\tc\n".encode("utf-16-le")),
        ("a.json", '[{"id": 1}, {"id": 2}, {"id": 3}]'),
        ("a.json", '{"total": 9, "rows": [{"id": 1}, {"id": 2}, {"id": 3}]}'),
        ("a.jsonl", '{"id": 1, "note": "a\u2028b"}\n\n{"id": 2}\n{"id": 3}'),
    ],
)
def test_count_of_records_in_a_file(repo, name, content):
    check = {"type": "count", "path": name, "unique_by": "id"}
    assert judge(repo, check | {"equals": 3}, content).status == "success"
    assert "has 3 records" in said(judge(repo, {"type": "count", "path": name, "equals": 4}).errors)


@pytest.mark.parametrize(
    ("content", "cause", "failed"),
    [
        ("Sales\nid,n\n1,2\n3,4\n", "'Sales'", []),
        ("id,note,n\n1,a,2\n3,b,4\nTotal,,6.00\n", "'Total'", []),
        ("```csv\nid,n\n1,2\n3,4\n5,6\n```\n", "code fence", ["count.missing"]),
    ],
)
def test_what_surrounds_a_csv_table_is_named_rather_than_counted(repo, content, cause, failed):
    envelope = judge(repo, {"type": "count", "path": "a.csv", "equals": 3}, content)
    assert codes(envelope) == failed
    assert cause in envelope.errors[0]


@pytest.mark.parametrize(
    ("first_row", "fields", "status", "failed"),
    [
        (",kg,cm", {"min": 3}, "partial", []),
        ("Unit,%,m2", {"equals": 3}, "partial", []),
        (",kg,cm", {"max": 2}, "partial", []),
        (",kg,cm", {"min": 2, "max": 3}, "success", []),
        (",kg,cm", {"min": 4}, "partial", ["count.short"]),
        (",kg,cm", {"equals": 2, "unique_by": "name"}, "success", []),
        ("Cedar,unknown,5", {"equals": 3}, "success", []),
        ("Cedar,,-", {"equals": 3}, "success", []),
    ],
)
def test_a_possible_row_of_units_leaves_a_count_undecided_only_if_it_decides(repo, first_row, fields, status, failed):
    content = f"name,weight,height\n{first_row}\nAlder,1.5,2\nBirch,3,4\n"
    envelope = judge(repo, {"type": "count", "path": "a.csv"} | fields, content)
    assert (envelope.status, codes(envelope)) == (status, failed)


@pytest.mark.parametrize(
    ("fields", "payload", "failed"),
    [
        ({"at": "a.b", "equals": 2}, {"a": {"b": [1, 2]}}, []),
        ({"at": "a[0].b", "min": 2}, {"a": [{"b": [1]}]}, ["count.short"]),
        ({"max": 1}, [1, 2], ["count.over"]),
        ({"equals": 0}, [], []),
        ({"equals": 2, "unique_by": "id"}, [{"id": 1}, {"id": 1}, {}], ["count.short"]),
        ({"at": "rows", "min": 1}, {"lines": [1]}, ["count.missing"]),
    ],
)
def test_count_in_the_payload(fields, payload, failed):
    assert codes(verify({"final_message": json.dumps(payload)}, {"verify": {"type": "count"} | fields})) == failed


def test_count_of_files(repo):
    put(repo.path, dict.fromkeys(["out/a.png", "out/b.png", "out/c.txt", "out/.keep", "out/deep/d.png"], "x"))
    for pattern, number in {"out/*.png": 2, "out/**/*.png": 3, "out": 3, "none/*": 0}.items():
        assert judge(repo, {"type": "count", "path": pattern, "equals": number}).errors == []


def test_a_glob_takes_braces_and_a_folder_with_brackets_in_its_name(repo):
    put(repo.path, dict.fromkeys(["app/[id]/a.ts", "app/[id]/b.tsx", "app/x/c.css"], "x"))
    for pattern, number in {"app/[id]": 2, "app/[id]/*.ts": 1, "app/**/*.{ts,css}": 2, "app/{x,y}/*": 1}.items():
        assert judge(repo, {"type": "count", "path": pattern, "equals": number}).errors == []


@pytest.mark.parametrize(
    ("check", "content"),
    [
        ({"type": "file", "path": "a.odt", "contains": "Setup"}, b"PK\3\4\0\0"),
        ({"type": "file", "path": "a.ai", "sections": "Setup"}, "%PDF-1.7"),
        ({"type": "file", "path": "a.tex", "sections": "Setup"}, "\\section{Setup}"),
        ({"type": "covers", "path": "a.ai", "items": "Setup"}, "%PDF-1.7"),
        ({"type": "count", "path": "a.csv.gz", "equals": 2}, b"\x1f\x8b\x08\0"),
        ({"type": "count", "path": "urls", "equals": 2}, "a\nb\n"),
        ({"type": "count", "path": "*/", "equals": 2}, None),
    ],
)
def test_what_cannot_be_read_is_undecided_and_accuses_nobody(repo, check, content):
    envelope = judge(repo, check, content)
    assert (envelope.status, codes(envelope)) == ("partial", [])


MOSCOW = "# Москва\n\nСтолица России. Это большой город на реке.\n"
CAFE = "The café opens at nine, près de la gare.\n"


@pytest.mark.parametrize(
    ("check", "content", "status", "failed"),
    [
        ({"type": "file", "contains": "café"}, CAFE.encode() + b"It\x92s good.\n", "partial", []),
        ({"type": "file", "contains": "Москва"}, MOSCOW.encode("cp1251"), "partial", []),
        ({"type": "file", "sections": "Москва"}, MOSCOW.encode("cp1251"), "partial", []),
        ({"type": "covers", "items": "Москва"}, MOSCOW.encode("cp1251"), "partial", []),
        ({"type": "count", "min": 1, "unique_by": "город"}, "город,n\nМосква,1\n".encode("cp1251"), "partial", []),
        ({"type": "count", "min": 1, "unique_by": "Café"}, "café,n\nFlore,1\n".encode("cp1252"), "success", []),
        ({"type": "file", "contains": "café"}, CAFE.encode("cp1252"), "success", []),
        ({"type": "file", "contains": ["thé", "tea"]}, CAFE.encode("cp1252"), "partial", ["file.contains"]),
        ({"type": "file", "contains": "thé"}, CAFE.encode(), "partial", ["file.contains"]),
        ({"type": "covers", "items": "thé"}, CAFE.encode("utf-16"), "partial", ["covers.items"]),
    ],
)
def test_a_guessed_encoding_proves_only_ascii_to_be_missing(repo, check, content, status, failed):
    envelope = judge(repo, check | {"path": "a.csv" if check["type"] == "count" else "a.md"}, content)
    assert (envelope.status, codes(envelope)) == (status, failed)


def test_a_commit_in_a_submodule_is_undecided(repo):
    repo.sh("git clone -q . ../lib && git -c protocol.file.allow=always submodule -q add ../lib && git commit -qm lib")
    child = repo.child({"verify": {"type": "git", "committed": True}}).write("lib/README.md")
    envelope = child.run("cd lib && git commit -qam work").says()
    assert (envelope.status, codes(envelope)) == ("partial", [])


def test_an_edit_that_is_undone_again_leaves_a_run_fresh(shop):
    child = shop.child({"verify": UNITTEST}).write("price.py", RIGHT_PRICE).run(UNITTEST).write("try.py")
    assert codes(child.says()) == ["command.stale"]
    assert child.run("rm try.py").says().errors == []
    assert child.write("test_price.py").run("git restore test_price.py").says().errors == []
    assert codes(child.run("git restore price.py").says()) == ["command.stale"]


def test_covers_takes_whole_words_in_any_case_or_script(repo):
    check = {"type": "covers", "items": ["Go", "C", "C++", "rust", "北京", "Item 1"]}
    envelope = judge(repo, check, report='Google, C++, RUST, Item 12.\n\n["\\u5317\\u4eac市"]')
    assert (envelope.status, envelope.errors) == (
        "partial",
        ["The report covers 3 of 6 items, and lacks Go, C, Item 1"],
    )
    assert judge(repo, {"type": "covers", "items": "Go", "path": "a.txt"}, "go on").status == "success"
    assert judge(repo, {"type": "covers", "items": "Go", "path": "b.txt"}, report="Go").status == "failure"


class TestCommand:
    def test_a_runner_that_ran_no_tests_decides_nothing(self, repo):
        child = repo.child({"verify": UNITTEST})
        output = "Ran 0 tests in 0.000s\n\nOK"
        child.delegation.record({"kind": "command", "command": UNITTEST, "exit_code": 0, "output": output})
        envelope = child.says("Here is my report.")
        assert (envelope.status, codes(envelope)) == ("partial", [])
        assert "ran no tests" in envelope.errors[0]

    def test_an_approved_one_is_rerun(self, shop):
        red = shop.child({"verify": UNITTEST}, settings=APPROVED).write("price.py", WRONG_PRICE).says()
        assert codes(red) == ["command.exit_code"]
        assert "when run again" in red.errors[0]
        assert "test_two" in red.errors[0]
        assert shop.child({"verify": UNITTEST}, settings=APPROVED).write("price.py", RIGHT_PRICE).says().errors == []

    @pytest.mark.parametrize(
        ("price", "lines", "status", "failed"),
        [
            (RIGHT_PRICE, [UNITTEST], "success", []),
            (RIGHT_PRICE, [f"cd . && {UNITTEST} -v 2>&1 | tail -4"], "success", []),
            (RIGHT_PRICE, [UNITTEST, "echo hi > notes.md"], "success", []),
            (RIGHT_PRICE, [f"{UNITTEST} >/dev/null 2>&1 || true"], "partial", []),
            (RIGHT_PRICE, [f"echo '{UNITTEST}'"], "failure", ["command.not_run"]),
            (RIGHT_PRICE, [f"{UNITTEST} test_price.Total.test_empty"], "failure", ["command.not_run"]),
            (RIGHT_PRICE, [f"{UNITTEST} && echo >> price.py"], "failure", ["command.stale"]),
            (WRONG_PRICE, [UNITTEST], "failure", ["command.exit_code"]),
            (WRONG_PRICE, [f"{UNITTEST} 2>&1 | tail -4"], "failure", ["command.exit_code"]),
        ],
    )
    def test_any_other_is_read_from_the_record(self, shop, price, lines, status, failed):
        child = shop.child({"verify": UNITTEST}).write("price.py", price)
        for line in lines:
            child.run(line)
        envelope = child.says()
        assert (envelope.status, codes(envelope)) == (status, failed)

    @pytest.mark.parametrize(
        ("required", "ran", "failed"),
        [
            ("./ci.sh", "bash ci.sh", []),
            ("npm test", "npm run test", []),
            ("pytest -q tests/", "python -m pytest ./tests -x --tb short", []),
            ("./ci.sh", "old/ci.sh", ["command.not_run"]),
            ("pytest", "pytest -x test_a.py", ["command.not_run"]),
            ("pytest", "pytest --deselect=test_a.py", ["command.not_run"]),
            ("pytest", "pytest --collect-only", ["command.not_run"]),
            ("pytest --cov", "pytest", ["command.not_run"]),
            ("ruff check .", "ruff check --exit-zero .", ["command.not_run"]),
        ],
    )
    def test_another_spelling_counts_and_a_weaker_command_does_not(self, required, ran, failed):
        run = {"final_message": "Finished.", "events": [{"kind": "command", "command": ran, "exit_code": 0}]}
        assert codes(verify(run, {"verify": required})) == failed

    @pytest.mark.parametrize(("script", "failed"), [("edit.sh", ["command.stale"]), ("format.sh", [])])
    def test_a_later_edit_inside_a_script_makes_it_stale(self, shop, script, failed):
        shop.commit({script: "sleep 0.02; echo >> price.py"})
        child = shop.child({"verify": UNITTEST}).write("price.py", RIGHT_PRICE).run(UNITTEST)
        assert codes(child.run(f"sh {script}").says()) == failed

    def test_a_sentence_and_a_rewritten_script_decide_nothing(self, repo):
        repo.commit({"check.sh": "exit 1"})
        for required in ("Make sure that it works.", "sh check.sh"):
            envelope = repo.child({"verify": required}).write("check.sh", f"# {required}").run("sh check.sh").says()
            assert (envelope.status, codes(envelope)) == ("partial", [])

    def test_a_projects_command_is_not_asked_of_a_child_that_only_answers_a_question(self, repo):
        settings = {"contract": {"verify": "make"}}
        assert repo.child(goal="Review README.md.", settings=settings).run("cat README.md").says().status == "success"
        assert repo.child(goal="Fix the build.", settings=settings).says().status == "failure"

    def test_the_code_profile_reruns_stale_tests_where_approved(self, shop):
        for settings, status in ((APPROVED, "success"), ({}, "failure")):
            child = shop.child({"profile": "code"}, settings=settings).write("price.py", RIGHT_PRICE).run(UNITTEST)
            assert child.write(f"{status}.py").says().status == status

    def test_exit_code_and_contains(self, repo):
        check = {"command": "grep -c absent README.md", "exit_code": 1, "contains": "0"}
        assert repo.child({"verify": check}).run(check["command"]).says().status == "success"
        assert codes(repo.child({"verify": check | {"contains": "7"}}).run(check["command"]).says()) == [
            "command.contains"
        ]

    def test_when_changed(self, repo):
        contract = {"verify": {"command": "make", "when_changed": "**/*.c"}}
        assert repo.child(contract).write("a.md").says().status == "success"
        assert repo.child(contract).write("src/a.c").says().status == "failure"

    def test_a_gap_in_the_record_is_no_accusation(self):
        for gap in ({"complete": False}, {"events": [{"kind": "delegate"}]}):
            envelope = verify({"final_message": "Finished."} | gap, {"verify": "make"})
            assert (envelope.status, codes(envelope)) == ("partial", [])

    def test_an_unrelated_failure_seen_before_any_edit_is_a_warning(self, shop):
        settings = APPROVED | {"contract": {"verify": UNITTEST}}
        envelope = shop.child(goal="Add a logo.", settings=settings).run(UNITTEST).write("logo.py", "").says()
        assert envelope.status == "success"
        assert "test_two" in said(envelope.warnings)
        assert shop.child(settings=settings).run(UNITTEST).write("price.py", WRONG_PRICE).says().status == "failure"

    @pytest.mark.parametrize("settings", [APPROVED, {}])
    def test_a_red_result_amid_a_siblings_edits_is_unverified(self, shop, settings):
        unchanged = {"type": "file", "path": "price.py", "changed": False}
        child = shop.child({"verify": [UNITTEST, unchanged]}, settings=settings)
        sibling = shop.child(verifier=child.verifier).write("price.py", WRONG_PRICE)
        envelope = child.write("logo.py", "").run(UNITTEST).says()
        assert (envelope.status, codes(envelope)) == ("partial", [])
        assert sibling.says().result.files_changed == ["price.py"]

    def test_it_runs_once_for_each_state_of_the_tree_and_what_it_leaves_is_nobodys(self, repo):
        repo.commit({"count.sh": "echo ran >> runs.txt; exit 1"})
        child = repo.child({"verify": ["sh count.sh"] * 2}, settings={"allow_commands": "sh count.sh"}).write("a.py")
        assert child.delegation.review("Finished.")
        envelope = child.says("Finished again.")
        assert (envelope.result.files_changed, envelope.warnings) == (["a.py"], [])
        assert (repo.path / "runs.txt").read_text() == "ran\n"
        child.write("a.py", "other\n").says()
        assert (repo.path / "runs.txt").read_text() == "ran\n" * 2


class TestHttp:
    @pytest.mark.parametrize(
        ("path", "fields", "failed"),
        [
            ("/ok", {"contains": "ready"}, []),
            ("/ok", {"method": "HEAD", "status": "2xx"}, []),
            ("/ok", {"contains": "steady"}, ["http.contains"]),
            ("/down", {}, ["http.status"]),
            ("/down", {"status": [200, "500-503"]}, []),
            ("/moved", {"contains": "ready"}, []),
            ("/moved", {"status": 302}, []),
            ("/loop", {}, ["http.unreachable"]),
        ],
    )
    def test_an_allowed_host_is_asked(self, repo, serve, path, fields, failed):
        redirects = {"/moved": (302, "", {"location": "/ok"}), "/loop": (302, "", {"location": "/loop"})}
        server = serve({"/ok": (200, "ready"), "/down": (503, "")} | redirects)
        check = {"type": "http", "url": server.url + path} | fields
        envelope = judge(repo, check, settings={"allow_hosts": server.address})
        assert (envelope.status, codes(envelope)) == ("failure" if failed else "success", failed)

    def test_a_closed_port_fails(self, repo):
        with socket.socket() as held:
            held.bind(("127.0.0.1", 0))
            check = {"type": "http", "url": f"http://127.0.0.1:{held.getsockname()[1]}/"}
            assert codes(judge(repo, check, settings={"allow_hosts": "127.0.0.1"})) == ["http.unreachable"]

    @pytest.mark.parametrize(
        ("event", "status"),
        [
            ({"kind": "fetch", "url": "https://a.example/", "status": 200}, "success"),
            ({"kind": "fetch", "url": "https://a.example/", "status": 500}, "failure"),
            ({"kind": "command", "command": "curl -i https://a.example", "output": "HTTP/2 404\n"}, "failure"),
            ({"kind": "command", "command": "curl -w '%{http_code}' https://a.example", "output": "hi200"}, "success"),
            ({"kind": "command", "command": "curl https://a.example", "exit_code": 0, "output": "hi"}, "partial"),
        ],
    )
    def test_otherwise_the_events_decide(self, event, status):
        check = {"type": "http", "url": "https://a.example"}
        assert verify({"final_message": "Finished.", "events": [event]}, {"verify": check}).status == status


def test_git(repo):
    repo.add_remote()
    put(repo.path, {"mine.txt": "the user's own dirt"})
    contract = {"verify": {"type": "git", "committed": True, "clean": True, "pushed": True}}
    child = repo.child(contract).write("a.txt")
    assert codes(child.says()) == ["git.committed", "git.clean"]
    assert codes(child.run("git add a.txt && git commit -qm a").says()) == ["git.pushed"]
    assert child.run("git push -q").says().errors == []
    forbidden = repo.child({"verify": {"type": "git", "committed": False}})
    assert codes(forbidden.run("git commit -q --allow-empty -m b").says()) == ["git.committed"]


def test_a_commit_must_hold_the_work(repo):
    child = repo.child({"verify": {"type": "git", "committed": True}}).write("a.txt").write("b.txt")
    assert codes(child.run("git commit -q --allow-empty -m a").says()) == ["git.committed"]
    envelope = child.run("git add a.txt && git commit -qm a").says()
    assert (envelope.errors, envelope.warnings) == ([], ["The subagent made a commit, but left b.txt uncommitted"])


def test_process(repo):
    name = f"server_{uuid.uuid4().hex}"
    code = "import socket, sys\ns = socket.create_server(('127.0.0.1', 0))\n"
    code += "print(s.getsockname()[1], flush=True)\nsys.stdin.read()"
    repo.commit({f"{name}.py": code})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": repo.path}
    with subprocess.Popen(["grep", name], **pipes):
        with subprocess.Popen([sys.executable, f"{name}.py"], **pipes) as server:
            check = {"type": "process", "name": name, "port": int(server.stdout.readline())}
            assert judge(repo, check).status == "success"
            assert codes(judge(repo, check | {"running": False})) == ["process.running", "process.port"]
        assert codes(judge(repo, check)) == ["process.running", "process.port"]


@pytest.mark.parametrize(
    "check", [{"type": "file", "path": "a"}, {"type": "process", "port": 1}, {"type": "git", "clean": True}]
)
def test_with_no_workspace_a_check_is_undecided_and_rules_out_success(check):
    envelope = verify({"final_message": "Finished.", "events": [{"kind": "write", "path": "a"}]}, {"verify": check})
    assert (envelope.status, codes(envelope), len(envelope.verification.unverified)) == ("partial", [], 1)


def test_a_format_without_records_is_not_counted_as_csv(repo):
    envelope = judge(repo, {"type": "count", "path": "a.yaml", "equals": 1}, "- id: 1\n  n: 2\n")
    assert (envelope.status, codes(envelope)) == ("partial", [])


def after_an_edit(contract, command, exit_code, output):
    edit = {"kind": "write", "path": "price.py", "ok": True}
    call = {"kind": "command", "command": command, "exit_code": exit_code, "output": output}
    return verify(
        {"goal": "Fix the total.", "final_message": "Done.", "cwd": "/shop", "events": [edit, call]}, contract
    )


@pytest.mark.parametrize("contract", [{"profile": "code"}, {"verify": "make test"}])
def test_a_command_that_ended_before_any_test_is_reported_with_its_own_exit_code(contract):
    no_rule = "make: *** No rule to make target 'test'.  Stop."
    envelope = after_an_edit(contract, "make test", 2, no_rule)
    assert envelope.status == "failure"
    assert "exited with code 2 before any test ran" in said(envelope.errors)
    assert "not run" not in said(envelope.verification.assertions_failed)
    masked = said(after_an_edit(contract, "make test || true", 0, no_rule).errors)
    assert "before any test ran" in masked
    assert "exited with" not in masked


def test_a_test_command_that_exited_with_a_usage_error_is_not_said_to_have_never_run():
    usage = "pytest: error: unrecognized arguments: --fast"
    call = {"kind": "command", "command": "pytest --fast", "exit_code": 4, "output": usage}
    envelope = verify({"goal": "Run the tests.", "final_message": "All tests pass.", "events": [call]})
    assert f"`pytest --fast` ran no tests ({usage})" in envelope.to_json()


def test_a_required_command_that_ran_elsewhere_is_not_said_to_have_never_run():
    errors = said(after_an_edit({"verify": "pytest -q"}, "cd api && pytest -q", 2, "1 error in 0.1s").errors)
    assert "`cd api && pytest -q`, which exited with code 2" in errors
    assert "never ran it" in said(after_an_edit({"verify": "make test"}, "make lint", 0, "").errors)
