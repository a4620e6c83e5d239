"""Time our commands beside crowd-kit's Dawid-Skene. Exits 1 if a target is missed.

Usage: python -m benchmarks.beside_crowd_kit FOLDER
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from annotation_platform.cli.output import print_table
from annotation_platform.spans.aggregation import METHODS
from annotation_platform.spans.formats import read_dataset
from annotation_platform.spans.formats.exchange import read_reference
from annotation_platform.spans.measures.scores import score
from benchmarks.harness import CROWDSPAN, HERE, Cost, measure, peer_python


class Target(NamedTuple):
    times_as_fast: int
    most_megabytes: int


TARGETS = {
    "agreement": Target(10, 500),
    "majority": Target(10, 500),
    "dawid-skene": Target(10, 500),
    "sequence": Target(3, 1000),
}
MOST_F1_GAP = 0.01  # between the peer's Dawid-Skene and ours
PEER = "crowd-kit"
RUNS = 3


def median_cost(command: list[str | Path]) -> Cost:
    return sorted(measure(command) for _ in range(RUNS))[RUNS // 2]


def main(folder: Path) -> bool:
    python = peer_python(PEER, ["torch==2.13.0", "crowd-kit==1.4.2"])
    measure([python, "-c", "import crowdkit.aggregation"])  # warms its caches
    files = ["--documents", folder / "documents.jsonl", "--answers", folder / "answers.jsonl"]
    methods = [name for name in TARGETS if name in METHODS]
    with tempfile.TemporaryDirectory() as scratch:
        outputs = {name: Path(scratch, f"{name}.jsonl") for name in (PEER, *methods)}
        peer = measure([python, HERE / "crowd_kit_dawid_skene.py", folder, outputs[PEER]])
        costs = {"agreement": median_cost([*CROWDSPAN, "agreement", "--json", *files])}
        for name in methods:
            options = ["--method", name, "--output", outputs[name]]
            costs[name] = median_cost([*CROWDSPAN, "aggregate", *options, *files])
        # Scoring the outputs shows that each did the work it was timed on.
        f1 = character_f1s(folder, outputs)
    print_table(
        ["", "seconds", "CPU seconds", "peak MB", "times as fast", "character F1"],
        (
            [name, seconds, cpu_seconds, round(megabytes), peer.seconds / seconds, f1.get(name)]
            for name, (seconds, cpu_seconds, megabytes) in {PEER: peer, **costs}.items()
        ),
    )
    return abs(f1["dawid-skene"] - f1[PEER]) <= MOST_F1_GAP and all(
        peer.seconds / cost.seconds >= TARGETS[name].times_as_fast
        and cost.megabytes < TARGETS[name].most_megabytes
        for name, cost in costs.items()
    )


def character_f1s(folder: Path, outputs: dict[str, Path]) -> dict[str, float]:
    dataset = read_dataset(folder, "exchange")
    predicted = {
        name: read_reference(path, dataset.documents).reference for name, path in outputs.items()
    }
    return {
        name: score(dataset.documents, dataset.reference, spans).character.f1 or 0.0
        for name, spans in predicted.items()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a data set in the exchange format")
    sys.exit(0 if main(parser.parse_args().folder) else "A target was missed.")
