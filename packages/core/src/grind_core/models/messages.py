"""What is said in a conversation, whichever model hears it.

`replay` is whatever one provider wants back with a part, such as a signature. No other gets it.
"""

from dataclasses import dataclass, field
from typing import Any, ClassVar

Json = dict[str, Any]
CONVERSATIONS_KEPT = 8  # whose messages a process keeps ready between requests


@dataclass(slots=True)
class Text:
    kind: ClassVar = "text"
    text: str
    replay: Json | None = None


@dataclass(slots=True)
class Reasoning:
    kind: ClassVar = "reasoning"
    text: str
    replay: Json | None = None


@dataclass(slots=True)
class Call:
    kind: ClassVar = "call"
    id: str
    name: str
    input: Json
    problem: str | None = None  # why the arguments could not be read
    replay: Json | None = None


@dataclass(slots=True)
class Document:
    kind: ClassVar = "document"
    name: str
    text: str


@dataclass(slots=True)
class Image:
    kind: ClassVar = "image"
    name: str
    media_type: str
    data: str  # base64

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.data}"


Part = Text | Reasoning | Call
Attachment = Document | Image


@dataclass(slots=True)
class UserMessage:
    """`context` is what Grind adds by topic, such as the time. It may come with no text."""

    kind: ClassVar = "user"
    text: str
    attachments: tuple[Attachment, ...] = ()
    context: dict[str, str] = field(default_factory=dict)
    id: int = 0  # given when saved

    @property
    def images(self) -> list[Image]:
        return [item for item in self.attachments if isinstance(item, Image)]

    @property
    def prompt(self) -> str:
        """All its text, as the model reads it."""
        if not self.context and not self.attachments:
            return self.text
        blocks = [_block(topic, text) for topic, text in self.context.items()]
        blocks += [
            _block("attached", item.text, f" name={item.name!r}")
            for item in self.attachments
            if isinstance(item, Document)
        ]
        return "\n".join([*blocks, self.text]).strip()


@dataclass(slots=True)
class AssistantMessage:
    kind: ClassVar = "assistant"
    parts: tuple[Part, ...]
    model: str = ""
    tokens: int = 0  # the provider's count of the whole context, this message included
    id: int = 0

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts if isinstance(part, Text))

    @property
    def reasoning(self) -> str:
        return "".join(part.text for part in self.parts if isinstance(part, Reasoning))

    @property
    def calls(self) -> list[Call]:
        return [part for part in self.parts if isinstance(part, Call)]


@dataclass(slots=True)
class ToolMessage:
    kind: ClassVar = "tool"
    call_id: str
    name: str
    output: str
    is_error: bool = False
    id: int = 0


Message = UserMessage | AssistantMessage | ToolMessage

_PARTS: dict[str, Any] = {part.kind: part for part in (Text, Reasoning, Call, Document, Image)}


def dump_message(message: Message) -> Json:
    """The message as JSON data, without its id."""
    data = {key: value for key, value in _fields(message).items() if key != "id"}
    for key in ("parts", "attachments"):
        if key in data:
            data[key] = [{"kind": part.kind} | _fields(part) for part in data[key]]
    return data


def load_message(kind: str, data: Json, id: int) -> Message:
    if kind == "tool":
        return ToolMessage(**data, id=id)
    for key in ("parts", "attachments"):
        if key in data:
            data[key] = tuple([_PARTS[part.pop("kind")](**part) for part in data[key]])
    return UserMessage(**data, id=id) if kind == "user" else AssistantMessage(**data, id=id)


def _block(tag: str, text: str, attributes: str = "") -> str:
    inside = text.replace(f"</{tag}", f"<\\/{tag}")  # so that no text can end its own block
    return f"<{tag}{attributes}>\n{inside}\n</{tag}>"


def _fields(record: Message | Part | Attachment) -> Json:
    return {key: value for key in record.__slots__ if (value := getattr(record, key)) is not None}
