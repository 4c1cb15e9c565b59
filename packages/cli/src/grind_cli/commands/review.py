from typing import Annotated, Literal

import typer

from grind_cli.output import AsJson, print_json, say
from grind_cli.playing import looking, show
from grind_core.actions.looking_back import review
from grind_core.display.review import review_lines, review_markdown

PANEL = "Look back"


def command(
    span: Annotated[
        Literal["day", "week"], typer.Argument(metavar="SPAN", help="How much to review.")
    ] = "day",
    on: Annotated[
        str | None, typer.Option(metavar="DAY", help="A day in it. Default: today.")
    ] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown.")] = False,
    as_json: AsJson = False,
) -> None:
    """What a day or a week came to."""
    with looking() as seen:
        result = review(seen, week=span == "week", on=on)
    if as_json:
        print_json(result)
    elif markdown:
        say(review_markdown(result))
    else:
        show(review_lines(result, seen.today))
