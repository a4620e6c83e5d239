"""A new kind needs only its module and its row, because no caller names the others."""

import re
from pathlib import Path

import pytest
from django import forms
from django.template.loader import get_template
from django.urls import reverse

from annotation_platform.api.machines.routes import NewMachineSerializer
from annotation_platform.crowd.kinds.marketplaces import MARKETPLACE_KINDS
from annotation_platform.crowd.kinds.task import TaskKind
from annotation_platform.crowd.kinds.tasks import TASK_KINDS
from annotation_platform.crowd.work.hit_content import hit_content
from annotation_platform.crowd.work.leases import claim_hit
from annotation_platform.machines.kind import Loaded, MachineKind, Prepared
from annotation_platform.machines.registry import KINDS
from annotation_platform.marketplaces.registry import MARKETPLACES
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.span import spans_from_json
from annotation_platform.workflows.submitting import take_submission
from tests.builders import make_annotator, make_batch, make_gold, spans_of

ROOT = Path(__file__).parents[2]
TEXT = "MDMA and LSD"
TEST_FOR_A_KIND = re.compile(r"""Mode\.REHEARSAL|(\.task|\.mode) [!=]= ["']""")


class Confirm(TaskKind):
    takes_gold = False
    asks = ("settled",)

    def check(self, spans, asked):
        if not set(spans) <= set(spans_from_json(asked["settled"])):
            raise InputError("a span was not on offer")


def test_a_new_task_is_shown_and_checked_in_its_own_way(project, monkeypatch):
    monkeypatch.setitem(TASK_KINDS, "confirm", Confirm())
    make_gold(project, 10)
    batch = make_batch(project, [TEXT], quiz_questions=5)
    batch.entries.update(settled=spans_of(TEXT, "MDMA"))
    project.batches.update(task="confirm")
    assignment = claim_hit(project.batches.get(), make_annotator(project))

    [shown] = hit_content(assignment)["listings"]
    assert (shown["text"], shown["settled"]) == (TEXT, spans_of(TEXT, "MDMA"))
    with pytest.raises(InputError, match="listing 1: a span was not on offer"):
        take_submission(assignment, [{"spans": spans_of(TEXT, "LSD")}])
    assert take_submission(assignment, [{"spans": spans_of(TEXT, "MDMA")}]).state == "submitted"


def test_a_new_machine_brings_its_own_inputs_to_page_and_api(project, lead, client, monkeypatch):
    kind = MachineKind(
        name="oracle",
        title="Oracle",
        summary="",
        inputs={"shots": forms.IntegerField()},
        prepare=lambda project, actor, shots: Prepared(f"{shots + 1} shots", {}, ["Drug"]),
        load=lambda content: Loaded(["Drug"], list),
    )
    monkeypatch.setitem(KINDS, kind.name, kind)
    client.force_login(lead)
    page = reverse("machine-new", args=[project.pk]) + "?kind=oracle"
    client.post(page, {"name": "Delphi", "shots": "2"})
    assert project.machines.get().description == "3 shots"
    assert NewMachineSerializer().fields["shots"].run_validation("2") == 2


@pytest.mark.parametrize("name", MARKETPLACE_KINDS)
def test_a_marketplace_has_its_panel_and_what_a_rehearsal_needs(name):
    get_template(f"marketplaces/{name}/panel.html")
    kind, rehearses = MARKETPLACE_KINDS[name], "rehearsal" in MARKETPLACES[name].modes
    assert bool(kind.stand_in) == bool(kind.simulated_site) == rehearses


def test_only_a_marketplace_names_the_rehearsal_and_nobody_tests_for_a_task():
    files = [*ROOT.glob("annotation_platform/**/*.py"), *ROOT.glob("templates/**/*.html")]
    naming = {
        file.relative_to(ROOT).as_posix()
        for file in files
        if TEST_FOR_A_KIND.search(file.read_text(encoding="utf-8"))
    }
    outside = {name for name in naming if not name.startswith("annotation_platform/marketplaces/")}
    # Beside the model, only the forms in which a lead chooses a mode.
    choosing = {"web/batches/crowd_form.py", "web/money/publishing.py", "crowd/models/batches.py"}
    assert outside == {f"annotation_platform/{name}" for name in choosing}
