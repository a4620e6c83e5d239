"""The kinds of machine."""

from annotation_platform.workflows.machines.hugging_face import HUGGING_FACE
from annotation_platform.workflows.machines.kind import MachineKind
from annotation_platform.workflows.machines.predictions import PREDICTIONS
from annotation_platform.workflows.machines.term_list import TERM_LIST

KINDS: dict[str, MachineKind] = {kind.name: kind for kind in (TERM_LIST, HUGGING_FACE, PREDICTIONS)}
