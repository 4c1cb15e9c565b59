"""What the app has open: the vault, the settings and the workspace."""

import sqlite3
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from grind_core.actions.receipts import Receipt
from grind_core.actions.turn import Look, Turn, begin, look
from grind_core.game.days import Calendar
from grind_core.settings import Settings
from grind_core.vault import Vault
from grind_core.vault.connection import explain

Action = Callable[[Turn], Receipt]


class Session:
    def __init__(self, db: Vault, settings: Settings, workspace: Path) -> None:
        self.db, self.settings, self.workspace = db, settings, workspace
        self.calendar = Calendar(*settings.calendar_settings())

    def look(self) -> AbstractContextManager[Look]:
        return look(self.db, self.calendar)

    def act(self, action: Action) -> Receipt:
        try:
            with begin(self.db, self.calendar) as turn:
                return action(turn)
        except sqlite3.DatabaseError as error:
            raise explain(error, self.db.path) from None

    def stamp(self) -> tuple[int, int, int]:
        """Differs after anyone's write, and each minute, since time alone makes things due."""
        minute = int(self.db.now().timestamp() // 60)
        return self.db.data_version(), self.db.sql.total_changes, minute

    def keep(self, key: str, value: object) -> None:
        """Change a setting, now and in config.toml."""
        from grind_core.settings.editing import set_setting

        self.settings = self.settings.model_copy(update={key: value})
        set_setting(key, value)
