"""The marketplaces by name."""

from annotation_platform.crowd.kinds.marketplaces import classes
from annotation_platform.crowd.models import Batch
from annotation_platform.marketplaces.interface import Marketplace

MARKETPLACES: dict[str, type[Marketplace]] = classes("marketplace")


def marketplace_of(batch: Batch) -> Marketplace:
    return MARKETPLACES[batch.marketplace](batch)
