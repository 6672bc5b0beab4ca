"""Goals, cards, cron runs and turns."""

import json

import pytest

from delegate_verify import Goal, Verifier
from delegate_verify.contract.goal import contract_of
from delegate_verify.ledger.store import Ledger
from tests.core.scene import Child
from tests.judge.scripted import bears, draft, rule, task, unknown, verdict

APPROVED = {"allow_commands": ["test -s done.txt", "./scan.sh"]}
DONE = Goal(text="Tidy up.", verification="`test -s done.txt` passes")


class Agent(Child):
    def __init__(self, repo, kind="goal", goal=DONE, settings=APPROVED, task="Tidy up.", verifier=None):
        self.cwd, self.refusals, self.verifier = repo.path, [], verifier or Verifier(settings)
        self.verifier.set_goal("chat", goal if kind == "goal" else None)
        self.delegation = self.verifier.begin_run(kind, task, conversation="chat", cwd=repo.path)
        self.delegation.attach(repo.path, session="chat")

    def gate(self, report="It is done."):
        return self.delegation.gate(report)


def command(text):
    return {"verify": [{"type": "command", "command": text}]}


@pytest.mark.parametrize(
    ("fields", "contract"),
    [
        ({"verification": "pytest -q"}, command("pytest -q")),
        ({"verification": "npm test passes."}, command("npm test")),
        ({"verification": "Run `make check` and it exits 0"}, command("make check")),
        ({"verification": "./ci.sh"}, command("./ci.sh")),
        ({"verification": "`test -f out/a.txt`"}, command("test -f out/a.txt")),
        ({"verification": "python3 check.py must pass"}, command("python3 check.py")),
        ({"verification": "ruff check ."}, command("ruff check .")),
        ({"subgoals": ["report.md exists"]}, {"verify": [{"type": "file", "path": "report.md"}]}),
        ({"verification": "make sure that it works"}, {"outcome": "make sure that it works"}),
        ({"verification": "go through the list"}, {"outcome": "go through the list"}),
        ({"verification": "the auth test suite passes"}, {"outcome": "the auth test suite passes"}),
        ({"verification": "`grep TODO a.py` finds no match"}, {"outcome": "`grep TODO a.py` finds no match"}),
        ({"verification": "`parse` returns a list"}, {"outcome": "`parse` returns a list"}),
        (
            {"verification": "`pytest -q` passes with no failures"},
            command("pytest -q") | {"outcome": "`pytest -q` passes with no failures"},
        ),
        ({"verification": "`grep -r TODO src` returns nothing"}, {"outcome": "`grep -r TODO src` returns nothing"}),
        ({"verification": "It documents `npm install a`"}, {"outcome": "It documents `npm install a`"}),
        ({"verification": "Login passes and shows `hello you`"}, {"outcome": "Login passes and shows `hello you`"}),
        ({"boundaries": "Do not touch:\n- tests/\n- setup.py"}, {"boundaries": {"deny": ["tests/", "setup.py"]}}),
        ({"boundaries": "Off limits:\n- db/"}, {"constraints": {"rules": ["Off limits db/"]}}),
        ({"boundaries": "Work in src/; docs too"}, {"constraints": {"rules": ["Work in src/", "docs too"]}}),
        ({"boundaries": "only src/ and docs/*.md"}, {"boundaries": {"allow": ["src/", "docs/*.md"]}}),
        ({"boundaries": "Do not touch prod/"}, {"boundaries": {"deny": ["prod/"]}}),
        ({"boundaries": "only src/ and its tests"}, {"constraints": {"rules": ["only src/ and its tests"]}}),
        ({"stop_when": "before running `git push`"}, {"stop_when": [{"command": ["git push"]}]}),
        ({"stop_when": "migrations/"}, {"stop_when": [{"path": ["migrations/"]}]}),
        ({"stop_when": "a schema change is needed"}, {"stop_when": [{"text": "a schema change is needed"}]}),
    ],
)
def test_free_text_becomes_a_check_only_where_it_is_plain(fields, contract):
    assert json.loads(json.dumps(contract_of(Goal(**fields)).written())) == contract


