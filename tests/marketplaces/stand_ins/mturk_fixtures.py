"""Fixtures for the MTurk stand-in. Import those you use into a test module or a conftest."""

import pytest

from annotation_platform.marketplaces.stand_ins.mturk import MTurkStandIn


@pytest.fixture
def turk():
    """A running stand-in with $10,000."""
    with MTurkStandIn() as stand_in:
        yield stand_in


@pytest.fixture
def requester(turk):
    """A boto3 client for `turk` that never retries."""
    client = turk.client()
    yield client
    client.close()
