"""Recorded streams, and the ways in which servers differ."""

import json
from pathlib import Path

import pytest

from grind_core.agent import choice
from grind_core.errors import GrindError
from grind_core.models.failures import failure
from grind_core.models.presets import PRESETS
from grind_core.settings import load_settings
from tests.support.chat import MODELS
from tests.support.strict_api import Call, Reply

STREAMS = Path(__file__).parents[4] / "shared" / "streams"
RECORDED = json.loads((STREAMS / "expected.json").read_text("utf-8")) if STREAMS.exists() else {}


@pytest.mark.parametrize("name", RECORDED)
async def test_a_recording_gives_what_it_should(chat, name):
    expected = RECORDED[name]
    chat.settings |= {"model": MODELS[expected["wire"]], "retries": 0, "max_steps": 1}
    turn = await chat.say("Go", Reply(replay=STREAMS / f"{name}.sse"))
    assert (turn.text, turn.reasoning) == (expected["text"], expected["reasoning"])
    assert [{"name": c.name, "input": c.input} for c in turn.of("tool-call")] == expected["calls"]
    assert next((u.output_tokens for u in turn.of("usage")), None) == expected["output_tokens"]
    assert bool(turn.of("error")) == expected["error"]
    await chat.goes_on()


def chunks(*deltas, finish="stop"):
    events = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    ending = [{"choices": [{"delta": {}, "finish_reason": finish}]}] if finish else []
    return Reply(events=[*events, *ending, "data: [DONE]\n\n"])


def piece(arguments, name=None, **more):
    return {"tool_calls": [{"function": {"name": name, "arguments": arguments}, **more}]}


@pytest.fixture
def using(chat, monkeypatch):
    def use(provider, model="some-model"):
        monkeypatch.setenv(PRESETS[provider].key_variable, f"{provider}-own-key")
        chat.settings |= {
            "model": f"{provider}:{model}",
            "base_urls": {provider: f"{chat.api.url}/v1"},
        }

    return use


A, B = '{"query": "a"}', '{"query": "b"}'
TWO_CALLS = {
    "both at index 0": [piece(A, "recall", index=0, id="x"), piece(B, "recall", index=0, id="y")],
    "no index": [piece(A[:4], "recall", id="x"), piece(A[4:]), piece(B, "recall", id="y")],
    "no id": [piece(A, "recall", index=0), piece(B, "recall", index=1)],
    "neither": [piece(A, "recall"), piece("", "recall"), piece(B)],
    "one id for both": [piece(A, "recall", index=0, id="x"), piece(B, "recall", index=0, id="x")],
    "interleaved": [
        piece(A[:4], "recall", index=0, id="x"),
        piece(B[:4], "recall", index=1, id="y"),
        piece(A[4:], index=0),
        piece(B[4:], index=1),
    ],
    "the name in each piece": [
        piece("", "recall", index=0),
        piece(A[:4], "recall", index=0),
        piece(A[4:], "recall", index=0),
        piece(B, "recall", index=1),
    ],
    "objects for arguments": [piece(json.loads(x), "recall", id=x[-3]) for x in (A, B)],
}


@pytest.mark.parametrize("wire", ["completions"])
@pytest.mark.parametrize("shape", TWO_CALLS)
async def test_two_calls_stay_two(chat, shape):
    turn = await chat.say("Go", chunks(*TWO_CALLS[shape], finish=None))
    first, second = turn.of("tool-call")
    assert (first.input, second.input) == (json.loads(A), json.loads(B))
    assert first.id != second.id and not chat.api.refusals


async def test_gemini_gets_its_signatures_back(chat, using):
    await chat.say("Go", Reply(calls=[Call("get_status")]))
    using("gemini")
    signed = {"google": {"thought_signature": "abc"}}
    await chat.say("Go", chunks(piece(A, "recall", extra_content=signed)))
    foreign, own = (m["tool_calls"][0] for m in chat.body["messages"] if "tool_calls" in m)
    assert own["extra_content"] == signed != foreign["extra_content"]


async def test_deepseek_always_gets_reasoning_and_groq_never(chat, using):
    using("deepseek")
    await chat.say("Go", Reply(reasoning="Hm.", calls=[Call("get_status")]), Reply("Done."))
    await chat.say("Again")
    said = [m["reasoning_content"] for m in chat.body["messages"] if m["role"] == "assistant"]
    assert said == ["Hm.", ""]
    using("groq")
    turn = await chat.say("Go", chunks({"reasoning": "Quietly."}, piece(A, "recall")))
    assert turn.reasoning == "Quietly." and "reasoning" not in chat.sent


async def test_openrouter_gets_its_details_back_whole(chat, using):
    using("openrouter")
    details = [
        {"type": "reasoning.text", "index": 0, **d}
        for d in ({"text": "A"}, {"text": "B"}, {"signature": "s"})
    ]
    deltas = [{"reasoning": d.get("text"), "reasoning_details": [d]} for d in details]
    await chat.say("Go", chunks(*deltas, piece(A, "recall")), thinking="low")
    whole = {"type": "reasoning.text", "index": 0, "text": "AB", "signature": "s"}
    assert chat.body["messages"][2]["reasoning_details"] == [whole]
    assert chat.body["reasoning"] == {"effort": "low"}
    broken = Reply(events=[{"choices": [{"error": {"code": 402, "message": "No credit"}}]}])
    assert (await chat.say("Go", broken)).of("error")[0].kind == "quota"


async def test_mistral_gets_short_ids_and_thinking_parts(chat, using):
    using("mistral")
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    await chat.say("Go", chunks({"content": [thinking]}, piece(A, "recall")))
    step = chat.body["messages"][2]
    assert step["content"][0] == thinking and len(step["tool_calls"][0]["id"]) == 9
    assert "stream_options" not in chat.body and not chat.api.refusals