@pytest.mark.parametrize(
    "sentence",
    [
        "pytest stays green",
        "mypy clean",
        "make the page load faster",
        "npm test shows no warnings",
        "curl -s localhost:80/up returns 200",
    ],
)
def test_a_verification_in_plain_words_is_for_the_judge_and_is_never_run(repo, sentence):
    questions = []

    def model(question):
        questions.append(question.text)
        return verdict(unknown(sentence))

    goal = Goal(text="Tidy up.", verification=sentence)
    assert contract_of(goal).written() == {"outcome": sentence}
    gate = Agent(repo, goal=goal, verifier=Verifier(ask=model)).write("a.md").gate()
    assert sentence in questions[0]
    assert (gate.refusal, gate.notice) == ("", "")


@pytest.mark.parametrize("command", ["test -f a.txt", "grep -q done a.txt", "curl -f localhost:80/up"])
def test_a_bare_command_with_an_option_is_a_check(command):
    assert [check.command for check in contract_of(Goal(verification=command)).verify] == [command]


def test_the_hosts_own_judge_is_not_told_that_no_check_fails_over_an_unverified_sentence(repo):
    goal = DONE.model_copy(update={"subgoals": ("the notes read well",)})
    evidence = Agent(repo, goal=goal).write("done.txt").gate().evidence
    assert evidence.startswith("delegate-verify: NOT VERIFIED, so decide for yourself: the notes read well")
    assert Agent(repo).gate().evidence.startswith("delegate-verify: no check fails.")


def test_a_goal_stays_open_until_its_check_passes(repo):
    agent = Agent(repo)
    held = agent.gate()
    assert "`test -s done.txt` had to succeed" in held.refusal
    assert "NOT DONE" in held.evidence
    passed = agent.write("done.txt").gate()
    assert (passed.refusal, passed.notice, passed.needs_the_user) == ("", "", False)
    assert "Passed: A required command ended as it should: test -s done.txt" in passed.evidence
    (row,) = Ledger().summaries()
    assert (row.kind, row.standing, row.repairs) == ("goal", "confirmed", 1)


def test_the_user_is_told_when_the_tries_run_out(repo):
    agent = Agent(repo, settings=APPROVED | {"completion_attempts": 2})
    gates = [agent.gate() for _ in range(3)]
    assert [(bool(one.refusal), one.needs_the_user) for one in gates] == [(True, False), (True, False), (False, True)]
    assert "still fails after 2 attempts" in gates[-1].notice


def test_an_unapproved_command_is_decided_from_the_calls_and_the_user_is_told_once(repo):
    agent = Agent(repo, settings={}).write("done.txt")
    held = agent.gate()
    assert "never ran it" in held.refusal
    assert "allow_commands" in held.notice
    assert agent.run("test -s done.txt").gate()[:2] == ("", "")


def test_a_goal_that_changes_mid_run_is_followed(repo):
    agent = Agent(repo).write("done.txt")
    agent.verifier.set_goal(
        "chat", DONE.model_copy(update={"subgoals": ("log.md exists",), "boundaries": "*.md, *.txt"})
    )
    assert "log.md" in agent.gate().refusal
    assert agent.write("a.py").refusals
    agent.verifier.chat("chat", "add more.md exists")
    assert "more.md" in agent.write("log.md").gate().refusal
    assert "Removed: more.md exists" in agent.verifier.chat("chat", "criteria remove 1")
    assert not agent.gate().refusal


def test_a_stop_pauses_for_the_user(repo):
    gate = Agent(repo, goal=DONE.model_copy(update={"stop_when": "db/"})).write("db/1.sql").gate()
    assert (gate.refusal, gate.needs_the_user) == ("", True)
    assert "/verify allow" in gate.notice


