import gzip
import socket

import pytest

from grind_core.tools import fetching, web
from grind_core.trust.addresses import is_public, urls_in
from tests.support.gate import Companion, User


@pytest.fixture
def companion(db, project, pages):
    return Companion(db, project, 4, settings={"fetch_allow_hosts": [pages.host]})


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "0.0.0.0",
        "10.0.0.1",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.1.1",
        "100.64.0.1",
        "224.0.0.1",
        "::",
        "::1",
        "fe80::1%eth0",
        "fc00::1",
        "fec0::1",
        "ff02::1",
        "::ffff:10.0.0.1",
        "::10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
    ],
)
def test_addresses_that_are_not_public(address):
    assert not is_public(address)


def test_addresses_that_are_public():
    assert all(map(is_public, ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"]))


def test_urls_are_found_as_people_type_them():
    found = set(
        urls_in("See (HTTPS://Example.com/a?b=1#top), or example.org/x. Mail me@example.net")
    )
    assert {"https://example.com/a?b=1", "https://example.org/x"} <= found
    assert not any("example.net" in url for url in found)


async def test_a_page_comes_back_as_markdown_with_its_source(companion, pages):
    text = "<p>Café habits are built one day at a time, as <a href='/more'>this</a> explains.</p>"
    html = f"<html><head><meta charset='windows-1252'><script>junk()</script></head><body><article><h1>Habits</h1>{text * 6}</article></body></html>"  # noqa: E501
    url = pages.serve("/page", html.encode("cp1252"), "text/html")
    result = await companion.fetch_url(url=pages.redirect("/old", "/page"))
    assert result.output.startswith(f"Source: {url}\n\n# Habits")
    assert "Café" in result.output
    assert f"[this](http://{pages.host}/more)" in result.output
    assert "junk" not in result.output
    assert result.outside


async def test_code_and_links_that_the_extractor_drops_are_kept(companion, pages):
    prose = "<p>Reads the whole of a file into memory, and fails if the file is missing.</p>" * 9
    code = "<div class='sidebar'><pre><span>data</span> = read(path)\n  go()</pre></div>"
    menu = "<nav><a href='write.html#top'>write</a><a href='http://['>bad</a></nav>"
    html = f"<html><body>{menu}<article>{prose}</article>{code}</body></html>"
    output = (await companion.fetch_url(url=pages.serve("/fs/read", html, "text/html"))).output
    assert "```\ndata = read(path)\n  go()\n```" in output
    assert f"[write](http://{pages.host}/fs/write.html)" in output


async def test_a_long_page_comes_in_parts_and_a_huge_one_is_cut(companion, pages):
    url = pages.serve("/big", gzip.compress(b"x" * 20_000_000, 1), Content_Encoding="gzip")
    first = await companion.fetch_url(url=url)
    assert first.output.endswith("[Part 1 of 313. Continue with part=2.]")
    assert "larger than the limit" in (await companion.fetch_url(url=url, part=313)).output
    assert "no part 314" in (await companion.fetch_url(url=url, part=314)).output
    assert len(pages.requests) == 1


async def test_failures_are_named(companion, pages, monkeypatch):
    async def said(url):
        result = await companion.fetch_url(url=url)
        assert result.is_error
        return result.output

    assert "HTTP 404 Not Found" in await said(f"http://{pages.host}/none")
    assert "Retry-After: 9" in await said(pages.serve("/busy", "", status=429, Retry_After="9"))
    assert "image/png" in await said(pages.serve("/picture", "", "image/png"))
    assert "redirects" in await said(pages.redirect("/loop", "/loop"))
    assert "http://" in await said(pages.redirect("/file", "file:///nothing"))
    assert "password" in await said(f"http://me:pw@{pages.host}/")
    pages.routes["/slow"] = "stall"
    monkeypatch.setattr(fetching, "SECONDS", 0.1)
    assert "timed out" in await said(f"http://{pages.host}/slow")


async def test_the_address_that_was_checked_is_the_one_connected_to(
    db, project, pages, monkeypatch
):
    resolve, looked_up = socket.getaddrinfo, []

    def once(host, *rest, **options):
        looked_up.append(host)
        return resolve("127.0.0.1", *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", once)
    pages.serve("/", "hello")
    companion = Companion(db, project, 4, settings={"fetch_allow_hosts": ["wiki.test"]})
    assert "hello" in (await companion.fetch_url(url=f"http://wiki.test:{pages.port}")).output
    assert looked_up.count("wiki.test") == 1
    assert pages.requests[0][1]["Host"] == f"wiki.test:{pages.port}"


async def test_a_made_up_url_asks_once_for_each_host(db, project, pages, engine):
    typed, found, other = (pages.serve(path, "hi") for path in ("/typed", "/found", "/other"))
    user = User(False, True)
    companion = Companion(db, project, 2, user, settings=engine(found))
    companion.gate.heard(f"Read {typed}.")
    searched = await companion.web_search(query="habits")
    assert searched.output == f"1. Title\n{found}\nAbout it"
    for url in (typed, found):
        assert not (await companion.fetch_url(url=url)).is_error
    assert not user.asked
    assert (await companion.fetch_url(url=f"{typed}?diary=text")).is_error
    for url in (other, f"{other}?again"):
        assert not (await companion.fetch_url(url=url)).is_error
    assert [request.subject for request in user.asked] == [f"{typed}?diary=text", other]
    onward = pages.redirect("/out", f"http://localhost:{pages.port}/other")
    assert "Call fetch_url with that" in (await companion.fetch_url(url=onward)).output


async def test_a_denied_host_is_not_reached_by_redirect(db, project, pages):
    hosts = ["127.0.0.1", "localhost"]
    settings = {"fetch_allow_hosts": hosts, "permissions": {"deny": ["fetch_url(localhost)"]}}
    url = pages.redirect("/out", f"http://LOCALHOST.:{pages.port}/in")
    result = await Companion(db, project, 4, settings=settings).fetch_url(url=url)
    assert "deny rule" in result.output
    assert len(pages.requests) == 1


async def test_a_secret_is_never_sent(db, project, pages, engine, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "s3cret-value")
    companion = Companion(db, project, 4, settings=engine())
    assert (await companion.fetch_url(url=f"http://{pages.host}/?s3cret%2Dvalue")).is_error
    assert (await companion.web_search(query="what is s3cret-value")).is_error
    assert not pages.requests


@pytest.mark.parametrize(
    ("status", "said"), [(200, "No results"), (429, "rate limiting"), (500, "HTTP 500")]
)
async def test_search_tells_its_failures_apart(db, project, engine, status, said):
    result = await Companion(db, project, 2, settings=engine(status=status)).web_search(query="x")
    assert said in result.output
    assert result.is_error == (status != 200)


async def test_a_slow_search_times_out(db, project, pages, engine, monkeypatch):
    companion = Companion(db, project, 2, settings=engine())
    pages.routes["/search"] = "stall"
    monkeypatch.setattr(web, "SEARCH_SECONDS", 0.2)
    assert "timed out" in (await companion.web_search(query="x")).output
    pages.closing.set()
