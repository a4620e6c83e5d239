import time

import httpx
import pytest
from django.test import Client
from django.urls import reverse

from annotation_platform.projects import rate_limits
from tests.builders import PASSWORD, make_batch, make_user
from tests.migrated import DATABASE_NAME, copy_migrated_database
from tests.stack.installation import Installation

pytestmark = pytest.mark.django_db

# Addresses set aside for documentation. They appear in headers only.
SCHOOL, HOME = "192.0.2.1", "192.0.2.2"


@pytest.fixture(autouse=True)
def _three_people_an_address(settings):
    settings.PEOPLE_PER_ADDRESS = 3
    rate_limits.counters.reset()
    yield
    rate_limits.counters.reset()


def log_in(email, password, address=SCHOOL):
    fields = {"username": email, "password": password}
    return Client(REMOTE_ADDR=address).post("/login/", fields).status_code


def claim(batch, person, address=SCHOOL):
    url, body = reverse("api:claim", args=[batch.token]), {"secret": f"{person:016}"}
    return Client(REMOTE_ADDR=address).post(url, body, content_type="application/json")


def test_guessing_stops_one_account_at_one_address_for_a_while(settings, lead, time_machine):
    settings.PEOPLE_PER_ADDRESS = 30
    assert {log_in(lead.email.upper(), f"guess {n}") for n in range(10)} == {200}
    assert log_in(lead.email, PASSWORD) == 429
    assert log_in(lead.email, PASSWORD, HOME) == log_in(make_user().email, PASSWORD) == 302
    time_machine.move_to(time.time() + 15 * 60 + 1)
    assert log_in(lead.email, PASSWORD) == 302


def test_right_passwords_are_not_counted(lead):
    assert {log_in(lead.email, PASSWORD) for _ in range(12)} == {302}


def test_guesses_spread_over_accounts_or_addresses_stop_too(lead):
    assert [log_in(f"{n}@example.org", "guess") for n in range(11)][-2:] == [200, 429]
    statuses = [log_in(lead.email, "guess", f"198.51.100.{n}") for n in range(101)]
    assert statuses[-2:] == [200, 429]


def test_one_address_brings_only_so_many_annotators(project):
    batch = make_batch(project, answers_wanted=9)
    assert [claim(batch, person).status_code for person in range(4)] == [200, 200, 200, 429]
    refused = claim(batch, 4)
    assert refused.json()["detail"].endswith("from your network. Try again in 60 minutes.")
    assert 3500 < int(refused["Retry-After"]) <= 3600
    browser, link = Client(REMOTE_ADDR=SCHOOL), reverse("work-link", args=[batch.token])
    assert (browser.get(link).status_code, browser.post(link).status_code) == (200, 429)
    assert project.annotators.count() == 3
    assert claim(batch, 0).status_code == claim(batch, 5, HOME).status_code == 200


@pytest.mark.parametrize(
    "path", ["/work/x/", "/hit/x/", "/invitations/x/", "/api/v1/work/x/terms/"]
)
def test_wrong_links_stop_an_address_but_not_its_members(path, lead):
    client = Client(REMOTE_ADDR=SCHOOL)
    assert [client.get(path).status_code for _ in range(4)] == [404, 404, 404, 429]
    client.force_login(lead)
    assert client.get("/").status_code == client.get("/api/v1/projects/").status_code == 200


def test_a_flood_is_stopped_and_an_ipv6_network_is_one_address(settings, project):
    settings.PEOPLE_PER_ADDRESS = 1
    url, client = reverse("api:terms", args=[make_batch(project).token]), Client()
    statuses = [client.get(url, REMOTE_ADDR=f"2001:db8::{n}").status_code for n in range(61)]
    assert statuses == [200] * 60 + [429]
    assert client.get(url, REMOTE_ADDR="2001:db8:0:1::1").status_code == 200


def test_by_default_200_annotators_work_behind_one_address(settings):
    from annotation_platform.settings import PEOPLE_PER_ADDRESS

    settings.PEOPLE_PER_ADDRESS = PEOPLE_PER_ADDRESS
    hits_a_minute, requests_a_hit = 12, 4
    allowances = {
        rate_limits.new_annotators: 1,
        rate_limits.requests: hits_a_minute * requests_a_hit,
    }
    for allowance, each in allowances.items():
        for _ in range(200 * each):
            allowance(SCHOOL).spend()
    assert Client(REMOTE_ADDR=SCHOOL).get("/login/").status_code == 200


@pytest.mark.slow
@pytest.mark.parametrize(("proxies", "another_caller"), [("0", 429), ("1", 404)])
def test_only_what_a_proxy_saw_is_believed(tmp_path, proxies, another_caller):
    variables = {"CROWDSPAN_PROXIES": proxies, "CROWDSPAN_PEOPLE_PER_ADDRESS": "1"}
    copy_migrated_database(tmp_path / "data" / DATABASE_NAME)
    with Installation(tmp_path, **variables) as site:
        site.run("--no-worker")

        def status(forwarded):
            headers = {"X-Forwarded-For": forwarded}
            url = f"{site.url}/work/x/"
            return httpx.get(url, headers=headers, trust_env=False, timeout=60).status_code

        assert (status(SCHOOL), status(f"{HOME}, {SCHOOL}")) == (404, 429)
        assert status(HOME) == another_caller
