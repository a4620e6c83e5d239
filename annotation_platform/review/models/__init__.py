from annotation_platform.review.models.reviews import Review

__all__ = ["Review"]
