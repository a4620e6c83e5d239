"""Stored answers as the plain values that measures and methods take."""

from collections.abc import Collection

from annotation_platform.corpus.chunks import chunks
from annotation_platform.corpus.models import Listing
from annotation_platform.crowd.models import Answer
from annotation_platform.spans import dataset
from annotation_platform.spans.span import spans_from_json


def counted_dataset(batch_ids: Collection[int]) -> dataset.Dataset:
    """Documents and annotators are named by their primary keys."""
    rows = Answer.objects.counted().filter(batch_id__in=batch_ids)
    answers = [
        dataset.Answer(str(listing), str(annotator), spans_from_json(spans))
        for listing, annotator, spans in rows.values_list(
            "listing_id", "annotator_id", "spans"
        ).iterator()
    ]
    documents = {}
    for ids in chunks(sorted({int(answer.document) for answer in answers})):
        for pk, text in Listing.objects.filter(pk__in=ids).values_list("pk", "text"):
            documents[str(pk)] = dataset.Document(str(pk), text)
    return dataset.Dataset(documents, answers)
