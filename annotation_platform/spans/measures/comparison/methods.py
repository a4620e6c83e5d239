"""Every method on the same answers, scored on the same reference."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from annotation_platform.spans.aggregation import METHODS, Method, aggregate, choose_method
from annotation_platform.spans.aggregation.vote import TOLERANCE
from annotation_platform.spans.dataset import Dataset, Prediction
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.gold import GoldSpan
from annotation_platform.spans.measures.comparison.cross_fitting import cross_fitted
from annotation_platform.spans.measures.comparison.outcome import mcnemar, outcome_of
from annotation_platform.spans.measures.scores import score
from annotation_platform.spans.span import Span, Spans
from annotation_platform.spans.verifying.candidates import with_alternatives

SCORINGS = ("exact", "alternatives")
THRESHOLDS = [tenth / 10 for tenth in range(1, 10)]

Reference = Mapping[str, Sequence[GoldSpan]]
Predicted = Mapping[str, Mapping[Span, float]]


def compare_methods(
    dataset: Dataset,
    reference: Reference | None = None,
    *,
    methods: Iterable[str] = METHODS,
    gold_scores: Mapping[str, Sequence[float]] | None = None,
    known: Mapping[str, Spans] | None = None,
    valid: Mapping[str, Collection[Span]] | None = None,
    shared_votes: Sequence[Collection[str]] | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> dict[str, Any]:
    """Figures for each of `SCORINGS` and each method, best first, as JSON.

    `reference` stands in for the data set's own where spans have alternatives. `known` are an
    expert's spans on documents that are only learned from: those are never scored, and nor are
    their copies. Of the `valid` candidates of a verify task that overlap, a method keeps one,
    as it does in a consensus.
    """
    known, valid = known or {}, valid or {}
    if reference is None:
        reference = {key: list(map(GoldSpan, spans)) for key, spans in dataset.reference.items()}
    documents = dataset.documents
    given_away = {documents[key].text for key in known if key in documents}
    reference = {
        key: reference[key]
        for key in dataset.counted_answers()
        if key in reference and documents[key].text not in given_away
    }
    if not reference:
        raise InputError("no document has both answers and an expert's spans to score them by")
    plain = {key: tuple(item.span for item in items) for key, items in reference.items()}

    def predictions(method: Method, threshold: float | None, done: float) -> Predicted:
        def predict(learned: Mapping[str, Spans]) -> list[Prediction]:
            progress(done)
            return aggregate(
                dataset,
                method.name,
                threshold,
                gold_scores=gold_scores,
                known={**known, **learned},
                verified=valid,
                shared_votes=shared_votes,
            )

        if method.learns:
            found = cross_fitted(predict, documents, plain)
        else:
            found = {each.document: each.spans for each in predict({}) if each.document in plain}
        return {
            key: {span: spans[span] for span in with_alternatives(spans, valid.get(key, ()))}
            for key, spans in found.items()
        }

    chosen = [choose_method(name) for name in methods]
    usual, widest = {}, {}
    for number, method in enumerate(chosen):
        usual[method.name] = widest[method.name] = predictions(method, None, number / len(chosen))
        if method.default_threshold:
            widest[method.name] = predictions(method, 0, (number + 0.5) / len(chosen))
    character_f1 = {name: score(documents, plain, own).character.f1 for name, own in usual.items()}
    exact = {key: list(map(GoldSpan, spans)) for key, spans in plain.items()}
    return {
        "documents": len(reference),
        "spans": sum(map(len, plain.values())),
        "exact": _rows(exact, usual, widest, character_f1),
        "alternatives": _rows(reference, usual, widest, character_f1),
    }


def _rows(
    reference: Reference,
    usual: Mapping[str, Predicted],
    widest: Mapping[str, Predicted],
    character_f1: Mapping[str, float | None],
) -> list[dict[str, Any]]:
    outcomes = {name: outcome_of(reference, predicted) for name, predicted in usual.items()}
    rows = [
        {
            "method": name,
            **outcome.figures(),
            "character_f1": character_f1[name],
            "labels": [{"label": label, **outcome.figures(label)} for label in outcome.labels()],
            "thresholds": [_from(least, reference, widest[name]) for least in THRESHOLDS],
            "against": [
                {"method": other, **mcnemar(outcome, theirs)}
                for other, theirs in outcomes.items()
                if other != name
            ],
        }
        for name, outcome in outcomes.items()
    ]
    return sorted(rows, key=lambda row: -(row["f1"] or 0))


def _from(threshold: float, reference: Reference, predicted: Predicted) -> dict[str, Any]:
    kept = {
        key: [span for span, confidence in spans.items() if confidence >= threshold - TOLERANCE]
        for key, spans in predicted.items()
    }
    return {"threshold": threshold, **outcome_of(reference, kept).figures()}
