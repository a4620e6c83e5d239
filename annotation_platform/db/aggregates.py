"""An aggregate that Django has for PostgreSQL alone."""

from typing import Any

from django.db.models import Aggregate, JSONField


class Listed(Aggregate):
    """A group's numbers as one list, in any order. It is read much faster than a row for each."""

    function = "json_group_array"
    output_field = JSONField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        template = "array_to_json(array_agg(%(expressions)s))::text"
        return self.as_sql(compiler, connection, template=template)
