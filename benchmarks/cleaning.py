"""`crowdspan clean` on generated listings of about 1,000 characters.

python -m benchmarks.cleaning [SIZE ...] [--against COMMIT]
"""

import argparse
import csv
import json
import random
import subprocess
import sys
import tempfile
from itertools import accumulate
from pathlib import Path

from benchmarks.harness import CHECKOUT, CROWDSPAN, measure, peer_python

SECONDS, MEGABYTES, GROWTH = 60, 1000, 12
SLOWDOWN, RUNS = 1.5, 3
# The thesis preset, in flags that every version understands.
EVERY_STEP = ["--languages=en", "--max-length=3000", "--key=benchmark"]
GOODS = ["2C-B", "3,4-MDMA", "5-MeO-DMT", "(R)-ketamine", "0.5g", "$20", "99.9%", "100 250 500"]


def frequent_words(language: str, count: int) -> list[str]:
    """From wordfreq, which is no part of Crowdspan and so gets an environment of its own."""
    python = peer_python("wordfreq", ["wordfreq==3.1.1"])
    listed = f"wordfreq.top_n_list({language!r}, {count}, 'small')"
    script = f"import json, wordfreq; print(json.dumps({listed}))"
    return list(json.loads(subprocess.check_output([python, "-c", script])))


def write_listings(path: Path, count: int) -> None:
    """A tenth each are exact copies, edits of one advert, and German; half name a contact."""
    chance = random.Random(1)
    words = {code: frequent_words(code, 20_000) for code in ("en", "de")}
    weights = list(accumulate(1 / rank for rank in range(1, 20_001)))
    vendors = [f"{chance.choice(words['en'][200:]).title()}Shop{n}" for n in range(2000)]
    advert, text = chance.choices(words["en"], cum_weights=weights, k=180), "first"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "title", "text", "vendor"])
        for number in range(count):
            vendor, kind = chance.choice(vendors), number % 10
            body = chance.choices(words["de" if kind == 1 else "en"], cum_weights=weights, k=170)
            if kind == 2:
                body = body[:3] + advert
            body += chance.sample(GOODS, 3)
            if number % 2:
                phone = f"+44 7911 1{number % 100_000:05}"
                body += ["*** ★", vendor, f"{vendor}@example.org", f"http://{number}.onion", phone]
            text = text if kind == 4 else " ".join(body)
            writer.writerow([number, " ".join(body[:5]), text, vendor])


def compare(commit: str, size: int) -> int:
    """The least CPU time of a few runs of each version, in turn, on the same file."""
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit], cwd=CHECKOUT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        table, output = Path(folder, "listings.csv"), Path(folder, "documents.jsonl")
        write_listings(table, size)
        start = f"import sys; sys.path.insert(0, {folder!r}); "
        start += "from annotation_platform.cli.main import main; main()"
        arguments = ["clean", str(table), f"--output={output}"]
        commands = {
            commit: [sys.executable, "-c", start, *arguments, *EVERY_STEP],
            "the same steps": [*CROWDSPAN, *arguments, *EVERY_STEP],
            "default settings": [*CROWDSPAN, *arguments, "--key=benchmark"],
        }
        runs = [[measure(each).cpu_seconds for each in commands.values()] for _ in range(RUNS)]
    least = [min(times) for times in zip(*runs, strict=True)]
    for name, seconds in zip(commands, least, strict=True):
        print(f"{name:17} {seconds:6.1f} CPU s, {seconds / least[0]:.2f} times")
    return int(max(least) > SLOWDOWN * least[0])


def main(sizes: list[int]) -> int:
    costs = {}
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            table, output = Path(folder, "listings.csv"), Path(folder, "documents.jsonl")
            write_listings(table, size)
            command = [*CROWDSPAN, "clean", str(table), f"--output={output}", *EVERY_STEP]
            seconds, cpu, megabytes = costs[size] = measure(command)
        print(
            f"{size:>9,} listings {seconds:6.1f} s {cpu:6.1f} CPU s {megabytes:5.0f} MB", flush=True
        )
    small, large = costs.get(50_000), costs.get(500_000)
    missed = small is not None and (small.cpu_seconds > SECONDS or small.megabytes > MEGABYTES)
    if small and large:
        growth = large.cpu_seconds / small.cpu_seconds
        print(f"Ten times the listings take {growth:.1f} times as long; the target is {GROWTH}.")
        missed |= growth > GROWTH
    return int(missed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[50_000, 500_000])
    parser.add_argument("--against", metavar="COMMIT")
    given = parser.parse_args()
    sys.exit(compare(given.against, given.sizes[0]) if given.against else main(given.sizes))
