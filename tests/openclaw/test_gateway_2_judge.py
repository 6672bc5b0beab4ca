"""The judge, on OpenClaw's default model."""

import pytest

from delegate_verify.judge.health import ANNOUNCED, ASKED_FOR_A_GRANT
from delegate_verify_openclaw.commands.gateway import wait_until
from tests import judged_children
from tests.judged_children import ANNOUNCEMENT, CLEARED, NOT_RULED_ON, RULED_ON
from tests.openclaw import setups
from tests.openclaw.stage import YIELD, Gate, envelopes_in, run

pytestmark = [pytest.mark.openclaw, pytest.mark.xdist_group("openclaw")]


def cast(stage, children, hang=None):
    """Returns an agent for each child, by its goal."""

    def judge_of(child):
        return (lambda request: child.judge(request.text("user"))) if child.judge else hang

    return {child.goal: stage.agent(*child.script(run), judge=judge_of(child)) for child in children}


def spawns(agents, repo):
    return [agent.spawn(goal, cwd=repo) for goal, agent in agents.items()]


def forget_having_told(stage, marker):
    (stage.gateway.home / ".delegate-verify" / marker).unlink(missing_ok=True)


def test_the_parents_model_looks_dismisses_asks_to_be_shown_and_sends_back(stage, repo, telegram):
    def after_the_others(_request):
        """OpenClaw may wake a yielded parent 30 s late if its last children end together."""
        wait_until(lambda: stage.verdicts_under(repo) == len(RULED_ON) - 1, "the other verdicts")
        return first_step

    forget_having_told(stage, ANNOUNCED)
    judged_children.lay_out(repo)
    agents = cast(stage, RULED_ON)
    steps = agents[CLEARED.goal].steps
    first_step, steps[0] = steps[0], after_the_others
    parent = stage.agent(spawns(agents, repo), YIELD, "All is done.")

    telegram.say(17, parent.brief("Get it done."))

    envelopes = parent.wait_for_envelopes(len(RULED_ON))
    judged_children.check_the_rulings(
        envelopes,
        lambda child: [question.text("user") for question in agents[child.goal].questions],
        lambda child: agents[child.goal].requests[-1].text("user"),
    )
    assert all(envelope in envelopes for envelope in envelopes_in(parent.saw())), "an earlier verdict got through"
    questions = [question.body for agent in agents.values() for question in agent.questions]
    assert {(body["model"], body["response_format"]["type"]) for body in questions} == {
        (setups.REMOTE_MODEL, "json_schema")
    }
    wait_until(lambda: "All is done." in telegram.shown_to(17), "the parent's reply")
    (notice,) = (line for line in telegram.shown_to(17).splitlines() if "delegate-verify" in line)
    assert f"{setups.REMOTE_MODEL} {ANNOUNCEMENT}" in notice
    assert "judge: off" in notice

    later = stage.agent("Ash, Elm and Oak.")
    telegram.say(19, stage.agent(later.spawn("Suggest names.", cwd=repo), YIELD, "Three names.").brief("Get it done."))
    wait_until(lambda: "Three names." in telegram.shown_to(19), "the reply in another chat")
    assert len(later.questions) == 1
    assert ANNOUNCEMENT not in telegram.shown_to(19)


def test_the_floor_decides_with_the_judge_off_and_after_an_error_a_hang_or_nonsense(stage, repo, settings):
    settings(judge="off", repair_attempts=0)
    [unjudged] = cast(stage, [CLEARED]).values()
    _, envelope = stage.delegate(unjudged, CLEARED.goal, cwd=repo)
    assert (envelope["status"], unjudged.questions) == ("failure", [])

    settings(judge_timeout_seconds=6, repair_attempts=0)
    hang = Gate("")
    parent = stage.start(spawns(cast(stage, NOT_RULED_ON, hang), repo), YIELD, "Noted.")
    envelopes = parent.wait_for_envelopes(len(NOT_RULED_ON))
    hang.open()
    judged_children.check_the_floor_decided(envelopes)


def test_without_the_grant_no_model_is_asked_about_a_local_child_or_in_place_of_judge_model(
    stage, repo, telegram, settings
):
    forget_having_told(stage, ASKED_FOR_A_GRANT)
    (repo / "diary.txt").write_text("The walrus is a secret.")
    local = stage.agent(run("cat diary.txt"), "It is short.")
    parent = stage.agent(local.spawn("Read the diary.", cwd=repo, model=f"loopback/{setups.LOCAL_MODEL}"), YIELD, "Ok.")
    telegram.say(18, parent.brief("Get it done."))
    wait_until(lambda: "llm.allowModelOverride" in telegram.shown_to(18), "word of the grant")
    assert local.questions == []
    summary = stage.entry(local).summary
    assert (summary.model, summary.child_tokens, summary.child_cost) == (f"loopback/{setups.LOCAL_MODEL}", 4, None)
    assert stage.models_that_saw("The walrus is a secret.") == {setups.LOCAL_MODEL}

    settings(judge_model=f"loopback/{setups.LOCAL_MODEL}")
    child = stage.agent("Ash, Elm and Oak.")
    _, envelope = stage.delegate(child, "Suggest names.", cwd=repo)
    assert "llm.allowModelOverride" in " ".join(envelope["warnings"])
    assert child.questions == []
