"""What a command opens."""

from grind_core.exchange.daily import back_up_if_due
from grind_core.vault import Clock, Vault, open_vault, system_clock

clock: Clock = system_clock


def vault() -> Vault:
    db = open_vault(clock=clock)
    try:
        back_up_if_due(db)
    except BaseException:
        db.close()
        raise
    return db
