"""What a command opens."""

from grind_core.vault import Clock, Vault, open_vault, system_clock

clock: Clock = system_clock


def vault() -> Vault:
    return open_vault(clock=clock)
