"""schemathesis calls every operation with what the schema allows, and with what it forbids.

FUZZ_EXAMPLES=200 makes the run longer.
"""

import os
import re
from contextlib import contextmanager

import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from annotation_platform.projects.accounts import create_api_token
from annotation_platform.projects.models import Role
from tests.api.client import Api
from tests.api.world import make_world, routes

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 3))


@contextmanager
def one_connection():
    """As with Django's test client: a request must not close the test's transaction."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def operation_of(schema, world, route):
    """With the ids of real rows in its address, or nearly every call would end in a 404."""
    template = world.url(route, project_id=1, pk=2, token="t")
    for value, name in {"1": "project_id", "2": "id", "t": "token"}.items():
        template = template.replace(f"/{value}/", f"/{{{name}}}/")
    ids = re.fullmatch(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", template), world.url(route))
    return schema[template][route.method], ids.groupdict()


@pytest.mark.slow
@pytest.mark.django_db
def test_no_call_ends_in_a_server_error():
    world, app, statuses, crashes = make_world(), WSGIHandler(), set(), {}
    schema = schemathesis.openapi.from_dict(Api().get("/api/schema/"))
    headers = {"Authorization": f"Token {create_api_token(world.users[Role.LEAD])}"}

    def fuzz(route):
        operation, ids = operation_of(schema, world, route)
        good = world.bodies.get(str(route))
        takes_input = bool(list(operation.body) or list(operation.query))
        modes = GenerationMode if takes_input else [GenerationMode.POSITIVE]

        @settings(
            max_examples=EXAMPLES if takes_input else 1,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(
            st.one_of(operation.as_strategy(generation_mode=mode) for mode in modes), st.booleans()
        )
        def call(case, from_good):
            case.path_parameters = ids
            if from_good and type(good) is dict and isinstance(case.body, dict):
                # Ids and names that exist take the request past the first checks.
                case.body = good | dict(list(case.body.items())[-1:])
            with one_connection(), transaction.atomic():
                response = case.call(app=app, headers=headers)
                transaction.set_rollback(True)
            statuses.add(response.status_code)
            if response.status_code >= 500:
                crashes[str(route)] = case.query, case.body

        call()

    for route in routes():
        fuzz(route)
    assert not crashes, "\n".join(map(ascii, crashes.items()))
    assert statuses >= {200, 201, 204, 400, 409}
