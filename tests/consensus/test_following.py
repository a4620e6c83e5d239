"""Agreement and consensus follow the answers."""

import json

import pytest

from annotation_platform.consensus.aggregation import create_consensus
from annotation_platform.consensus.models import AgreementReport
from annotation_platform.crowd.approval.decisions import reject_assignment
from annotation_platform.crowd.batches.lifecycle import move_batch
from annotation_platform.projects.errors import Refusal
from annotation_platform.releases.consensus_export import export_consensus
from annotation_platform.spans.errors import InputError
from tests.builders import make_batch, make_project, settle, work


@pytest.fixture
def batch(project):
    return make_batch(project, ["💊 MDMA or LSD"])


def exported(consensus, format_name="jsonl"):
    consensus.refresh_from_db()
    return b"".join(export_consensus(consensus, format_name).chunks).decode()


def test_rejected_work_never_reaches_an_export(project, lead, batch):
    work(batch, marking=["MDMA"])
    wrong = work(batch, marking=["MDMA", "or"])
    consensus = create_consensus(project, lead, batches=[batch], method="union")
    with pytest.raises(Refusal, match="still being computed"):
        exported(consensus)
    settle()
    assert [span["confidence"] for span in json.loads(exported(consensus))["spans"]] == [1, 0.5]
    reject_assignment(wrong, lead, reason="Not a drug")
    with pytest.raises(Refusal, match="withdrawn"):
        exported(consensus)
    settle()
    assert exported(consensus, "conll").split() == [
        "💊",
        "O",
        "MDMA",
        "B-Drug",
        "or",
        "O",
        "LSD",
        "O",
    ]


def test_agreement_is_measured_again_only_when_answers_change(project, batch):
    work(batch, marking=["MDMA"])
    settle()
    assert AgreementReport.objects.get().figures["character"]["kappa"] is None
    work(batch, marking=["MDMA", "LSD"])
    assert not AgreementReport.objects.get().is_current
    settle()
    report = AgreementReport.objects.get()
    assert report.figures["character"]["f1_micro"] == pytest.approx(8 / 11)
    settle()
    assert AgreementReport.objects.get().computed_at == report.computed_at


def test_a_consensus_takes_only_own_batches_and_known_methods(project, lead, batch):
    with pytest.raises(Refusal):
        create_consensus(project, lead, batches=[make_batch(make_project())])
    with pytest.raises(InputError, match="no method"):
        create_consensus(project, lead, batches=[batch], method="best")


def test_a_closed_batch_is_never_exported_short(project, lead, batch):
    work(batch)
    consensus = create_consensus(project, lead, batches=[batch])
    settle()
    work(batch)
    move_batch(batch, lead, "closed")
    with pytest.raises(Refusal, match="last answers"):
        exported(consensus)
