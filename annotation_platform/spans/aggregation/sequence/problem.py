"""Everything about some documents and their answers that stays the same during a fit."""

from collections.abc import Mapping, Sequence

import numpy as np

from annotation_platform.spans.aggregation.sequence.candidates import Candidates
from annotation_platform.spans.aggregation.sequence.lattice import Lattice
from annotation_platform.spans.aggregation.sequence.marks import Answers, Marks
from annotation_platform.spans.aggregation.sequence.readings import Readings
from annotation_platform.spans.aggregation.sequence.words import Words
from annotation_platform.spans.dataset import Answer
from annotation_platform.spans.span import Spans


class Problem:
    """`groups` holds each text's answers, and `known` an expert's spans by the text's place."""

    def __init__(
        self, texts: Sequence[str], groups: Sequence[Sequence[Answer]], known: Mapping[int, Spans]
    ) -> None:
        given = {span.label for group in groups for answer in group for span in answer.spans}
        expected = {span.label for spans in known.values() for span in spans}
        self.labels = sorted(given | expected) or [""]  # tables of labels need a column
        self.words = Words(texts)
        self.answers = Answers(groups, texts, self.words, self.labels)
        self.known = Marks(sorted(known.items()), texts, self.words, self.labels)
        self.is_known = np.isin(np.arange(len(texts)), self.known.document_of_owner)
        self.candidates = Candidates(self.words, self.answers, self.known)
        self.readings = Readings(self.words, self.answers, self.candidates)
        self.lattice = Lattice(self.candidates.start, self.candidates.end)
