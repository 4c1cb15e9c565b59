"""The SQLite file that holds everything Grind knows."""

from grind_core.vault.connection import Clock, Vault, open_vault, system_clock

__all__ = ["Clock", "Vault", "open_vault", "system_clock"]
