"""How much someone without an account may try.

Each web process counts in its own memory, so that no claim or submit waits for Redis.
"""

import math
import time
from ipaddress import ip_network

from django.conf import settings
from django.http import HttpRequest
from limits import RateLimitItem, RateLimitItemPerHour, RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

_REQUESTS_A_MINUTE_EACH = 60
_PASSWORD_MINUTES = 15
_PASSWORDS_EACH = 10
_PASSWORDS_AN_ACCOUNT = 100

counters = MemoryStorage()
_limiter = FixedWindowRateLimiter(counters)


class RateLimited(Exception):
    def __init__(self, cause: str, seconds: int) -> None:
        minutes = math.ceil(seconds / 60)
        wait = "a minute" if minutes == 1 else f"{minutes} minutes"
        super().__init__(f"{cause} Try again in {wait}.")
        self.seconds = seconds


class Allowance:
    def __init__(self, limit: RateLimitItem, cause: str, *key: str) -> None:
        self._limit, self._cause, self._key = limit, cause, (cause, *key)

    def require(self) -> None:
        if not _limiter.test(self._limit, *self._key):
            left = _limiter.get_window_stats(self._limit, *self._key).reset_time - time.time()
            if left <= self._limit.get_expiry():
                raise RateLimited(self._cause, max(1, math.ceil(left)))
            _limiter.clear(self._limit, *self._key)  # the clock was set back within this window

    def count(self) -> None:
        _limiter.hit(self._limit, *self._key)

    def spend(self) -> None:
        self.require()
        self.count()


def address_of(request: HttpRequest) -> str:
    """The client's address. An IPv6 customer holds a whole /64, so that counts as one."""
    address = str(request.META.get("REMOTE_ADDR", ""))
    try:
        return str(ip_network(f"{address}/64", strict=False))
    except ValueError:
        return address


def requests(address: str) -> Allowance:
    limit = RateLimitItemPerMinute(settings.PEOPLE_PER_ADDRESS * _REQUESTS_A_MINUTE_EACH)
    return Allowance(limit, "Too many requests come from your network.", address)


def wrong_links(address: str) -> Allowance:
    limit = RateLimitItemPerMinute(settings.PEOPLE_PER_ADDRESS)
    return Allowance(limit, "Too many wrong links were opened from your network.", address)


def new_annotators(address: str) -> Allowance:
    """Limit new annotators per address, or someone clearing their cookie could hold every slot."""
    limit = RateLimitItemPerHour(settings.PEOPLE_PER_ADDRESS)
    return Allowance(limit, "Too many new annotators came from your network.", address)


def wrong_passwords(address: str, account: str) -> list[Allowance]:
    """Limits on wrong passwords. No address can lock a user out elsewhere, nor one user a class."""
    amounts = {
        ("both", address, account): _PASSWORDS_EACH,
        ("address", address): max(settings.PEOPLE_PER_ADDRESS, _PASSWORDS_EACH),
        ("account", account): _PASSWORDS_AN_ACCOUNT,
    }
    return [
        Allowance(RateLimitItemPerMinute(n, _PASSWORD_MINUTES), "Too many wrong passwords.", *key)
        for key, n in amounts.items()
    ]
