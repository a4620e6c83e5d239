"""The figures of Inel and Aroyo (2017) on OKE 2015. Exits 1 if a target is missed.

Usage: python -m benchmarks.oke TOOLS_FOLDER CROWD_FOLDER
"""

import argparse
import csv
import sys
from collections.abc import Mapping
from pathlib import Path
from statistics import correlation, fmean

from annotation_platform.cli.output import print_table
from annotation_platform.spans.aggregation import aggregate
from annotation_platform.spans.formats import read_dataset
from annotation_platform.spans.formats.appen import read_report
from annotation_platform.spans.measures.scores import Counts, score
from annotation_platform.spans.verifying.crowdtruth import score_judgments

TOOLS_COUNTS = Counts(tp=556, fp=402, fn=108)
PAPERS_BEST_F1, MOST_GAP = 0.832, 0.02
THRESHOLDS = [tenth / 10 for tenth in range(1, 10)]
PUBLISHED = "published-scores.csv"
TYPES = ("Role", "Person", "Organization", "Place", "Other")

Place = tuple[str, int, int]  # sentence, start, end


def tools(folder: Path) -> bool:
    dataset, counts = read_dataset(folder, "exchange"), {}
    for threshold in 0.2, 0.4, 0.6:
        predicted = {each.document: each.spans for each in aggregate(dataset, "share", threshold)}
        counts[threshold] = score(dataset.documents, dataset.reference, predicted).span
    print_table(
        ["share from", "TP", "FP", "FN", "F1"],
        ([threshold, own.tp, own.fp, own.fn, own.f1] for threshold, own in counts.items()),
    )
    return counts[0.2] == TOOLS_COUNTS


def crowd(folder: Path) -> bool:
    reports = [
        read_report(path, path.name)
        for path in sorted(folder.glob("*.csv"))
        if path.name != PUBLISHED
    ]
    documents = {key: each for own in reports for key, each in own.dataset.documents.items()}
    truth = score_judgments(each for report in reports for each in report.judgments)
    ours = {
        (documents[unit.document].metadata["identifier"], *candidate): scores
        for unit, own in truth.units.items()
        for candidate, scores in own.items()
    }
    with (folder / PUBLISHED).open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    judged = {_place(row): row for row in rows if row["AlternativeCrowdScore"]}
    their_scores = {place: float(row["AlternativeCrowdScore"]) for place, row in judged.items()}
    our_scores = {place: scores.entity for place, scores in ours.items()}
    our_f1, their_f1 = _f1s(rows, our_scores), _f1s(rows, their_scores)
    print_table(
        ["crowd score from", "our F1", "F1 of the published scores"],
        zip(THRESHOLDS, our_f1, their_f1, strict=True),
    )

    both = sorted(ours.keys() & judged.keys())
    pairs = [(our_scores[place], their_scores[place]) for place in both]
    type_gaps = [
        abs(ours[place].types.get(name.lower(), 0) - float(judged[place][f"{name}Score"]))
        for place in both
        for name in TYPES
    ]
    spammers = [each.units for each in truth.annotators.values() if each.spam]
    print(f"\nSpammers: {len(spammers)} of {len(truth.annotators)}; judgments: {sum(spammers)}")
    print(f"Candidates in both: {len(both)}; in one only: {len(ours.keys() ^ judged.keys())}")
    print(f"Sentence-entity scores: correlation {correlation(*zip(*pairs, strict=True)):.3f}")
    print(f"Sentence-entity scores: mean gap {fmean(abs(a - b) for a, b in pairs):.3f}")
    print(f"On opposite sides of 0.6: {sum((a >= 0.6) != (b >= 0.6) for a, b in pairs)}")
    print(f"Entity-type scores: mean gap {fmean(type_gaps):.3f}")
    return abs(max(our_f1) - PAPERS_BEST_F1) <= MOST_GAP


def _f1s(rows: list[dict[str, str]], scores: Mapping[Place, float]) -> list[float]:
    """As in the paper: labels aside, and with the tools' spans that the crowd was not shown."""
    reference = {_place(row) for row in rows if row["Gold"] == "1"}
    unasked = {
        _place(row) for row in rows if row["MultiNER"] == "1" and not row["AlternativeCrowdScore"]
    }
    kept = (unasked | {at for at in scores if scores[at] >= least} for least in THRESHOLDS)
    return [2 * len(each & reference) / (len(each) + len(reference)) for each in kept]


def _place(row: Mapping[str, str]) -> Place:
    return row["Identifier"], int(row["StartOffset"]), int(row["EndOffset"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", type=Path, help="the five tools' spans, in the exchange format")
    parser.add_argument("crowd", type=Path, help=f"the Appen reports and {PUBLISHED}")
    folders = parser.parse_args()
    met = [tools(folders.tools), crowd(folders.crowd)]
    sys.exit(0 if all(met) else "A target was missed.")
