"""The spans that the model cannot hold, since it gives each character to one span at most."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from annotation_platform.spans.aggregation.sequence.counting import counted_chance
from annotation_platform.spans.aggregation.sequence.decoding import SUREST
from annotation_platform.spans.aggregation.sequence.marks import trimmed
from annotation_platform.spans.dataset import Answer, Prediction
from annotation_platform.spans.overlap import nested


def with_nested_spans(flat: Prediction, answers: Sequence[Answer], text: str) -> Prediction:
    """Add the spans that most answers nested, or that some nested and all marked.

    A lone answer comes back exactly as it was given.
    """

    def by_count(votes: int) -> float:
        return round(min(float(counted_chance(votes, len(answers))), SUREST), 3)

    if len(answers) == 1:
        seen_as = {span: next(trimmed([span], text), span) for span in sorted(answers[0].spans)}
        spans = {span: flat.spans.get(seen, by_count(1)) for span, seen in seen_as.items()}
        return replace(flat, spans=spans)
    if not any(nested(answer.spans) for answer in answers):
        return flat
    given = [set(trimmed(answer.spans, text)) for answer in answers]
    votes = Counter(span for own in given for span in own)
    nestings = Counter(span for own in given for span in nested(own))
    inner = (s for s in nestings if 2 * nestings[s] > len(answers) or votes[s] == len(answers))
    # The model has not seen the nested marks, so it underrates such a span even where it keeps it.
    counted = {span: max(by_count(votes[span]), flat.spans.get(span, 0)) for span in inner}
    spans = {**flat.spans, **counted}
    return replace(flat, spans=dict(sorted(spans.items())))
