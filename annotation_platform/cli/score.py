"""`crowdspan score`: predicted spans against a reference."""

from pathlib import Path
from typing import Annotated

import typer

from annotation_platform.cli.options import AsJson, DocumentsFile
from annotation_platform.cli.output import counted, note, print_json, print_table
from annotation_platform.spans import scores
from annotation_platform.spans.formats.exchange import read_documents, read_reference


def score(
    documents: DocumentsFile,
    reference: Annotated[Path, typer.Option(help="The right spans, as in reference.jsonl.")],
    predicted: Annotated[Path, typer.Option(help="The spans to score, in the same form.")],
    as_json: AsJson = False,
) -> None:
    """Score spans against a reference: precision, recall and F1."""
    texts = read_documents(documents)
    expected = read_reference(reference, texts)
    result = scores.score(texts, expected, read_reference(predicted, texts, ignore_unknown=True))
    if result.missing:
        note(
            f"{predicted} lacks {counted(len(result.missing), 'document')} of the reference, "
            f"such as {result.missing[0]!r}; each counts as predicted empty."
        )
    if as_json:
        print_json(result.as_json())
        return
    overall = {"span": result.span, "character": result.character}
    print_table(
        ["label", "level", "precision", "recall", "F1", "TP", "FP", "FN"],
        (
            [label, level, *counts.as_json().values()]
            for label, levels in [("(all)", overall), *result.labels.items()]
            for level, counts in levels.items()
        ),
    )
