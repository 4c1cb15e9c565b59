"""Other programs' ways to say "hello" to the server that the environment names, and to no other.

Each gets a scratch folder for its settings, so that the user's own are neither read nor changed.
"""

import json
import os

CLAUDE = "claude-sonnet-4-5"  # llm sends a temperature, which newer models refuse


def llm_line(program, wire, folder):
    folder.mkdir(exist_ok=True)
    model = {"model_id": "local", "model_name": "local", "responses": wire == "responses"}
    model["api_base"] = os.environ["OPENAI_BASE_URL"]
    (folder / "extra-openai-models.yaml").write_text(json.dumps([model]))
    name = f"anthropic/{CLAUDE}" if wire == "messages" else "local"
    return ["env", f"LLM_USER_PATH={folder}", program, "--model", name, "hello"]


def pi_line(program, wire, folder):
    folder.mkdir(exist_ok=True)
    maker = "anthropic" if wire == "messages" else "openai"
    provider = {
        "baseUrl": os.environ[f"{maker.upper()}_BASE_URL"],
        "api": f"{maker}-{wire}",
        "apiKey": "test-key",
        "models": [{"id": CLAUDE}],
    }
    (folder / "models.json").write_text(json.dumps({"providers": {"local": provider}}))
    quiet = ["PI_OFFLINE=1", "PI_TELEMETRY=0", "PI_SKIP_VERSION_CHECK=1"]
    chosen = ["--provider", "local", "--model", CLAUDE]
    return ["env", f"PI_CODING_AGENT_DIR={folder}", *quiet, program, *chosen, "--print", "hello"]
