from annotation_platform.marketplaces.models.common import Order, Posting, Receipt
from annotation_platform.marketplaces.models.link import Payout, WorkInvitation
from annotation_platform.marketplaces.models.mturk import (
    MturkGrant,
    MturkHit,
    MturkQualification,
    MturkRun,
)
from annotation_platform.marketplaces.models.prolific import (
    ProlificGroup,
    ProlificStudy,
    ProlificSubmission,
)

__all__ = [
    "MturkGrant",
    "MturkHit",
    "MturkQualification",
    "MturkRun",
    "Order",
    "Payout",
    "Posting",
    "ProlificGroup",
    "ProlificStudy",
    "ProlificSubmission",
    "Receipt",
    "WorkInvitation",
]
