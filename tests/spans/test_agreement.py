from itertools import combinations, zip_longest
from statistics import mean

import pytest
from hypothesis import given
from sklearn.metrics import cohen_kappa_score

from annotation_platform.spans.measures import panels
from annotation_platform.spans.measures.agreement import kappa_band, measure_agreement
from annotation_platform.spans.tokens import tokenize
from benchmarks.crowded import many_answers
from tests.spans.crowds import character_labels, crowd, datasets

UNDEFINED = {"f1_micro": None, "f1_macro": None, "kappa": None}


def by_character(text, a, b):
    return list(zip(character_labels(a, len(text)), character_labels(b, len(text)), strict=True))


def by_token(text, a, b):
    characters = by_character(text, a, b)
    return [
        tuple(next(filter(None, side), None) for side in zip(*characters[start:end], strict=True))
        for start, end in tokenize(text)
    ]


def by_span(text, a, b):
    units = [unit for unit in by_token(text, a, b) if unit == (None, None)]
    for place in {span[:2] for span in a + b}:
        one, other = ({span.label for span in side if span[:2] == place} for side in (a, b))
        units += [(label, label) for label in one & other]
        units += zip_longest(sorted(one - other), sorted(other - one))
    return units


LEVELS = {"character": by_character, "token": by_token, "span": by_span}


def units_of_pairs(dataset, level):
    pairs = {}
    for key, answers in dataset.counted_answers().items():
        for a, b in combinations(sorted(answers, key=lambda answer: answer.annotator), 2):
            units = LEVELS[level](dataset.documents[key].text, a.spans, b.spans)
            pairs.setdefault((a.annotator, b.annotator), []).extend(units)
    return pairs


def naive_kappa(units):
    classes = {label for unit in units for label in unit}
    if len(classes) < 2:
        return None
    chance = sum(mean(a == c for a, _ in units) * mean(b == c for _, b in units) for c in classes)
    return (mean(a == b for a, b in units) - chance) / (1 - chance)


def naive_figures(pairs):
    same = [sum(a == b for a, b in units if a) for units in pairs]
    marked = [sum(bool(a) + bool(b) for a, b in units) for units in pairs]
    f1s = [2 * part / whole for part, whole in zip(same, marked, strict=True) if whole]
    kappas = [kappa for kappa in map(naive_kappa, pairs) if kappa is not None]
    figures = {
        "f1_micro": 2 * sum(same) / sum(marked) if f1s else None,
        "f1_macro": mean(f1s) if f1s else None,
        "kappa": mean(kappas) if kappas else None,
    }
    return pytest.approx(figures)


@given(datasets())
def test_every_figure_matches_counting_unit_by_unit(dataset):
    result = measure_agreement(dataset).as_json()
    for level in LEVELS:
        check_level(result, level, units_of_pairs(dataset, level))
    assert result["disputed"] == naive_disputes(dataset)


def check_level(result, level, pairs):
    assert {key: result[level][key] for key in UNDEFINED} == naive_figures(pairs.values())
    assert [(tuple(pair["annotators"]), pair[level]) for pair in result["pairs"]] == [
        (names, naive_figures([pairs[names]])) for names in sorted(pairs)
    ]
    assert set(result["annotators"]) == {name for names in pairs for name in names}
    for name, figures in result["annotators"].items():
        assert figures[level] == naive_figures([pairs[names] for names in pairs if name in names])
    for label, figures in result["labels"].items():
        alone = [[(a == label, b == label) for a, b in units] for units in pairs.values()]
        assert figures[level] == naive_figures(alone)


def naive_disputes(dataset):
    expected = []
    for key, answers in dataset.counted_answers().items():
        rows = [character_labels(a.spans, len(dataset.documents[key].text)) for a in answers]
        if characters := sum(len(set(column)) > 1 for column in zip(*rows, strict=True)):
            units = [unit for pair in combinations(rows, 2) for unit in zip(*pair, strict=True)]
            f1 = 2 * sum(a == b for a, b in units if a) / sum(bool(a) + bool(b) for a, b in units)
            expected.append(
                {"document": key, "answers": len(rows), "f1": f1, "characters": characters}
            )
    return sorted(expected, key=lambda dispute: (dispute["f1"], -dispute["characters"]))


@pytest.mark.parametrize("level", LEVELS)
def test_kappa_is_scikit_learns(level):
    dataset = crowd(
        "Buy pure MDMA and speed from Anna in Vienna, today only.",
        p=[(9, 13, "Drug"), (18, 23, "Drug"), (29, 33, "Vendor"), (37, 43, "Place")],
        q=[(4, 13, "Drug"), (18, 23, "Drug"), (29, 33, "Place")],
    )
    units = units_of_pairs(dataset, level)["p", "q"]
    expected = cohen_kappa_score([str(a) for a, _ in units], [str(b) for _, b in units])
    assert measure_agreement(dataset).summary()[level]["kappa"] == pytest.approx(expected)


def test_counts_leave_out_documents_with_one_answer():
    dataset = crowd("one two", p=[(0, 3, "X")], q=[(0, 3, "X")], r=[])
    result = measure_agreement(dataset).as_json()
    assert (result["documents"], result["answers"]) == (1, 3)
    assert [each["documents"] for each in result["annotators"].values()] == [1, 1, 1]
    assert [each["documents"] for each in result["pairs"]] == [1, 1, 1]
    alone = measure_agreement(crowd("one two", p=[(0, 3, "X")])).as_json()
    assert (alone["documents"], alone["answers"], alone["annotators"]) == (0, 0, {})


def test_two_who_found_nothing_have_no_figures():
    summary = measure_agreement(crowd("one", p=[], q=[])).summary()
    assert {figure for level in LEVELS for figure in summary[level].values()} == {None}


def test_kappa_bands():
    bands = {
        None: None,
        -0.01: "poor",
        0.0: "slight",
        0.2: "slight",
        0.21: "fair",
        0.6: "moderate",
        0.8: "substantial",
        0.81: "almost perfect",
    }
    assert {kappa: kappa_band(kappa) for kappa in bands} == bands


def test_a_sample_of_the_pairs_leaves_micro_f1_and_alpha_exact(monkeypatch):
    dataset = many_answers(240)
    whole = measure_agreement(dataset).as_json(most_pairs=5)
    monkeypatch.setattr(panels, "_PAIRS", 0)
    sampled = measure_agreement(dataset).as_json(most_pairs=5)
    assert (whole["share_of_pairs"], sampled["share_of_pairs"]) == (1, 1 / 8)
    assert len(whole["pairs"]) == 5
    assert sampled["disputed"] == whole["disputed"]
    for level in LEVELS:
        for exact in "f1_micro", "alpha":
            assert sampled[level][exact] == whole[level][exact]
        for mean_of_pairs in "f1_macro", "kappa":
            expected = pytest.approx(whole[level][mean_of_pairs], abs=0.005)
            assert sampled[level][mean_of_pairs] == expected
        one, other = (each["annotators"]["a7"][level] for each in (whole, sampled))
        assert one["f1_micro"] == other["f1_micro"]
