"""One provider's server, reached through its official SDK on connections that are kept open."""

import asyncio
import json
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

from grind_core.models.failures import ModelError, failure
from grind_core.models.messages import Json
from grind_core.models.presets import PRESETS, Preset

CONNECT_SECONDS = 10
LOOKUP_SECONDS = 5
LARGEST_EVENT = 32 << 20

_clients: dict[tuple["Endpoint", asyncio.AbstractEventLoop | None], Any] = {}
_building = threading.Lock()


@dataclass(frozen=True)
class Endpoint:
    provider: str
    base_url: str
    key: str = field(repr=False)
    stall_seconds: float = 300

    @property
    def preset(self) -> Preset:
        return PRESETS[self.provider]

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    @property
    def is_hosted(self) -> bool:
        """Whether this is the provider's own service, whose models do not change by the hour."""
        return self.preset.needs_key and self.base_url == self.preset.base_url

    def warm(self) -> None:
        """Import the SDK and build a client ahead of need. Any thread may call this."""
        with _building:
            if (self, None) not in _clients:
                _clients[self, None] = self._build()

    async def get(self, path: str, seconds: float = LOOKUP_SECONDS) -> Any:
        client = await self._client()
        return await self._json(client.get(path, **self._options(seconds)))

    async def post(self, path: str, body: Json, seconds: float = LOOKUP_SECONDS) -> Any:
        client = await self._client()
        return await self._json(client.post(path, body=body, **self._options(seconds)))

    async def stream(self, path: str, content: bytes, on_event: Callable[[Json], None]) -> bool:
        """Pass on each event as plain data. True if the server ended with `[DONE]`."""
        client = await self._client()
        import httpx2

        # The SDKs' typed requests and events would cost more than the rest of a step.
        said_done = False
        try:
            response = await client.post(
                _joined(self.base_url, path),
                content=content,
                stream=True,
                **self._options(self.stall_seconds),
            )
            try:
                async for event in httpx2.EventSource(response, LARGEST_EVENT):
                    if event.data == "[DONE]":
                        said_done = True
                    elif event.data:
                        data = json.loads(event.data)
                        if event.event == "error" or data.get("error"):
                            raise failure(data)
                        on_event(data)
            finally:
                await response.aclose()
        except Exception as error:
            raise self._explain(error) from None
        return said_done

    async def _json(self, sending: Any) -> Any:
        try:
            return (await sending).json()
        except Exception as error:
            raise self._explain(error) from None

    def _options(self, seconds: float) -> Json:
        import httpx2

        timeout = httpx2.Timeout(seconds, connect=CONNECT_SECONDS)
        return {"cast_to": httpx2.Response, "options": {"timeout": timeout}}

    def _explain(self, error: Exception) -> ModelError:
        import httpx2

        sdk, cause = self._sdk(), error.__cause__ or error
        broke = httpx2.ReadError | httpx2.RemoteProtocolError
        if isinstance(error, ModelError):
            found = error
        elif isinstance(error, sdk.APIStatusError):
            found = failure(error.body, error.status_code, error.response.headers)
        elif isinstance(error, httpx2.ReadTimeout) or isinstance(cause, httpx2.ReadTimeout):
            found = ModelError("stall", f"{self.host} went silent")
        elif isinstance(error, broke) or isinstance(cause, broke):
            found = ModelError("cut", f"the connection to {self.host} broke")
        elif isinstance(error, sdk.APIConnectionError | httpx2.NetworkError):
            found = ModelError("network", f"cannot reach {self.host} ({cause or 'timed out'})")
        else:
            problem = f"{self.host} sent something unexpected ({type(error).__name__}: {error})"
            found = ModelError("bad_response", problem)
        if len(self.key) >= 8:  # some servers quote the key they refuse
            found.args = (str(found).replace(self.key, "[key]"),)
        return found

    async def _client(self) -> Any:
        """Connections belong to one event loop, so each loop has its own client."""
        loop = asyncio.get_running_loop()
        while (self, loop) not in _clients:
            if spare := _clients.pop((self, None), None):
                _clients[self, loop] = spare
                for stale in [key for key in _clients if key[1] and key[1].is_closed()]:
                    del _clients[stale]
            else:
                await asyncio.to_thread(self.warm)
        return _clients[self, loop]

    def _sdk(self) -> Any:
        return import_module("anthropic" if self.preset.wire == "messages" else "openai")

    def _build(self) -> Any:
        import httpx2

        sdk, key = self._sdk(), self.key or "none"
        http = sdk.DefaultAsyncHttpxClient(
            follow_redirects=False, limits=httpx2.Limits(keepalive_expiry=60)
        )
        shared = {"api_key": key, "base_url": self.base_url, "max_retries": 0, "http_client": http}
        if self.preset.wire == "messages":
            return sdk.AsyncAnthropic(**shared, open_telemetry=False)
        if self.provider == "openai":
            return sdk.AsyncOpenAI(**shared)
        # The SDK would send OpenAI's account headers from the environment to any server.
        custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
        names = [
            "OpenAI-Organization",
            "OpenAI-Project",
            *(h.split(":")[0].strip() for h in custom),
        ]
        headers = {name: sdk.omit for name in names if name.lower() != "authorization"}
        headers["Authorization"] = f"Bearer {key}"
        return sdk.AsyncOpenAI(**shared, admin_api_key="", default_headers=headers)


def _joined(base_url: str, path: str) -> str:
    """Given a path, an SDK would parse the address three times for each request."""
    return path if "?" in base_url else base_url + path


async def close_connections() -> None:
    """Close what this event loop opened. Call it before the loop ends."""
    loop = asyncio.get_running_loop()
    for key in [key for key in _clients if key[1] is loop]:
        await _clients.pop(key).close()
