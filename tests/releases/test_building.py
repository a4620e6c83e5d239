import pytest

from tests.builders import make_project
from tests.releases.rows import make_release

pytestmark = pytest.mark.django_db


def test_a_release_is_built():
    release = make_release(make_project())
    assert (release.state, release.entries.count()) == ("ready", 5)
