"""`crowdspan convert`."""

from pathlib import Path
from typing import Annotated

import typer

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats import FORMATS, read_dataset, write_dataset

_READ = ", ".join(name for name, each in FORMATS.items() if each.reader)
_WRITTEN = ", ".join(name for name, each in FORMATS.items() if each.writer)


def convert(
    file: Annotated[Path, typer.Argument(help="The file, or the exchange folder, to read.")],
    source: Annotated[str, typer.Option("--from", help=f"One of {_READ}.")],
    target: Annotated[str, typer.Option("--to", help=f"One of {_WRITTEN}.")],
    output: Annotated[Path, typer.Option(help="The file, or the exchange folder, to write.")],
    text_column: Annotated[
        str | None, typer.Option(help="The column or key with the text, where that is not clear.")
    ] = None,
) -> None:
    """Convert documents and their spans from one format to another."""
    dataset = read_dataset(file, source, text_column=text_column)
    if output.exists() and output.samefile(file):
        raise InputError("the output would overwrite the input", file=str(output))
    losses = write_dataset(dataset, output, target)
    answered = sum(len(answer.spans) for answer in dataset.answers)
    typer.echo(f"documents        {len(dataset.documents):>9}")
    typer.echo(f"answers          {len(dataset.answers):>9}")
    typer.echo(f"answer spans     {answered:>9}")
    typer.echo(f"reference spans  {sum(map(len, dataset.reference.values())):>9}")
    typer.echo(f"Wrote {output}: {losses.describe()}.", err=True)
