"""Tools that settings make of a script or an HTTP endpoint."""

import asyncio
import inspect
import json
import keyword
from collections.abc import Callable
from typing import Annotated, Any, Literal
from urllib.parse import quote

from grind_core.errors import GrindError
from grind_core.extensions.bundles import Source
from grind_core.extensions.catalog import Catalog
from grind_core.extensions.programs import MOST_OUTPUT, Surroundings, run_program
from grind_core.settings.extensions import ARGUMENT, DeclaredTool, Parameter
from grind_core.tools.arguments import Arguments
from grind_core.tools.tool import Json, Tool, ToolContext, ToolResult

_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool}


def declared_tools(catalog: Catalog) -> list[Tool]:
    return [_tool(catalog, name, *declared) for name, declared in catalog.tools.items()]


def _tool(catalog: Catalog, name: str, declared: DeclaredTool, source: Source) -> Tool:
    around, arguments = Surroundings(source, catalog.workspace), _arguments(declared)

    async def run(context: ToolContext, given: Json) -> ToolResult:
        catalog.require_current(source)
        try:
            async with asyncio.timeout(declared.seconds):
                return await (_request if declared.url else _script)(declared, around, given)
        except TimeoutError:
            raise GrindError(
                f"{name} was stopped at its limit of {declared.seconds:g} s."
            ) from None

    return Tool(
        name,
        declared.description,
        arguments.schema,
        run,
        level=catalog.level_of(name, declared.level, source),
        changes=declared.changes,
        outside=True,
        check=arguments.check,
    )


def _arguments(declared: DeclaredTool) -> Arguments:
    """Checked and described exactly as a typed function's are."""

    def parameter(name: str, written: Parameter) -> inspect.Parameter:
        kind: Any = Literal[written.choices] if written.choices else _TYPES[written.type]
        hint = Annotated[kind, written.description] if written.description else kind
        default = inspect.Parameter.empty if written.default is None else written.default
        # Only a positional parameter may have a name such as `from`.
        way = "POSITIONAL_ONLY" if keyword.iskeyword(name) else "KEYWORD_ONLY"
        way_of_passing = getattr(inspect.Parameter, way)
        return inspect.Parameter(name, way_of_passing, default=default, annotation=hint)

    arguments = Arguments(lambda: None, skip=False)
    arguments.parameters = [parameter(*item) for item in declared.parameters.items()]
    arguments.optional = {p.name for p in arguments.parameters if p.default is not p.empty}
    return arguments


def _filled(template: str, setting: Callable[[str], str], argument: Callable[[str], str]) -> str:
    """The two are filled apart, so that neither is searched for the other's placeholders."""
    pieces = enumerate(ARGUMENT.split(template))
    return "".join(argument(piece) if place % 2 else setting(piece) for place, piece in pieces)


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


async def _script(declared: DeclaredTool, around: Surroundings, given: Json) -> ToolResult:
    words: list[str] = []
    for template in declared.command:
        fill = around.fill if ARGUMENT.search(template) else around.word
        word = _filled(template, fill, lambda name: _as_text(given[name]))
        leading = ARGUMENT.match(template)
        is_number = leading and not isinstance(given[leading[1]], str)
        if leading and word.startswith("-") and not is_number and "--" not in words:
            raise GrindError(f"{leading[1]} may not start with -, which would make it an option.")
        words.append(word)
    environment = around.environment(declared.env)
    done = await run_program(words, json.dumps(given), around.folder(declared.cwd), environment)
    if done.status:
        said = filter(None, [done.out, done.err, f"[Exit status {done.status}]"])
        return ToolResult("\n".join(said), is_error=True)
    return ToolResult(done.out or "(no output)")


async def _request(declared: DeclaredTool, around: Surroundings, given: Json) -> ToolResult:
    import httpx2

    def segment(name: str) -> str:
        if (text := _as_text(given[name])) in (".", ".."):
            raise GrindError(f"{name} may not be {text}, which would change the address.")
        return quote(text, safe="", errors="replace")

    rest = {name: v for name, v in given.items() if name not in ARGUMENT.findall(declared.url)}
    has_body, body = declared.method not in ("GET", "DELETE"), bytearray()
    headers = around.fill_values(declared.headers)
    try:
        url = httpx2.URL(_filled(declared.url, around.fill, segment))
        url = url.copy_merge_params(rest) if rest and not has_body else url
        # No redirect is followed, so the headers' secrets reach this host alone.
        async with (
            httpx2.AsyncClient(timeout=None, headers=headers) as client,
            client.stream(declared.method, url, json=rest if has_body else None) as response,
        ):
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > MOST_OUTPUT:
                    raise GrindError(f"The answer is longer than {MOST_OUTPUT:,} bytes.")
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise GrindError(f"The request failed: {str(error) or type(error).__name__}") from None
    text = body.decode(response.encoding or "utf-8", "replace").strip()
    if response.is_success and text:
        return ToolResult(text)
    return ToolResult(f"HTTP {response.status_code}\n{text}".strip(), not response.is_success)
