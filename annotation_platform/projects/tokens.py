"""Secrets that travel in links."""

import hashlib
import secrets


def new_token() -> str:
    return secrets.token_urlsafe(18)


def digest(token: str) -> str:
    """What is stored of a token that never has to be shown again."""
    return hashlib.sha256(token.encode()).hexdigest()
