"""A document with very many answers is fitted as several copies, each with some of the answers.

The model weighs every answer against every candidate, and both grow with the answers.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from statistics import fmean

from annotation_platform.spans.aggregation.method import Evidence
from annotation_platform.spans.dataset import Prediction

MOST_ANSWERS = 40


def spread_out(evidence: Evidence) -> tuple[Evidence, dict[str, list[str]]]:
    """The evidence with the copies, and the ids of each crowded document's copies."""
    crowded = [key for key, own in evidence.answers.items() if len(own) > MOST_ANSWERS]
    if not crowded:
        return evidence, {}
    documents, answers, copies = dict(evidence.documents), dict(evidence.answers), {}
    for key in crowded:
        own = sorted(answers[key], key=lambda each: each.annotator)
        count = ceil(len(own) / MOST_ANSWERS)
        copies[key] = [key, *(f"{key}\0{number}" for number in range(1, count))]
        for number, copy in enumerate(copies[key]):
            documents[copy], answers[copy] = documents[key], own[number::count]
    return replace(evidence, documents=documents, answers=answers), copies


def joined(copies: Sequence[Prediction]) -> Prediction:
    """The spans that most copies have, with their mean confidence."""
    found = defaultdict(list)
    for copy in copies:
        for span, confidence in copy.spans.items():
            found[span].append(confidence)
    kept = sorted(span for span in found if 2 * len(found[span]) > len(copies))
    known = [copy.confidence for copy in copies if copy.confidence is not None]
    spans = {span: round(fmean(found[span]), 3) for span in kept}
    return Prediction(copies[0].document, spans, round(fmean(known), 3) if known else None)
