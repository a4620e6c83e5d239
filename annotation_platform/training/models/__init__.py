from annotation_platform.training.models.corpora import OutsideCorpus
from annotation_platform.training.models.runs import CurvePoint, Run, ScoredListing
from annotation_platform.training.models.uses import LabelCheck, Picks, PredictionRequest, Suspect

__all__ = [
    "CurvePoint",
    "LabelCheck",
    "OutsideCorpus",
    "Picks",
    "PredictionRequest",
    "Run",
    "ScoredListing",
    "Suspect",
]