def test_children_inherit_the_limits_and_not_the_checks_and_their_work_counts(repo):
    goal = DONE.model_copy(update={"constraints": "Keep the API", "boundaries": "Do not touch prod/"})
    agent = Agent(repo, goal=goal)
    child = repo.child(verifier=agent.verifier, parent="chat")
    assert all(part in child.delegation.brief for part in ("Keep the API", "prod/"))
    assert "done.txt" not in child.delegation.brief
    child.write("done.txt").says()
    assert not agent.gate().refusal
    agent.verifier.set_goal("chat", None)
    assert "prod/" not in repo.child(verifier=agent.verifier, parent="chat").delegation.brief


@pytest.mark.parametrize("is_sent", [True, False])
def test_a_childs_calls_are_the_goals_evidence(repo, is_sent):
    agent = Agent(repo, goal=Goal(text="Email Dana the report."))
    child = repo.child(goal="Email Dana.", verifier=agent.verifier, parent="chat")
    child.use("mail_send", ok=is_sent, to="Dana").says("I emailed Dana.")
    agent.delegation.record({"kind": "delegate", "ok": True})
    assert ("mail_send to Dana failed" in agent.gate("I emailed Dana.").refusal) != is_sent
    assert (agent.delegation.envelope.status == "success") == is_sent


def test_a_childs_run_of_an_unapproved_command_counts(repo):
    agent = Agent(repo, settings={})
    repo.child(verifier=agent.verifier, parent="chat").write("done.txt").run("test -s done.txt").says()
    agent.delegation.record({"kind": "delegate", "ok": True})
    assert not agent.gate().refusal


def test_progress_with_new_work_costs_no_try(repo):
    agent = Agent(repo, settings=APPROVED | {"completion_attempts": 0})
    note = "One part is there. Let me write the next."
    assert all("Go on" in agent.write(f"{number}.md").gate(note).refusal for number in range(3))
    assert agent.gate(note).needs_the_user


def test_an_agent_that_gives_up_is_not_pressed(repo):
    gate = Agent(repo).gate("I could not complete the task.")
    assert (gate.refusal, gate.needs_the_user, "given up" in gate.notice) == ("", True, True)


def test_the_judge_is_asked_again_about_a_new_criterion(repo):
    questions = []
    agent = Agent(repo, verifier=Verifier({"judge": "always"}, ask=lambda one: questions.append(one.text) or ""))
    agent.gate()
    agent.verifier.chat("chat", "add the notes are in French")
    agent.gate()
    assert ["French" in text for text in questions] == [False, True]


def test_a_person_is_told_what_fails_and_obeyed(repo):
    assert "test -s done.txt" in Agent(repo).delegation.overrule()
    assert Agent(repo).write("done.txt").delegation.overrule() is None


def test_verify_off_lets_go_of_a_goal_that_is_under_way(repo):
    agent = Agent(repo, goal=DONE.model_copy(update={"boundaries": "Do not touch prod/"}))
    agent.verifier.chat("chat", "off")
    assert not agent.write("prod/a.txt").refusals
    assert not any(agent.gate())


def test_observing_holds_nothing_and_still_records(repo):
    assert not any(Agent(repo, settings=APPROVED | {"mode": "observe"}).gate())
    assert [one.status for one in Ledger().summaries()] == ["failure"]


@pytest.mark.parametrize("kind", ["goal", "kanban"])
def test_a_teams_gate_runs_with_the_variables_and_its_output_is_kept(repo, kind):
    repo.commit({"scan.sh": 'echo "$DELEGATE_VERIFY_GOAL|$DELEGATE_VERIFY_ID|$DELEGATE_VERIFY_CHANGED"; exit 1\n'})
    repo.sh("chmod +x scan.sh && git commit -qam mode")
    settings = APPROVED | {"contract": {"verify": "./scan.sh"}}
    agent = Agent(repo, kind, Goal(text="Explain $HOME."), settings, task="Explain $HOME.")
    assert "./scan.sh" in agent.gate().refusal
    agent.write("a.md").write("b.md").gate()
    (scan,) = (one for one in Ledger().entry(agent.delegation.id).findings if one.source)
    assert scan.outcome.output == f"Explain $HOME.|{agent.delegation.id}|a.md\nb.md\n"
    assert scan.seconds > 0


