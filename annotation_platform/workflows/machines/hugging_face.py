"""A machine that is a Hugging Face token classifier. Only the training queue loads it."""

import re
from importlib import import_module
from pathlib import Path
from typing import Any

from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import Job, Project, User
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.text import check_text
from annotation_platform.workflows.machines.kind import Loaded, MachineKind, Prepared

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?", re.ASCII)
_HUB_PAGE = "https://huggingface.co/"
_EXTRA = ("torch", "transformers")


def _prepare(project: Project, actor: User, *, model: str = "") -> Prepared:
    model = check_text(model, "the model", 500).strip().removeprefix(_HUB_PAGE)
    if not _HUB_NAME.fullmatch(model):
        if not Path(model).is_absolute():
            raise InputError("Give a model's name, such as dslim/bert-base-NER, or a full path.")
        if not actor.is_operator:
            raise Refusal("Only an operator can name a folder on the server.")
    return Prepared(model, {"model": model})


def _load(content: dict[str, Any]) -> Loaded:
    try:
        module = import_module("worker.training.token_classifier")
    except ModuleNotFoundError as error:
        if error.name not in _EXTRA:
            raise
        raise Refusal(
            f"This machine needs {error.name}, which the worker lacks. Install the extra there "
            'with pip install "crowdspan[training]", restart it, and try again.'
        ) from None
    name = content["model"]
    if Path(name).is_absolute() and not Path(name, "config.json").is_file():
        raise InputError(f"The worker finds no model in {name}: there is no config.json.")
    classifier = module.TokenClassifier(name)
    return Loaded(
        classifier.labels,
        lambda documents: classifier.predict([document.text for document in documents]),
    )


HUGGING_FACE = MachineKind(
    name="hugging-face",
    title="Hugging Face model",
    summary="Runs a trained token classifier on this installation. No text leaves it.",
    inputs=("model",),
    prepare=_prepare,
    load=_load,
    queue=Job.Queue.TRAINING,
)
