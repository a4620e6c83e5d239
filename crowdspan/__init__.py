"""The Python API: the names that stay from release to release. None of it needs Django."""

from annotation_platform.spans.aggregation import aggregate
from annotation_platform.spans.agreement import measure_agreement
from annotation_platform.spans.comparison import compare_methods
from annotation_platform.spans.crowdtruth import score_judgments
from annotation_platform.spans.dataset import Answer, Dataset, Document, Prediction
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats import read_dataset, write_dataset
from annotation_platform.spans.judgments import Candidate, Judgment, Unit
from annotation_platform.spans.scores import score
from annotation_platform.spans.span import Span

__all__ = [
    "Answer",
    "Candidate",
    "Dataset",
    "Document",
    "InputError",
    "Judgment",
    "Prediction",
    "Span",
    "Unit",
    "aggregate",
    "compare_methods",
    "measure_agreement",
    "read_dataset",
    "score",
    "score_judgments",
    "write_dataset",
]
