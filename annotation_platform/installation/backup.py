"""A whole installation in one zip file: all tables, all stored files, and the generated secret."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.core.files.storage import FileSystemStorage, Storage, default_storage
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from annotation_platform.installation import tables
from annotation_platform.projects.stored_files import names_below
from annotation_platform.spans.errors import InputError

FORMAT = 1
MANIFEST = "crowdspan-backup.json"
TABLES, FILES, DATA_FOLDER = "tables/", "files/", "data-folder/"


@dataclass(frozen=True)
class Contents:
    rows: int
    files: int


def write_backup(path: Path) -> Contents:
    """Back up the tables as they are, without migrating. It is safe while the site runs."""
    loader = MigrationLoader(connection)
    applied = sorted(key for key in loader.applied_migrations if key[0] in loader.migrated_apps)
    if not applied:
        raise InputError("this database is empty: is it the right DATABASE_URL or data folder?")
    if unknown := [key for key in applied if key not in loader.graph.nodes]:
        raise InputError(f"the database is of a newer Crowdspan: it has {'.'.join(unknown[0])}")
    described = {}
    with _new_archive(path) as archive:
        # Before and after, so that the snapshot misses neither a deleted file nor a new one.
        _add_files(archive, FILES, default_storage, names_below(default_storage))
        with tables.snapshot():
            for name, model in tables.all_tables(loader.project_state(applied).apps).items():
                rows = _add_lines(archive, f"{TABLES}{name}.jsonl", tables.lines_of(model))
                described[name] = {
                    "columns": tables.columns_of(model),
                    "rows": rows,
                    "last_id": tables.last_id(model),
                }
        _add_files(archive, FILES, default_storage, names_below(default_storage))
        folder = data_folder()
        kept = ["secret-key", *names_below(folder, "stand-ins/")]
        _add_files(archive, DATA_FOLDER, folder, kept)
        made_at = timezone.now().isoformat()
        manifest = {"format": FORMAT, "made_at": made_at, "migrations": applied}
        archive.writestr(MANIFEST, json.dumps(manifest | {"tables": described}))
        return contents_of(archive)


def contents_of(archive: ZipFile) -> Contents:
    described = json.loads(archive.read(MANIFEST))["tables"]
    files = sum(name.startswith(FILES) for name in archive.namelist())
    return Contents(sum(table["rows"] for table in described.values()), files)


def data_folder() -> Storage:
    return FileSystemStorage(settings.DATA_DIR, file_permissions_mode=0o600)


@contextmanager
def _new_archive(path: Path) -> Iterator[ZipFile]:
    """Only its owner can read it, and it gets its name only when it is whole."""
    if path.exists():
        raise InputError("exists already, and a backup never replaces a file", file=str(path))
    if not path.parent.is_dir():
        raise InputError("there is no such folder", file=str(path.parent))
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f"{path.name}.part-")
    try:
        with os.fdopen(descriptor, "w+b") as file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                yield archive
            file.flush()
            os.fsync(descriptor)
        Path(draft).rename(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _add_lines(archive: ZipFile, name: str, lines: Iterable[bytes]) -> int:
    count = 0
    with archive.open(name, "w", force_zip64=True) as member:
        for line in lines:
            member.write(line)
            count += 1
    return count


def _add_files(archive: ZipFile, prefix: str, storage: Storage, names: Iterable[str]) -> None:
    added = set(archive.namelist())
    for name in names:
        if prefix + name not in added:
            with (
                suppress(FileNotFoundError),  # deleted since it was listed
                storage.open(name) as file,
                archive.open(prefix + name, "w", force_zip64=True) as member,
            ):
                shutil.copyfileobj(file, member)
