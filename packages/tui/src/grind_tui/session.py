"""What the app has open: the vault, the settings and the workspace."""

import sqlite3
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grind_core.actions.receipts import Receipt
from grind_core.actions.turn import Look, Turn, begin, load_calendar, look
from grind_core.config import read_config
from grind_core.vault import Vault
from grind_core.vault.connection import explain

if TYPE_CHECKING:
    from grind_core.settings import Settings

Action = Callable[[Turn], Receipt]


class Session:
    def __init__(self, db: Vault, workspace: Path, **overrides: Any) -> None:
        self.db, self.workspace, self.calendar = db, workspace, load_calendar()
        self._overrides = overrides
        # The first frame goes by these, since checking them would delay it by a quarter.
        self.unchecked = read_config() | overrides

    @cached_property
    def settings(self) -> "Settings":
        from grind_core.settings import load_settings

        return load_settings(**self._overrides)

    def look(self) -> AbstractContextManager[Look]:
        return look(self.db, self.calendar)

    def act(self, action: Action) -> Receipt:
        with begin(self.db, self.calendar) as turn:
            return action(turn)

    def reason(self, error: Exception) -> str:
        return str(
            explain(error, self.db.path) if isinstance(error, sqlite3.DatabaseError) else error
        )

    def stamp(self) -> tuple[int, int, int]:
        """Differs after anyone's write, and each minute, since time alone makes things due."""
        minute = int(self.db.now().timestamp() // 60)
        return self.db.data_version(), self.db.sql.total_changes, minute

    def keep(self, key: str, value: object) -> None:
        """Change a setting, now and in config.toml."""
        from grind_core.settings.editing import set_setting

        self.settings = self.settings.model_copy(update={key: value})
        set_setting(key, value)
