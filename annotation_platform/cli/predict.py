"""`crowdspan predict`: a saved model's spans on new documents."""

from pathlib import Path
from typing import Annotated

import typer

from annotation_platform.cli.options import DocumentsFile, Encoding, SkipBad, read_dataset
from annotation_platform.cli.output import counted, note
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.common.json_lines import write_json_lines
from annotation_platform.spans.formats.exchange import prediction_line
from annotation_platform.spans.learning.engine import load_model


def predict(
    model: Annotated[Path, typer.Option(help="The folder that `crowdspan train` wrote.")],
    documents: DocumentsFile,
    output: Annotated[Path, typer.Option(help="The JSON Lines file to write.")],
    device: Annotated[str, typer.Option(help="auto, cpu or cuda.")] = "auto",
    encoding: Encoding = "",
    skip_bad: SkipBad = False,
) -> None:
    """Find spans, with confidences, by a trained model."""
    if output.exists() and output.samefile(documents):
        raise InputError("the output would replace an input; name another file", file=str(output))
    texts = read_dataset(documents, None, encoding, skip_bad=skip_bad).documents
    predictions = load_model(model, device).predict(texts.values())
    write_json_lines(output, map(prediction_line, predictions))
    spans = counted(sum(len(each.spans) for each in predictions), "span")
    note(f"Wrote {spans} on {counted(len(predictions), 'document')} to {output}.")
