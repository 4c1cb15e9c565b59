from typing import Annotated, Literal

import typer

from grind_cli import session
from grind_cli.output import AsJson, paint, print_json, say, warn
from grind_cli.waiting import still_working

PANEL = "Automate"
EVENING_FROM = 17  # o'clock


def command(
    which: Annotated[
        Literal["morning", "evening"] | None, typer.Argument(help="Default: by the time of day.")
    ] = None,
    worded: Annotated[bool, typer.Option("--worded", help="Have the model word it.")] = False,
    as_json: AsJson = False,
) -> None:
    """The day ahead, or the day behind, in a few lines.

    To be sent one each day: `grind config set morning_brief 07:30`, or `evening_review`.
    """
    from grind_core.actions.turn import look
    from grind_core.forge.briefs import evening_review, morning_brief

    problem = ""
    with session.vault() as db:
        with still_working(), look(db) as seen:
            is_late = seen.now.hour >= EVENING_FROM or seen.today != seen.now.date()
            which = which or ("evening" if is_late else "morning")
            text = (morning_brief if which == "morning" else evening_review)(seen)
        if worded:
            import asyncio

            from grind_core.forge.turns import Ending, close_all
            from grind_core.forge.wording import word
            from grind_core.settings import load_settings

            async def reworded() -> Ending:
                try:
                    return await word(db, load_settings(), text)
                finally:
                    await close_all()

            with still_working("Wording it"):
                text, problem = asyncio.run(reworded())
    print_json({"day": seen.today, "brief": which, "text": text}) if as_json else say(paint(text))
    if problem:
        warn(f"It was not worded. {problem}")
        raise typer.Exit(1)
