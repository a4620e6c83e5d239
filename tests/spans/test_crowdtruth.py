from math import sqrt
from statistics import mean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation_platform.spans.aggregation import aggregate
from annotation_platform.spans.verifying.crowdtruth import score_judgments
from annotation_platform.spans.verifying.judgments import Candidate, Judgment, Unit, clusters
from benchmarks import oke
from tests.shared_data import shared
from tests.spans.crowds import crowd

WHOLE, HEAD, TAIL = CANDIDATES = (Candidate(0, 18), Candidate(0, 10), Candidate(14, 18))


def judgment(annotator, *chosen, document="d", types=None):
    types = dict.fromkeys(CANDIDATES, ("Org",)) if types is None else types
    return Judgment(Unit(document, CANDIDATES), annotator, frozenset(chosen), types)


def test_scores_are_cosines_of_the_summed_votes():
    truth = score_judgments(
        [
            judgment("p", WHOLE, TAIL, types={WHOLE: ["Org"], TAIL: ["Place"]}),
            judgment("q", WHOLE, types={WHOLE: ["Org", "Place"], HEAD: ["Org"]}),
            judgment("r", HEAD),
            judgment("r", types={}),
        ]
    )
    [scores] = truth.units.values()
    assert [scores[each].entity for each in CANDIDATES] == pytest.approx([2 / sqrt(6), 0, 6**-0.5])
    assert scores[WHOLE].types == pytest.approx({"Org": 2 / sqrt(5), "Place": 1 / sqrt(5)})
    assert list(truth.valid_spans(0.6)["d"]) == [(0, 18, "Org")]
    assert list(truth.valid_spans(0)["d"]) == [(0, 18, "Org"), (14, 18, "Place")]


@given(
    st.dictionaries(
        st.tuples(st.sampled_from("pqrs"), st.sampled_from("abc")),
        st.sets(st.sampled_from(CANDIDATES)),
    )
)
def test_annotator_scores_match_counting_one_by_one(replies):
    truth = score_judgments(judgment(who, *own, document=at) for (who, at), own in replies.items())
    choices = {key: own or {"none"} for key, own in replies.items()}
    for name, score in truth.annotators.items():
        own = {at: chosen for (who, at), chosen in choices.items() if who == name}
        others = {
            key: chosen for key, chosen in choices.items() if key[0] != name and key[1] in own
        }
        cosines, agreements = [], []
        for unit in {at for _, at in others}:
            votes = [each for (_, at), chosen in others.items() if at == unit for each in chosen]
            length = sqrt(len(own[unit]) * sum(map(votes.count, votes)))
            cosines.append(sum(map(votes.count, own[unit])) / length)
        for other, _ in others:
            units = [at for who, at in others if who == other]
            alike = sum(len(own[at] & others[other, at]) for at in units)
            agreements.append(alike / sum(len(own[at]) for at in units))
        expected = (mean(agreements), mean(cosines)) if others else (None, None)
        assert score[:3] == pytest.approx((len(own), *expected))


def test_a_spammer_is_left_out_unless_nobody_else_judged():
    judgments = [judgment(who, WHOLE, document=at) for who in "pqrs" for at in "abcde"]
    judgments += [judgment("spam", TAIL, document=at) for at in "abcdez"]
    truth = score_judgments(judgments)
    assert [name for name, score in truth.annotators.items() if score.spam] == ["spam"]
    assert truth.valid_spans(0.1)["a"] == {(0, 18, "Org"): 1}
    assert truth.valid_spans(0.1)["z"] == {(14, 18, "Org"): 1}
    assert len(score_judgments(judgments, remove_spam=False).valid_spans(0.1)["a"]) == 2


def test_the_least_good_of_a_good_crowd_is_no_spammer():
    judgments = [judgment(who, WHOLE, document=str(at)) for who in "pqrs" for at in range(20)]
    truth = score_judgments([*judgments, judgment("s", TAIL, document="0")])
    assert not any(score.spam for score in truth.annotators.values())


def test_clusters_join_what_overlaps_but_not_what_touches():
    apart = Candidate(18, 20)
    assert clusters([apart, *CANDIDATES]) == [(HEAD, WHOLE, TAIL), (apart,)]


def test_free_answers_are_scored_cluster_by_cluster():
    first, shorter, second = (0, 8, "X"), (0, 4, "X"), (10, 12, "Y")
    dataset = crowd("x" * 12, p=[first, second], q=[(0, 8, "Y"), second], r=[first], s=[shorter])
    [prediction] = aggregate(dataset, "crowdtruth", 0.7)
    assert prediction.spans == pytest.approx({first: 3 / sqrt(10), second: 2 / sqrt(8)})


def test_the_papers_figures_are_reached(capsys):
    assert oke.tools(shared("oke-tools"))
    assert oke.crowd(shared("oke-crowd"))
    # Scored our way, the authors' own scores give their figure.
    assert "0.8324" in capsys.readouterr().out
