import pytest

from delegate_verify.hosts.scripted_model import ScriptedModel
from tests.hermes.stage import Stage


@pytest.fixture
def stage(tmp_path):
    stage = Stage(tmp_path)
    with ScriptedModel(stage.reply) as stage.model:
        yield stage
        stage.over.set()
