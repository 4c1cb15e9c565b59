"""The companion's checklist, which is kept as the details of its latest result."""

import json
from typing import Any

from grind_core.vault.connection import Vault


def latest(db: Vault, conversation: str) -> list[dict[str, Any]]:
    row = db.sql.execute(
        "SELECT details FROM entries WHERE conversation = ? AND kind = 'tool'"
        """ AND details LIKE '{"kind":"checklist"%' ORDER BY id DESC LIMIT 1""",
        (conversation,),
    ).fetchone()
    return json.loads(row[0])["items"] if row else []
