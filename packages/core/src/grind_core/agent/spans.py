"""A trace as OpenTelemetry spans, under the GenAI names. They hold nobody's words."""

from functools import cache

from opentelemetry import trace
from opentelemetry.trace import Span, StatusCode

from grind_core.tools.tool import Json


@cache
def _own_provider() -> trace.TracerProvider:
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider(resource=Resource.create({"service.name": "grind"}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(timeout=3)))
    return provider


class Spans:
    def __init__(self) -> None:
        # A program that embeds Grind may have set up tracing of its own.
        theirs = trace.get_tracer_provider()
        is_unset = isinstance(theirs, trace.ProxyTracerProvider)
        self._tracer = (_own_provider() if is_unset else theirs).get_tracer("grind")
        self._open: dict[tuple[str, str], Span] = {}

    def take(self, record: Json) -> None:
        who = record["subagent"]
        match record:
            case {"type": "start", "agent": agent, "parent": parent}:
                about = {"agent.name": agent, "conversation.id": record["conversation"]}
                self._start((who, ""), parent, f"invoke_agent {agent}", about)
            case {"type": "request", "model": model}:
                self._start((who, "chat"), who, f"chat {model}", {"request.model": model})
            case {"type": "usage"} if span := self._open.get((who, "chat")):
                span.set_attribute("gen_ai.response.model", record["model"])
                for name in ("input_tokens", "output_tokens"):
                    span.set_attribute(f"gen_ai.usage.{name}", record[name])
            case {"type": "reply"}:
                self._end((who, "chat"))
            case {"type": "tool-call", "id": id, "name": name}:
                about = {"tool.name": name, "tool.call.id": id}
                self._start((who, id), who, f"execute_tool {name}", about)
            case {"type": "tool-result", "id": id, "is_error": failed}:
                self._end((who, id), "tool_error" if failed else "")
            case {"type": "done", "reason": reason}:
                for key in reversed([key for key in self._open if key[0] == who]):
                    self._end(key, "" if reason == "end" else reason)

    def _start(self, key: tuple[str, str], within: str, name: str, about: Json) -> None:
        parent = self._open.get((within, ""))
        about = about | {"operation.name": name.split()[0]}
        self._open[key] = self._tracer.start_span(
            name,
            trace.set_span_in_context(parent) if parent else None,
            attributes={f"gen_ai.{attribute}": value for attribute, value in about.items()},
        )

    def _end(self, key: tuple[str, str], error: str = "") -> None:
        if span := self._open.pop(key, None):
            if error:
                span.set_attribute("error.type", error)
                span.set_status(StatusCode.ERROR)
            span.end()
