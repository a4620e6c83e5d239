"""For migrations only: the column that the first ones name, and the step that converts it.

A backup is read and restored with the columns of its own migrations, so this one has to stay.
"""

from typing import Any

from django.db.migrations.operations.base import Operation

from annotation_platform.crowd.models import amount_field


class AmountField(amount_field.AmountField[Any, Any]):
    """An amount stored as whole cents."""

    places = 2


class CentsToMillionths(Operation):
    """Convert all of a model's amounts in one pass. The columns keep their type."""

    reversible = False

    def __init__(self, model_name: str) -> None:
        self.model_name = model_name

    def state_forwards(self, app_label: str, state: Any) -> None:
        for name, field in self._in_cents(app_label, state).items():
            converted: Any = amount_field.AmountField(**field.deconstruct()[3])
            state.alter_field(app_label, self.model_name, name, converted, preserve_default=True)

    def database_forwards(
        self, app_label: str, schema_editor: Any, from_state: Any, to_state: Any
    ) -> None:
        quoted = schema_editor.quote_name
        table = quoted(from_state.apps.get_model(app_label, self.model_name)._meta.db_table)
        columns = map(quoted, self._in_cents(app_label, from_state))
        changes = ", ".join(f"{column} = {column} * 10000" for column in columns)
        schema_editor.execute(f"UPDATE {table} SET {changes}")

    def _in_cents(self, app_label: str, state: Any) -> dict[str, AmountField]:
        fields = state.models[app_label, self.model_name].fields
        return {name: field for name, field in fields.items() if isinstance(field, AmountField)}
