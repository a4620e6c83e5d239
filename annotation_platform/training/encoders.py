"""Which encoders a person may name."""

import re
from pathlib import Path

from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import User
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.text import check_text

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?", re.ASCII)
_HUB_PAGE = "https://huggingface.co/"


def checked_model_name(model: str, actor: User, *, example: str) -> str:
    """Check a model's name: one on the Hugging Face hub or, for an operator, a worker's folder."""
    model = check_text(model, "the model", 500).strip().removeprefix(_HUB_PAGE)
    if not _HUB_NAME.fullmatch(model):
        if not Path(model).is_absolute():
            raise InputError(f"Give a model's name, such as {example}, or a full path.")
        if not actor.is_operator:
            raise Refusal("Only an operator can name a folder on the server.")
    return model


def refuse_folder_by_name(model: str) -> None:
    """Refuse a hub name that is also a folder on this worker, which Transformers would read."""
    if not Path(model).is_absolute() and Path(model).exists():
        raise Refusal(
            f"“{model}” is also a folder or file where the worker runs, which would be read in "
            "place of the hub's model. An operator can move it, or give its full path."
        )
