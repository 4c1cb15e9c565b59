"""Talking to language models. The SDKs appear only here, and load on first use."""
