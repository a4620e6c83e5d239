"""Real tokens a second in training, beside Hugging Face's recipe for token classification.

    python -m benchmarks.beside_trainer ../shared/data/wnut17 FacebookAI/roberta-base [SENTENCES]

It needs `pip install accelerate`, as `Trainer` does.

Both train one epoch on the same sentences, 16 a step, in the same precision, each in a new process.
The stock recipe is `Trainer` with `DataCollatorForTokenClassification` and default arguments. Real
tokens are the stock tokenizer's subwords without padding, so both sides get the same count. The
clock runs from the end of the first step to the end of the last but one: no loading or saving.
"""

import multiprocessing
import random
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import transformers

from annotation_platform.spans.formats.conll import tagged_tokens
from annotation_platform.spans.learning.engine import train
from annotation_platform.spans.learning.examples import Corpus, Example
from annotation_platform.spans.learning.settings import Settings
from benchmarks.wnut17 import read_corpus
from worker.training.hardware import Hardware

TARGET = 1.3
BATCH = 16


class Clock:
    """Processor time on a CPU, which other work disturbs less; wall time on a GPU."""

    def __init__(self, hardware: Hardware) -> None:
        self._now = time.process_time if hardware.device == "cpu" else time.perf_counter
        self.steps: list[tuple[float, int]] = []

    def tick(self, tokens: int) -> None:
        self.steps.append((self._now(), tokens))

    def epochs_a_second(self) -> float:
        tokens = [count for _, count in self.steps]
        return sum(tokens[1:-1]) / sum(tokens) / (self.steps[-2][0] - self.steps[0][0])


def ours(model: str, examples: list[Example]) -> Clock:
    settings = Settings(model, epochs=1, batch_size=BATCH)
    clock = Clock(Hardware.choose(settings))
    corpus = Corpus(examples, [next(each for each in examples if each.spans)])
    with TemporaryDirectory() as folder:
        train(settings, corpus, Path(folder), lambda progress: clock.tick(progress.tokens))
    return clock


def stock(model: str, examples: list[Example]) -> Clock:
    hardware = Hardware.choose(Settings(model))
    clock, sizes = Clock(hardware), []
    tokenizer = transformers.AutoTokenizer.from_pretrained(model, add_prefix_space=True)
    sentences = [tagged_tokens(each.document, each.spans) for each in examples]
    names = sorted({name for _, tags in sentences for name in tags})
    rows = []
    for words, tags in sentences:
        row = tokenizer(words, is_split_into_words=True, truncation=True)
        owners = row.word_ids()
        labels = [
            -100 if word in (None, before) else names.index(tags[word])
            for before, word in zip([None, *owners], owners, strict=False)
        ]
        rows.append({**row, "labels": labels})
    collator = transformers.DataCollatorForTokenClassification(tokenizer)

    def collate(batch: list[dict]) -> dict:
        sizes.append(sum(len(row["input_ids"]) for row in batch))
        return collator(batch)

    class Ticking(transformers.TrainerCallback):
        def on_step_end(self, args, state, control, **kwargs) -> None:
            clock.tick(sizes[state.global_step - 1])

    tagger = transformers.AutoModelForTokenClassification
    with TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            num_train_epochs=1,
            per_device_train_batch_size=BATCH,
            bf16=hardware.bf16,
            use_cpu=hardware.device == "cpu",
            save_strategy="no",
            disable_tqdm=True,
        )
        transformers.Trainer(
            tagger.from_pretrained(model, num_labels=len(names)),
            arguments,
            data_collator=collate,
            train_dataset=rows,
            callbacks=[Ticking()],
        ).train()
    return clock


def main(data: str, model: str, sentences: str = "1024") -> bool:
    examples = random.Random(0).sample(read_corpus(Path(data)).train, int(sentences))
    spawning = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawning, max_tasks_per_child=1) as pool:
        theirs, own = (pool.submit(side, model, examples).result() for side in (stock, ours))
    real = sum(tokens for _, tokens in theirs.steps)
    slow, fast = (real * clock.epochs_a_second() for clock in (theirs, own))
    print(f"{model}, {sentences} sentences, {real:,} real tokens, {Hardware.choose(Settings())}")
    print(f"Trainer {slow:.0f} a second, Crowdspan {fast:.0f}: {fast / slow:.2f} times")
    return fast / slow >= TARGET


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
