from functools import partial

import pytest

from support.uploads import read_contents


@pytest.fixture
def read(tmp_path):
    return partial(read_contents, tmp_path)
