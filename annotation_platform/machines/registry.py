"""The kinds of machine."""

from annotation_platform.machines.hugging_face import HUGGING_FACE
from annotation_platform.machines.kind import MachineKind
from annotation_platform.machines.language_model.kind import LANGUAGE_MODEL
from annotation_platform.machines.predictions import PREDICTIONS
from annotation_platform.machines.term_list import TERM_LIST
from annotation_platform.machines.text_model import TEXT_MODEL
from annotation_platform.machines.trained_model import TRAINED_MODEL

KINDS: dict[str, MachineKind] = {
    kind.name: kind
    for kind in (TERM_LIST, LANGUAGE_MODEL, TEXT_MODEL, TRAINED_MODEL, HUGGING_FACE, PREDICTIONS)
}
