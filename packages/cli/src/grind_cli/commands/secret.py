import sys
from typing import Annotated

import typer

from grind_cli.output import AsJson, at_terminal, paint, print_json, say
from grind_core.errors import GrindError

PANEL = "Companion"
LONGEST = 65_536
command = typer.Typer(
    help="Keep keys and tokens in the system keyring.", no_args_is_help=True, add_completion=False
)
Name = Annotated[str, typer.Argument(help="Such as NTFY_TOKEN.")]


@command.command("set")
def set_(name: Name, as_json: AsJson = False) -> None:
    """Store a secret, typed unseen or piped in. Settings name it as `${secret:NAME}`."""
    from grind_core.trust.secrets import set_secret

    try:
        typed = typer.prompt("Value", hide_input=True, err=True) if at_terminal() else None
        value = (typed or sys.stdin.read(LONGEST + 1)).removeprefix("\ufeff").strip()
        size = len(value.encode())
    except UnicodeError:
        raise GrindError("The value is not UTF-8 text. Nothing was stored.") from None
    if size >= LONGEST:
        raise GrindError(f"The value is over {LONGEST:,} bytes. Nothing was stored.")
    set_secret(name, value)
    print_json({"name": name, "stored": True}) if as_json else say(paint(f"Stored {name}."))


@command.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the names. A value is never shown."""
    from grind_core.trust.secrets import secret_names

    names = secret_names()
    none = "No secrets. Store one with `grind secret set NAME`."
    print_json(names) if as_json else say(*map(paint, names or [none]))


@command.command()
def remove(name: Name, as_json: AsJson = False) -> None:
    """Delete a secret from the keyring."""
    from grind_core.trust.secrets import remove_secret

    remove_secret(name)
    print_json({"name": name, "stored": False}) if as_json else say(paint(f"Removed {name}."))
