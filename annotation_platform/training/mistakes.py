"""Where one or two models differ from a release."""

from collections.abc import Sequence
from dataclasses import dataclass

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.measures.scores import Counts
from annotation_platform.spans.span import Span, Spans, spans_from_json
from annotation_platform.training.models import Run

SPLITS = ("dev", "test")
KINDS = {
    "errors": "Any error",
    "false-positives": "False positives",
    "false-negatives": "False negatives",
    "differences": "The models differ",
    "all": "All listings",
}


@dataclass(frozen=True)
class Marks:
    """One model on one listing."""

    run: int
    spans: Spans
    false_positives: list[Span]
    false_negatives: list[Span]


@dataclass(frozen=True)
class Compared:
    listing: int
    reference: Spans
    models: list[Marks]

    def shows(self, kind: str) -> bool:
        wrong = any(each.false_positives for each in self.models)
        missed = any(each.false_negatives for each in self.models)
        return {
            "errors": wrong or missed,
            "false-positives": wrong,
            "false-negatives": missed,
            "differences": len({each.spans for each in self.models}) > 1,
            "all": True,
        }[kind]


def compare(run: Run, other: Run | None, *, split: str, label: str = "") -> list[Compared]:
    """Every listing of the split on which both models were scored, against `run`'s release."""
    if split not in SPLITS:
        raise InputError(f"the split must be {' or '.join(SPLITS)}")
    runs = [run, other] if other else [run]
    found = [_spans_by_listing(each, label) for each in runs]
    entries = run.release.entries.filter(split=split).values_list("listing", "spans")
    return [
        _compared(listing, _of_label(spans_from_json(stored), label), runs, found)
        for listing, stored in entries
        if all(listing in spans for spans in found)
    ]


def totals(compared: Sequence[Compared]) -> list[Counts]:
    """Each model's counts, summed over the same listings."""
    by_model = zip(*(row.models for row in compared), strict=True)
    return [
        Counts(
            sum(len(each.spans) - len(each.false_positives) for each in marks),
            sum(len(each.false_positives) for each in marks),
            sum(len(each.false_negatives) for each in marks),
        )
        for marks in by_model
    ]


def _compared(
    listing: int, reference: Spans, runs: Sequence[Run], found: Sequence[dict[int, Spans]]
) -> Compared:
    def marks(run: Run, spans: Spans) -> Marks:
        expected, given = set(reference), set(spans)
        return Marks(run.pk, spans, sorted(given - expected), sorted(expected - given))

    models = [marks(run, spans[listing]) for run, spans in zip(runs, found, strict=True)]
    return Compared(listing, reference, models)


def _spans_by_listing(run: Run, label: str) -> dict[int, Spans]:
    run.require_model()
    rows = run.scored.values_list("entry__listing", "spans")
    return {listing: _of_label(spans_from_json(stored), label) for listing, stored in rows}


def _of_label(spans: Spans, label: str) -> Spans:
    return tuple(span for span in spans if label in ("", span.label))
