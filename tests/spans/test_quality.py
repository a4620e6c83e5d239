"""Quality, the weighted vote and flags, on simulated crowds and on real ones."""

from dataclasses import replace
from random import Random

import pytest
from hypothesis import given

from annotation_platform.spans.aggregation import aggregate
from annotation_platform.spans.aggregation.method import Evidence
from annotation_platform.spans.aggregation.sequence.crowd import learn_crowd
from annotation_platform.spans.annotators.quality import Comparison
from annotation_platform.spans.annotators.simulation import simulate_answer
from annotation_platform.spans.annotators.suspicion import Correction, find_flags
from annotation_platform.spans.dataset import Answer, Dataset, Document
from annotation_platform.spans.formats import read_dataset
from annotation_platform.spans.measures.agreement import measure_agreement
from annotation_platform.spans.span import Span
from benchmarks.annotator_quality import consensus_f1, rank_correlation, true_f1
from tests.shared_data import shared
from tests.spans.crowds import crowd, datasets
from tests.spans.simulated_crowd import LABELS, MIXED, simulated


def quality_of(dataset):
    return learn_crowd(Evidence(dataset.documents, dataset.counted_answers())).quality


def flags_of(dataset, trusted=()):
    answers = dataset.counted_answers()
    flags = find_flags(dataset.documents, answers, quality_of(dataset), trusted)
    return {(flag.annotator, flag.sign): flag for flag in flags}


@pytest.mark.parametrize("words_in_span", [1, 6])
def test_quality_orders_the_kinds(words_in_span):
    quality = quality_of(simulated(0, words_in_span=words_in_span))
    ranked = [name.split()[0] for name in sorted(quality, key=quality.get, reverse=True)]
    assert ranked[:9] == MIXED[:9]


def test_agreeing_on_nothing_earns_nothing():
    dataset = simulated(0, ["empty"] * 5 + ["careful"] * 3, entities=(0, 0, 0, 2))
    quality = quality_of(dataset)
    assert quality["empty 0"] < 0.15 < 0.5 < quality["careful 5"]


def test_nobody_is_compared_with_themselves_or_with_rejected_work():
    p, q = crowd("x" * 9, p=[(0, 4, "X")], q=[(0, 4, "X")]).answers
    assert Comparison({"d": [p]}).agreement() == {}
    comparison = Comparison({"d": [p, replace(q, rejected=True)]})
    assert comparison.agreement() == comparison.agreement({"p"}) == {"q": 1}


@given(datasets())
def test_agreement_is_the_micro_f1_of_the_annotators_pairs(dataset):
    comparison = Comparison(dataset.counted_answers())
    listed = measure_agreement(dataset).as_json()["annotators"]
    expected = {name: row["character"]["f1_micro"] for name, row in listed.items()}
    defined = {name: value for name, value in expected.items() if value is not None}
    assert comparison.agreement() == pytest.approx(defined)
    assert all(0 <= value <= 1 + 1e-9 for value in quality_of(dataset).values())


def test_much_gold_outweighs_agreement_and_one_grade_does_not():
    dataset = crowd("x" * 9, p=[(0, 4, "X")], q=[(0, 4, "X")], r=[(5, 9, "X")])

    def consensus(grades):
        gold = {"p": [0.2] * grades, "q": [0.2] * grades, "r": [1.0] * grades}
        return list(aggregate(dataset, "weighted", gold_scores=gold)[0].spans)

    assert consensus(0) == consensus(1) == [(0, 4, "X")]
    assert consensus(20) == [(5, 9, "X")]


@pytest.mark.parametrize("overlap", [2, 3, 5])
@pytest.mark.parametrize("seed", range(3))
def test_spammers_are_flagged_and_honest_annotators_are_not(seed, overlap):
    flags = flags_of(simulated(seed, overlap=overlap))
    assert {name.split()[0] for name, _ in flags} <= {"empty", "random"}
    assert {("empty 9", "empty"), ("empty 10", "empty")} <= flags.keys()


