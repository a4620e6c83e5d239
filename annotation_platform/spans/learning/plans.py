"""Which runs a search makes."""

import math
import random
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.learning.settings import Settings, parse_setting

MOST_RUNS = 1000
FEW_SHOT = 100

# The grid of Bogensperger 2021, section 4.1. With no epochs, an adaptation is left out.
THESIS_GRID: Mapping[str, Sequence[object]] = {
    "model": ("FacebookAI/roberta-base", "google-bert/bert-base-cased"),
    "domain_epochs": (0, Settings().domain_epochs),
    "dropout": tuple(step / 20 for step in range(11)),
}


@dataclass(frozen=True, slots=True)
class Plan:
    """A learning curve is a plan that varies `few_shot`."""

    vary: Mapping[str, Sequence[object]] = field(default_factory=dict)
    seeds: int = 1  # for each trial, counted up from the settings' own
    trials: int | None = None  # so many drawn at random; None is the whole grid

    def changes(self, base: Settings) -> list[dict[str, Any]]:
        """Each trial's changes to the settings."""
        axes = self.axes()
        if self.seeds < 1 or (self.trials is not None and self.trials < 1):
            raise InputError("a search needs at least one seed and one trial")
        size = math.prod(map(len, axes.values()))
        if size > sys.maxsize:
            raise InputError("this grid is too large to draw from; try fewer values")
        wanted = min(size, self.trials or size)
        if wanted * self.seeds > MOST_RUNS:
            raise InputError(
                f"this search has {wanted * self.seeds:,} runs; the limit is {MOST_RUNS:,}. "
                "Draw some trials at random, or use fewer seeds"
            )
        numbers = sorted(random.Random(base.seed).sample(range(size), wanted))
        return [_grid_point(axes, number) for number in numbers]

    def runs(self, base: Settings, changes: Mapping[str, object]) -> list[Settings]:
        return [base.changed({**changes, "seed": base.seed + n}) for n in range(self.seeds)]

    def every_run(self, base: Settings) -> list[Settings]:
        return [run for changes in self.changes(base) for run in self.runs(base, changes)]

    def axes(self) -> dict[str, list[Any]]:
        """`vary`, with each value once and in its type."""
        axes: dict[str, list[Any]] = {}
        for name, values in self.vary.items():
            if not values:
                raise InputError(f"give values to try for {name}")
            for key, value in (parse_setting(name, each) for each in values):
                Settings().changed({key: value})  # a bad value is refused even if it is not drawn
                if value not in axes.setdefault(key, []):
                    axes[key].append(value)
        if "seed" in axes:
            raise InputError("a seed is not chosen; ask for several seeds instead")
        return axes


def _grid_point(axes: Mapping[str, Sequence[Any]], number: int) -> dict[str, Any]:
    point = {}
    for name, values in reversed(list(axes.items())):
        number, place = divmod(number, len(values))
        point[name] = values[place]
    return {name: point[name] for name in axes}
