"""Fetching pages and searching the web."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import unquote

from pydantic import Field

from grind_core.errors import GrindError
from grind_core.text import one_line, shorten, valid_unicode
from grind_core.tools.tool import Intent, Json, Preview, ToolContext, ToolResult, tool
from grind_core.trust import secrets
from grind_core.trust.addresses import Address, parse_url
from grind_core.trust.decision import decide
from grind_core.trust.needs import Fetch
from grind_core.vault import trust

if TYPE_CHECKING:
    from grind_core.tools.fetching import Page

PART, MOST_RESULTS, LONGEST_QUERY, SEARCH_SECONDS = 16_000, 8, 400, 25.0
_KEPT_PAGES, _KEPT_SECONDS = 8, 900
# So that the later parts of a page belong with its first.
_recent: dict[tuple[str, str], tuple[float, "Page"]] = {}


@dataclass(frozen=True)
class Fetched:
    url: str
    part: int
    parts: int
    kind: str = "page"


@dataclass(frozen=True)
class Source:
    title: str
    url: str
    snippet: str


@dataclass(frozen=True)
class Searched:
    query: str
    sources: list[Source]
    kind: str = "search"


def _refuse_secrets(text: str) -> None:
    if any(secrets.mask(form) != form for form in (text, unquote(text))):
        raise GrindError("Not sent: it holds one of the user's secrets.")


def _fetching(context: ToolContext, given: Json) -> Intent:
    address = parse_url(valid_unicode(given["url"]))
    url = str(address)
    _refuse_secrets(url)
    known = trust.sighting(context.db, context.conversation, url) is not None
    note = f"A yes covers {address.host} for the rest of this conversation."
    return Intent(url, [Fetch(url, address.host, known)], lambda: Preview(notes=(note,)))


@tool(level=2, changes=False, outside=True, intent=_fetching)
async def fetch_url(
    context: ToolContext, url: str, part: Annotated[int, Field(ge=1)] = 1
) -> ToolResult:
    """Fetch a web page as Markdown. A long one comes in parts."""
    from grind_core.tools.fetching import fetch_page

    need = context.intent and context.intent.needs[0]
    assert isinstance(need, Fetch)

    def check_redirect(to: Address) -> None:
        # A URL that the model wrote could carry private text through a host's open redirect.
        onward = Fetch(str(to), to.host, need.known or to.host == need.host)
        decision = decide([onward], context.policy)
        if decision.verdict == "deny":
            raise GrindError(f"It redirects to {to}, which was not fetched: {decision.reason}.")
        if decision.verdict == "ask" and not (context.approved and to.host == need.host):
            raise GrindError(f"It redirects to {to}. Call fetch_url with that to go on.")

    key = context.conversation, need.url
    at, page = _recent.pop(key, (0.0, None))
    if part == 1 or page is None or time.monotonic() - at > _KEPT_SECONDS:
        listed = context.settings.fetch_allow_hosts
        at, page = time.monotonic(), await fetch_page(parse_url(need.url), listed, check_redirect)
    _recent[key] = at, page
    if len(_recent) > _KEPT_PAGES:
        del _recent[next(iter(_recent))]

    text = secrets.mask(page.text).strip() or "(The page has no text. It may need JavaScript.)"
    parts = -(-len(text) // PART)
    if part > parts:
        raise GrindError(f"There is no part {part}: the page has {parts}.")
    lines = [f"Source: {page.url}", "", text[(part - 1) * PART : part * PART]]
    if part < parts:
        lines.append(f"[Part {part} of {parts}. Continue with part={part + 1}.]")
    elif page.was_cut:
        lines.append("[The page is larger than the limit, and ends here.]")
    return ToolResult("\n".join(lines), details=Fetched(page.url, part, parts))


@tool(level=2, changes=False, outside=True)
async def web_search(context: ToolContext, query: str) -> ToolResult:
    """Search the web. Name the sources you use."""
    query = one_line(valid_unicode(query))
    if not 0 < len(query) <= LONGEST_QUERY:
        raise GrindError(f"A query has 1 to {LONGEST_QUERY} characters.")
    _refuse_secrets(query)
    try:
        async with asyncio.timeout(SEARCH_SECONDS):
            hits = await asyncio.to_thread(_search, query, context.settings.search_backend)
    except TimeoutError:
        raise GrindError("The search timed out. Try again.") from None
    sources = []
    for hit in hits:
        with suppress(GrindError):
            url = str(parse_url(valid_unicode(hit.get("href", ""))))
            title, snippet = (shorten(one_line(hit.get(key, "")), 400) for key in ("title", "body"))
            sources.append(Source(title, url, snippet))
            trust.note_sighting(context.db, context.conversation, url)
    text = "\n\n".join(f"{n}. {s.title}\n{s.url}\n{s.snippet}" for n, s in enumerate(sources, 1))
    return ToolResult(text or "No results. Try other words.", details=Searched(query, sources))


def _search(query: str, backend: str) -> list[dict[str, Any]]:
    from ddgs.ddgs import DDGS
    from ddgs.exceptions import DDGSException, RatelimitException, TimeoutException

    statuses: list[int] = []

    # ddgs reports an engine's refusal as "no results", so the statuses are noted on the way.
    def noting(request: Any) -> Any:
        def noted(*args: Any, **kwargs: Any) -> Any:
            response = request(*args, **kwargs)
            statuses.append(response.status_code)
            return response

        return noted

    client = DDGS(timeout=8)
    for engine in client._get_engines("text", backend):
        engine.http_client.request = noting(engine.http_client.request)  # type: ignore[method-assign]
    try:
        return client.text(query, max_results=MOST_RESULTS, backend=backend)
    except TimeoutException:
        raise TimeoutError from None
    except DDGSException as error:
        if isinstance(error, RatelimitException) or (
            200 not in statuses and {202, 403, 429} & {*statuses}
        ):
            raise GrindError("The search engines are rate limiting us. Wait a minute.") from None
        if 200 in statuses:
            return []
        cause = f"HTTP {statuses[0]}" if statuses else shorten(one_line(str(error)), 200)
        raise GrindError(f"No search engine could be reached: {cause}") from None
