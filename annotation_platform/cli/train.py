"""`crowdspan train`: a scored model from annotated files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from annotation_platform.cli import training_output
from annotation_platform.cli.options import AsJson, Encoding, TagColumn, TagNames, TokenColumn
from annotation_platform.cli.output import counted, note, print_json, print_report, with_report
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats import ReadOptions
from annotation_platform.spans.learning.examples import Corpus, Example
from annotation_platform.spans.learning.files import TrainingFiles
from annotation_platform.spans.learning.plans import Plan
from annotation_platform.spans.learning.search import search
from annotation_platform.spans.learning.settings import Settings
from annotation_platform.spans.learning.terms import label_by_terms


def train(
    train: Annotated[Path, typer.Option(help="To learn from: an exchange folder, CoNLL or other.")],
    dev: Annotated[Path, typer.Option(help="To choose the epoch and the settings on.")],
    output: Annotated[Path, typer.Option(help="A new folder; or a stopped run's, to resume it.")],
    model: Annotated[str, typer.Option(help="crf, or an encoder's name or folder.")] = "crf",
    test: Annotated[Path | None, typer.Option(help="Scored once, by the chosen model.")] = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", help="A setting, as in epochs=5. May repeat.")
    ] = None,
    domain: Annotated[
        list[Path] | None, typer.Option(help="Unlabelled text to adapt to first. May repeat.")
    ] = None,
    task: Annotated[Path | None, typer.Option(help="Other annotated data to learn first.")] = None,
    terms: Annotated[
        Path | None, typer.Option(help="A table of term and label, which labels --task's text.")
    ] = None,
    vary: Annotated[
        list[str] | None, typer.Option(help="Values to try, as in dropout=0,0.5. May repeat.")
    ] = None,
    trials: Annotated[int | None, typer.Option(help="Try so many at random, not all.")] = None,
    seeds: Annotated[int, typer.Option(help="Runs for each trial.")] = 1,
    token_column: TokenColumn = "",
    tag_column: TagColumn = "",
    tag_names: TagNames = "",
    encoding: Encoding = "",
    as_json: AsJson = False,
) -> None:
    """Train a model, choose on dev, and score it."""
    settings = Settings(model).changed(_named("--set", changes))
    plan = Plan({k: v.split(",") for k, v in _named("--vary", vary).items()}, seeds, trials)
    if terms and not task:
        raise InputError("--terms labels the text that --task names; give both")
    files = TrainingFiles(
        ReadOptions(
            token_column=token_column, tag_column=tag_column, tag_names=tag_names, encoding=encoding
        )
    )
    corpus = Corpus(
        files.examples(train),
        files.examples(dev),
        files.examples(test) if test else None,
        [document.text for path in domain or () for document in files.unlabelled(path)],
        _read_task(files, task, terms) if task else (),
    )
    print_report(files.report)
    training_output.describe(corpus)
    outcome = search(settings, plan, corpus, output, training_output.Reporter())
    if misfits := outcome.record.counts["misfit_spans"]:
        note(
            f"Widened to whole tokens, or lost to an overlap: {counted(misfits, 'training span')}."
        )
    note(f"Saved the model in {output}.")
    if as_json:
        result = {**outcome.record.as_json(), "trials": [t.as_json() for t in outcome.trials]}
        print_json(with_report(result, files.report))
        return
    if len(outcome.trials) > 1 or seeds > 1:
        training_output.print_trials(outcome.trials)
    training_output.print_scores(outcome.record)


def _named(option: str, pairs: Sequence[str] | None) -> dict[str, str]:
    for pair in pairs or ():
        if "=" not in pair:
            raise InputError(f"{option} takes NAME=VALUE, as in dropout=0.5, not {pair!r}")
    return dict(pair.split("=", 1) for pair in pairs or ())


def _read_task(files: TrainingFiles, task: Path, terms: Path | None) -> list[Example]:
    if not terms:
        return files.examples(task)
    if examples := label_by_terms(files.unlabelled(task), files.terms(terms)):
        return examples
    raise InputError(f"none of the terms occurs in {task}", file=str(terms))
