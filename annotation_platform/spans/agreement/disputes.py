"""The documents on which annotators differ most."""

from typing import NamedTuple

import numpy as np

from annotation_platform.spans.agreement.marks import Integers, Layout, Marks


class Dispute(NamedTuple):
    document: str
    answers: int
    f1: float  # character-wise micro F1 within the document
    characters: int  # those on which not all answers agree


def find_disputes(layout: Layout, characters: Marks) -> list[Dispute]:
    """Documents with any disagreement: lowest F1 first, then most characters in dispute."""
    count, answers = len(layout.documents), layout.answer_counts
    document, width, votes = _votes(layout, characters)
    marked = np.bincount(document, width * votes, count)
    disputed = np.bincount(document, width, count).astype(np.float64)
    matches = np.zeros(count)
    for label in range(len(layout.labels)):
        document, width, votes = _votes(layout, characters.with_label(label))
        matches += np.bincount(document, width * votes * (votes - 1), count)
        disputed -= np.bincount(document, width * (votes == answers[document]), count)
    disputes = [
        Dispute(
            document=layout.documents[index].id,
            answers=int(answers[index]),
            f1=float(matches[index] / (marked[index] * (answers[index] - 1))),
            characters=int(disputed[index]),
        )
        for index in np.flatnonzero(disputed).tolist()
    ]
    return sorted(disputes, key=lambda dispute: (dispute.f1, -dispute.characters))


def _votes(layout: Layout, marks: Marks) -> tuple[Integers, Integers, Integers]:
    """For each marked segment: its document, its width, and how many answers marked it."""
    cover, cuts = marks.segments(layout.annotator_of, len(layout.annotators))
    votes = np.bincount(cover.indices)
    segments = np.flatnonzero(votes)
    document = np.searchsorted(layout.offsets, cuts[segments], side="right") - 1
    return document, np.diff(cuts)[segments], votes[segments]
