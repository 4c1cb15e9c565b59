"""Which URLs and network addresses may be fetched."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import NamedTuple
from urllib.parse import urlsplit

from grind_core.errors import GrindError
from grind_core.text import shorten

LONGEST_URL = 8000
_MOST_URLS = 200
_TRANSLATED = ip_network("64:ff9b::/96")
_MENTION = re.compile(
    r"https?://[^\s<>\"`]+|(?<![\w@./-])(?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24}\b(?:/[^\s<>\"`]*)?",
    re.IGNORECASE,
)


class Address(NamedTuple):
    scheme: str
    host: str
    port: int
    target: str  # the path and the query

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _usual_port(self.scheme) else f"{host}:{self.port}"

    def __str__(self) -> str:
        return f"{self.scheme}://{self.authority}{self.target}"


def parse_url(url: str) -> Address:
    """One spelling for each URL, which is the one that is judged, shown and fetched."""
    shown = shorten(url, 200)
    if len(url) > LONGEST_URL:
        raise GrindError(f"The URL is longer than {LONGEST_URL:,} characters.")
    try:
        parts = urlsplit(url.strip())
        host = (parts.hostname or "").rstrip(".").encode("idna").decode().lower()
        port = parts.port or _usual_port(parts.scheme)
    except ValueError as error:
        raise GrindError(f"{shown} is not a valid URL: {error}.") from None
    if parts.scheme not in ("http", "https") or not re.fullmatch(r"[\w.:-]+", host):
        raise GrindError(f"{shown} is not a web address. It must start with http:// or https://.")
    if "@" in parts.netloc:
        raise GrindError("A URL with a user name or password in it cannot be fetched.")
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    return Address(parts.scheme, host, port, target)


def urls_in(text: str) -> Iterator[str]:
    """Each URL mentioned, with and without the punctuation that may end its sentence."""
    for found in _MENTION.findall(text)[:_MOST_URLS]:
        url = found if re.match("https?://", found, re.IGNORECASE) else f"https://{found}"
        for spelling in {url, url.rstrip(".,;:!?'"), url.rstrip(".,;:!?')]")}:
            with suppress(GrindError):
                yield str(parse_url(spelling))


def is_public(address: str) -> bool:
    ip: IPv4Address | IPv6Address = ip_address(address.partition("%")[0])
    if isinstance(ip, IPv6Address):
        if ip.is_site_local:
            return False
        translated = IPv4Address(ip.packed[-4:]) if ip in _TRANSLATED else None
        ip = ip.ipv4_mapped or ip.sixtofour or translated or ip
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


def is_listed(address: Address, hosts: Iterable[str]) -> bool:
    """An entry is a host, for all its ports, or `host:port`."""
    bare = f"[{address.host}]" if ":" in address.host else address.host
    spellings = (address.host, bare, f"{bare}:{address.port}")
    return any(host.strip().lower() in spellings for host in hosts)


def _usual_port(scheme: str) -> int:
    return 443 if scheme == "https" else 80
