"""`crowdspan clean`."""

import secrets
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from annotation_platform.cli.options import AsJson
from annotation_platform.cli.output import note, print_json, print_table
from annotation_platform.spans.cleaning.settings import Settings, guess_vendor_column
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.listings import Columns, named_columns
from annotation_platform.spans.formats.tables import open_table

_USUAL = Settings()


def clean(
    file: Annotated[Path, typer.Argument(help="A table: CSV, TSV, XLSX, JSON or JSON Lines.")],
    output: Annotated[Path, Option(help="The documents.jsonl to write.")],
    text_column: Annotated[str | None, Option(help="The column with the text.")] = None,
    vendor_column: Annotated[
        str | None, Option(help='By default one named vendor or seller; "" for none.')
    ] = None,
    key: Annotated[
        str,
        Option(envvar="CROWDSPAN_PSEUDONYM_KEY", help="The secret behind the pseudonyms."),
    ] = "",
    exact_duplicates: Annotated[bool, Option(help="Drop repeated texts.")] = True,
    languages: Annotated[str, Option(help='Those to keep, as en,de; "" for all.')] = (
        _USUAL.languages
    ),
    min_length: Annotated[int, Option(help="In characters.")] = _USUAL.min_length,
    max_length: Annotated[int, Option(help="In characters; 0 for any.")] = _USUAL.max_length,
    prefix_length: Annotated[
        int, Option(help="Drop texts that open with this many equal non-digits; 0 for off.")
    ] = _USUAL.prefix_length,
    similarity: Annotated[
        float, Option(help="Drop texts that share this much of their word pairs; 0 for off.")
    ] = _USUAL.similarity,
    links: Annotated[bool, Option("--remove-links/--keep-links")] = True,
    symbols: Annotated[bool, Option("--remove-symbols/--keep-symbols")] = True,
    emails: Annotated[bool, Option("--replace-emails/--keep-emails")] = True,
    phones: Annotated[bool, Option("--replace-phones/--keep-phones")] = True,
    as_json: AsJson = False,
) -> None:
    """Drop duplicates and unusable listings, and take links and personal details out."""
    # Its libraries take a second to load, which the other commands should not pay.
    from annotation_platform.spans.cleaning.files import clean_table

    table = open_table(file, text_column=text_column)
    if output.exists() and output.samefile(file):
        raise InputError("the output would overwrite the input", file=str(output))
    columns = named_columns(table, text_column)
    if vendor_column is None:
        vendor_column = guess_vendor_column(set(table.columns) - {columns.text})
        if not vendor_column:
            note("No vendor column was found, so no name is replaced. See --vendor-column.")
    vendor_column = vendor_column and table.column(vendor_column)
    if vendor_column == columns.text:
        raise InputError("the vendor column cannot be the text column")
    if vendor_column:  # a column called "name" is otherwise taken for the title
        columns = Columns(*("" if name == vendor_column else name for name in columns))
    settings = Settings(
        exact_duplicates=exact_duplicates,
        languages=languages,
        min_length=min_length,
        max_length=max_length,
        prefix_length=prefix_length,
        similarity=similarity,
        links=links,
        symbols=symbols,
        emails=emails,
        phones=phones,
        vendor_column=vendor_column,
    )
    secret = key.encode(errors="surrogateescape") or secrets.token_bytes(32)
    report = clean_table(table, columns, settings, secret, output)
    if not key and (emails or phones or vendor_column):
        note("Pseudonyms used a random key. For the same ones in every run, give --key.")
    if as_json:
        print_json(report)
    else:
        rows = [(step["name"], step["dropped"], step.get("changed")) for step in report["steps"]]
        print_table(["step", "dropped", "changed"], rows)
        typer.echo(f"Kept {report['kept']:,} of {report['read']:,} listings.")
