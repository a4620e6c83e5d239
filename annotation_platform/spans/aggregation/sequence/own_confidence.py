"""A machine's own confidences, which say which of its marks to trust more than its others.

How far to trust the machine as a whole is learned from the other answers. Models are too sure of
themselves, each by its own amount, so only the differences among one machine's marks count.
"""

import numpy as np

from annotation_platform.spans.aggregation.sequence.estimates import Floats, Numbers, logit, sums

_SUREST = 0.98
_TEMPER = 0.5


def confidence_lead(confidences: Floats, marker: Numbers) -> Floats:
    """For each mark, in log odds, how far it is ahead of its marker's usual one. NaN gives 0."""
    is_given = ~np.isnan(confidences)
    odds = np.where(is_given, logit(np.clip(confidences, 1 - _SUREST, _SUREST)), 0)
    usual = sums(marker, odds) / np.maximum(sums(marker, is_given), 1)
    return np.asarray(_TEMPER * is_given * (odds - usual[marker]))
