"""A simulated crowd on made-up words, with the truth as its reference."""

from random import Random

from annotation_platform.spans.annotators.simulation import simulate_answer
from annotation_platform.spans.dataset import Answer, Dataset, Document
from annotation_platform.spans.span import Span

LABELS = ["Drug", "Dose"]
MIXED = ["careful"] * 6 + ["sloppy"] * 3 + ["empty", "empty", "random"]


def simulated(seed, kinds=MIXED, overlap=5, entities=(0, 2, 3, 4), words_in_span=1):
    """No word comes twice, which makes an honest find hardest to tell from a shared mistake."""
    random, dataset = Random(seed), Dataset()
    for number in range(100):
        key = str(number)
        text = " ".join(f"w{number:02}{word:02}" for word in range(40))
        starts = sorted(random.sample(range(0, 240, 48), random.choice(entities)))
        truth = [Span(at, at + 6 * words_in_span - 1, random.choice(LABELS)) for at in starts]
        dataset.documents[key], dataset.reference[key] = Document(key, text), tuple(truth)
        for who, kind in random.sample(list(enumerate(kinds)), overlap):
            spans, seconds = simulate_answer(kind, text, truth, LABELS, random)
            dataset.answers.append(Answer(key, f"{kind} {who}", spans, seconds=seconds))
    return dataset
