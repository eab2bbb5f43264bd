"""Limits on what a stranger may try, counted in Redis so that every web process shares them."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from ipaddress import IPv6Address, ip_address, ip_network
from typing import TYPE_CHECKING

import django_rq
from django.conf import settings
from django.http import HttpRequest
from django.utils.crypto import salted_hmac
from redis.exceptions import RedisError

from simulacra_site.errors import UserError
from simulacra_site.text import counted

if TYPE_CHECKING:
    from limits import RateLimitItem
    from limits.strategies import MovingWindowRateLimiter


class TooManyAttempts(UserError):
    status = 429


@dataclass(frozen=True)
class Allowance:
    what: str
    most: int
    minutes: int

    def spend(self, who: str) -> None:
        """Before the attempt, so that many made at once cannot all slip through."""
        try:
            wait = self._wait(_shared(), who)
        except RedisError:
            wait = self._wait(_in_this_process(), who)
        if wait:
            raise TooManyAttempts(f"There have been too many {self.what}. Try again in {counted(wait, 'minute')}.")

    def restore(self, who: str) -> None:
        _in_this_process().clear(self._item(), self._key(who))
        with suppress(RedisError):
            _shared().clear(self._item(), self._key(who))

    def _wait(self, limiter: "MovingWindowRateLimiter", who: str) -> int:
        if limiter.hit(self._item(), self._key(who)):
            return 0
        free_at = limiter.get_window_stats(self._item(), self._key(who)).reset_time
        return max(1, math.ceil((free_at - time.time()) / 60))

    def _item(self) -> "RateLimitItem":
        from limits import RateLimitItemPerMinute

        return RateLimitItemPerMinute(self.most, self.minutes)

    def _key(self, who: str) -> str:
        """A digest, since people type their password into the wrong box. Upper case is how addresses are matched."""
        return salted_hmac(self.what, who.upper(), algorithm="sha256").hexdigest()


PASSWORDS = Allowance("wrong passwords for this account", most=10, minutes=15)
# A class of students may share one address.
SIGN_INS = Allowance("attempts to sign in from this network", most=100, minutes=15)
RESET_MAILS = Allowance("requests to reset this password", most=3, minutes=60)
RESET_REQUESTS = Allowance("requests to reset a password from this network", most=30, minutes=60)


def client_of(request: HttpRequest) -> str:
    """Behind a proxy, the address that the proxy itself added. Earlier entries are whatever the client claims."""
    given = request.META.get("REMOTE_ADDR", "")
    if settings.SECURE_PROXY_SSL_HEADER:
        given = request.headers.get("X-Forwarded-For", given).rpartition(",")[2].strip()
    try:
        address = ip_address(given)
    except ValueError:
        return given
    if isinstance(address, IPv6Address):
        # One subscriber has a whole /64 to choose from.
        return str(address.ipv4_mapped or ip_network((address.packed, 64), strict=False))
    return str(address)


@cache
def _shared() -> "MovingWindowRateLimiter":
    from limits.storage import RedisStorage
    from limits.strategies import MovingWindowRateLimiter

    pool = django_rq.get_connection("work").connection_pool
    return MovingWindowRateLimiter(RedisStorage("redis://", connection_pool=pool, key_prefix="simulacra:attempts"))


@cache
def _in_this_process() -> "MovingWindowRateLimiter":
    from limits.storage import MemoryStorage
    from limits.strategies import MovingWindowRateLimiter

    return MovingWindowRateLimiter(MemoryStorage())
