"""`crowdspan clean`."""

import secrets
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from annotation_platform.cli.options import AsJson, Encoding
from annotation_platform.cli.output import note, print_json, print_report, print_table, with_report
from annotation_platform.spans.cleaning.settings import Settings, guess_vendor_column
from annotation_platform.spans.dataset import Dataset
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.listings import Columns, named_columns
from annotation_platform.spans.formats.reading.rule import Reading
from annotation_platform.spans.formats.tables.opening import open_table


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
    preset: Annotated[
        str,
        Option(help="standard drops repeats and short texts; thesis also long and foreign ones."),
    ] = "standard",
    exact_duplicates: Annotated[bool, Option(help="Drop repeated texts.")] = True,
    languages: Annotated[
        str | None, Option(help='Those to keep, as en,de. By default, or with "", all.')
    ] = None,
    min_length: Annotated[int, Option(help="In characters.")] = Settings.min_length,
    max_length: Annotated[
        int | None, Option(help="In characters. By default, or with 0, any.")
    ] = None,
    prefix_length: Annotated[
        int, Option(help="Drop texts that open with this many equal non-digits; 0 for off.")
    ] = Settings.prefix_length,
    similarity: Annotated[
        float, Option(help="Drop texts that share this much of their word pairs; 0 for off.")
    ] = Settings.similarity,
    links: Annotated[bool, Option("--remove-links/--keep-links")] = True,
    symbols: Annotated[bool, Option("--remove-symbols/--keep-symbols")] = True,
    emails: Annotated[bool, Option("--replace-emails/--keep-emails")] = True,
    phones: Annotated[bool, Option("--replace-phones/--keep-phones")] = True,
    handles: Annotated[bool, Option("--replace-handles/--keep-handles")] = True,
    wallets: Annotated[bool, Option("--replace-wallets/--keep-wallets")] = True,
    pgp: Annotated[bool, Option("--replace-pgp/--keep-pgp")] = True,
    values: Annotated[
        Path | None,
        Option(
            help="A JSON Lines file for what was replaced, and what still looks like a contact."
        ),
    ] = None,
    keep: Annotated[
        list[str] | None, Option(help="A value to leave in the text. Repeat it for more.")
    ] = None,
    remove: Annotated[
        list[str] | None, Option(help="A value to take out. Repeat it for more.")
    ] = None,
    sheet: Annotated[str | None, Option(help="Of a workbook.")] = None,
    encoding: Encoding = "",
    as_json: AsJson = False,
) -> None:
    """Drop duplicates and unusable listings, and take links and personal details out."""
    # Its libraries take a second to load, which the other commands should not pay.
    from annotation_platform.spans.cleaning.files import clean_table

    table = open_table(file, text_column=text_column, sheet=sheet, encoding=encoding)
    _check_outputs(file, output, values)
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
    of_preset = Settings().changed(preset)
    settings = Settings(
        exact_duplicates=exact_duplicates,
        languages=of_preset.languages if languages is None else languages,
        min_length=min_length,
        max_length=of_preset.max_length if max_length is None else max_length,
        prefix_length=prefix_length,
        similarity=similarity,
        links=links,
        symbols=symbols,
        emails=emails,
        phones=phones,
        handles=handles,
        wallets=wallets,
        pgp=pgp,
        vendor_column=vendor_column,
        keep=keep or (),
        remove=remove or (),
    )
    secret = key.encode(errors="surrogateescape") or secrets.token_bytes(32)
    reading = Reading(Dataset(), table.name)
    report = clean_table(table, columns, settings, secret, output, reading, values)
    print_report(reading.report)
    if not key and set(settings.rewriting_steps) - {"links", "symbols"}:
        note("Pseudonyms used a random key. For the same ones in every run, give --key.")
    if doubted := sum(each["values"] for each in report["values"] if each["kind"] == "suspect"):
        note(f"Values that still look like a contact: {doubted:,}. See --values and --remove.")
    if as_json:
        print_json(with_report(report, reading.report))
    else:
        rows = [(step["name"], step["dropped"], step.get("changed")) for step in report["steps"]]
        print_table(["step", "dropped", "changed"], rows)
        typer.echo(f"Kept {report['kept']:,} of {report['read']:,} listings.")


def _check_outputs(file: Path, output: Path, values: Path | None) -> None:
    for path in filter(None, (output, values)):
        if path.exists() and path.samefile(file):
            raise InputError("the output would overwrite the input", file=str(path))
    if values and values.resolve() == output.resolve():
        raise InputError("--values and --output must be two files", file=str(values))