async def test_ollama_is_asked_for_its_real_window(chat, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", chat.api.url.removeprefix("http://"))
    loaded = {"models": [{"name": "qwen3:latest", "context_length": 16384}]}
    chat.api.pages = {"/api/generate": {"done": True}, "/api/ps": loaded}
    chat.settings["model"] = "ollama:qwen3"
    assert (await chat.say("Hi")).of("usage")[0].cost_usd == 0
    assert chat.db.sql.execute("SELECT context_window FROM conversations").fetchone()[0] == 16384


async def test_openais_key_and_headers_go_to_nobody_else(chat, using, monkeypatch):
    for name in ("ORG_ID", "PROJECT_ID", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", "openai-private")
    custom = "X-Team: openai-private\nauthorization: Bearer openai-private"
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", custom)
    chat.settings["model"] = MODELS["completions"]
    await chat.say("Hi")
    using("together")
    await chat.say("Hi")
    assert chat.api.requests[-1].headers["authorization"] == "Bearer together-own-key"
    assert not any("openai-" in json.dumps(list(r.headers.values())) for r in chat.api.requests)


ADAPTIVE = {"type": "adaptive", "display": "summarized"}


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("anthropic:claude-sonnet-5-6", {
            "auto": {"thinking": ADAPTIVE, "output_config": None},
            "off": {"output_config": {"effort": "low"}},
            20_000: {"output_config": {"effort": "high"}},
        }),
        ("anthropic:claude-haiku-4-5", {
            "off": {"thinking": {"type": "disabled"}},
            "medium": {"thinking": {"type": "enabled", "budget_tokens": 8192}},
            5: {"thinking": {"type": "enabled", "budget_tokens": 1024}},
            10**6: {"thinking": {"type": "enabled", "budget_tokens": 24000}},
        }),
        ("openai:gpt-6.2-sol", {"high": {"reasoning": {"summary": "auto", "effort": "high"}}}),
        ("openai:gpt-4o", {"high": {"reasoning": None, "store": False}}),
        ("compatible:x", {"auto": {"reasoning_effort": None}, "low": {"reasoning_effort": "low"}}),
    ],
)  # fmt: skip
async def test_thinking_is_asked_for_in_each_models_terms(chat, model, expected):
    chat.settings["model"] = model
    for thinking, fields in expected.items():
        await chat.say("Hi", Reply("Hello.", "Thought."), thinking=thinking)
        assert {key: chat.body.get(key) for key in fields} == fields
    assert not chat.api.refusals


async def test_responses_items_go_back_with_their_phase(chat):
    chat.settings["model"] = MODELS["responses"]
    text = [{"type": "output_text", "text": "Hi."}]
    item = {"type": "message", "id": "msg_1", "phase": "final_answer", "content": text}
    done = [{"type": "response.output_item.done", "item": item}]
    await chat.say("Hi", Reply(events=[*done, {"type": "response.completed", "response": {}}]))
    await chat.goes_on()
    assert chat.body["input"][1]["phase"] == "final_answer" and "id" not in chat.body["input"][1]


async def test_redacted_and_empty_thinking_go_back_exactly(chat):
    blocks = [
        {"type": "redacted_thinking", "data": "opaque"},
        {"type": "thinking", "thinking": "", "signature": "sig"},
        {"type": "text", "text": "Hi."},
    ]
    starts = [
        {"type": "content_block_start", "index": n, "content_block": b}
        for n, b in enumerate(blocks)
    ]
    await chat.say("Hi", Reply(events=[*starts, {"type": "message_stop"}]))
    await chat.goes_on()
    assert chat.body["messages"][1]["content"] == blocks


@pytest.mark.parametrize(
    ("body", "status", "kind", "window"),
    [
        ({"error": {"type": "exceed_context_size_error", "n_ctx": 4096}}, 400, "overflow", 4096),
        ({"message": "prompt is too long: 9 tokens > 8 maximum"}, 400, "overflow", 8),
        ({"error": {"code": "insufficient_quota"}}, 429, "quota", None),
        ({"message": "Too many tokens; reduce the length"}, 429, "rate_limit", None),
        ({"error": {"type": "overloaded_error"}}, 0, "server", None),
        ({"error": {"type": "invalid_request_error"}}, 0, "bad_request", None),
        ([{"error": {"message": "API key not valid"}}], 400, "auth", None),
        ({"error": "model 'x' not found"}, 400, "unknown_model", None),
        ("<html>Bad gateway <img src=image.png></html>", 502, "server", None),
        (None, 307, "bad_request", None),
    ],
)
def test_errors_are_sorted_by_their_cure(body, status, kind, window):
    error = failure(body, status)
    assert (error.kind, error.window) == (kind, window)


def test_the_model_is_the_chosen_one_else_the_one_with_a_key(monkeypatch, configure):
    assert choice.chosen_model(load_settings()) == "offline"
    monkeypatch.setenv("OPENAI_API_KEY", "k")
    assert choice.chosen_model(load_settings()) == "openai:gpt-6.2-sol"
    configure('model = "Anthropic"')
    assert choice.chosen_model(load_settings()) == "anthropic:claude-sonnet-5-6"
    monkeypatch.setenv("GRIND_MODEL", "ollama:qwen3:8b")
    assert choice.chosen_model(load_settings()) == "ollama:qwen3:8b"
    with pytest.raises(GrindError, match="Did you mean anthropic"):
        choice.chosen_model(load_settings(model="antropic:x"))
