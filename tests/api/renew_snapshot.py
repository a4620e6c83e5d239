"""`pytest tests/api/renew_snapshot.py` adds today's routes to what the API has promised."""

import json

from tests.api.test_compatibility import SNAPSHOT, todays_schema


def test_write_the_snapshot():
    schema = todays_schema()
    SNAPSHOT.write_text(json.dumps(schema, indent=1) + "\n", encoding="utf-8")
    assert json.loads(SNAPSHOT.read_bytes()) == schema
