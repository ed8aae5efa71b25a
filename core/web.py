"""Outgoing HTTP."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from functools import lru_cache
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp


class WebClient:
    """Opens its pool on first use. It follows no redirect, keeps no cookie and sets no time limit: callers do."""

    def __init__(self) -> None:
        self._session: aiohttp.ClientSession | None = None

    def post(
        self, url: str, json_body: bytes, headers: Mapping[str, str]
    ) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                timeout=aiohttp.ClientTimeout(),
                cookie_jar=aiohttp.DummyCookieJar(),
            )
        headers = {"Content-Type": "application/json", **headers}
        return self._session.post(url, data=json_body, headers=headers, allow_redirects=False, proxy=_proxy(url))

    async def close(self) -> None:
        if self._session:
            await self._session.close()


@lru_cache(maxsize=256)
def _proxy(url: str) -> str | None:
    # aiohttp's `trust_env` would do this in threads, for every request, and would proxy loopback too.
    address = urlsplit(url)
    if address.hostname in ("localhost", "127.0.0.1", "::1") or proxy_bypass(address.hostname or ""):
        return None
    return getproxies().get(address.scheme)
