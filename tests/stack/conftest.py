import os
import signal
from contextlib import ExitStack

import pytest

from tests.migrated import DATABASE_NAME, copy_migrated_database, migrated
from tests.stack.installation import Installation
from tests.stack.services import new_database, postgresql_server, redis_server


@pytest.fixture(autouse=True, scope="session")
def _signals():
    """SIGTERM acts as Ctrl-C, so that a run that is cut short still stops its servers."""
    if os.name != "posix":
        pytest.skip("needs POSIX signals and process groups")
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    yield
    signal.signal(signal.SIGTERM, previous)


@pytest.fixture(scope="session")
def postgresql():
    with postgresql_server() as url:
        yield url


@pytest.fixture
def redis_url(tmp_path):
    with redis_server(tmp_path) as url:
        yield url


@pytest.fixture
def default_setup(tmp_path):
    """SQLite and the built-in worker. Nothing runs until the test says so."""
    copy_migrated_database(tmp_path / "data" / DATABASE_NAME)
    with Installation(tmp_path) as installation:
        yield installation


@pytest.fixture
def full_setup(tmp_path, postgresql, redis_url):
    """A migrated PostgreSQL database and an empty Redis, and so Celery."""
    database_url = migrated(new_database(postgresql))
    with Installation(tmp_path, DATABASE_URL=database_url, REDIS_URL=redis_url) as installation:
        yield installation


@pytest.fixture(params=["default_setup", "full_setup"])
def either_setup(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def new_person(browser):
    """Each has a browser context of their own, and so their own cookies."""
    errors = []

    def open_page():
        page = stack.enter_context(browser.new_context()).new_page()
        page.on("pageerror", lambda error: errors.append(error))
        return page

    with ExitStack() as stack:
        yield open_page
    assert errors == []
