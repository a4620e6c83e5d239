from tests.marketplaces.stand_ins.mturk_fixtures import requester, turk

__all__ = ["requester", "turk"]
