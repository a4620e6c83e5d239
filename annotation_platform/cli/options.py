"""Options that several commands share, and the reading of the files they name."""

from pathlib import Path
from typing import Annotated

import typer

from annotation_platform.spans.dataset import Dataset
from annotation_platform.spans.formats.exchange import read_answers, read_documents

DocumentsFile = Annotated[Path, typer.Option(help="The texts, as in documents.jsonl.")]
AnswersFile = Annotated[Path, typer.Option(help="Annotators' spans, as in answers.jsonl.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object, not a table.")]


def read_dataset(documents: Path, answers: Path) -> Dataset:
    texts = read_documents(documents)
    return Dataset(texts, read_answers(answers, texts))
