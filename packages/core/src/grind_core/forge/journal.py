"""The log that the daemon and its workers share."""

from collections import deque
from contextlib import suppress
from pathlib import Path

from grind_core.home import private_dir
from grind_core.text import one_line, printable
from grind_core.trust.secrets import mask
from grind_core.vault import Vault

LARGEST = 1_000_000  # bytes. One older file is kept


def journal_path(db: Vault) -> Path:
    return private_dir(db.path.parent / "logs") / "forge.log"


def note(db: Vault, text: str) -> None:
    with suppress(OSError):  # a full disk must not stop the work
        path = journal_path(db)
        if path.exists() and path.stat().st_size > LARGEST:
            path.replace(path.with_suffix(".log.1"))
        with path.open("a", encoding="utf-8") as file:
            file.write(f"{db.now().astimezone():%F %T} {printable(one_line(mask(text)))}\n")


def last_lines(db: Vault, most: int) -> list[str]:
    if not journal_path(db).exists():
        return []
    with journal_path(db).open(encoding="utf-8", errors="replace") as file:
        return [line.rstrip("\n") for line in deque(file, most)]
