"""Downloading a page from the address that was checked, and turning it into Markdown."""

import asyncio
import re
import socket
import ssl
import warnings
from collections.abc import Callable, Collection
from functools import cache
from typing import NamedTuple
from urllib.parse import urljoin

import httpx2

from grind_core.errors import GrindError
from grind_core.text import one_line, shorten
from grind_core.trust.addresses import Address, is_listed, is_public, parse_url

SECONDS, MOST_BYTES, MOST_REDIRECTS = 30.0, 5_000_000, 8
_MOST_RESTORED = 500
_HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; Grind)",
    "Accept": "text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5",
}
_TEXT = re.compile(r"text/|.*(json|xml|yaml|toml|javascript)|$")


class Page(NamedTuple):
    url: str
    text: str
    was_cut: bool


async def fetch_page(
    address: Address, listed: Collection[str], check_redirect: Callable[[Address], None]
) -> Page:
    try:
        async with asyncio.timeout(SECONDS):
            for _ in range(MOST_REDIRECTS + 1):
                response, body = await _get(address, listed)
                if not response.has_redirect_location:
                    return await asyncio.to_thread(_page, address, response, body)
                address = parse_url(urljoin(str(address), response.headers["location"]))
                check_redirect(address)
    except (TimeoutError, httpx2.TimeoutException):
        raise GrindError(f"{address.host} timed out after {SECONDS:g} s.") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
        raise GrindError(f"Cannot fetch {address}: {str(error) or type(error).__name__}") from None
    raise GrindError(f"Gave up after {MOST_REDIRECTS} redirects, at {address}.")


async def _resolve(address: Address, listed: Collection[str]) -> list[str]:
    loop = asyncio.get_running_loop()
    try:
        found = await loop.getaddrinfo(address.host, address.port, type=socket.SOCK_STREAM)
    except socket.gaierror as error:
        raise GrindError(f"Cannot find the host {address.host}: {error.strerror}.") from None
    numbers = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    if not all(map(is_public, numbers)) and not is_listed(address, listed):
        raise GrindError(
            f"Not fetched: {address.authority} is a local or private address. "
            "Only the user can allow it, by listing it in the setting fetch_allow_hosts."
        )
    return numbers


@cache
def _certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


async def _get(address: Address, listed: Collection[str]) -> tuple[httpx2.Response, bytes]:
    """Connect by number, so that a second look-up cannot give another answer. No proxy is used."""
    *others, last = (await _resolve(address, listed))[:4]
    for number in others:
        try:
            return await _get_from(number, address, connect_seconds=4)
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            continue
    return await _get_from(last, address, connect_seconds=SECONDS)


async def _get_from(
    number: str, address: Address, connect_seconds: float
) -> tuple[httpx2.Response, bytes]:
    timeout = httpx2.Timeout(SECONDS, connect=connect_seconds)
    async with (
        httpx2.AsyncClient(verify=_certificates(), trust_env=False, timeout=timeout) as client,
        client.stream(
            "GET",
            str(address._replace(host=number)),
            headers=_HEADERS | {"Host": address.authority},
            extensions={"sni_hostname": address.host},
        ) as response,
    ):
        body = bytearray()
        if not response.has_redirect_location:
            _require_text(address, response)
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > MOST_BYTES:
                    break
        return response, bytes(body)


def _require_text(address: Address, response: httpx2.Response) -> None:
    if response.status_code == 429:
        wait = shorten(response.headers.get("retry-after", "not given"), 40)
        raise GrindError(f"{address.host} is rate limiting us (HTTP 429; Retry-After: {wait}).")
    if not response.is_success:
        reason = httpx2.codes.get_reason_phrase(response.status_code)
        raise GrindError(f"{address} answered HTTP {response.status_code} {reason}.")
    if not _TEXT.match(kind := _kind(response)):
        raise GrindError(f"{address} is {shorten(kind, 80)}, not a page or text.")


def _kind(response: httpx2.Response) -> str:
    return str(response.headers.get("content-type", "")).partition(";")[0].strip().lower()


def _page(address: Address, response: httpx2.Response, body: bytes) -> Page:
    kept = body[:MOST_BYTES]
    text = kept.decode(response.encoding or "utf-8", "replace")
    if "html" in _kind(response):
        # With no charset in the headers, the page's own declaration counts.
        text = _markdown(text if response.charset_encoding else kept, str(address))
    return Page(str(address), text, len(body) > MOST_BYTES)


def _markdown(html: str | bytes, url: str) -> str:
    """The extractor is made for articles. It drops many code examples, and an index's links."""
    with warnings.catch_warnings(action="ignore"):  # about a proxy library it never uses here
        import trafilatura

    text = trafilatura.extract(
        html, url, output_format="markdown", include_links=True, favor_recall=True
    ) or trafilatura.html2txt(html)
    page = trafilatura.load_html(html)
    if page is None:
        return text
    parts, squeezed = [text], "".join(text.split())
    blocks = list(dict.fromkeys(pre.text_content().strip("\n") for pre in page.iter("pre")))
    if lost := [b for b in blocks[:_MOST_RESTORED] if "".join(b.split()) not in squeezed]:
        parts += ["## More code from the page", *(f"```\n{block}\n```" for block in lost)]
    if "](" not in text:
        page.make_links_absolute(url, resolve_base_href=False, handle_failures="discard")
        links = {a.get("href", "").partition("#")[0]: a.text_content() for a in page.iter("a")}
        onward = [to for to in links if to.startswith("http") and to != url][:_MOST_RESTORED]
        parts.append("\n".join(f"- [{one_line(links[to])}]({to})" for to in onward))
    return "\n\n".join(parts)
