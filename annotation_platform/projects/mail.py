"""E-mail, which an installation may lack."""

from collections.abc import Sequence

from django.conf import settings
from django.core.mail import send_mail

from annotation_platform.projects.errors import Refusal


def site_url(path: str) -> str:
    """A full address on this site.

    It never comes from the Host header, which a stranger chooses.
    """
    return f"{settings.PUBLIC_URL or settings.LOCAL_URL}{path}"


def send(recipients: Sequence[str], subject: str, text: str) -> None:
    if not settings.EMAIL_URL:
        raise Refusal("No mail server is set.")
    try:
        send_mail(" ".join(subject.split()), text, None, list(recipients))
    except OSError as error:  # those of smtplib too
        raise Refusal(f"The mail server did not take the message: {error}") from None
