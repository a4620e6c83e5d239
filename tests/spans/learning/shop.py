"""A small made-up corpus that any model can learn."""

import random

from annotation_platform.spans.dataset import Dataset, Document
from annotation_platform.spans.formats.exchange import write_folder
from annotation_platform.spans.learning.examples import Corpus, Example
from annotation_platform.spans.span import Span

FILLER = "buy fresh stock today we ship fast and cheap with care best price , .".split()  # noqa: SIM905
NAMES = {"Drug": ["aspirin", "blue haze", "codeine"], "Dose": ["10 mg", "50 mg"]}


def listing(key, chance, pieces=8, names=NAMES):
    text, spans = "", []
    for _ in range(pieces):
        if chance.random() < 0.3:
            label = chance.choice(list(names))
            word = chance.choice(names[label])
            spans.append(Span(len(text), len(text) + len(word), label))
        else:
            word = chance.choice(FILLER)
        text += word + " "
    return Example(Document(key, text), tuple(spans))


def listings(name, count, **options):
    chance = random.Random(name)
    return [listing(f"{name}{number}", chance, **options) for number in range(count)]


def corpus(**parts):
    sizes = {"train": 64, "dev": 16, "test": 16}
    return Corpus(**{name: listings(name, size) for name, size in sizes.items()} | parts)


def disputed():
    """Most listings call "care" a drug, with little confidence; the few that don't are sure."""
    document, span = Document("care", "ship with care today"), Span(10, 14, "Drug")
    doubted, sure = Example(document, (span,), 0.1, {span: 0.1}), Example(document, ())
    clear = [each for each in listings("train", 90) if "care" not in each.document.text]
    return corpus(train=[*clear, *[doubted] * 20, *[sure] * 10]), document, span


def write(examples, folder):
    documents = {each.document.id: each.document for each in examples}
    write_folder(Dataset(documents, [], {e.document.id: e.spans for e in examples}), folder)
    return folder


class Interrupted(Exception):
    pass


def interrupt_at(stage, step):
    def on_progress(progress):
        if (progress.stage, progress.step) == (stage, step):
            raise Interrupted

    return on_progress
