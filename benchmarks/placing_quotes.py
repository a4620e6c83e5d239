"""Spans turned into quotes and placed again, alone and beside LangExtract. Exits 1 on a miss.

Usage: python -m benchmarks.placing_quotes ../shared/data
"""

import json
import sys
import tempfile
import time
from collections import Counter
from operator import eq
from pathlib import Path
from random import Random
from statistics import fmean

from annotation_platform.cli.output import print_table
from annotation_platform.spans.dataset import Dataset
from annotation_platform.spans.formats import read_dataset
from annotation_platform.spans.quote_search import Place
from annotation_platform.spans.quotes import place_quotes
from benchmarks.harness import HERE, measure, peer_python

SETS = ("news-mixed", "opinions", "propaganda")
LEAST_SHARE, TIMES_AS_FAST = 0.99, 10
CHARACTERS, QUOTES, DRAWS = 100_000, 1_000, 3


def on_their_own_characters(data: Dataset) -> list[bool]:
    outcomes = []
    for key, spans in data.reference.items():
        text = data.documents[key].text
        quotes = [text[start:end] for start, end, _ in spans]
        places = place_quotes(text, quotes, labels=[span.label for span in spans])
        outcomes += [place == span[:2] for place, span in zip(places, spans, strict=True)]
    return outcomes


def inexact(quote: str, random: Random) -> str:
    """The quote with other case, spacing or quotation marks."""
    curly = quote.replace("'", "\u2019").replace('"', "\u201d")
    forms = {quote.upper(), quote.lower(), quote.replace(" ", "  "), curly, f"\u201c{quote}\u201d"}
    return random.choice(sorted(forms - {quote}))


def long_task(data: Dataset, seed: int) -> tuple[str, list[str], list[Place]]:
    """One text of joined documents, quotes drawn from their reference, and where those lie."""
    random, text, places = Random(seed), "", []
    for key, spans in data.reference.items():
        places += [(len(text) + start, len(text) + end) for start, end, _ in spans]
        text += data.documents[key].text + "\n\n"
    places = sorted({place for place in places if place[1] <= CHARACTERS})
    places = sorted(random.sample(places, QUOTES))
    quotes = [text[start:end] for start, end in places]
    for index in random.sample(range(QUOTES), QUOTES // 10):
        quotes[index] = inexact(quotes[index], random)
    return text[:CHARACTERS], quotes, places


def by_langextract(text: str, quotes: list[str]) -> tuple[list[Place | None], float]:
    python = peer_python("langextract", ["langextract==1.7.1"])
    with tempfile.TemporaryDirectory() as scratch:
        task, output = Path(scratch, "task.json"), Path(scratch, "output.json")
        task.write_text(json.dumps([text, quotes]))
        measure([python, HERE / "langextract_align.py", task, output])
        places, seconds = json.loads(output.read_text())
    return [place and tuple(place) for place in places], seconds


def by_crowdspan(text: str, quotes: list[str]) -> tuple[list[Place | None], float]:
    started = time.process_time()
    return place_quotes(text, quotes), time.process_time() - started


PLACERS = {"Crowdspan": by_crowdspan, "LangExtract": by_langextract}


def main(folder: Path) -> bool:
    sets = {name: read_dataset(folder / name, "exchange") for name in SETS}
    outcomes = {name: on_their_own_characters(data) for name, data in sets.items()}
    outcomes["all"] = [each for own in outcomes.values() for each in own]
    print_table(
        ["", "spans", "on their own characters", "share"],
        ([name, len(own), sum(own), fmean(own)] for name, own in outcomes.items()),
    )
    right, seconds = Counter[str](), dict.fromkeys(PLACERS, 0.0)
    for seed in range(DRAWS):
        text, quotes, expected = long_task(sets[SETS[0]], seed)
        for name, placer in PLACERS.items():
            places, took = placer(text, quotes)
            right[name] += sum(map(eq, places, expected))
            seconds[name] += took
    print_table(
        ["", "share on their own characters", "CPU seconds"],
        ([name, right[name] / (DRAWS * QUOTES), seconds[name] / DRAWS] for name in PLACERS),
    )
    ratio = seconds["LangExtract"] / seconds["Crowdspan"]
    print(f"{ratio:.1f} times as fast")
    is_as_right = right["Crowdspan"] >= right["LangExtract"]
    return (
        is_as_right and ratio >= TIMES_AS_FAST and min(map(fmean, outcomes.values())) >= LEAST_SHARE
    )


if __name__ == "__main__":
    sys.exit(0 if main(Path(sys.argv[1])) else "A target was missed.")
