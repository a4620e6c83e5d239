import pytest

from tests.api.client import in_project
from tests.builders import make_batch
from tests.gold.rows import make_question
from tests.web.conftest import log_in, page  # noqa: F401


@pytest.fixture
def api(project, lead):
    return in_project(project, lead)


@pytest.fixture
def batch(project):
    return make_batch(project)


@pytest.fixture
def question(project):
    return make_question(project)
