"""How far annotators agree: F1, kappa and alpha, by character, token and span."""

from annotation_platform.spans.measures.agreement.figures import kappa_band
from annotation_platform.spans.measures.agreement.measure import Agreement, measure_agreement

__all__ = ["Agreement", "kappa_band", "measure_agreement"]
