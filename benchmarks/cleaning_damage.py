"""The reference spans of real data sets that cleaning changes or drops, under default settings.

python -m benchmarks.cleaning_damage ../shared/data [--spans]
"""

import sys
from collections import Counter
from pathlib import Path

from annotation_platform.spans.cleaning.funnel import Funnel
from annotation_platform.spans.cleaning.rewriting import Rewriter
from annotation_platform.spans.cleaning.settings import Settings
from annotation_platform.spans.dataset import Dataset
from annotation_platform.spans.formats import read_dataset

SETS = ("news", "trials", "opinions", "wnut17")


def report(name: str, datasets: list[Dataset], *, show_spans: bool) -> None:
    texts = [
        (document.text, dataset.reference.get(document.id, ()))
        for dataset in datasets
        for document in dataset.documents.values()
    ]
    settings = Settings()
    rewriter = Rewriter(settings, b"benchmark", listings=(("", text) for text, _ in texts))
    funnel, damaged = Funnel(settings), Counter[str]()
    for number, (text, spans) in enumerate(texts):
        rewritten = rewriter.rewrite_text(text)
        funnel.add(number, rewritten.text)
        replacements = rewritten.replacements()
        for span in spans:
            hits = [r for r in replacements if r.start < span.end and span.start < r.end]
            if hits:
                damaged[hits[0].kind] += 1
                if show_spans:
                    values = [hit.value for hit in hits]
                    print(f"  {span.label} {text[span.start : span.end]!r} loses {values}")
    dropped = Counter[str]()
    for number, drop in funnel.finish().items():
        dropped[drop.step] += len(texts[number][1])
    print(
        f"{name}: {sum(len(spans) for _, spans in texts):,} spans; {damaged.total()} changed "
        f"{dict(damaged)}; {dropped.total()} in dropped texts {dict(dropped)}"
    )


def main(folder: Path, *, show_spans: bool) -> None:
    for name in SETS:
        files = sorted((folder / name).glob("*.conll"))
        datasets = [read_dataset(file, "conll") for file in files]
        report(name, datasets or [read_dataset(folder / name, "exchange")], show_spans=show_spans)


if __name__ == "__main__":
    main(Path(sys.argv[1]), show_spans="--spans" in sys.argv)
