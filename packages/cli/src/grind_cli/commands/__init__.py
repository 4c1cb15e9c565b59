"""One module for each command."""


def command() -> None:
    """Tasks and habits as quests."""
