"""A run's model in memory. The last two stay, so that a second question is answered at once."""

from functools import lru_cache

from annotation_platform.spans.learning.engine import load_model
from annotation_platform.spans.learning.model import Model
from annotation_platform.training import storage
from annotation_platform.training.models import Run


def model_of(run: Run) -> Model:
    """Load a run's model. An encoder imports torch, so only a training job may ask for one."""
    run.require_model()
    return _load(tuple(sorted(run.files.items())))


def forget_models() -> None:
    """Unload the cached models, because training needs all of the memory."""
    _load.cache_clear()


@lru_cache(maxsize=2)
def _load(files: tuple[tuple[str, str], ...]) -> Model:
    with storage.scratch() as folder:
        storage.fetch(dict(files), folder)
        return load_model(folder)
