"""What the user added: servers, hooks and tools, and which tools a turn gets."""

import re
import shlex
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from grind_core.settings.section import Section

HookEvent = Literal[
    "conversation_start",
    "conversation_end",
    "prompt",
    "before_model",
    "after_model",
    "before_tool",
    "after_tool",
    "approval",
    "before_compaction",
    "subagent_start",
    "subagent_stop",
    "quest_completed",
    "level_up",
]
# A guard that breaks has not said yes, so what it guards does not happen.
GUARDS = ("prompt", "before_model", "before_tool", "after_tool", "approval", "subagent_start")
# `{city}` is an argument of a declared tool; `${city}` is a setting's placeholder.
ARGUMENT = re.compile(r"(?<!\$)\{([A-Za-z_]\w*)\}")
_TRANSPORTS = {"streamablehttp": "http", "local": "stdio", "remote": "http"}


def _tool_name(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,63}", name) or name.startswith("mcp__"):
        raise ValueError(f'"{name}" cannot name a tool; use small letters, digits and _')
    return name


def _check_address(url: str) -> None:
    if not url.startswith(("http://", "https://", "${")):
        raise ValueError(f'"{url}" is not an address; write it like "https://example.com/path"')


Level = Annotated[int, Field(ge=1, le=4)]
Seconds = Annotated[float, Field(gt=0, le=3600)]
Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]
Words = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda given: shlex.split(given) if isinstance(given, str) else given),
]


class McpServer(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    type: Literal["stdio", "http", "sse"] = "stdio"
    command: str = ""
    args: Words = ()
    env: dict[str, str] = Field(default_factory=dict)
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = Field(default_factory=dict)
    level: Level = 3
    seconds: Seconds = 60
    disabled: bool = False

    @model_validator(mode="before")
    @classmethod
    def _name_transport(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        url = str(given.get("url", "")).partition("?")[0].rstrip("/")
        usual = "sse" if url.endswith("/sse") else "http" if url else "stdio"
        named = re.sub("[-_]", "", str(given.get("type") or usual).lower())
        return given | {"type": _TRANSPORTS.get(named, named)}

    @model_validator(mode="after")
    def _is_reachable(self) -> Self:
        if self.type == "stdio" and (self.url or not self.command):
            raise ValueError("give a server either a command or a url")
        if self.type != "stdio":
            _check_address(self.url)
        return self


class HookCommand(Section):
    on: HookEvent
    run: Annotated[str, Field(min_length=1)]
    tools: Names = ()
    env: dict[str, str] = Field(default_factory=dict)
    seconds: Seconds = 10


class Parameter(Section):
    type: Literal["string", "integer", "number", "boolean"] = "string"
    description: str = ""
    choices: tuple[str, ...] = ()
    default: str | bool | int | float | None = None


Described = Annotated[
    Parameter,
    BeforeValidator(lambda given: {"description": given} if isinstance(given, str) else given),
]


class DeclaredTool(Section):
    description: str
    parameters: dict[Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")], Described] = Field(
        default_factory=dict
    )
    command: Words = ()
    env: dict[str, str] = Field(default_factory=dict)
    cwd: str = ""
    url: str = ""
    method: Annotated[
        Literal["GET", "POST", "PUT", "PATCH", "DELETE"], BeforeValidator(lambda m: str(m).upper())
    ] = "GET"
    headers: dict[str, str] = Field(default_factory=dict)
    level: Level = 3
    changes: bool = True
    seconds: Seconds = 30

    @model_validator(mode="after")
    def _keeps_arguments_as_text(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give a tool either a command or a url")
        for name in ARGUMENT.findall(" ".join([*self.command, self.url])):
            if name not in self.parameters:
                raise ValueError(f"{{{name}}} is not one of its parameters")
        if self.url:
            _check_address(self.url)
            if ARGUMENT.search(re.split("[/?]", self.url.split("://")[-1])[0]):
                raise ValueError("the model may not choose the host, so spell it out")
        runs_code = re.match(r"(.*/)?(\w*sh|python[\d.]*|node|perl|ruby) ", " ".join(self.command))
        for before, word in zip(("", *self.command), self.command, strict=False):
            is_code = not before or (runs_code and re.fullmatch(r"-\w*[ce]", before))
            if is_code and ARGUMENT.search(word):
                raise ValueError(f'"{word}" would run the model\'s text; pass it as its own word')
        return self


class Additions(Section):
    """What config.toml and the extensions.toml of a plugin or a project have in common."""

    mcp_servers: dict[str, McpServer] = Field(default_factory=dict)
    hooks: tuple[HookCommand, ...] = ()
    tools: dict[Annotated[str, AfterValidator(_tool_name)], DeclaredTool] = Field(
        default_factory=dict
    )


class ExtensionSettings(Additions):
    tool_levels: dict[str, Level] = Field(default_factory=dict)
    allowed_tools: Names = ()
    denied_tools: Names = ()
    agent_skill_folders: Names = ()
    system_prompt: str | None = None
    mcp_wait_seconds: Annotated[float, Field(ge=0, le=600)] = 5
    max_subagents: Annotated[int, Field(ge=0, le=100)] = 8
    max_subagent_depth: Annotated[int, Field(ge=1, le=5)] = 2
    trace: bool = False
    otel: bool = False
