"""Time `agreement` and majority beside crowd-kit's Dawid-Skene. Exits 1 if a target is missed.

Usage: python -m benchmarks.beside_crowd_kit FOLDER
"""

import argparse
import sys
import tempfile
from pathlib import Path

from annotation_platform.cli.output import print_table
from annotation_platform.spans.formats.exchange import read_folder, read_reference
from annotation_platform.spans.scores import score
from benchmarks.harness import CROWDSPAN, HERE, Cost, measure, peer_python

MOST_OF_PEER_TIME = 0.1
MOST_MEGABYTES = 500
RUNS = 3


def median_cost(command: list[str | Path]) -> Cost:
    return sorted(measure(command) for _ in range(RUNS))[RUNS // 2]


def main(folder: Path) -> bool:
    python = peer_python("crowd-kit", ["torch==2.13.0", "crowd-kit==1.4.2"])
    measure([python, "-c", "import crowdkit.aggregation"])  # warms its caches
    files = ["--documents", folder / "documents.jsonl", "--answers", folder / "answers.jsonl"]
    with tempfile.TemporaryDirectory() as scratch:
        theirs, ours = Path(scratch, "peer.jsonl"), Path(scratch, "majority.jsonl")
        peer = measure([python, HERE / "crowd_kit_dawid_skene.py", folder, theirs])
        majority = ["aggregate", "--method", "majority", "--output", ours]
        costs = {
            "agreement": median_cost([*CROWDSPAN, "agreement", "--json", *files]),
            "majority": median_cost([*CROWDSPAN, *majority, *files]),
        }
        # Scoring both outputs shows that each did the work it was timed on.
        dataset = read_folder(folder)
        f1 = {
            name: score(
                dataset.documents, dataset.reference, read_reference(path, dataset.documents)
            ).character.f1
            for name, path in [("crowd-kit", theirs), ("majority", ours)]
        }
    print_table(
        ["", "seconds", "CPU seconds", "peak MB", "share of peer's time", "character F1"],
        (
            [name, seconds, cpu_seconds, round(megabytes), seconds / peer.seconds, f1.get(name)]
            for name, (seconds, cpu_seconds, megabytes) in {"crowd-kit": peer, **costs}.items()
        ),
    )
    return all(
        cost.seconds < peer.seconds * MOST_OF_PEER_TIME and cost.megabytes < MOST_MEGABYTES
        for cost in costs.values()
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a data set in the exchange format")
    sys.exit(0 if main(parser.parse_args().folder) else "A target was missed.")
