"""Which method of aggregation comes closest to an expert's spans."""

from annotation_platform.spans.measures.comparison.cross_fitting import FOLDS
from annotation_platform.spans.measures.comparison.methods import SCORINGS, compare_methods

__all__ = ["FOLDS", "SCORINGS", "compare_methods"]
