"""A whole data set in the exchange format: a folder, or a zip of one."""

import zipfile
from pathlib import Path

from annotation_platform.spans.dataset import Dataset, Fillable
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats import exchange
from annotation_platform.spans.formats.archives import unpacked
from annotation_platform.spans.formats.files import replacing
from annotation_platform.spans.formats.json_lines import dump_line
from annotation_platform.spans.formats.losses import Losses


def read(dataset: Fillable, path: Path, name: str, text_column: str | None) -> None:
    if path.is_dir():
        exchange.add_folder(dataset, path, name)
    elif zipfile.is_zipfile(path):
        with unpacked(path, name, exchange.FILES.__contains__) as folder:
            exchange.add_folder(dataset, folder, name)
    else:
        raise InputError(
            f"the exchange format is a folder with {exchange.DOCUMENTS}, or a zip of one", file=name
        )


def write(dataset: Dataset, path: Path, losses: Losses) -> None:
    if path.suffix.lower() != ".zip":
        exchange.write_folder(dataset, path)
        return
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive:
        for file_name, lines in exchange.folder_lines(dataset).items():
            with archive.open(file_name, "w", force_zip64=True) as file:
                file.writelines(dump_line(line).encode() for line in lines)
