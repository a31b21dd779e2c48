"""HTTP to GitHub: connections, redirects, paging, and what each status means. It never sleeps."""

import json
import os
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlencode, urljoin, urlsplit

import urllib3
from urllib3 import BaseHTTPResponse
from urllib3.exceptions import HTTPError, ProtocolError

from whyred.adapters.github.limits import Allowance, read_rate_limit, retry_after
from whyred.adapters.github.payloads import Json
from whyred.clock import Clock
from whyred.errors import BadInput, TryLater
from whyred.ports.account import RateLimit
from whyred.ports.refusals import Gone, NotFound, Refused, TooSlow

Query = Mapping[str, str | int | None]

JSON_TYPE = "application/vnd.github+json"
API_VERSION = "2022-11-28"
TIMEOUT = urllib3.Timeout(connect=5, read=15)  # GitHub itself gives up on a call after 10 s
DOWNLOAD_SECONDS = 30  # spent waiting for one body, in all
JUDGE_PACE_AFTER_SECONDS = 5
CHUNK_BYTES = 256 * 1024
MAX_REDIRECTS = 4
REDIRECTS = (301, 302, 303, 307, 308)
NEXT_PAGE = re.compile(r'<([^<>]+)>;\s*rel="next"')


@dataclass(frozen=True)
class Caller:
    """On whose behalf a call is made."""

    token: Callable[[], str | None]
    account: Callable[[], str]  # callers with the same account share a rate limit
    renew: Callable[[], None] | None = None  # forgets a token that GitHub has refused


ANONYMOUS = Caller(token=lambda: None, account=lambda: "anonymous")


class Transport:
    def __init__(self, api_url: str, clock: Clock) -> None:
        self.api_url, self.clock = api_url.rstrip("/"), clock
        self.calls = 0
        self.rate_limit: RateLimit | None = None
        self._origin = _origin(self.api_url)
        if self._origin[0] not in ("http", "https") or not self._origin[1]:
            raise BadInput(f"GitHub's API address must look like https://api.github.com, not {api_url!r}")
        self._allowances: defaultdict[str, Allowance] = defaultdict(lambda: Allowance(clock))
        self._pools: dict[tuple[str, str], urllib3.PoolManager] = {}

    def call(self, caller: Caller, method: str, path: str, body: Json | None = None) -> Any:
        return _decode(self.request(caller, method, self.api_url + path, body=body), path)

    def graphql(self, caller: Caller, query: str, variables: Json) -> Json:
        """GraphQL reports its errors with the status 200."""
        url = self.api_url.removesuffix("/v3") + "/graphql"
        answer = _decode(
            self.request(caller, "POST", url, body={"query": query, "variables": variables}), url
        )
        if errors := answer.get("errors"):
            reasons = "; ".join(str(error.get("message")) for error in errors)[:300]
            if any(error.get("type") == "RATE_LIMITED" for error in errors):
                raise TryLater(reasons)
            raise Refused(f"GitHub refused: {reasons}", 422)
        data: Json = answer["data"]
        return data

    def pages(self, caller: Caller, path: str, query: Query) -> Iterator[Any]:
        given = urlencode({key: value for key, value in query.items() if value is not None})
        url = f"{self.api_url}{path}?{given}" if given else self.api_url + path
        seen = set()
        while url not in seen:
            seen.add(url)
            response = self.request(caller, "GET", url)
            yield _decode(response, path)
            if not (link := NEXT_PAGE.search(response.headers.get("link", ""))):
                return
            url = self._within_api(url, link[1])

    def download(self, caller: Caller, path: str) -> Iterator[bytes]:
        """Opens a log or archive now, and streams it as the result is read."""
        return _chunks(self.request(caller, "GET", self.api_url + path, stream=True), path)

    def request(
        self,
        caller: Caller,
        method: str,
        url: str,
        *,
        body: Json | None = None,
        accept: str = JSON_TYPE,
        stream: bool = False,
    ) -> BaseHTTPResponse:
        for _ in range(MAX_REDIRECTS):
            response = self._ask(caller, method, url, body, accept, stream)
            if response.status < 300:
                return response
            location = response.headers["location"]
            # A renamed repository answers 301, or 307 to a write; a download answers 302.
            if stream and response.status != 301:
                return self._open_storage(urljoin(url, location))
            url = self._within_api(url, location)
        raise Refused(f"GitHub keeps redirecting {method} {urlsplit(url).path}", 301)

    def close(self) -> None:
        for pool in self._pools.values():
            pool.clear()

    def _ask(
        self, caller: Caller, method: str, url: str, body: Json | None, accept: str, stream: bool
    ) -> BaseHTTPResponse:
        allowance = self._allowances[caller.account()]
        allowance.check()
        headers = {"Accept": accept, "X-GitHub-Api-Version": API_VERSION, "Accept-Encoding": "gzip"}
        if body is not None:
            headers["Content-Type"] = "application/json"
        data = None if body is None else json.dumps(body).encode()
        for renew in (caller.renew, None):
            if token := caller.token():
                headers["Authorization"] = f"Bearer {token}"
            self.calls += 1
            response = self._send(method, url, headers, data, stream)
            # A call refused with 401 had no effect, so even a write may be made again.
            if response.status != 401 or renew is None:
                break
            response.drain_conn()
            renew()
        rate = read_rate_limit(response.headers)
        self.rate_limit = rate or self.rate_limit
        if response.status < 300 or (response.status in REDIRECTS and "location" in response.headers):
            allowance.note_accepted(rate)
            if response.status >= 300:
                response.drain_conn()
            return response
        message = _message(response)
        allowance.note_refused(response.status, response.headers, message)
        raise _error(
            response, f"GitHub answered {method} {urlsplit(url).path} with {response.status}{message}"
        )

    def _open_storage(self, url: str) -> BaseHTTPResponse:
        # The address is signed. Storage rejects an Authorization header, and must not learn the token.
        for _ in range(MAX_REDIRECTS):
            if _origin(url)[0] not in ("https", self._origin[0]):
                raise Refused("GitHub redirected a download to an address that is not HTTPS", 302)
            response = self._send("GET", url, {}, None, stream=True)
            if response.status == 200:
                return response
            response.drain_conn()
            if response.status not in REDIRECTS or "location" not in response.headers:
                break
            url = urljoin(url, response.headers["location"])
        reason = f"GitHub's storage answered a download with {response.status}"
        if response.status in (404, 410):
            raise _error(response, reason)
        raise TryLater(reason, seconds=retry_after(response.headers))  # the address lasts only a minute

    def _send(
        self, method: str, url: str, headers: dict[str, str], data: bytes | None, stream: bool
    ) -> BaseHTTPResponse:
        def attempt() -> BaseHTTPResponse:
            return self._pool(url).urlopen(
                method,
                url,
                body=data,
                headers={**headers, "User-Agent": "whyred"},
                redirect=False,
                retries=False,
                timeout=TIMEOUT,
                preload_content=not stream,
            )

        try:
            try:
                return attempt()
            except ProtocolError:
                # A kept connection dies unnoticed while a Lambda is frozen. A write may have got through.
                if method != "GET":
                    raise
                return attempt()
        except (HTTPError, OSError) as error:
            raise TryLater(f"No answer from {urlsplit(url).hostname}: {type(error).__name__}") from error

    def _pool(self, url: str) -> urllib3.PoolManager:
        origin = _origin(url)
        if origin not in self._pools:
            if len(self._pools) > 64:  # storage spreads over many hosts
                self._pools = {key: pool for key, pool in self._pools.items() if key == self._origin}
            self._pools[origin] = _new_pool(*origin)
        return self._pools[origin]

    def _within_api(self, url: str, target: str) -> str:
        target = urljoin(url, target)
        if _origin(target) != self._origin:
            raise Refused(f"GitHub pointed to another host, {_origin(target)[1]}; it gets no token", 301)
        return target


