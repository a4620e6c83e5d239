"""CRFsuite as a process of its own, because nothing can interrupt it in ours.

It reads JSON lines: the options, then sequences. It writes one for each iteration, then weights.
"""

import json
import os
import sys
from typing import Any

import pycrfsuite


class _Trainer(pycrfsuite.Trainer):  # type: ignore[misc]
    def message(self, message: str) -> None:
        if self.logparser.feed(message) == "iteration":
            iteration = self.logparser.last_iteration
            _say({"step": iteration["num"], "loss": iteration["loss"]})


def _say(news: dict[str, Any]) -> None:
    try:
        print(json.dumps(news), flush=True)
    except BrokenPipeError:  # the run was killed; CRFsuite would swallow an exception
        os._exit(1)


def _numbered(weights: dict[tuple[str, str], float]) -> list[tuple[int, int, float]]:
    return [(int(source), int(target), weight) for (source, target), weight in weights.items()]


def main(scratch: str) -> None:
    trainer = _Trainer(params=json.loads(sys.stdin.readline()))
    for line in sys.stdin:
        features, tags, copies = json.loads(line)
        sequence = pycrfsuite.ItemSequence([list(map(str, row)) for row in features])
        for _ in range(copies):
            trainer.append(sequence, list(map(str, tags)))
    trainer.train(scratch)
    tagger = pycrfsuite.Tagger()
    tagger.open(scratch)
    learnt = tagger.info()
    _say({"states": _numbered(learnt.state_features), "moves": _numbered(learnt.transitions)})


if __name__ == "__main__":
    main(sys.argv[1])
