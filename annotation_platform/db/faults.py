"""Errors that are no bug: a busy database, a full disk, and a race with another change.

Pages, the API, jobs and commands all name them in these words.
"""

import errno
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist
from django.db import DatabaseError, connection, transaction
from django.db.models import ProtectedError, RestrictedError
from psycopg2 import errorcodes

LEAST_FREE_BYTES = 10_000_000


class Fault(NamedTuple):
    status: HTTPStatus
    title: str
    text: str


BUSY = Fault(
    HTTPStatus.SERVICE_UNAVAILABLE,
    "The database is busy",
    "The database is busy with other work. Try again in a moment.",
)
DISK_FULL = Fault(
    HTTPStatus.INSUFFICIENT_STORAGE,
    "The disk is full",
    "The server's disk is full, so nothing can be saved. Try again when whoever runs this "
    "installation has made room.",
)
GONE = Fault(HTTPStatus.NOT_FOUND, "Not found", "Something that this needs has just been deleted.")
CHANGED = Fault(
    HTTPStatus.CONFLICT,
    "Changed meanwhile",
    "Something that this needs was changed or deleted at the same moment. Look again, and retry.",
)

_BY_CODE: dict[int | str, Fault] = {
    sqlite3.SQLITE_BUSY: BUSY,
    sqlite3.SQLITE_BUSY_RECOVERY: BUSY,
    sqlite3.SQLITE_BUSY_SNAPSHOT: BUSY,
    sqlite3.SQLITE_FULL: DISK_FULL,
    sqlite3.SQLITE_CONSTRAINT_FOREIGNKEY: CHANGED,
    sqlite3.SQLITE_CONSTRAINT_PRIMARYKEY: CHANGED,
    sqlite3.SQLITE_CONSTRAINT_UNIQUE: CHANGED,
    errorcodes.DEADLOCK_DETECTED: BUSY,
    errorcodes.LOCK_NOT_AVAILABLE: BUSY,
    errorcodes.DISK_FULL: DISK_FULL,
    errorcodes.FOREIGN_KEY_VIOLATION: CHANGED,
    errorcodes.UNIQUE_VIOLATION: CHANGED,
}
_NO_ROOM = [os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT)]


def fault_behind(error: BaseException) -> Fault | None:
    """The known fault that caused an error, or None for any other error."""
    for cause in _with_causes(error):
        # By its text, because libraries that write files wrap the system's error in their own.
        if any(words in str(cause) for words in _NO_ROOM):
            return DISK_FULL
    code = getattr(error.__cause__, "sqlite_errorcode", getattr(error.__cause__, "pgcode", ""))
    if code in _BY_CODE:
        return _BY_CODE[code]
    # A missing related row is also an AttributeError, and is more often a bug than a race.
    if isinstance(error, ObjectDoesNotExist) and not isinstance(error, AttributeError):
        return GONE
    if isinstance(error, ProtectedError | RestrictedError):
        return CHANGED
    if isinstance(error, DatabaseError) and "did not affect any rows" in str(error):
        return GONE  # Django has no class of its own for saving a row that was deleted
    # SQLite reports only a failed read or write where it has no room for a file of its own.
    return DISK_FULL if isinstance(error, DatabaseError) and full_folders() else None


def full_folders() -> list[Path]:
    """The full ones among the folders that this process writes to, including the temporary one."""
    folders = {settings.DATA_DIR, Path(tempfile.gettempdir())}
    if connection.vendor == "sqlite":
        folders.add(Path(connection.settings_dict["NAME"]).resolve().parent)
    return sorted(each for each in folders if shutil.disk_usage(each).free < LEAST_FREE_BYTES)


def postgresql_is_full() -> bool:
    """Whether the server is full. It does not say, so this writes a table and takes it back."""
    if connection.vendor != "postgresql":
        return False
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("CREATE TEMPORARY TABLE room AS SELECT generate_series(1, 10000)")
            transaction.set_rollback(True)
    except DatabaseError as error:
        return bool(getattr(error.__cause__, "pgcode", None) == errorcodes.DISK_FULL)
    return False


def _with_causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
