"""Sorting providers' many ways of failing into the few that call for different cures."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from grind_core.errors import GrindError
from grind_core.text import one_line, shorten, valid_unicode

PASSING = frozenset({"rate_limit", "server", "network", "stall", "cut"})

_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
}
_KIND_OF_STATUS = {
    401: "auth",
    402: "quota",
    403: "auth",
    404: "unknown_model",
    408: "server",
    409: "server",
    413: "overflow",
    429: "rate_limit",
}
_UNSUPPORTED = r"(not |n't |un)(support|recogni[sz]ed|known)"
# The first that matches wins. These outrank the status, which servers choose freely.
_KIND_OF_WORDS = {
    "quota": r"insufficient_quota|credit balance",
    "overflow": r"context[_ ](length|size|window|limit)|(prompt|input) is too long"
    r"|exceeds the maximum number of tokens|reduce the length|too large for model",
    "stale_reasoning": r"bound to a different|invalid .?signature|encrypted.content"
    r"|required following item|thought.signature",
    "auth": r"api.key not valid|invalid.api.key",
    "server": r"tool_use_failed",  # the model garbled a call; another try may not
    "no_images": r"\bimage|multimodal|\bvision",
    "no_thinking": rf"^(?=.*(thinking|reasoning|effort))(?=.*({_UNSUPPORTED}|verified))",
    "no_tools": rf"^(?=.*(\btools\b|tool.(use|call)|function.call))(?=.*{_UNSUPPORTED})",
    "unknown_model": r"model_not_found|^model: |(invalid|unknown) model|model.*not (found|exist)",
}
_WINDOW = re.compile(r"maximum context length is (\d+)|> (\d+) maximum|context size \((\d+)")


class ModelError(GrindError):
    """A failed request. A `kind` in PASSING is worth another try."""

    def __init__(
        self,
        kind: str,
        message: str,
        *,
        retry_after: float | None = None,
        window: int | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after
        self.window = window  # the real one, if an overflow named it


def failure(body: Any, status: int = 0, headers: Mapping[str, str] | None = None) -> ModelError:
    """Read an error body. One that came in mid-stream has no status but its type."""
    error = body[0] if isinstance(body, list) and body else body
    error = error.get("error") or error if isinstance(error, dict) else error
    error = error if isinstance(error, dict) else {"message": error}
    said = error.get("message") or error.get("detail") or f"HTTP status {status or 'unknown'}"
    message = shorten(one_line(valid_unicode(str(said))), 500)
    code, type = str(error.get("code") or ""), str(error.get("type") or "")
    status = status or (int(code) if code.isdecimal() else 0)
    status = status or _STATUS_OF_TYPE.get(code) or _STATUS_OF_TYPE.get(type, 500)
    kind = _kind(f"{message} {code} {type}".lower(), status)
    named = _WINDOW.search(message)
    window = error.get("n_ctx") or (named and int(named[named.lastindex or 0]))
    return ModelError(kind, message, retry_after=_retry_after(headers or {}), window=window)


def _kind(words: str, status: int) -> str:
    by_words = next((kind for kind, said in _KIND_OF_WORDS.items() if re.search(said, words)), None)
    if (status in (401, 403, 429) or status > 501) and by_words != "quota":
        by_words = None
    return by_words or _KIND_OF_STATUS.get(status, "server" if status >= 500 else "bad_request")


def _retry_after(headers: Mapping[str, str]) -> float | None:
    from email.utils import parsedate_to_datetime

    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError, TypeError):
        wait = parsedate_to_datetime(headers["retry-after"]) - datetime.now(UTC)
        return max(0, wait.total_seconds())
    return None
