import pytest

from tests.api.client import in_project


@pytest.fixture
def api(project, lead):
    return in_project(project, lead)
