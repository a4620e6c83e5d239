"""The kinds of machine."""

from annotation_platform.workflows.machines.hugging_face import HUGGING_FACE
from annotation_platform.workflows.machines.kind import MachineKind
from annotation_platform.workflows.machines.predictions import PREDICTIONS
from annotation_platform.workflows.machines.term_list import TERM_LIST
from annotation_platform.workflows.machines.text_model import TEXT_MODEL
from annotation_platform.workflows.machines.trained_model import TRAINED_MODEL

KINDS: dict[str, MachineKind] = {
    kind.name: kind for kind in (TERM_LIST, TEXT_MODEL, TRAINED_MODEL, HUGGING_FACE, PREDICTIONS)
}
