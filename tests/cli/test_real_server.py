"""A real llama.cpp server, on all three wire formats and through a real overflow.

GRIND_TEST_LLAMA_SERVER names the `llama-server` program and GRIND_TEST_LLAMA_MODEL a small GGUF.
"""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request

import pytest

from tests.support.chat import environment

SERVER, MODEL = (os.environ.get(f"GRIND_TEST_LLAMA_{name}") for name in ("SERVER", "MODEL"))
WINDOW = 4096
pytestmark = [
    pytest.mark.skipif(not (SERVER and MODEL), reason="GRIND_TEST_LLAMA_* are not set"),
    pytest.mark.timeout(1200),
]


@pytest.fixture(scope="module")
def llama():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} -c {WINDOW} -np 1 -t 1 --jinja".split()
    # A tiny model seldom stops by itself, and would ramble through each summary's allowance.
    options += ["--reverse-prompt", ". "]
    with subprocess.Popen([SERVER, "-m", MODEL, *options], stderr=subprocess.DEVNULL) as server:
        try:
            while not is_up(url := f"http://127.0.0.1:{port}"):
                assert server.poll() is None, "llama-server did not start"
                time.sleep(0.2)
            yield url
        finally:
            server.terminate()


def is_up(url):
    try:
        return urllib.request.urlopen(f"{url}/health").status == 200
    except OSError:
        return False


@pytest.mark.parametrize("provider", ["anthropic", "openai", "compatible"])
def test_a_conversation_outgrows_the_window_and_goes_on(llama, provider, configure, grind):
    def ask(text):
        line = [sys.executable, "-c", "import grind_cli; grind_cli.main()", "ask", "-c", "--json"]
        env = os.environ | environment(llama) | {"GRIND_MODEL": f"{provider}:smol"}
        ran = subprocess.run([*line, text], input="", capture_output=True, text=True, env=env)
        assert not ran.stderr
        events = [json.loads(line) for line in ran.stdout.splitlines()]
        return events, {event.get("kind") or event["type"] for event in events}

    # Told of a larger window than there is, Grind can only learn the truth by an overflow.
    settings = "max_output_tokens = 24\ncontext_window = 100000\n"
    configure(settings + "auto_compact = false")
    events, kinds = ask("Hello! Who are you?")
    assert "text-delta" in kinds and events[-1]["reason"] in ("end", "output_limit")
    assert next(event for event in events if event["type"] == "usage")["input_tokens"] > 100
    events, kinds = ask("Here are my lap times. " + "12 " * 1500)
    assert "overflow" in kinds, events

    configure(settings)
    events, kinds = ask("What do you make of them?")
    assert {"compaction", "text-delta"} <= kinds and events[-1]["reason"] != "error", events
    configure("max_output_tokens = 24")
    events, kinds = ask("Thanks. Say goodbye.")
    assert "text-delta" in kinds and "compaction" not in kinds, events
    assert len(grind("conversations", "--json").json) == 1
