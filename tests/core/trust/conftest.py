import pytest

from grind_core.trust import secrets
from tests.support.chat import api, chat, wire  # noqa: F401
from tests.support.gate import make_project
from tests.support.pages import Pages


@pytest.fixture(autouse=True)
def no_masks_from_other_tests(monkeypatch):
    monkeypatch.setattr(secrets, "_masks", {})


@pytest.fixture
def project():
    return make_project()


@pytest.fixture
def repository():
    return make_project(repository=True)


@pytest.fixture
def pages():
    with Pages() as server:
        yield server


@pytest.fixture
def engine(pages, monkeypatch):
    """Points ddgs at our own server. Settings must name `duckduckgo` as the only backend."""
    from ddgs.engines.duckduckgo import Duckduckgo

    for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY", "DDGS_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(Duckduckgo, "search_url", f"http://{pages.host}/search")

    def answer(*urls, status=200):
        hit = '<div class="body"><h2>Title</h2><a href="{}">About it</a></div>'
        html = f"<html><body>{''.join(map(hit.format, urls))}</body></html>"
        pages.serve("/search", html, "text/html", status)
        return {"search_backend": "duckduckgo", "fetch_allow_hosts": [pages.host]}

    return answer
