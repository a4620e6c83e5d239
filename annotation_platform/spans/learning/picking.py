"""The listings that a model would learn most from: those it doubts, and no two alike."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

from annotation_platform.spans.dataset import Document, Prediction
from annotation_platform.spans.tokens import token_texts

_CANDIDATES_PER_PICK = 10


def pick(documents: Sequence[Document], predictions: Sequence[Prediction], count: int) -> list[str]:
    """Pick document ids, each with the most doubt times distance from the nearest earlier pick."""
    if count < 1 or not documents:
        return []
    doubt_of = {each.document: 1 - (each.confidence or 0) for each in predictions}
    candidates = sorted(documents, key=lambda each: -doubt_of[each.id])
    del candidates[count * _CANDIDATES_PER_PICK :]
    doubts = np.array([doubt_of[each.id] for each in candidates])
    counter = HashingVectorizer(analyzer=token_texts, alternate_sign=False, norm=None)
    counts = counter.transform(each.text.casefold() for each in candidates)
    vectors = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    by_word = vectors.T.tocsr()
    distances, picked = np.ones(len(candidates)), list[int]()
    for _ in range(min(count, len(candidates))):
        worth = doubts * distances
        worth[picked] = -1
        picked.append(int(worth.argmax()))
        distances = np.minimum(distances, 1 - (vectors[picked[-1]] @ by_word).toarray()[0])
    return [candidates[place].id for place in picked]
