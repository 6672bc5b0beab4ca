"""`/verify rules keep`."""

import pytest

from tests.core.scene import put
from tests.drafts.talk import FROZEN, SHOW_ME, Talk, is_blocked
from tests.judge.scripted import bears, draft, rule, task

FILE = ".delegate-verify.yaml"
BOTH = draft(task(), rules=[rule(1, FROZEN, "path:migrations/"), rule(2, SHOW_ME, "tool:send_email")])
COMMENTED = "# Ours.\nconstraints:\n  - Be brief.  # Jo asked\n\n# Secrets.\nboundaries:\n  deny: [keys/]\n"
FILES = {
    "none": None,
    "empty": "",
    "comments alone": "# Ours.\n# verify: [make test]",
    "comments": COMMENTED,
    "CRLF and a BOM": ("\ufeff" + COMMENTED.replace("\n", "\r\n")).encode(),
    "UTF-16": COMMENTED.encode("utf-16"),
    "shorthands": "# Ours.\nconstraints: Be brief.\nboundaries: '**'\nstop_when: the bill is over 100\n",
    "several patterns in a string": "boundaries: {deny: 'keys/, *.pem'}\nconstraints: {rules: Be brief.}\n",
    "a sentence among the boundaries": "boundaries: [Only touch what you must]\n",
    "a start mark and a list": "# Ours.\n---\nboundaries:\n  - '**'  # all\n",
    "empty fields": "constraints:\nboundaries:\nstop_when:\n",
    "JSON": '{"constraints": ["Be brief."], "stop_when": {"command": "git push"}}',
}


def with_both_rules(folder, **settings):
    talk = Talk(folder, **settings).say(FROZEN, SHOW_ME)
    talk.delegate(BOTH)
    return talk


def terms_of(child):
    return {line for line in child.delegation.brief.splitlines() if line.startswith("- ")}


@pytest.mark.parametrize("kind", FILES)
def test_kept_rules_hold_in_a_later_conversation_and_the_file_loses_nothing(repo, kind):
    if FILES[kind] is not None:
        put(repo.path, {FILE: FILES[kind]})
    before = terms_of(Talk(repo.path, "earlier", judge="off").delegate())
    talk = with_both_rules(repo.path)
    assert FILE in talk.command("rules keep")
    later = Talk(repo.path, "later", judge="off").delegate()
    assert all(any(now.startswith(term) for now in terms_of(later)) for term in before)
    assert {f"- {FROZEN}", f"- {SHOW_ME}"} <= terms_of(later)
    assert len(later.write("migrations/001.sql").use("send_email").refusals) == 2
    written = (repo.path / FILE).read_bytes()
    assert (b"\r\n" in written) == kind.startswith("CRLF")
    source = COMMENTED if isinstance(FILES[kind], bytes) else FILES[kind] or ""
    assert all(line[line.index("#") :].encode() in written for line in source.splitlines() if "#" in line)
    talk.command("rules keep")
    assert (repo.path / FILE).read_bytes() == written


def test_with_no_project_they_go_into_the_settings(tmp_path, home):
    put(home, {"config.yaml": "# Mine.\nrepair_attempts: 2  # twice\n"})
    assert "config.yaml" in with_both_rules(tmp_path).command("rules keep 1")
    assert (home / "config.yaml").read_text().startswith("# Mine.\nrepair_attempts: 2  # twice\ncontract:\n")
    later = Talk(tmp_path, "later").delegate(draft(task()))
    assert is_blocked(later)
    assert SHOW_ME not in later.delegation.brief
    assert not (tmp_path / FILE).exists()


def test_a_kept_rule_in_prose_still_gets_its_blocks_and_no_message_ends_it(talk):
    talk.say(SHOW_ME).delegate(draft(task(), rules=[rule(1, SHOW_ME)]))
    talk.command("rules keep")
    later = Talk(talk.folder, "later").say("Forget it.")
    child = later.delegate(draft(task(bears(1, "tool:send_email")), ended=[(1, "Forget it")]))
    assert child.delegation.brief.count(SHOW_ME) == 1
    assert SHOW_ME in child.use("send_email").refusals[0]


def test_one_allow_lifts_a_kept_stop_and_the_rule_behind_it(repo):
    talk = with_both_rules(repo.path)
    talk.command("rules keep")
    talk.command(f"allow {talk.delegate().use('send_email').says().id}")
    assert not talk.delegate().use("send_email").refusals


def test_a_path_that_was_meant_from_a_subfolder_is_kept_from_the_root(repo):
    repo.commit({"api/a.py": ""})
    talk = Talk(repo.path / "api").say(FROZEN)
    talk.delegate(draft(task(), rules=[rule(1, FROZEN, "path:db/migrations/")]))
    talk.command("rules keep")
    assert Talk(repo.path / "api", "later", judge="off").delegate().write("db/migrations/1.sql").refusals


def test_a_file_that_is_invalid_is_left_as_it_is(repo):
    talk = with_both_rules(repo.path)
    put(repo.path, {FILE: "boundaries: [unclosed\n"})
    assert "not valid YAML" in talk.command("rules keep")
    assert (repo.path / FILE).read_text() == "boundaries: [unclosed\n"


def test_a_link_out_of_the_project_is_not_followed(repo, tmp_path):
    talk = with_both_rules(repo.path)
    put(tmp_path, {"other.yaml": ""})
    (repo.path / FILE).symlink_to(tmp_path / "other.yaml")
    assert "inside the project" in talk.command("rules keep")
    assert not (tmp_path / "other.yaml").read_text()


def test_settings_that_the_hosts_own_would_hide_are_not_written(tmp_path, home):
    assert "hides" in with_both_rules(tmp_path, contract={"constraints": ["Be brief."]}).command("rules keep")
    assert not (home / "config.yaml").exists()
