"""Data as each version stored it opens through the migrations, with no value changed."""

from contextlib import nullcontext
from pathlib import Path

import pytest

from tests.stack.installation import Installation
from tests.stack.services import new_database, postgresql_server

FIXTURES = sorted(Path(__file__).parent.glob("*.zip"))


def test_there_is_a_fixture():
    assert FIXTURES


@pytest.mark.slow
@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
@pytest.mark.parametrize("server", [nullcontext, postgresql_server], ids=["SQLite", "PostgreSQL"])
def test_it_opens(fixture, server, tmp_path):
    code = f"from tests.stored_data.opening import *; open_fixture({str(fixture)!r}); print('open')"
    with server() as url:
        variables = {"DATABASE_URL": new_database(url)} if url else {}
        assert Installation(tmp_path, **variables).python(code) == "open"
