"""People who repeat a machine: who is flagged, who is not, and what becomes of their vote."""

from dataclasses import replace
from random import Random

import pytest
from hypothesis import given

from annotation_platform.spans.aggregation import aggregate, machine_copies
from annotation_platform.spans.annotators.simulation import simulate_answer
from annotation_platform.spans.annotators.suspicion import Correction
from annotation_platform.spans.formats import write_dataset
from annotation_platform.spans.measures.scores import score
from benchmarks import machine_copies as bench
from tests.cli.conftest import crowdspan
from tests.shared_data import shared
from tests.spans.crowds import datasets
from tests.spans.simulated_crowd import LABELS, simulated

__all__ = ["crowdspan"]
CROWD = ["careful"] * 6 + ["sloppy"]


def marks(data, kind, seed=0):
    random = Random(seed)
    return {
        key: simulate_answer(kind, row.text, data.reference[key], LABELS, random).spans
        for key, row in data.documents.items()
    }


def with_copiers(seed=0, people=2, listings=30, overlap=3):
    """A sloppy machine, and people who hand in its spans with a tenth changed."""
    data = simulated(seed, CROWD, overlap, entities=(3, 4))
    machine = marks(data, "sloppy", seed)
    data = bench.with_people(data, machine, people, listings, 0.1, Random(seed))
    return bench.with_machines(data, {"bot": machine}), machine


def pairs(flags):
    return {(flag.annotator, flag.partner) for flag in flags}


@pytest.mark.parametrize("seed", range(3))
def test_copiers_are_flagged_with_the_machines_mistakes(seed):
    data, machine = with_copiers(seed)
    flags = machine_copies(data)
    assert pairs(flags) == {("simulated 0", "bot"), ("simulated 1", "bot")}
    cases = [case for flag in flags for case in flag.cases]
    assert all(case.span in machine[case.document] for case in cases)
    assert sum(case.span in data.reference[case.document] for case in cases) < len(cases) / 10
    Random(seed).shuffle(data.answers)
    assert machine_copies(data) == flags


def test_neither_other_copiers_nor_a_like_machine_hide_one():
    data, machine = with_copiers(people=5, listings=100)
    assert len(machine_copies(bench.with_machines(data, {"twin": machine}))) == 10


@pytest.mark.parametrize("others", ["careful", "sloppy", "random", "empty"])
@pytest.mark.parametrize("reviewed", [False, True])
def test_careful_people_beside_a_good_machine_are_not_flagged(others, reviewed):
    data = simulated(1, ["careful"] * 2 + [others] * 3)
    machines = {"perfect": data.reference, "good": marks(data, "careful", 7)}
    data = bench.with_people(data, data.reference, 1, 100, 0, Random(0))
    known = marks(data, "careful", 8) if reviewed else None  # The expert slips too.
    assert machine_copies(bench.with_machines(data, machines), known) == []


def test_a_label_that_the_crowd_neglects_is_no_mistake():
    data = simulated(0, CROWD, 4)
    data.answers = [
        replace(each, spans=tuple(span for span in each.spans if span.label == "Drug"))
        for each in data.answers
    ]
    data = bench.with_people(data, data.reference, 1, 100, 0, Random(0))
    assert machine_copies(bench.with_machines(data, {"perfect": data.reference})) == []


def test_spans_that_were_shown_offered_or_confirmed_are_no_evidence():
    data, machine = with_copiers()
    assert machine_copies(data, verified=data.documents) == []
    assert machine_copies(data, known=machine) == []
    data.answers = [
        Correction(each.document, each.annotator, each.spans, shown=machine[each.document])
        if each.annotator == "simulated 0"
        else each
        for each in data.answers
    ]
    assert ("simulated 0", "bot") not in pairs(machine_copies(data))


@given(datasets())
def test_a_few_listings_flag_nobody(data):
    twins = [replace(each, annotator="bot", machine=True) for each in data.answers]
    assert machine_copies(replace(data, answers=data.answers + twins), data.reference) == []


@pytest.mark.parametrize("method", ["sequence", "weighted"])
def test_copiers_do_not_outvote_the_crowd(method):
    data, _ = with_copiers(people=4, listings=100)

    def f1(**options):
        found = {each.document: each.spans for each in aggregate(data, method, **options)}
        return score(data.documents, data.reference, found).span.f1

    assert f1() > max(0.9, f1(shared_votes=()))
    honest, _ = with_copiers(people=0)
    assert aggregate(honest, method) == aggregate(honest, method, shared_votes=())


def test_the_command_names_them(crowdspan, tmp_path):
    write_dataset(with_copiers(people=1)[0], tmp_path, "exchange")
    files = {name: tmp_path / f"{name}.jsonl" for name in ("documents", "answers", "output")}
    said = crowdspan("aggregate", **files, method="weighted").err
    assert "simulated 0 repeats" in said
    assert "of the machine bot, such as 'w" in said
    assert "They share one vote" in said


@pytest.mark.slow
def test_copiers_of_a_language_model_among_real_workers():
    news, machines = bench.news_mixed(shared("news-mixed").parent)
    share, real = bench.flagged(news, machines[bench.GPT], machines[bench.GPT], 10, draws=10)
    assert (share >= 0.9, real) == (True, 0)
    assert bench.flagged(news, news.reference, news.reference, 194, share=0, draws=1) == (0, 0)
    assert machine_copies(bench.with_machines(news, machines), news.reference) == []
