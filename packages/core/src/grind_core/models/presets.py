"""The providers Grind knows, and how each one's server differs from the rest."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Preset:
    title: str
    base_url: str | None
    key_variable: str
    url_variable: str | None = None
    default_model: str | None = None
    wire: Literal["messages", "responses", "completions"] = "completions"
    priced_as: str | None = None  # its id in genai-prices
    needs_key: bool = True

    # The rest is for Chat Completions.
    # How reasoning goes back: in the field it came in, always, as a content part, or not at all.
    replays: Literal["echo", "always", "parts", "never"] = "echo"
    thinking_style: Literal["effort", "nested", "switch", "none"] = "effort"
    max_tokens_field: str = "max_tokens"
    reports_usage_unasked: bool = False
    short_call_ids: bool = False  # nine letters and digits
    answers_each_result: bool = False  # a user message may not follow a tool result
    unsigned_call: Mapping[str, Any] = field(default_factory=dict)
    caching: Mapping[str, Any] = field(default_factory=dict)


# With no model chosen, the first here that has a key and a default model is used.
PRESETS = {
    "anthropic": Preset(
        "Anthropic",
        "https://api.anthropic.com",
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_BASE_URL",
        default_model="claude-sonnet-5-6",
        wire="messages",
        priced_as="anthropic",
    ),
    "openai": Preset(
        "OpenAI",
        "https://api.openai.com/v1",
        "OPENAI_API_KEY",
        "OPENAI_BASE_URL",
        default_model="gpt-6.2-sol",
        wire="responses",
        priced_as="openai",
    ),
    "gemini": Preset(
        "Google Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
        default_model="gemini-flash-latest",
        priced_as="google",
        replays="never",
        # Google's stand-in for the signature of a call that another model made.
        unsigned_call={
            "extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}
        },
    ),
    "openrouter": Preset(
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        "OPENROUTER_API_KEY",
        default_model="openrouter/auto",
        priced_as="openrouter",
        thinking_style="nested",
        caching={"cache_control": {"type": "ephemeral"}},
    ),
    "groq": Preset(
        "Groq",
        "https://api.groq.com/openai/v1",
        "GROQ_API_KEY",
        default_model="openai/gpt-oss-120b",
        priced_as="groq",
        replays="never",
    ),
    "deepseek": Preset(
        "DeepSeek",
        "https://api.deepseek.com/v1",
        "DEEPSEEK_API_KEY",
        default_model="deepseek-v4-flash",
        priced_as="deepseek",
        replays="always",
        thinking_style="switch",
    ),
    "mistral": Preset(
        "Mistral",
        "https://api.mistral.ai/v1",
        "MISTRAL_API_KEY",
        default_model="mistral-small-latest",
        priced_as="mistral",
        replays="parts",
        thinking_style="none",
        reports_usage_unasked=True,
        short_call_ids=True,
        answers_each_result=True,
    ),
    "together": Preset(
        "Together",
        "https://api.together.xyz/v1",
        "TOGETHER_API_KEY",
        default_model="openai/gpt-oss-120b",
        priced_as="together",
    ),
    "fireworks": Preset(
        "Fireworks",
        "https://api.fireworks.ai/inference/v1",
        "FIREWORKS_API_KEY",
        default_model="accounts/fireworks/models/gpt-oss-120b",
        priced_as="fireworks",
    ),
    "perplexity": Preset(
        "Perplexity",
        "https://api.perplexity.ai",
        "PERPLEXITY_API_KEY",
        default_model="sonar",
        priced_as="perplexity",
        replays="never",
        reports_usage_unasked=True,
    ),
    "azure": Preset(
        "Azure OpenAI",
        None,
        "AZURE_OPENAI_API_KEY",
        "AZURE_OPENAI_ENDPOINT",
        priced_as="azure",
        replays="never",
        max_tokens_field="max_completion_tokens",
    ),
    "ollama": Preset(
        "Ollama", "http://localhost:11434/v1", "OLLAMA_API_KEY", "OLLAMA_HOST", needs_key=False
    ),
    "compatible": Preset(
        "Any Chat Completions server", None, "GRIND_API_KEY", "GRIND_BASE_URL", needs_key=False
    ),
}
