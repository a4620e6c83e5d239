from urllib.parse import urlsplit


def is_loopback(url: str) -> bool:
    """Such an address works on this computer alone."""
    return urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")
