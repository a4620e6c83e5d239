"""Models trained on a real crowd's labels, scored against the experts on articles they never saw.

    python -m benchmarks.news_models labels ../shared/data/news /tmp/news majority sequence
    python -m benchmarks.news_models few-shot ../shared/data/news /tmp/news \\
        ../shared/data/wnut17/train.conll

Articles are split 60/15/25 at random. A consensus is made from the train and dev articles alone,
and chooses its own model on dev, so that no expert label reaches it. The third argument keeps the
models: run again, it goes on. Figures are mean test F1 and its standard deviation over seeds.
"""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean, stdev

import typer

from annotation_platform.spans.aggregation import aggregate, choose_method
from annotation_platform.spans.dataset import Dataset
from annotation_platform.spans.formats import read_dataset
from annotation_platform.spans.learning.engine import train
from annotation_platform.spans.learning.examples import Corpus, Example, reference_examples
from annotation_platform.spans.learning.files import TrainingFiles
from annotation_platform.spans.learning.settings import Settings

SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


def split(data: Dataset, seed: int) -> Corpus:
    """Each seed has a split of its own, since the choice of articles matters most."""
    examples = reference_examples(data)
    random.Random(seed).shuffle(examples)
    dev, test = round(0.6 * len(examples)), round(0.75 * len(examples))
    return Corpus(examples[:dev], examples[dev:test], examples[test:])


def by_the_crowd(data: Dataset, corpus: Corpus, method: str) -> Corpus:
    documents = {each.document.id: each.document for each in (*corpus.train, *corpus.dev)}
    answers = [answer for answer in data.answers if answer.document in documents]
    consensus = {each.document: each for each in aggregate(Dataset(documents, answers), method)}

    def relabelled(examples: Sequence[Example]) -> list[Example]:
        answered = (each.document for each in examples if each.document.id in consensus)
        return [Example.from_consensus(each, consensus[each.id]) for each in answered]

    return replace(corpus, train=relabelled(corpus.train), dev=relabelled(corpus.dev))


def report(name: str, settings: Settings, corpora: Sequence[Corpus], output: Path) -> None:
    if "bert-base-ner" in settings.model.lower():
        raise typer.BadParameter("that model was trained on these articles")
    folder = output / Path(settings.model).name / name.replace(" ", "-")
    records = (
        train(replace(settings, seed=seed), corpus, folder / str(seed))
        for seed, corpus in enumerate(corpora)
    )
    scores = [record.test["span"]["f1"] for record in records]
    spread = f" ± {stdev(scores):.3f}" if len(scores) > 1 else ""
    each = ", ".join(f"{score:.3f}" for score in scores)
    print(f"{settings.model}, {name}: {fmean(scores):.3f}{spread} ({each})", flush=True)


def small_budget(model: str, epochs: int) -> Settings:
    """Minutes on one core. Few steps on a small encoder need a high rate."""
    adapting = {"domain_epochs": 1, "task_epochs": 1}
    settings = Settings(model, epochs=epochs, max_tokens=128, batch_size=4, learning_rate=2e-4)
    return settings.changed(adapting)


@app.command()
def labels(
    news: Path,
    output: Path,
    methods: list[str],
    model: str = "crf",
    seeds: int = 3,
    epochs: int = 3,
) -> None:
    """Trained on each method's consensus, with and without its confidence, and on the reference."""
    data, settings = read_dataset(news, "exchange"), small_budget(model, epochs)
    splits = [split(data, seed) for seed in range(seeds)]
    for method in [choose_method(name).name for name in methods]:
        corpora = [by_the_crowd(data, corpus, method) for corpus in splits]
        report(method, replace(settings, use_confidence=False), corpora, output)
        report(f"{method} by confidence", settings, corpora, output)
    report("reference", settings, splits, output)


@app.command()
def few_shot(
    news: Path,
    output: Path,
    task: Path,
    model: str = SMALL_ENCODER,
    seeds: int = 3,
    epochs: int = 6,
    articles: int = 10,  # about 100 sentences
    task_listings: int = 600,
) -> None:
    """A few reference articles: alone, after the other train articles' text, and after a task."""
    data = read_dataset(news, "exchange")
    settings = replace(small_budget(model, epochs), few_shot=articles)
    other = TrainingFiles().examples(task)
    other = random.Random(0).sample(other, min(task_listings, len(other)))
    splits = [split(data, seed) for seed in range(seeds)]
    in_domain = [replace(c, domain=[each.document.text for each in c.train]) for c in splits]
    report("few-shot", settings, splits, output)
    report("few-shot after domain", settings, in_domain, output)
    report("few-shot after task", settings, [replace(c, task=other) for c in splits], output)


if __name__ == "__main__":
    app()
