"""A whole data set in the exchange format: a folder, or a zip of one."""

import zipfile
from pathlib import Path

from annotation_platform.spans.dataset import Dataset
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats import exchange
from annotation_platform.spans.formats.archives import unpacked
from annotation_platform.spans.formats.files import replacing
from annotation_platform.spans.formats.json_lines import dump_line
from annotation_platform.spans.formats.losses import Losses


def read(dataset: Dataset, path: Path, name: str, text_column: str | None) -> None:
    if path.is_dir():
        exchange.read_folder(path, name=name, into=dataset)
    elif zipfile.is_zipfile(path):
        with unpacked(path, name, exchange.FILES.__contains__) as folder:
            exchange.read_folder(folder, name=name, into=dataset)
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
