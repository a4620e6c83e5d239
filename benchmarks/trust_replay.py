"""Replay real crowds under the trust rules, with a fifth of the reference as gold, and with none.

    python -m benchmarks.trust_replay ../shared/data/{news,trials,opinions}

The documents are shuffled, and each annotator hands in their real answers in that order, five to
a HIT. Up to seven that fall on gold come first, as their quiz. A listing takes answers until it has
as many in use as it wants. Those that it passed over fill the slots that a stopped annotator frees.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from random import Random
from statistics import fmean
from typing import NamedTuple

from annotation_platform.spans.aggregation import aggregate
from annotation_platform.spans.annotators.accuracy import (
    DEFAULT_MIN_ACCURACY,
    STRICT_MIN_ACCURACY,
    is_clearly_below,
)
from annotation_platform.spans.annotators.carelessness import (
    LATEST_ANSWERS,
    Case,
    Entry,
    examine,
    to_compare_with,
)
from annotation_platform.spans.annotators.skill import ShownListing
from annotation_platform.spans.dataset import Answer, Dataset
from annotation_platform.spans.formats import read_dataset
from annotation_platform.spans.measures.scores import character_f1, score
from annotation_platform.spans.span import Spans

SEEDS = range(5)
METHODS = "majority", "weighted", "sequence"
QUIZ, HIT = 7, 5
MOST_EXTRA_ANSWERS, NOISE = 0.1, 0.002


class Rules(NamedTuple):
    minimum: float
    finds_lapses: bool
    has_gold: bool = True


RULES = {
    "accuracy alone": Rules(DEFAULT_MIN_ACCURACY, finds_lapses=False),
    "default": Rules(DEFAULT_MIN_ACCURACY, finds_lapses=True),
    "strict": Rules(STRICT_MIN_ACCURACY, finds_lapses=True),
    "no gold, no rule": Rules(0, finds_lapses=False, has_gold=False),
    "no gold, default": Rules(DEFAULT_MIN_ACCURACY, finds_lapses=True, has_gold=False),
}


class Batch:
    """What the trust rules keep in the database, in memory. Nobody who is stopped comes back."""

    def __init__(self, data: Dataset, gold: Mapping[str, Spans], rules: Rules) -> None:
        self.gold, self.rules = gold, rules
        self.shown_listings = {
            key: ShownListing(document.text) for key, document in data.documents.items()
        }
        self.answers: list[Answer] = []
        self.grades: dict[str, list[float]] = defaultdict(list)
        self.entries: dict[str, list[Entry]] = defaultdict(list)
        self.cases: dict[str, list[Case]] = defaultdict(list)
        self.confirmed: dict[str, int] = defaultdict(int)
        self.counts_through: dict[str, int] = {}

    def submit(self, hit: int, answers: Sequence[Answer], annotator: int) -> None:
        concerned = {answers[0].annotator}
        for answer in answers:
            as_shown, key = self.shown_listings[answer.document], answer.document
            own, earlier = as_shown.choices(answer.spans), to_compare_with(self.present(key))
            skills = {
                other.id: as_shown.skill(own, as_shown.choices(self.answers[other.id].spans))
                for other in earlier
            }
            entry = Entry(len(self.answers), annotator, hit, as_shown.is_uniform(own), skills)
            self.answers.append(answer)
            concerned |= {self.answers[one.id].annotator for one in earlier if not one.is_witness}
            if key not in self.gold:
                self.entries[key].append(entry)
                self.cases[answer.annotator].append(Case(entry))
                continue
            self.grades[answer.annotator].append(character_f1(answer.spans, self.gold[key]))
            if self.gold[key]:
                skill = as_shown.skill(own, as_shown.choices(self.gold[key]))
                self.cases[answer.annotator].append(Case(entry, gold_skill=skill))
        for name in sorted(concerned - self.counts_through.keys()):
            self._judge(name)

    def present(self, key: str) -> list[Entry]:
        """The answers to a document, each with what is known of its annotator by now."""
        named = ((entry, self.answers[entry.id].annotator) for entry in self.entries.get(key, ()))
        return [
            entry._replace(
                in_use=entry.hit <= self.counts_through.get(name, entry.hit),
                confirmed_through=self.confirmed[name],
            )
            for entry, name in named
        ]

    def in_use(self, key: str) -> int:
        return sum(entry.in_use for entry in self.present(key))

    def _judge(self, name: str) -> None:
        if is_clearly_below(self.grades.get(name, ()), self.rules.minimum):
            self.counts_through[name] = 0
        elif self.rules.finds_lapses:
            self.confirmed[name], lapse = examine(self._latest(name), self.confirmed[name])
            if lapse:
                self.counts_through[name] = self.confirmed[name]

    def _latest(self, name: str) -> list[Case]:
        latest: list[Case] = []
        for case in reversed(self.cases[name]):
            beside = self.present(self.answers[case.own.id].document)
            if case.gold_skill is not None or len(beside) > 1:
                latest.append(case._replace(others=[e for e in beside if e.id != case.own.id]))
            if len(latest) == LATEST_ANSWERS:
                break
        return latest[::-1]


def hits_in_order(data: Dataset, gold: Collection[str], random: Random) -> list[list[Answer]]:
    shuffled = random.sample(sorted(data.documents), len(data.documents))
    place = {key: number for number, key in enumerate(shuffled)}
    by_annotator = defaultdict(list)
    for answer in sorted(data.answers, key=lambda answer: place[answer.document]):
        by_annotator[answer.annotator].append(answer)
    quizzes, hits = [], []
    for own in by_annotator.values():
        if quiz := [answer for answer in own if answer.document in gold][:QUIZ]:
            quizzes.append(quiz)
        rest = [answer for answer in own if answer not in quiz]
        hits += [rest[start : start + HIT] for start in range(0, len(rest), HIT)]
    return quizzes + sorted(hits, key=lambda hit: place[hit[0].document])


def replay(data: Dataset, seed: int, rules: Rules, wanted: int) -> list[float]:
    """How many are stopped, the answers bought, and each method's span and character F1."""
    random = Random(seed)
    chosen = random.sample(sorted(data.reference), len(data.reference) // 5 * rules.has_gold)
    gold = {key: data.reference[key] for key in chosen}
    batch, numbers = Batch(data, gold, rules), dict[str, int]()
    hits, handed_in = hits_in_order(data, gold, random), 0
    while True:
        handed_in_before = handed_in
        for place, hit in enumerate(hits):
            taken = [answer for answer in hit if batch.in_use(answer.document) < wanted]
            if taken and (name := hit[0].annotator) not in batch.counts_through:
                handed_in += 1
                batch.submit(handed_in, taken, numbers.setdefault(name, len(numbers)))
                hits[place] = [answer for answer in hit if answer not in taken]
        if handed_in == handed_in_before:
            break
    in_use = [entry.id for key in batch.entries for entry in batch.present(key) if entry.in_use]
    kept = [batch.answers[number] for number in in_use]
    rest = {key: spans for key, spans in data.reference.items() if key not in gold}
    scored = Dataset({key: data.documents[key] for key in rest}, kept)
    figures: list[float] = [len(batch.counts_through), len(batch.answers)]
    for method in METHODS:
        predictions = aggregate(scored, method, gold_scores=batch.grades)
        scores = score(data.documents, rest, {p.document: tuple(p.spans) for p in predictions})
        figures += [scores.span.f1 or 0, scores.character.f1 or 0]
    return figures


def main(folders: list[Path], wanted: int) -> bool:
    """Whether finding lapses costs few answers, and lowers no F1 by more than noise."""
    print(f"{'data':9}{'rules':17}stopped bought  span and character F1 of {', '.join(METHODS)}")
    harmless = True
    for folder in folders:
        data, means = read_dataset(folder, "exchange"), {}
        for name, rules in RULES.items():
            runs = [replay(data, seed, rules, wanted) for seed in SEEDS]
            stopped, *means[name] = (fmean(column) for column in zip(*runs, strict=True))
            bought, *f1 = means[name]
            figures = " ".join(f"{each:7.4f}" for each in f1)
            print(f"{folder.name:9}{name:17}{stopped:7.1f} {bought:6.0f} {figures}", flush=True)
        for before, after in (
            ("accuracy alone", "default"),
            ("no gold, no rule", "no gold, default"),
        ):
            extra, *gains = (
                new - old for old, new in zip(means[before], means[after], strict=True)
            )
            harmless &= extra <= MOST_EXTRA_ANSWERS * means[before][0] and min(gains) >= -NOISE
    return harmless


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--answers", type=int, default=3, help="wanted for each listing")
    options = parser.parse_args()
    sys.exit(not main(options.folders, options.answers))
