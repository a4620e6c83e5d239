"""Against a real SMTP server."""

import re
from datetime import timedelta
from decimal import Decimal
from email import message_from_bytes, policy
from urllib.parse import urlsplit

import pytest
from aiosmtpd.controller import Controller
from django.utils import timezone
from typer.testing import CliRunner

from annotation_platform.cli.main import app
from annotation_platform.crowd.approval.decisions import reject_assignment
from annotation_platform.crowd.money.budgets import set_budget
from annotation_platform.marketplaces.models import Receipt
from annotation_platform.projects.jobs import retry_job
from annotation_platform.projects.models import Notice, Pulse
from annotation_platform.workflows.notices import queue_notices
from tests.builders import make_batch, make_member, make_paid_batch, run_jobs, sync, work
from tests.marketplaces.crowds import AtMturk
from tests.stack.processes import free_port, wait_for


class Inbox(list):
    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


@pytest.fixture
def inbox(settings):
    server = Controller(Inbox(), "127.0.0.1", free_port(), server_hostname="localhost")
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = server.hostname, server.port
    settings.EMAIL_URL = f"smtp://127.0.0.1:{server.port}"
    settings.PUBLIC_URL = "https://labels.example.org"
    server.start()
    yield server.handler
    server.stop()


def look():
    Pulse.objects.all().delete()
    queue_notices()
    run_jobs()


def test_the_leads_hear_once_that_a_batch_is_done(inbox, project, lead):
    make_member(project, "reviewer")
    batch = make_batch(project, ["LSD"], name="Größe\nBcc: x@example.org", answers_wanted=2)
    work(batch)
    look()
    assert inbox == []
    work(batch)
    look()
    look()
    [mail] = inbox
    assert mail["To"] == lead.email
    assert mail["Subject"].strip() == "Listings: “Größe Bcc: x@example.org” is done"
    assert f"https://labels.example.org/projects/{project.pk}/batches/" in mail.get_content()


def test_a_low_budget_is_reported_once_for_each_cap(inbox, project, lead):
    make_paid_batch(project, cap="1.12", answers_wanted=2)
    look()
    assert inbox == []
    for cap in ("1.11", "1.11", "1.05"):
        set_budget(project, lead, cap=Decimal(cap))
        look()
    assert [mail.get_content()[:17] for mail in inbox] == ["Of 1.11 USD, 0.11", "Of 1.05 USD, 0.05"]


def test_a_stalled_batch_is_reported_once(inbox, project, lead):
    batch = make_paid_batch(project, cap="0.50", answers_wanted=1)
    reject_assignment(work(batch), lead, reason="Nothing marked")
    look(), look()
    assert sum("has stalled" in mail.get_content() for mail in inbox) == 1


def test_auto_approval_is_announced(inbox, project, turk):
    batch = make_paid_batch(project, pay={"marketplace": "mturk", "mode": "live"}, answers_wanted=2)
    sync(batch)
    AtMturk(turk).start(batch, "AANN")()
    sync(batch)
    for hours, mails in [(25, 0), (23, 1)]:
        Receipt.objects.update(auto_approves_at=timezone.now() + timedelta(hours=hours))
        look()
        assert len(inbox) == mails
    assert "will approve 1 assignment" in inbox[0].get_content()


def test_a_mail_that_was_not_taken_is_a_failed_job(inbox, project, lead, settings):
    work(make_batch(project, ["LSD"], answers_wanted=1))
    port, settings.EMAIL_PORT = settings.EMAIL_PORT, free_port()
    look()
    job = project.jobs.get(state="failed")
    assert "mail server" in job.error
    settings.EMAIL_PORT = port
    retry_job(job, lead)
    run_jobs()
    assert len(inbox) == 1


def test_a_reset_link_works_once(inbox, client, lead):
    replies = [
        client.post("/password/", {"email": email}, follow=True).text
        for email in ("nobody@example.org", lead.email.upper(), lead.email)
    ]
    assert all("a link is on its way" in reply for reply in replies)
    [mail] = wait_for(lambda: inbox, "the mail")
    link = re.search(r"https://labels\.example\.org(\S+)", mail.get_content())[1]
    form = dict.fromkeys(["new_password1", "new_password2"], "another long one")
    assert "Log out" in client.post(client.get(link).url, form, follow=True).text
    lead.refresh_from_db()
    assert lead.check_password("another long one")
    assert "has been used" in client.get(link, follow=True).text
    assert len(inbox) == 1


def test_without_a_mail_server_the_page_names_the_command(client, project, lead):
    assert "crowdspan reset-password" in client.post("/password/", {"email": lead.email}).text
    work(make_batch(project, ["LSD"], answers_wanted=1))
    look()
    assert not Notice.objects.exists()


def test_the_command_prints_a_link_that_works(client, lead):
    printed = CliRunner().invoke(app, ["reset-password", lead.email.upper()]).stdout
    assert "Save and log in" in client.get(urlsplit(printed.strip()).path, follow=True).text
