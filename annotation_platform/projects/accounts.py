"""Accounts and their API tokens. There is no open sign-up."""

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, transaction
from django.utils.crypto import constant_time_compare, salted_hmac
from knox.models import AuthToken

from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import User


def setup_token() -> str | None:
    """The token that proves who started the server, or None once the first account exists."""
    if User.objects.exists():
        return None
    return salted_hmac("first account", "", algorithm="sha256").hexdigest()[:32]


@transaction.atomic
def create_first_account(token: str, *, email: str, name: str, password: str) -> User:
    expected = setup_token()
    if expected is None or not constant_time_compare(token, expected):
        raise PermissionDenied("This set-up link is not valid.")
    return create_account(email=email, name=name, password=password, is_operator=True)


def create_account(*, email: str, name: str, password: str, is_operator: bool = False) -> User:
    user = User(email=email.lower(), name=name, is_operator=is_operator)
    validate_password(password, user)
    user.set_password(password)
    user.clean_fields()
    try:
        with transaction.atomic():
            user.save()
    except IntegrityError:
        raise Refusal("An account with this address exists. Log in to use it.") from None
    return user


def create_api_token(user: User) -> str:
    """Create an API token. Only its hash is stored, so it can be shown only this once."""
    _, token = AuthToken.objects.create(user)
    return str(token)


def revoke_api_token(user: User, token_key: str) -> None:
    AuthToken.objects.filter(user=user, token_key=token_key).delete()
