import pytest
from django.core.exceptions import ValidationError

from annotation_platform.crowd.batches.lifecycle import update_batch
from annotation_platform.machines.pre_annotating import pre_annotate
from tests.builders import make_batch, make_machine


def test_pre_annotation_and_adaptive_overlap_exclude_each_other(project, lead):
    adaptive = make_batch(project, state="draft", answers_wanted=2, max_answers=5)
    plain = make_batch(project, state="draft", answers_wanted=2)
    machine = make_machine(project, "LSD, Drug")
    with pytest.raises(ValidationError, match="stop too early"):
        pre_annotate(adaptive, lead, machine)
    with pytest.raises(ValidationError, match="stop too early"):
        update_batch(pre_annotate(plain, lead, machine), lead, max_answers=5)
