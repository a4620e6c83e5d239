"""A machine that is a Hugging Face token classifier. Only the training queue loads it."""

from importlib import import_module
from pathlib import Path
from typing import Any

from annotation_platform.machines.kind import Loaded, MachineKind, Prepared, model_field
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import Job, Project, User
from annotation_platform.spans.errors import InputError
from annotation_platform.training.encoders import checked_model_name, refuse_folder_by_name

_EXAMPLE = "dslim/bert-base-NER"
_EXTRA = ("torch", "transformers")


def _prepare(project: Project, actor: User, *, model: str = "") -> Prepared:
    model = checked_model_name(model, actor, example=_EXAMPLE)
    return Prepared(model, {"model": model})


def _load(content: dict[str, Any]) -> Loaded:
    name = content["model"]
    refuse_folder_by_name(name)
    try:
        module = import_module("worker.training.token_classifier")
    except ModuleNotFoundError as error:
        if error.name not in _EXTRA:
            raise
        raise Refusal(
            f"This machine needs {error.name}, which the worker lacks. Install the extra there "
            'with pip install "crowdspan[training]", restart it, and try again.'
        ) from None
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
    inputs={"model": model_field(_EXAMPLE)},
    prepare=_prepare,
    load=_load,
    queue=lambda machine: Job.Queue.TRAINING,
)
