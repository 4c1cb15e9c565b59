"""A table whose rows are named tuples with an `id`."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, Generic, NamedTuple, TypeVar, get_args, get_origin

from grind_core.text import valid_unicode
from grind_core.vault.connection import Vault

R = TypeVar("R", bound=NamedTuple)
LARGEST_ID = 1 << 62
_READERS: dict[Any, Callable[[Any], Any]] = {
    datetime: datetime.fromisoformat,
    bool: bool,
    dict: json.loads,
    tuple: lambda text: tuple(json.loads(text)),
}


def stored(value: object) -> object:
    """Moments are kept in UTC to the second, so that they sort as text."""
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat(timespec="seconds")
    if isinstance(value, dict | tuple):
        return json.dumps(value)
    return valid_unicode(value) if isinstance(value, str) else value


@contextmanager
def rehearsing(db: Vault) -> Iterator[None]:
    """Whatever is written inside is taken back."""
    with db.write() as sql:
        sql.execute("SAVEPOINT rehearsal")
        yield
        sql.execute("ROLLBACK TO rehearsal")


class Records(Generic[R]):
    def __init__(self, table: str, record: type[R]) -> None:
        self._table, self._record = table, record
        self._columns = [f'"{name}"' for name in record._fields]
        self._readers = [_reader(kind) for kind in record.__annotations__.values()]

    def select(self, db: Vault, where: str, *values: object, order: str = "id") -> list[R]:
        """For the vault's own modules: `where` and `order` are SQL, never a user's text."""
        query = f"SELECT {', '.join(self._columns)} FROM {self._table}"
        rows = db.sql.execute(f"{query} WHERE {where} ORDER BY {order}", [*map(stored, values)])
        return [
            self._record._make(
                read(value) if read and value is not None else value
                for read, value in zip(self._readers, row, strict=True)
            )
            for row in rows
        ]

    def all(self, db: Vault, **equal: object) -> list[R]:
        return self.select(db, _equal(equal), *equal.values())

    def first(self, db: Vault, **equal: object) -> R | None:
        found = self.select(db, _equal(equal), *equal.values(), order="id LIMIT 1")
        return found[0] if found else None

    def get(self, db: Vault, id: int) -> R | None:
        return self.first(db, id=id) if 0 < id < LARGEST_ID else None

    def add(self, db: Vault, record: R) -> R:
        """Returns it with its id."""
        marks = ", ".join("?" * len(self._columns[1:]))
        insert = f"INSERT INTO {self._table} ({', '.join(self._columns[1:])}) VALUES ({marks})"
        return record._replace(id=db.sql.execute(insert, [*map(stored, record[1:])]).lastrowid)

    def update(self, db: Vault, record: R, **changes: Any) -> R:
        columns = ", ".join(f'"{name}" = ?' for name in changes)
        values = [*map(stored, changes.values()), record[0]]
        db.sql.execute(f"UPDATE {self._table} SET {columns} WHERE id = ?", values)
        return record._replace(**changes)

    def delete(self, db: Vault, **equal: object) -> int:
        query = f"DELETE FROM {self._table} WHERE {_equal(equal)}"
        return db.sql.execute(query, [*map(stored, equal.values())]).rowcount


def _equal(columns: dict[str, object]) -> str:
    return " AND ".join(f'"{name}" IS ?' for name in columns) or "1"


def _reader(annotation: Any) -> Callable[[Any], Any] | None:
    kinds = get_args(annotation) if type(None) in get_args(annotation) else (annotation,)
    return _READERS.get(get_origin(kinds[0]) or kinds[0])
