"""Stored answers as the plain values that measures and methods take."""

from collections.abc import Collection

from annotation_platform.corpus.chunks import chunks
from annotation_platform.corpus.models import Listing
from annotation_platform.crowd.models import Answer, Batch
from annotation_platform.spans import dataset


def counted_dataset(batch_ids: Collection[int]) -> dataset.Dataset:
    """Documents and annotators are named by their primary keys."""
    batches = Batch.objects.in_bulk(batch_ids)
    rows = Answer.objects.counted().filter(batch_id__in=batch_ids)
    answers = [
        dataset.Answer(str(listing), str(annotator), batches[batch].read_spans(spans))
        for batch, listing, annotator, spans in rows.values_list(
            "batch_id", "listing_id", "annotator_id", "spans"
        ).iterator()
    ]
    documents = {}
    for ids in chunks(sorted({int(answer.document) for answer in answers})):
        for pk, text in Listing.objects.filter(pk__in=ids).values_list("pk", "text"):
            documents[str(pk)] = dataset.Document(str(pk), text)
    return dataset.Dataset(documents, answers)
