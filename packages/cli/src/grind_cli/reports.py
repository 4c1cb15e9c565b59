"""Printing what an import or a sync could not take."""

from collections.abc import Sequence

from grind_cli.output import paint, say


def say_skipped(heading: str, skipped: Sequence[tuple[str, str]]) -> None:
    if skipped:
        lines = (f"  {paint(where, dim=True)}  {paint(why)}" for where, why in skipped)
        say("", paint(f"{heading} ({len(skipped):,}):", "yellow"), *lines)
