import sys

import pytest

from delegate_verify.hosts.scripted_model import ScriptedModel
from tests.hermes.stage import Stage


@pytest.fixture
def stage(tmp_path):
    if sys.version_info >= (3, 14):
        pytest.skip("the Hermes release that these tests drive needs Python 3.13 or older")
    stage = Stage(tmp_path)
    with ScriptedModel(stage.reply) as stage.model:
        yield stage
        stage.over.set()
