"""A run's curves as lines for an SVG of 100 by 100."""

from collections.abc import Sequence
from typing import NamedTuple

from annotation_platform.training.models import Run

_LOSSES = {
    "domain": "Loss in domain adaptation",
    "task": "Loss in task adaptation",
    "train": "Loss",
}


class Chart(NamedTuple):
    title: str
    points: list[tuple[str, str]]
    last: float
    top: float  # the value at the upper edge; the lower one is 0
    end: int  # the same for the right edge
    unit: str
    dotted: bool = False


def training_charts(run: Run) -> list[Chart]:
    """The charts of the run's chosen training, or of the one under way."""
    training = run.chosen or (run.position or {}).get("training", 1)
    points = list(run.points.filter(training=training))
    charts = [
        _chart(title, losses, "steps")
        for stage, title in _LOSSES.items()
        if (losses := [(p.step, p.loss) for p in points if p.stage == stage])
    ]
    if scores := [(p.step, p.dev_f1) for p in points if p.dev_f1 is not None]:
        charts.append(_chart("Dev F1", scores, "steps", is_score=True))
    return charts


def learning_curve(run: Run) -> Chart | None:
    if list(run.plan.vary) != ["few_shot"] or len(run.trials) < 2:
        return None
    whole = (run.release.statistics or {})["train"]["documents"]
    means = sorted((t["changes"]["few_shot"] or whole, t["mean"]) for t in run.trials)
    return _chart("Learning curve: mean dev F1", means, "listings", is_score=True)


def _chart(
    title: str, values: Sequence[tuple[int, float]], unit: str, *, is_score: bool = False
) -> Chart:
    top = 1 if is_score else max(y for _, y in values) or 1
    end, last = values[-1]
    points = [(f"{100 * x / end:.1f}", f"{100 - 100 * y / top:.1f}") for x, y in values]
    return Chart(title, points, last, top, end, unit, is_score)
