"""Simulated people who copy a machine, and careful ones who do not, among real crowds.

Usage: python -m benchmarks.machine_copies ../shared/data
"""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import fmean

from annotation_platform.cli.output import Cell, print_table
from annotation_platform.spans.aggregation import aggregate, machine_copies
from annotation_platform.spans.annotators.simulation import changed_spans
from annotation_platform.spans.dataset import Answer, Dataset
from annotation_platform.spans.formats import read_dataset
from annotation_platform.spans.formats.exchange import read_answers, read_reference
from annotation_platform.spans.measures.scores import score
from annotation_platform.spans.span import Spans

Marks = Mapping[str, Spans]  # by document
GPT = "gpt-3.5"
DRAWS, AT_ONCE = 40, 5  # so that each share is of 200 simulated people


def news_mixed(data: Path) -> tuple[Dataset, dict[str, dict[str, Spans]]]:
    """The crowd, and each machine's spans."""
    folder = data / "news-mixed"
    machines: dict[str, dict[str, Spans]] = {}
    for answer in read_answers(folder / "documents.jsonl", folder / "machines.jsonl").answers:
        machines.setdefault(answer.annotator, {})[answer.document] = answer.spans
    return read_dataset(folder, "exchange"), machines


def with_machines(data: Dataset, machines: Mapping[str, Marks]) -> Dataset:
    added = [
        Answer(key, name, spans, machine=True)
        for name, own in machines.items()
        for key, spans in own.items()
    ]
    return replace(data, answers=[*data.answers, *added])


def changed(
    data: Dataset, source: Marks, keys: Sequence[str], share: float, random: Random
) -> Marks:
    labels = sorted({span.label for spans in data.reference.values() for span in spans})
    return {
        key: changed_spans(data.documents[key].text, source[key], labels, share, random)
        for key in keys
    }


def with_people(
    data: Dataset, source: Marks, people: int, listings: int, share: float, random: Random
) -> Dataset:
    """Simulated people, each of whom answers some listings as `source`, with a `share` changed."""
    answered = sorted(source.keys() & data.counted_answers().keys())
    added = []
    for number in range(people):
        keys = random.sample(answered, min(listings, len(answered)))
        own = changed(data, source, keys, share, random)
        added += [Answer(key, f"simulated {number}", spans) for key, spans in own.items()]
    return replace(data, answers=[*data.answers, *added])


def thinned(data: Dataset, most: int, random: Random) -> Dataset:
    groups = data.counted_answers().values()
    return replace(data, answers=[a for g in groups for a in random.sample(g, min(most, len(g)))])


def half_blind(data: Dataset) -> Dataset:
    """A simulated crowd that makes no mistake of its own, so that right spans look rarest."""
    random = Random(0)
    seen = (
        replace(
            each, spans=tuple(s for s in data.reference[each.document] if random.random() < 0.5)
        )
        for each in data.answers
    )
    return replace(data, answers=list(seen))


def flagged(
    data: Dataset,
    machine: Marks,
    source: Marks,
    listings: int,
    *,
    share: float = 0.1,
    witnesses: int = 99,
    known: Marks | None = None,
    draws: int = DRAWS,
) -> tuple[float, int]:
    """The share of simulated people that are flagged, and how many real ones ever are."""
    hits, real = 0, set()
    for seed in range(draws):
        random = Random(seed)
        crowd = with_people(
            thinned(data, witnesses, random), source, AT_ONCE, listings, share, random
        )
        flags = machine_copies(with_machines(crowd, {"machine": machine}), known or {})
        names = {flag.annotator for flag in flags}
        real |= {name for name in names if not name.startswith("simulated")}
        hits += len(names - real)
    return hits / (draws * AT_ONCE), len(real)


def copiers(data: Dataset, machines: Mapping[str, Marks]) -> Iterator[list[Cell]]:
    def row(title: str, machine: Marks, **options: object) -> list[Cell]:
        found = [flagged(data, machine, machine, n, **options) for n in (5, 10, 20, 40)]  # type: ignore[arg-type]
        return [title, *(share for share, _ in found), max(real for _, real in found)]

    good = changed(data, data.reference, list(data.reference), 0.2, Random(0))
    for name, spans in {**machines, "the reference, a fifth changed": good}.items():
        yield row(name, spans)
        yield row(f"{name}, all reviewed", spans, known=data.reference)
    yield row(f"{GPT}, a fifth changed", machines[GPT], share=0.2)
    for count in (3, 2):
        yield row(f"{GPT}, {count} other answers", machines[GPT], witnesses=count)


def careful(name: str, data: Dataset, people: Marks, expert: Marks) -> list[Cell]:
    """Counts over several machines, crowds and reviews. No person has seen the machine."""
    found = []
    for error in (0, 0.05, 0.2):
        machine = changed(data, data.reference, list(data.reference), error, Random(0))
        found += [
            flagged(data, machine, people, n, share=share, witnesses=most, known=known, draws=2)
            for share in (0, 0.1)
            for n in (10, 1000)
            for most in (2, 99)
            for known in (None, expert)
        ]
    people_in_all = len(found) * 2 * AT_ONCE
    hits = round(fmean(share for share, _ in found) * people_in_all)
    return [name, people_in_all, hits, max(real for _, real in found)]


def small_projects(data: Dataset, machine: Marks) -> Iterator[list[Cell]]:
    """Few listings tell little about a machine. Careful people and their machine are perfect."""
    for size in (10, 30):
        shares = []
        for seed in range(100):
            keys = set(Random(seed).sample(sorted(data.documents), size))
            part = replace(data, answers=[each for each in data.answers if each.document in keys])
            own, right = ({key: each[key] for key in keys} for each in (machine, data.reference))
            copying, _ = flagged(part, own, own, 10, draws=1)
            shares.append((copying, flagged(part, right, right, 10, share=0, draws=1)[0]))
        yield [size, *map(fmean, zip(*shares, strict=True))]


def consensus(crowd: Dataset, machines: Mapping[str, Marks]) -> Iterator[list[Cell]]:
    """Each copier answers 40 listings, so that 5, 10 and 15 give one, two and three a listing."""
    for people in (0, 5, 10, 15):
        data = with_people(crowd, machines[GPT], people, 40, 0.1, Random(0))
        data = with_machines(data, machines)
        row: list[Cell] = [people]
        for method in ("sequence", "weighted"):
            for groups in ((), None):
                found = {p.document: p.spans for p in aggregate(data, method, shared_votes=groups)}
                row.append(score(data.documents, data.reference, found).span.f1)
        yield row


def main(folder: Path) -> None:
    news, machines = news_mixed(folder)
    header = ["copiers flagged after listings", "5", "10", "20", "40", "real workers"]
    print_table(header, copiers(news, machines))
    first = read_reference(folder / "news-mixed/first-edition.jsonl", news.documents).reference
    rows = [
        careful("news-mixed", news, news.reference, first),
        careful("news-mixed, the first edition's experts", news, first, news.reference),
    ]
    rows.append(
        careful("news-mixed, a crowd that overlooks half", half_blind(news), news.reference, first)
    )
    for name in ("news", "trials", "opinions", "oke-tools", "propaganda"):
        data = read_dataset(folder / name, "exchange")
        rows.append(careful(name, data, data.reference, data.reference))
    print_table(["beside a good machine", "careful people", "flagged", "real annotators"], rows)
    header = ["listings in the project", "copiers flagged", "careful people flagged"]
    print_table(header, small_projects(news, machines[GPT]))
    header = ["copiers", "sequence", "with the shared vote", "weighted", "with the shared vote"]
    print_table(header, consensus(news, machines))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
