"""What the forge's commands share."""

from collections.abc import Iterator
from contextlib import contextmanager

from grind_cli import session
from grind_cli.output import warn
from grind_core.actions.turn import Look, load_calendar
from grind_core.vault import Vault


@contextmanager
def present() -> Iterator[Look]:
    """A look that holds no transaction open, so that the forge's own tables can be changed."""
    with session.vault() as db:
        yield Look(db, load_calendar())


def mention_daemon(db: Vault, what: str) -> None:
    from grind_core.forge.locks import DAEMON, is_held

    if not is_held(db, DAEMON):
        warn(f"No daemon is running, so {what}. `grind daemon start` starts one.")


def start_work(db: Vault) -> None:
    from grind_core.forge import jobs
    from grind_core.settings import load_settings

    jobs.start_work(db, load_settings())
