import time
from concurrent.futures import ThreadPoolExecutor

from pydantic_core import core_schema

from delegate_verify.support.lazy_model import LazyModel


def test_threads_that_first_use_a_model_together_build_it_once():
    builds = []

    class Slow:
        @classmethod
        def __get_pydantic_core_schema__(cls, *_):
            builds.append(cls)
            time.sleep(0.05)
            return core_schema.int_schema()

    class Model(LazyModel):
        number: Slow

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda number: Model(number=number).number, range(4))) == [0, 1, 2, 3]
    assert len(builds) == 1
