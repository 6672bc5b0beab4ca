import pytest

from tests.core.scene import Repo


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "shop")
