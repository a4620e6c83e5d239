"""A trigram index for the search, on PostgreSQL alone, so the model does not declare it."""

from contextlib import suppress
from typing import Any

from django.db import NotSupportedError, OperationalError, ProgrammingError, migrations, transaction


def add_index(apps: Any, schema_editor: Any) -> None:
    if schema_editor.connection.vendor != "postgresql":
        return
    # Where the server lacks the extension or withholds it, the search reads every text.
    with suppress(NotSupportedError, OperationalError, ProgrammingError), transaction.atomic():
        schema_editor.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
        schema_editor.execute(
            "CREATE INDEX listing_trigrams ON corpus_listing"
            " USING gin (text gin_trgm_ops, title gin_trgm_ops) WHERE NOT staged"
        )


class Migration(migrations.Migration):
    dependencies = [("corpus", "0001_initial")]

    operations = [migrations.RunPython(add_index, migrations.RunPython.noop)]
