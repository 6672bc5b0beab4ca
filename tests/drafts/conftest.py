import pytest

from tests.core.scene import Repo
from tests.drafts.talk import Talk


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "shop")


@pytest.fixture
def talk(repo):
    return Talk(repo.path)
