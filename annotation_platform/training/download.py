"""A model and its card as one zip, which `crowdspan predict` reads once it is unpacked."""

from collections.abc import Iterator
from functools import partial

from django.utils.text import slugify

from annotation_platform.releases.exports.streams import Export, zipped
from annotation_platform.spans.formats.common.losses import Losses
from annotation_platform.training.card import model_card
from annotation_platform.training.models import Run
from annotation_platform.training.storage import open_stored

_CHUNK_BYTES = 1 << 20


def export_model(run: Run) -> Export:
    card = model_card(run)
    for release in run.releases_learnt_from():
        release.require_available()  # weights can give away the text
    for name in run.files.values():
        open_stored(name).close()  # once the download has begun, no error can be shown
    files = [(path, _content(name)) for path, name in sorted(run.files.items())]
    ending, chunks = zipped([("README.md", card.encode()), *files])
    return Export(f"{slugify(run.name) or 'model'}.{ending}", chunks, Losses())


def _content(name: str) -> Iterator[bytes]:
    with open_stored(name) as file:
        yield from iter(partial(file.read, _CHUNK_BYTES), b"")
