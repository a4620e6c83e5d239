from annotation_platform.review.models.consistency import BulkFix, ConsistencyReport
from annotation_platform.review.models.queue import QueuePlace, ReviewLease, ReviewQueue, ReviewSkip
from annotation_platform.review.models.reviews import Review

__all__ = [
    "BulkFix",
    "ConsistencyReport",
    "QueuePlace",
    "Review",
    "ReviewLease",
    "ReviewQueue",
    "ReviewSkip",
]
