"""What a command opens."""

from grind_cli.waiting import still_working
from grind_core.exchange.daily import back_up_if_due
from grind_core.vault import Clock, Vault, open_vault, system_clock

clock: Clock = system_clock


def vault() -> Vault:
    with still_working("Opening the vault"):  # upgrading years of history takes seconds
        db = open_vault(clock=clock)
    try:
        back_up_if_due(db)
    except BaseException:
        db.close()
        raise
    return db
