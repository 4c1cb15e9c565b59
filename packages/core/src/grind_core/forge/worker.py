"""Doing one job. Each kind imports only what it needs, and the daemon imports none of it."""

import asyncio
import os
import signal
import sys
from contextlib import suppress

from grind_core.actions.turn import Look, calendar_of
from grind_core.errors import GrindError
from grind_core.extensions.game_hooks import watch_game
from grind_core.forge import calendars, delivery
from grind_core.forge.jobs import Job, start_work
from grind_core.forge.journal import note
from grind_core.forge.locks import holding
from grind_core.models.lean_sdk import import_sdks_sparingly
from grind_core.settings import Settings, load_settings
from grind_core.vault import Vault, open_vault


def do_job(db: Vault, settings: Settings, job: Job) -> None:
    """Nothing happens if another process has it."""
    with holding(db, job.lock) as mine:
        if mine and job.kind == "deliver":
            delivery.deliver(db, settings)
        elif mine and job.kind == "calendars":
            for was, feed in calendars.refresh_those_due(Look(db, calendar_of(settings))):
                if feed.problem and feed.problem != was.problem:
                    note(db, f"Calendar {feed.name}: {feed.problem}")
        elif mine:
            asyncio.run(_with_tools(db, settings, job))


async def _with_tools(db: Vault, settings: Settings, job: Job) -> None:
    try:
        if job.kind == "rule":
            from grind_core.forge.rule_work import work_through

            await work_through(db, settings, job.id, job.lock)
        elif job.kind == "briefs":
            from grind_core.forge.wording import word_briefs

            await word_briefs(db, settings)
        else:
            from grind_core.forge.delegated_work import carry_on

            await carry_on(db, settings, job.id, job.lock)
    finally:
        if "grind_core.forge.turns" in sys.modules:
            from grind_core.forge.turns import close_all

            await close_all()


def main(vault: str, kind: str, id: str, lock: str) -> None:
    import_sdks_sparingly()
    # As Ctrl+C would, so that a turn is saved and its commands are ended.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: os.kill(os.getpid(), signal.SIGINT))
    with suppress(KeyboardInterrupt), open_vault(vault) as db:
        watch_game()
        try:
            do_job(db, load_settings(), Job(kind, int(id), lock))
            if kind == "delegation":  # another goal may have waited for this folder
                start_work(db, load_settings())
        except GrindError as error:
            note(db, f"{lock}: {error}")
            sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
