from annotation_platform.marketplaces.models.common import Order, Posting, Receipt

__all__ = ["Order", "Posting", "Receipt"]
