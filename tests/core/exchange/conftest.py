import json
import shutil

import pytest

from grind_core.vault import open_vault


@pytest.fixture
def bring(grind, tmp_path):
    """Write a file and import it: `bring("todo.txt", "Buy milk")` gives the JSON report."""

    def write_and_import(name, content, *options):
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return grind("import", tmp_path / name, "--json", *options).json

    return write_and_import


@pytest.fixture
def listed(grind):
    """Every quest, by its title."""
    return lambda: {q["title"]: q for q in grind("quest", "list", "--all", "--json").json}


@pytest.fixture
def device(empty_vault, tmp_path, clock):
    """Open another vault, as on another machine."""
    opened = []

    def open_one(copy_of=empty_vault):
        folder = tmp_path / f"device-{len(opened)}"
        folder.mkdir()
        db = open_vault(shutil.copy(copy_of, folder / "vault.db"), clock=clock)
        db.sql.execute("PRAGMA synchronous = OFF")
        opened.append(db)
        return db

    yield open_one
    for db in opened:
        db.close()