@pytest.mark.parametrize(("hasty", "flagged"), [(3, False), (10, True)])
def test_haste_is_flagged_only_as_a_habit_and_for_the_length(hasty, flagged):
    dataset = Dataset()
    for number in range(12):
        key = str(number)
        dataset.documents[key] = Document(key, "x" * (1000 if number < hasty else 40))
        dataset.answers.append(Answer(key, "p", (), seconds=3))
    assert list(flags_of(dataset)) == [("p", "speed")] * flagged


def pre_annotated(seed, overlap):
    """A sloppy machine went first. Those who "idle" keep its spans; the others do on a fifth."""
    dataset, random = simulated(seed, ["careful"] * 10, overlap), Random(seed)
    shown = {
        key: simulate_answer("sloppy", row.text, dataset.reference[key], LABELS, random).spans
        for key, row in dataset.documents.items()
    }
    answers, dataset.answers = dataset.answers, []
    for answer in answers:
        key, idles = answer.document, answer.annotator in ("careful 0", "careful 1")
        spans = shown[key] if idles or random.random() < 0.2 else answer.spans
        name = answer.annotator.replace("careful", "idle") if idles else answer.annotator
        dataset.answers.append(Correction(key, name, spans, shown=shown[key]))
    return dataset


@pytest.mark.parametrize("overlap", [3, 5])
@pytest.mark.parametrize("seed", range(3))
def test_leaving_a_machines_spans_is_flagged_as_that_and_not_as_copying(seed, overlap):
    assert flags_of(pre_annotated(seed, overlap)).keys() == {
        ("idle 0", "unchanged"),
        ("idle 1", "unchanged"),
    }


def test_those_who_changed_nothing_do_not_make_copiers_of_the_others():
    dataset, shown, missed = Dataset(), (Span(0, 3, "X"),), Span(4, 7, "X")
    for key in map(str, range(8)):
        dataset.documents[key] = Document(key, f"aa{key} bb{key} and other words")
        for name in ("careful 1", "careful 2", "idle 1", "idle 2"):
            spans = (*shown, missed) if "careful" in name else shown
            dataset.answers.append(Correction(key, name, spans, shown=shown))
    assert flags_of(dataset).keys() == {("idle 1", "unchanged"), ("idle 2", "unchanged")}


@pytest.mark.parametrize(("were_shown", "flags"), [(True, []), (False, [("p", "speed")])])
def test_spans_that_were_there_take_no_time_to_mark(were_shown, flags):
    dataset, spans = Dataset(), tuple(Span(at, at + 1, "X") for at in range(0, 20, 2))
    for key in map(str, range(12)):
        dataset.documents[key] = Document(key, "x " * 20)
        dataset.answers.append(Correction(key, "p", spans, seconds=3, shown=spans * were_shown))
    assert list(flags_of(dataset)) == flags


@pytest.mark.parametrize("others", ["careful", "sloppy", "random", "empty"])
def test_two_careful_annotators_are_not_taken_for_copiers(others):
    flags = flags_of(simulated(1, ["careful"] * 2 + [others] * 3))
    assert [key for key in flags if key[0].startswith("careful")] == []


@pytest.mark.parametrize("source", ["sloppy 6", "random 11"])
def test_a_copier_is_flagged_with_the_shared_mistakes(source):
    dataset = simulated(2)
    originals = {each.document: each for each in dataset.answers if each.annotator == source}
    dataset.answers += [replace(each, annotator="copier") for each in originals.values()]
    copied = {name: flag for (name, sign), flag in flags_of(dataset).items() if sign == "copied"}
    assert {name: flag.partner for name, flag in copied.items()} == {
        "copier": source,
        source: "copier",
    }
    assert all(case.span in originals[case.document].spans for case in copied["copier"].cases)
    assert ("copier", "copied") not in flags_of(dataset, trusted={source})


@pytest.mark.parametrize(
    ("name", "level", "correlation", "consensus"),
    [("news", "span", 0.93, 0.68), ("trials", "character", 0.82, 0.75)],
)
@pytest.mark.slow
def test_real_crowds(name, level, correlation, consensus):
    dataset = read_dataset(shared(name), "exchange")
    quality = quality_of(dataset)
    assert rank_correlation(quality, true_f1(dataset, level)) > correlation
    assert consensus_f1(dataset, level, "weighted") > consensus
