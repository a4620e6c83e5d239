import pytest
from hypothesis import given
from scipy.stats import binomtest

from annotation_platform.spans.aggregation import METHODS, Method, aggregate
from annotation_platform.spans.dataset import Answer, Dataset, Document, Prediction
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.gold import GoldSpan
from annotation_platform.spans.measures.comparison import compare_methods
from annotation_platform.spans.measures.comparison.outcome import mcnemar, outcome_of
from annotation_platform.spans.measures.scores import score
from annotation_platform.spans.span import Span
from tests.spans.crowds import span_sets

DRUG, SHORTER, DOSE = Span(0, 9, "Drug"), Span(5, 9, "Drug"), Span(11, 14, "Dose")


def reviewed(count=10):
    """All mark the drug and one the dose. Each text comes twice."""
    dataset = Dataset()
    for key in map(str, range(count)):
        dataset.documents[key] = Document(key, f"Pure MDMA, 1 g, lot {int(key) // 2}")
        dataset.reference[key] = (DRUG, DOSE)
        for name, spans in ("p", (DRUG, DOSE)), ("q", (DRUG,)), ("r", (DRUG,)):
            dataset.answers.append(Answer(key, name, spans))
    return dataset


@given(span_sets(), span_sets())
def test_exact_scoring_is_that_of_the_score_command(expected, found):
    scores = score({"d": Document("d", "x" * 12)}, {"d": expected}, {"d": found})
    outcome = outcome_of({"d": list(map(GoldSpan, expected))}, {"d": found})
    assert outcome.figures().items() >= scores.span.as_json().items()
    for label, levels in scores.labels.items():
        assert outcome.figures(label).items() >= levels["span"].as_json().items()


@pytest.mark.parametrize(
    ("found", "counts"),
    [
        ([SHORTER], {"tp": 1}),
        ([DRUG, SHORTER, DOSE], {"tp": 1}),
        ([Span(0, 4, "Drug")], {"fn": 1, "partial": 1}),
        ([Span(5, 9, "Dose")], {"fn": 1, "mislabelled": 1}),
        ([DRUG, Span(9, 11, "Drug")], {"tp": 1, "spurious": 1}),
    ],
)
def test_alternatives_and_the_ways_to_be_wrong(found, counts):
    reference = {"d": [GoldSpan(DRUG, (SHORTER,)), GoldSpan(DOSE, optional=True)]}
    figures = outcome_of(reference, {"d": found}).figures()
    kinds = ("tp", "fn", "partial", "mislabelled", "spurious")
    assert {kind: figures[kind] for kind in kinds if figures[kind]} == counts


@pytest.mark.parametrize(("wins", "losses"), [(9, 2), (0, 5), (4, 4)])
def test_mcnemar_is_the_binomial_test_on_what_only_one_gets_right(wins, losses):
    spans = [Span(at, at + 1, "X") for at in range(30)]
    reference = {"d": list(map(GoldSpan, spans))}
    one = outcome_of(reference, {"d": spans[:wins] + spans[25:]})
    other = outcome_of(reference, {"d": spans[wins : wins + losses] + spans[25:]})
    p = binomtest(wins, wins + losses).pvalue
    assert mcnemar(one, other) == {"wins": wins, "losses": losses, "p": pytest.approx(p)}
    assert mcnemar(one, one)["p"] is None


def test_the_best_comes_first_and_thresholds_reach_below_the_default():
    union, share = compare_methods(reviewed(), methods=["share", "union"])["exact"]
    assert (union["method"], union["f1"], share["recall"]) == ("union", 1, 0.5)
    assert [row["recall"] for row in share["thresholds"]] == [1] * 3 + [0.5] * 6
    assert (union["against"][0]["wins"], union["against"][0]["losses"]) == (10, 0)


def test_a_method_that_learns_is_never_scored_on_what_it_was_shown(monkeypatch):
    shown = []

    def recite(evidence):
        shown.append(set(evidence.known))
        by_text = {evidence.documents[key].text: own for key, own in evidence.known.items()}
        return [
            Prediction(key, dict.fromkeys(by_text.get(evidence.documents[key].text, ()), 1.0), 1)
            for key in evidence.answers
        ]

    monkeypatch.setitem(METHODS, "recite", Method("recite", "", recite, learns=True))
    result = compare_methods(reviewed(12), methods=["recite"], known={"0": (DRUG, DOSE)})
    assert (result["documents"], result["exact"][0]["tp"]) == (10, 0)
    assert [len(known) for known in shown] == [9] * 5


@pytest.mark.parametrize("name", [name for name, method in METHODS.items() if not method.learns])
def test_a_method_that_reads_known_spans_says_so(name):
    dataset = reviewed()
    assert aggregate(dataset, name, known=dataset.reference) == aggregate(dataset, name)


def test_it_needs_a_reference():
    with pytest.raises(InputError, match="no document has both"):
        compare_methods(reviewed(), {})
