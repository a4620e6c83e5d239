"""The marketplaces by name."""

from annotation_platform.crowd.models import Batch
from annotation_platform.marketplaces.interface import Marketplace
from annotation_platform.marketplaces.link.marketplace import OwnLink
from annotation_platform.marketplaces.mturk.marketplace import MTurk
from annotation_platform.marketplaces.prolific.marketplace import Prolific

MARKETPLACES: dict[str, type[Marketplace]] = {
    Batch.Marketplace.LINK: OwnLink,
    Batch.Marketplace.PROLIFIC: Prolific,
    Batch.Marketplace.MTURK: MTurk,
}


def marketplace_of(batch: Batch) -> Marketplace:
    return MARKETPLACES[batch.marketplace](batch)
