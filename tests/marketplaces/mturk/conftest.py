import pytest

from annotation_platform.marketplaces.mturk import client
from annotation_platform.marketplaces.stand_ins.mturk import MTurkStandIn


@pytest.fixture
def turk(settings, monkeypatch):
    monkeypatch.setattr(client, "PAUSES", (0, 0))
    with MTurkStandIn(funds="1000") as turk:
        settings.MTURK_STAND_IN_URL = turk.url
        settings.MTURK_LIVE_URL = settings.MTURK_SANDBOX_URL = turk.url
        settings.MTURK_ACCESS_KEY_ID, settings.MTURK_SECRET_ACCESS_KEY = "dummy-id", "dummy-secret"
        yield turk
