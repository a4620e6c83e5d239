from urllib.parse import urlsplit


def is_loopback(url: str) -> bool:
    """Whether the address works only on this computer."""
    return urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")
