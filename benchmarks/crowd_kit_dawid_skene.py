"""The peer: crowd-kit's Dawid-Skene on token tags. Runs in crowd-kit's own environment.

Usage: crowd_kit_dawid_skene.py FOLDER OUTPUT
"""

import json
import re
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from crowdkit.aggregation import DawidSkene

Line = dict[str, Any]
Tokens = list[tuple[int, int]]


def read(path: Path) -> list[Line]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def to_tags(spans: Iterable[Line], tokens: Tokens) -> list[str]:
    tags = ["O"] * len(tokens)
    for span in spans:
        first = bisect_right(tokens, span["start"], key=lambda token: token[1])
        last = bisect_left(tokens, span["end"], key=lambda token: token[0])
        for index in range(first, last):
            tags[index] = ("B-" if index == first else "I-") + span["label"]
    return tags


def to_spans(tags: Iterable[str], tokens: Tokens) -> list[Line]:
    spans: list[Line] = []
    previous = "O"
    for tag, (start, end) in zip(tags, tokens, strict=True):
        if tag.startswith("I-") and tag[2:] == previous[2:]:
            spans[-1]["end"] = end
        elif tag != "O":
            spans.append({"start": start, "end": end, "label": tag[2:]})
        previous = tag
    return spans


def main(folder: Path, output: Path) -> None:
    tokens, tasks, count = {}, {}, 0
    for document in read(folder / "documents.jsonl"):
        own = [token.span() for token in re.finditer(r"\w+|\S", document["text"])]
        tokens[document["id"]], tasks[document["id"]] = own, range(count, count + len(own))
        count += len(own)

    def votes() -> Iterator[tuple[int, str, str]]:
        for answer in read(folder / "answers.jsonl"):
            tags = to_tags(answer["spans"], tokens[answer["document"]])
            for task, tag in zip(tasks[answer["document"]], tags, strict=True):
                yield task, answer["worker"], tag

    table = pd.DataFrame(votes(), columns=["task", "worker", "label"])
    consensus = DawidSkene().fit_predict(table).to_dict()
    with output.open("w", encoding="utf-8") as file:
        for key, own in tokens.items():
            spans = to_spans((consensus.get(task, "O") for task in tasks[key]), own)
            print(json.dumps({"document": key, "spans": spans}), file=file)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
