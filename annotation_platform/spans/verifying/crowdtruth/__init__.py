"""The CrowdTruth measures, which read disagreement as a signal.

From Inel and Aroyo (2017), "Harnessing diversity in crowds and machines for better NER
performance", section 5.3.
"""

from annotation_platform.spans.verifying.crowdtruth.annotators import AnnotatorScore
from annotation_platform.spans.verifying.crowdtruth.candidates import (
    CandidateScore,
    CrowdTruth,
    score_judgments,
)

__all__ = ["AnnotatorScore", "CandidateScore", "CrowdTruth", "score_judgments"]
