import json
import os
import subprocess
import sys

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic import BaseModel

from grind_core.agent import tracing
from grind_core.testing import ScriptedModel, call, scratch_vault
from grind_core.tools.tool import tool
from tests.support.extensions import outputs
from tests.support.pages import Pages

PLUMBING = {"find_tools", "use_tool"}
TASK = call("task", agent="plan", prompt="Think", context="none")
WORK = [TASK, call("get_status"), "Thought.", call("bash")]


async def test_presets_and_lists_only_take_tools_away(talk):
    talk.trust(2)
    talk.settings = {"allowed_tools": ["coding", "memory", "get_*"], "denied_tools": "remember"}
    turn = await talk("Go", [call("bash", command="true"), call("use_tool", name="remember")])
    assert talk.offered() == {"read_file", "glob", "grep", "recall", "get_status"} | PLUMBING
    assert "needs trust level 3" in outputs(turn)[0] and "no tool remember" in outputs(turn)[1]
    assert "<agent_skills>" not in talk.sent()


async def test_habits_from_other_libraries_work_or_are_explained(talk):
    class Trip(BaseModel):
        city: str

    def trips():
        return [Trip(city="Oslo")]

    talk.trust(3)
    for given, word in (({"tools": [trips]}, "tool"), ({"hooks": [trips]}, "hook")):
        assert f"trips is not a {word}" in (await talk("Go", **given)).of("error")[0].message
    turn = await talk("Go", call("trips"), tools=[tool(level=3)(trips)], approve=lambda _: True)
    assert outputs(turn) == ['[{"city": "Oslo"}]']


async def test_a_custom_system_prompt_replaces_the_companions(talk):
    talk.settings["system_prompt"] = "You are a {pirate}."
    await talk("Hello")
    system = talk.model.requests[0].system
    assert system.startswith("You are a {pirate}.\nTrust level") and "Ember" not in system


async def test_a_script_that_runs_out_fails_the_turn(talk):
    turn = await talk("Go", provider=ScriptedModel(call("get_status")))
    assert turn.reason == "error" and "no reply for request 2" in turn.of("error")[0].message


def test_a_scratch_vault_is_not_the_users(home):
    with scratch_vault() as db:
        assert not db.path.is_relative_to(home)
    assert os.environ["GRIND_HOME"] == str(home) and not db.path.exists()


async def test_the_log_is_off_by_default_and_masks_secrets(talk, home, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "a-long-secret")
    await talk("Hello")
    assert not (home / "logs").exists()
    talk.settings["trace"] = True
    await talk("It is a-long-secret", *WORK, ["Yes, a-long", "-secret."])
    log = home / "logs/trace.jsonl"
    records = [json.loads(line) for line in log.read_text().splitlines()]
    assert "a-long" not in log.read_text() and log.stat().st_mode & 0o777 == 0o600
    assert [record["type"] for record in records[:3]] == ["start", "prompt", "request"]
    assert [r["subagent"] for r in records if r["type"] == "usage"] == [
        "",
        "plan-1",
        "plan-1",
        "",
        "",
    ]
    assert (records[-2]["text"], records[-1]["reason"]) == ("Yes, [secret MY_TOKEN].", "end")

    monkeypatch.setattr(tracing, "LARGEST_LOG", 1000)
    await talk("Again", *WORK)
    assert sum(file.stat().st_size for file in log.parent.iterdir()) < 4000


async def test_spans_nest_and_hold_no_words(talk, monkeypatch):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    await talk("Hello")
    assert not exporter.get_finished_spans()
    talk.settings["otel"] = True
    await talk("Private words", *WORK)
    spans = {span.context.span_id: span for span in exporter.get_finished_spans()}
    tree = {(s.name, s.parent and spans[s.parent.span_id].name) for s in spans.values()}
    top, inner = "invoke_agent companion", "invoke_agent plan"
    assert tree == {
        (top, None), (inner, top), ("chat scripted", top), ("chat scripted", inner),
        ("execute_tool task", top), ("execute_tool bash", top), ("execute_tool get_status", inner),
    }  # fmt: skip
    assert [s.name for s in spans.values() if not s.status.is_ok] == ["execute_tool bash"]
    assert "Private" not in "".join(span.to_json() for span in spans.values())


def test_the_command_line_sends_spans_to_a_collector(vault_file, configure):
    configure("otel = true")
    with Pages() as collector:
        collector.serve("/v1/traces", "")
        subprocess.run(
            [sys.executable, "-c", "import grind_cli; grind_cli.main()", "ask", "status"],
            env=os.environ | {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://{collector.host}"},
            stdin=subprocess.DEVNULL,
            check=True,
        )
    [(path, headers)] = collector.requests
    assert path == "/v1/traces" and int(headers["Content-Length"]) > 300
