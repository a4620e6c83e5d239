"""Data as each version stored it opens through the migrations, with no value changed."""

from pathlib import Path

import pytest

from tests.stack.installation import Installation

FIXTURES = sorted(Path(__file__).parent.glob("*.zip"))


def test_there_is_a_fixture():
    assert FIXTURES


@pytest.mark.slow
@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
def test_it_opens(fixture, tmp_path):
    code = f"from tests.stored_data.opening import *; open_fixture({str(fixture)!r}); print('open')"
    assert Installation(tmp_path).python(code) == "open"
