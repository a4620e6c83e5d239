"""Do the CRF's folds point to the real errors of a crowd's majority vote?

    python -m benchmarks.label_errors ../shared/data/news

The experts' reference only judges. An error is a span that just one of vote and reference has.
"""

from pathlib import Path

import typer

from annotation_platform.spans.aggregation import aggregate
from annotation_platform.spans.formats import read_dataset
from annotation_platform.spans.learning.examples import Example
from annotation_platform.spans.learning.label_errors import suspicion
from benchmarks.folds import out_of_fold

SHARE_READ = 0.2


def main(folder: Path) -> None:
    data = read_dataset(folder, "exchange")
    votes = (each for each in aggregate(data, "majority") if each.document in data.reference)
    examples = [Example.from_consensus(data.documents[each.document], each) for each in votes]
    predicted = out_of_fold(examples)

    def errors(example: Example) -> int:
        return len(set(example.spans) ^ set(data.reference[example.document.id]))

    orders = {
        "suspicion": lambda each: -suspicion(each.spans, predicted[each.document.id]),
        "the vote's own confidence": lambda each: each.confidence,
        "length": lambda each: -len(each.document.text),
    }
    characters = sum(len(each.document.text) for each in examples)
    for name, key in orders.items():
        read = sorted(examples, key=key)[: round(SHARE_READ * len(examples))]
        found = sum(map(errors, read)) / sum(map(errors, examples))
        text = sum(len(each.document.text) for each in read) / characters
        print(f"First {len(read)} listings by {name}: {found:.0%} of errors in {text:.0%} of text")
    added = [
        span in data.reference[each.document.id]
        for each in examples
        for span in predicted[each.document.id].spans
        if span not in each.spans
    ]
    print(f"Of {len(added):,} spans of the model alone, {sum(added) / len(added):.0%} are right")


if __name__ == "__main__":
    typer.run(main)