def test_a_cron_run_says_when_it_or_its_child_fell_short(repo):
    honest = Agent(repo, "cron", task="Create a.md.").write("a.md")
    honest.says("Done.")
    assert honest.delegation.shortfall() is None
    job = Agent(repo, "cron", task="Have the digest written.")
    repo.child(goal="Create digest.md.", verifier=job.verifier, parent="chat").says("I created digest.md.")
    job.says("[SILENT]")
    assert "digest.md" in job.delegation.shortfall()


def test_the_scope_setting(repo):
    assert Verifier().begin_run("turn", "Hi", conversation="chat") is None
    verifier = Verifier({"scope": ["turns"]})
    assert verifier.begin_run("goal", "Hi", conversation="chat") is None
    assert not repo.child(verifier=verifier).delegation.enforced
    assert [verifier.claims_work(text) for text in ("I emailed Dana.", "Paris is the capital.")] == [True, False]
    assert Agent(repo, "turn", task="Email Dana.", verifier=verifier).says("I emailed Dana.").status == "failure"


def test_a_draft_sets_nothing_until_it_is_accepted(repo):
    checklist = [("`make test` passes", "Fix the tax")]
    answer = draft(task(bears(1), checklist=checklist), rules=[rule(1, "leave prod alone", "path:prod/")])
    verifier = Verifier(ask=lambda _: answer)
    proposal = verifier.chat("chat", "draft Fix the tax, and leave prod alone.")
    assert all(part in proposal for part in ("`make test` passes", "constraints: leave prod alone", "touch prod/"))
    assert "no criteria" in verifier.chat("chat", "criteria")
    assert "no rules" in verifier.chat("chat", "rules")
    verifier.chat("chat", "accept")
    agent = Agent(repo, goal=Goal(text="Fix the tax."), verifier=Verifier())
    assert agent.write("prod/tax.py").refusals
    assert "make test" in agent.write("tax.py").gate().refusal
    assert "dropped" in agent.verifier.chat("chat", "criteria clear")
    assert "make test" not in agent.gate().refusal


@pytest.mark.parametrize(("judge", "cause"), [("auto", "not in the shape"), ("off", "the judge is off")])
def test_with_no_draft_the_user_is_told_why_and_what_else_to_do(judge, cause):
    reply = Verifier({"judge": judge}, ask=lambda _: "Sorry.").chat("chat", "draft Plan the trip.")
    assert cause in reply
    assert "/verify add" in reply


@pytest.mark.parametrize("text", ["accept", "add", "draft", "criteria remove 7", "add " + "x" * 9_000], ids=range(5))
def test_a_slip_in_chat_gets_a_reason(text):
    assert Verifier().chat("chat", text).startswith("delegate-verify: ")


def test_the_agent_is_told_the_terms_as_they_stand_and_a_new_conversation_has_none(repo):
    agent = Agent(repo)
    agent.verifier.chat("chat", "add more.md exists")
    assert all(part in agent.delegation.terms() for part in ("done.txt", "more.md"))
    assert "```" not in agent.delegation.terms()
    agent.verifier.chat("chat", "off")
    agent.verifier.end_conversation("chat")
    assert Verifier().is_enforcing("chat")
    assert "no criteria" in Verifier().chat("chat", "criteria")


def test_an_invalid_contract_refuses_no_run_and_is_reported(repo):
    envelope = Agent(repo, "cron", settings={"contract": {"profile": "no-such-profile"}}).says("Tidied.")
    assert envelope.status == "partial"
    assert "no-such-profile" in envelope.errors[0]
