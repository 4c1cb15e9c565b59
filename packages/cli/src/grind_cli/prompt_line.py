"""`grind prompt`, which runs before every shell prompt and so starts without Typer."""

import sys

from grind_cli import session
from grind_core.actions.glance import Glance, at_a_glance
from grind_core.game.days import duration_name
from grind_core.text import shorten

# What a shell or tmux would expand in a prompt.
_INERT = dict.fromkeys(map(ord, "$`\\%#!"))


def glance() -> Glance:
    with session.vault() as db:
        return at_a_glance(db)


def print_line() -> None:
    seen = glance()
    parts = [f"Lv{seen['level']}", f"{seen['due']} due" if seen["due"] else "✓"]
    if seen["overdue"]:
        parts.append(f"{seen['overdue']} overdue")
    if seen["timer"] is not None:
        title = "".join(filter(str.isprintable, seen["timer"].translate(_INERT)))
        parts.append(f"▶ {shorten(title, 20)} {duration_name(seen['seconds'])}")
    sys.stdout.write(" · ".join(parts) + "\n")
