"""Links with which to choose a new password. Each works once, and for a day."""

import logging
import threading
from datetime import timedelta

from django.contrib.auth.tokens import default_token_generator
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlsafe_base64_encode

from annotation_platform.projects import mail
from annotation_platform.projects.clock import within
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import User

logger = logging.getLogger(__name__)

_BETWEEN_MAILS = timedelta(minutes=5)


def reset_link(user: User) -> str:
    parts = [urlsafe_base64_encode(str(user.pk).encode()), default_token_generator.make_token(user)]
    return mail.site_url(reverse("password-choose", args=parts))


def mail_reset_link(email: str) -> None:
    """Mail a reset link. Neither the result nor the delay reveals whether the account exists."""
    now, account = timezone.now(), User.objects.filter(email=email.lower())
    if account.exclude(within("reset_mailed_at", _BETWEEN_MAILS)).update(reset_mailed_at=now):
        threading.Thread(target=_send, args=[account.get()], daemon=True).start()


def _send(user: User) -> None:
    text = (
        f"Choose a new password for Crowdspan here, within a day:\n\n{reset_link(user)}\n\n"
        "If you did not ask for this, do nothing, and your password stays as it is.\n"
    )
    try:
        mail.send([user.email], "Your Crowdspan password", text)
    except Refusal as error:
        logger.error("No reset link went to account %s. %s", user.pk, error)