def _origin(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.lower()


def _new_pool(scheme: str, host: str) -> urllib3.PoolManager:
    proxy = os.environ.get(f"{scheme}_proxy") or os.environ.get(f"{scheme.upper()}_PROXY")
    if proxy:
        from urllib.request import proxy_bypass

        if not proxy_bypass(host):
            parts = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
            login = unquote(parts.netloc.rpartition("@")[0]) or None
            headers = urllib3.make_headers(proxy_basic_auth=login)
            return urllib3.ProxyManager(parts.geturl(), proxy_headers=headers, maxsize=8)
    return urllib3.PoolManager(maxsize=8)


def _decode(response: BaseHTTPResponse, path: str) -> Any:
    try:
        return json.loads(response.data) if response.data else {}
    except ValueError as error:  # a proxy's or a maintenance page
        raise TryLater(f"GitHub's answer for {path} is not JSON") from error


def _message(response: BaseHTTPResponse) -> str:
    try:
        body = json.loads(response.data)
        details = [
            item.get("message") or f"{item.get('field')} {item.get('code')}"
            if isinstance(item, dict)
            else item
            for item in body.get("errors", [])
        ]
        return ": " + "; ".join([body["message"], *details])[:300]
    except (ValueError, KeyError, TypeError, AttributeError, HTTPError):
        return ""


def _error(response: BaseHTTPResponse, reason: str) -> Exception:
    if response.status >= 500 or response.status == 408:
        return TryLater(reason, seconds=retry_after(response.headers))
    return {404: NotFound, 410: Gone}.get(response.status, Refused)(reason, response.status)


def _chunks(response: BaseHTTPResponse, path: str) -> Iterator[bytes]:
    waited = 0.0
    try:
        # `read1` returns what has arrived, so a trickle cannot keep one read going past the deadline.
        while True:
            began = time.monotonic()
            chunk = response.read1(CHUNK_BYTES, decode_content=True)
            waited += time.monotonic() - began
            if not chunk:
                return
            if waited > DOWNLOAD_SECONDS:
                raise TooSlow(f"The download of {path} took over {DOWNLOAD_SECONDS} s")
            if waited > JUDGE_PACE_AFTER_SECONDS and _seconds_in_all(response, waited) > DOWNLOAD_SECONDS:
                raise TooSlow(f"The download of {path} is too slow to end within {DOWNLOAD_SECONDS} s")
            yield chunk
    except (HTTPError, OSError) as error:
        raise TryLater(f"The download of {path} was cut short") from error
    finally:
        response.close()  # a connection read to its end is back in the pool by now
        response.release_conn()


def _seconds_in_all(response: BaseHTTPResponse, waited: float) -> float:
    """Return how long the body takes at its pace so far. If its length is not stated, it may end at once."""
    left = response.length_remaining or 0
    return waited + waited * left / max(response.tell(), 1)
